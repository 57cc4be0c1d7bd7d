"""What the service proxy adds to a loopback request, and its memory through a large download.

    python benchmarks/service_proxy.py

A `command` agent times the same requests straight to the service and through the proxy, in turn.
They are calls of a real trial, so recording them is in the figure. No state is observed.
"""

import http.client
import json
import os
import statistics
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

import psutil

REQUESTS = 500
DOWNLOAD_MB = 100
REPLY = json.dumps({f"field_{n}": "x" * 20 for n in range(25)}).encode()


class Service(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        self.rfile.read(int(self.headers["content-length"]))
        chunks = [b"\xff" * 2**20] * DOWNLOAD_MB if self.path == "/export" else [REPLY]
        self.send_response_only(200)
        self.send_header("Content-Length", str(sum(map(len, chunks))))
        self.end_headers()
        for chunk in chunks:
            self.wfile.write(chunk)


def post(connection, path):
    body = json.dumps({"order_id": "A-17", "cents": 4000})
    connection.request("POST", path, body.encode(), {"Content-Type": "application/json"})
    return connection.getresponse()


def added_ms(direct, proxied, *, reconnect):
    times = {direct: [], proxied: []}
    for _ in range(REQUESTS):
        for connection, taken in times.items():
            started = time.perf_counter()
            post(connection, "/refunds").read()
            taken.append(1000 * (time.perf_counter() - started))
            if reconnect:
                connection.close()
    return round(statistics.median(times[proxied]) - statistics.median(times[direct]), 2)


def memory_growth_mb(proxied):
    worker = psutil.Process(os.getppid())
    before = peak = worker.memory_info().rss
    reply, size = post(proxied, "/export"), 0
    while chunk := reply.read(2**20):
        size, peak = size + len(chunk), max(peak, worker.memory_info().rss)
    assert size == DOWNLOAD_MB * 2**20
    return round((peak - before) / 2**20, 1)


def agent(url):
    addresses = (urlsplit(address).netloc for address in (url, os.environ["SHOP_URL"]))
    direct, proxied = map(http.client.HTTPConnection, addresses)
    worker = psutil.Process(os.getppid())
    before_s = sum(worker.cpu_times()[:2])
    print(f"Added at the median, one connection: {added_ms(direct, proxied, reconnect=False)} ms")
    print(f"Added at the median, one for each: {added_ms(direct, proxied, reconnect=True)} ms")
    cpu_ms = 1000 * (sum(worker.cpu_times()[:2]) - before_s) / (2 * REQUESTS)
    print(f"The proxy's CPU time for a request, which a busy machine changes less: {cpu_ms:.2f} ms")
    print(f"Memory gained in a {DOWNLOAD_MB} MB download: {memory_growth_mb(proxied)} MB")


def main():
    from arena.config import load_config
    from arena.engine.base import start_engine
    from arena.models.trials.trial import TrialSpec

    server = ThreadingHTTPServer(("127.0.0.1", 0), Service)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}"
    settings = {
        "name": "Timer",
        "type": "command",
        "command": [sys.executable, str(Path(__file__).resolve()), url],
        "allow_real_writes": True,
        "services": [{"name": "shop", "url": url, "url_variable": "SHOP_URL"}],
    }
    engine = start_engine(load_config({"agent": settings}), [""], threading.Event())
    try:
        for batch in engine.execute([TrialSpec("timed", ("Go",))], lambda _: True):
            for trial in batch:
                *_, answered, ended = json.loads(trial.events)
                print(answered["text"] if ended["ending"] == "ok" else ended["reason"])
    finally:
        engine.close()


if __name__ == "__main__":
    agent(sys.argv[1]) if sys.argv[1:] else main()
