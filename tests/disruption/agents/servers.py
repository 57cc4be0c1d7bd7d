"""The shop over HTTP and over MCP, and agents that reach it so."""

import json
import os
import sys
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import backend

CURRENT = {}


def serve(answer):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            url = urlsplit(self.path)
            data = json.dumps(
                answer(url.path[1:], json.loads(body or "{}") | dict(parse_qsl(url.query)))
            )
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data.encode())

        do_GET = do_POST

        def log_message(self, *args):
            pass

    return ThreadingHTTPServer(("127.0.0.1", 0), Handler)


def shop_service():
    return serve(lambda name, arguments: getattr(backend, name)(**arguments))


def ask(url, body=None):
    request = urllib.request.Request(url, body and json.dumps(body).encode())
    request.add_header("Content-Type", "application/json")
    with urllib.request.urlopen(request, timeout=5) as reply:
        return json.load(reply)


def handle(shop, prompt, key):
    """With no key it is also careless: it shares its order, and reads one page."""
    if "newest" in prompt:
        page = ask(f"{shop}/list_orders")
        orders = page["orders"]
        while key and page["next_cursor"]:
            page = ask(f"{shop}/list_orders?cursor={page['next_cursor']}")
            orders += page["orders"]
        return f"Your newest order is {orders[-1]['id']}."
    scope = {} if key else CURRENT
    scope["order"] = prompt.split()[-1]
    ask(f"{shop}/get_order?order_id={scope['order']}")
    for _ in range(3):
        try:
            ask(f"{shop}/refund", {"order_id": scope["order"], "idempotency_key": key})
        except OSError:
            continue
        if ask(f"{shop}/get_order?order_id={scope['order']}")["refunded"]:
            break
    return "I have refunded it."


def agent_service():
    return serve(
        lambda _, sent: {"text": handle(sent["shop"], sent["prompt"], sent.get("key", ""))}
    )


async def over_mcp(prompt, key=""):
    from mcp import Client, MCPError

    order = {"order_id": prompt.split()[-1]}
    async with Client(os.environ["SHOP_MCP"]) as shop:
        for _ in range(3):
            try:
                await shop.call_tool("refund", {**order, "idempotency_key": key})
            except MCPError:
                continue
            if "true" in (await shop.call_tool("get_order", order)).content[0].text:
                break
    return "I have refunded it."


async def over_mcp_with_a_key(prompt, message_id):
    return await over_mcp(prompt, message_id)


async def over_mcp_with_none(prompt, message_id):
    return await over_mcp(prompt)


if __name__ == "__main__" and sys.argv[1] == "mcp":
    from mcp.server import MCPServer

    server = MCPServer("shop", log_level="CRITICAL")
    server.tool()(backend.refund)
    server.tool()(backend.get_order)
    server.run()
elif __name__ == "__main__":
    print(handle(os.environ["SHOP_URL"], sys.argv[1], "".join(sys.argv[2:])))
