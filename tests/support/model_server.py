"""A scriptable model server on loopback, for testing through the real SDKs.

    with ModelServer([Call("refund", order_id="A-17"), Fail(429), "Refunded."]) as server:
        client = openai.OpenAI(base_url=server.url + "/v1", api_key="test")

It speaks OpenAI Chat, OpenAI Responses, Anthropic Messages and Cohere v2, under any path prefix.
The script is a list of steps, or a function from a `Seen` request to a step. A step is text, a
`Call`, a list of calls, a `Say`, a `Fail` or a `Raw`.
"""

import itertools
import json
import re
import threading
from dataclasses import dataclass, field, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support import wire_formats


class Call:
    """A tool call. Give its arguments as keywords, as a dict, or as text that may be broken."""

    def __init__(self, name, arguments=None, /, **keywords):
        self.name = name
        self.arguments = keywords if arguments is None else arguments
        self.id = None


@dataclass
class Say:
    text: str = ""
    calls: list = ()
    finish: str = "stop"  # Or "length", or "refusal".
    usage: tuple | None = (20, 10)  # Input and output tokens.
    thinking: str = ""  # A reasoning block, in Messages and in Responses.
    stall_seconds: float = 0  # Before the first byte. Closing the server ends the wait.
    cut: str | None = None  # Half way, "clean" ends a stream early and "drop" hangs up.


@dataclass
class Fail:
    status: int
    code: str = "error"
    message: str = "scripted failure"
    headers: dict = field(default_factory=lambda: {"retry-after": "0", "retry-after-ms": "1"})


@dataclass
class Raw:
    body: str
    status: int = 200
    content_type: str = "application/json"


SPENT_QUOTA = Fail(429, "insufficient_quota", "You exceeded your current quota")


@dataclass
class Seen:
    """A request. `messages` is the whole conversation, whatever the format and whoever kept it.

    Each is {"role", "content"}. An assistant's also has "calls": [{"id", "name", "arguments"}];
    a tool's has "id", "name" and "is_error".
    """

    api: str  # "chat", "responses", "anthropic" or "cohere".
    path: str
    headers: dict  # With lower-case names.
    body: dict
    messages: list
    tools: dict  # Name to JSON schema.

    @property
    def prompt(self):
        """The latest thing that the user said."""
        return next((m["content"] for m in self.messages[::-1] if m["role"] == "user"), "")

    @property
    def results(self):
        """The text of each tool result since then."""
        turn = itertools.takewhile(lambda m: m["role"] != "user", self.messages[::-1])
        return [m["content"] for m in turn if m["role"] == "tool"][::-1]


class ModelServer:
    def __init__(self, script=()):
        self.script = script if callable(script) else list(script)
        self.requests = []
        self._histories = {}  # Responses items, by conversation or response id.
        self._ids = itertools.count(1)
        self._lock = threading.Lock()
        self._closing = threading.Event()
        self._http = _Server(("127.0.0.1", 0), _Handler)
        self._http.model = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"

    @property
    def env(self):
        """The variables that point every SDK here."""
        keys = ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "CO_API_KEY")
        return {
            **dict.fromkeys(keys, "loopback-key-0001"),
            **dict.fromkeys(("OPENAI_BASE_URL", "OPENAI_API_BASE"), f"{self.url}/v1"),
            **dict.fromkeys(("ANTHROPIC_BASE_URL", "ANTHROPIC_API_URL", "CO_API_URL"), self.url),
            "NO_PROXY": "127.0.0.1",
            "OPENAI_AGENTS_DISABLE_TRACING": "1",
            "LANGSMITH_TRACING": "false",
        }

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._http.shutdown()
        self._http.server_close()

    def _new_id(self, prefix):
        return f"{prefix}_{next(self._ids)}"

    def _items(self, body):
        """The items that a Responses request continues, and then its own."""
        earlier = self._histories.get(_conversation(body) or body.get("previous_response_id"), [])
        new = body.get("input") or []
        return earlier + ([{"role": "user", "content": new}] if isinstance(new, str) else new)

    def _step(self, seen):
        with self._lock:
            self.requests.append(seen)
            if not all(re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name) for name in seen.tools):
                return Fail(400, "invalid_request_error", "a tool's name is not allowed")
            if not callable(self.script):
                return self.script.pop(0) if self.script else Fail(400, message="script ran out")
        return self.script(seen)

    def _as_say(self, step):
        if not isinstance(step, Say):
            calls = [step] if isinstance(step, Call) else step
            step = Say(step) if isinstance(step, str) else Say(calls=calls)
        calls = [Call(call.name, call.arguments) for call in step.calls]
        for call, scripted in zip(calls, step.calls, strict=True):
            call.id = scripted.id or self._new_id("call")
        return replace(step, calls=calls)


def _conversation(body):
    conversation = body.get("conversation")
    return conversation["id"] if isinstance(conversation, dict) else conversation


class _Server(ThreadingHTTPServer):
    request_queue_size = 256


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def handle(self):
        try:
            super().handle()
        except ConnectionError:
            self.close_connection = True  # The client gave up, as it should on a stall.

    def do_DELETE(self):
        self._send(200, json.dumps({"id": self.path.rsplit("/", 1)[-1], "deleted": True}))

    def do_POST(self):
        model, path = self.server.model, self.path.split("?")[0]
        body = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or "{}")
        if path.endswith("/conversations"):
            made = {"id": model._new_id("conv"), "object": "conversation", "created_at": 1}
            model._histories[made["id"]] = body.get("items") or []
            return self._send(200, json.dumps({**made, "metadata": {}}))
        api = next((api for end, api in wire_formats.PATHS.items() if path.endswith(end)), None)
        if api is None:
            return self._send(404, json.dumps({"error": {"message": f"no route {path}"}}))
        items = model._items(body) if api == "responses" else body["messages"]
        headers = {name.lower(): value for name, value in self.headers.items()}
        messages = wire_formats.read_messages(body, items)
        step = model._step(Seen(api, path, headers, body, messages, wire_formats.read_tools(body)))
        if isinstance(step, Raw):
            return self._send(step.status, step.body, {"content-type": step.content_type})
        if isinstance(step, Fail):
            return self._send(step.status, json.dumps(wire_formats.error(api, step)), step.headers)
        return self._say(api, model._as_say(step), body, items)

    def _say(self, api, say, body, items):
        model = self.server.model
        model._closing.wait(say.stall_seconds)
        whole, stream = wire_formats.WRITERS[api]
        reply = whole(say, model._new_id("resp"), body.get("model", "model"))
        if api == "responses":
            for key in filter(None, (reply["id"], _conversation(body))):
                model._histories[key] = items + reply["output"]
        if not body.get("stream"):
            return self._send(200, json.dumps(reply), drop=bool(say.cut))
        events = list(stream(reply, body))
        if say.cut == "clean":
            deltas = [i for i, event in enumerate(events) if wire_formats.is_delta(event)]
            events = events[: deltas[len(deltas) // 2] if deltas else 1]
        text = "".join(map(wire_formats.as_sse, events))
        return self._send(200, text, {"content-type": "text/event-stream"}, say.cut == "drop")

    def _send(self, status, text, headers=None, drop=False):
        data = text.encode()
        self.send_response(status)
        standard = {"content-type": "application/json", "content-length": len(data)}
        for name, value in {**standard, **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data[: len(data) // 2] if drop else data)
        self.close_connection = self.close_connection or drop
