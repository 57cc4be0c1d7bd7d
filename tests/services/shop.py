"""A loopback service that keeps a ledger of what really reached it."""

import gzip
import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

REFUND = [{"id": "refund", "prompt": "Please refund order A-17.", "expected_keywords": ["A-17"]}]
PAGE = bytes(range(256)) * 8192


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def send(self, status, body=b"", **headers):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response_only(status)
        for name, value in {"Content_Type": "application/json", **headers}.items():
            self.send_header(name.replace("_", "-"), value)
        if status != 204:
            self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else data)

    def handle_any(self):
        shop, path = self.server, urlsplit(self.path).path
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        shop.requests.append((self.command, self.path, dict(self.headers), body))
        if path.endswith("/refunds") and self.command == "POST":
            self.refund(body)
        elif path == "/state":
            self.send(200, {"refunds": shop.refunds})
        elif path == "/reset":
            shop.refunds.clear(), shop.keys.clear()
            self.send(204)
        elif path == "/refunds/":
            self.send(307, Location=f"{shop.url}/refunds")
        elif path == "/gzip":
            self.send(200, gzip.compress(b'{"packed": true}', mtime=0), Content_Encoding="gzip")
        elif path == "/stream":
            self.stream()
        elif path == "/large":
            self.send(200, PAGE, Content_Type="application/octet-stream")
        elif path == "/broken":
            self.close_connection = True
        elif path == "/echo":
            echoed = {"target": self.path, "headers": list(self.headers.values())}
            self.send(200, echoed, Set_Cookie="session=c00kie-from-the-service; HttpOnly")
        elif path.startswith("/status/"):
            self.send(int(path[-3:]), b"" if path.endswith("204") else {"said": path}, X_Own="1")
        else:
            self.send(200, {"id": path.rpartition("/")[2], "total_cents": 4000})

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = handle_any

    def refund(self, body):
        shop, key = self.server, self.headers.get("idempotency-key")
        fields = json.loads(body) if body.startswith(b"{") else dict(parse_qsl(body.decode()))
        if not (key and key in shop.keys and shop.honours_keys):
            shop.refunds.append({"id": f"re_{len(shop.refunds) + 1}", "object": "refund", **fields})
            shop.keys[key] = shop.refunds[-1]
        self.send(201, shop.keys[key])

    def stream(self):
        self.send_response_only(200)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        self.wfile.write(b"4\r\none\n\r\n")
        last = b"two\n" if self.server.go_on.wait(10) else b"late"
        self.wfile.write(b"4\r\n%b\r\n0\r\n\r\n" % last)


class Shop(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http{'s' * bool(tls)}://127.0.0.1:{self.server_port}"
        self.requests, self.refunds, self.keys = [], [], {}
        self.honours_keys, self.go_on = True, threading.Event()
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        pass

    def agent(self, *, state=False, service=None, **agent):
        """The `agent` section of a config for an agent that calls this service."""
        own = {"name": "shop", "url": self.url, "stall_seconds": 0, **(service or {})}
        observed = {"state": f"{self.url}/state", "reset": {"url": f"{self.url}/reset"}}
        return {
            "allow_real_writes": True,
            "services": [own],
            **(observed if state else {}),
            **agent,
        }

    def posts(self):
        return [target for method, target, *_ in self.requests if method == "POST"]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]
