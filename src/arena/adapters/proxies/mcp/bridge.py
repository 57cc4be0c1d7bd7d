"""What an agent starts as its stdio MCP server: a pipe to the proxy in Arena's worker.

It is run as a script with no site packages, so that it starts at once. Usage: PORT TOKEN_FILE
"""

from __future__ import annotations

import contextlib
import os
import socket
import sys
import threading


def main(port: str, token_file: str) -> None:
    try:
        with open(token_file, encoding="ascii") as file:
            token = file.read()
        proxy = socket.create_connection(("127.0.0.1", int(port)))
    except OSError:
        sys.exit("This command belongs to an Arena trial that has ended.")
    proxy.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    proxy.sendall(f"{token}\n".encode())
    threading.Thread(target=_pass_input, args=(proxy,), daemon=True).start()
    with contextlib.suppress(OSError):
        while data := proxy.recv(2**16):
            sys.stdout.buffer.write(data)
            sys.stdout.buffer.flush()


def _pass_input(proxy: socket.socket) -> None:
    with contextlib.suppress(OSError):
        while data := os.read(0, 2**16):
            proxy.sendall(data)
        proxy.shutdown(socket.SHUT_WR)


if __name__ == "__main__":
    main(*sys.argv[1:])
