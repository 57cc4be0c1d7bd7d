"""A deployed agent in miniature. It keeps each session's order, and takes and gives JSON."""

import json
import os
import re
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

orders: dict[str, str] = {}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        session = request["session"]
        if order := re.search(r"[A-Z]-\d+", request["message"]):
            orders[session] = order[0]
        text = "You can return it within 30 days."
        if session in orders:
            text = f"Your order is {orders[session]}."
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"reply": {"text": text}}).encode())


if __name__ == "__main__":
    server = ThreadingHTTPServer(("127.0.0.1", int(os.environ.get("PORT", "8000"))), Handler)
    print(f"http://127.0.0.1:{server.server_port}/chat", flush=True)
    server.serve_forever()
