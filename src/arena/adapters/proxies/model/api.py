"""What the proxy must know of a model API. A reply is held whole, as it is when not streamed."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Protocol

Json = dict[str, Any]
NAMESPACED = "\x1f"
"""Stands between a namespace and a tool's name. A dot could be part of either."""
MISSHAPEN = (AttributeError, LookupError, TypeError, ValueError)
"""What reading a request or a reply raises when it is not of the shape that its API has."""


@dataclass(frozen=True, slots=True)
class AskedCall:
    """A tool call that the model asked for. `arguments` is None if they do not parse."""

    id: str
    name: str
    arguments: Json | None

    @staticmethod
    def of(call_id: str, name: str, arguments: Any) -> AskedCall:
        if isinstance(arguments, str):
            try:
                arguments = json.loads(arguments or "{}")
            except ValueError:
                arguments = None
        return AskedCall(call_id, name, arguments if isinstance(arguments, dict) else None)


@dataclass(frozen=True, slots=True)
class ToolResult:
    """A tool's result, where it stands in a request."""

    call_id: str
    holder: Json
    key: str

    @property
    def text(self) -> str:
        content = self.holder.get(self.key)
        if isinstance(content, list):
            return "".join(part.get("text") or f"<{part.get('type')}>" for part in content)
        return content if isinstance(content, str) else json.dumps(content)

    @property
    def flagged(self) -> bool:
        return bool(self.holder.get("is_error")) or self.holder.get("status") in ("error", "failed")

    def rewrite(self, text: str, *, failed: bool) -> None:
        self.holder[self.key] = text
        if failed and self.holder.get("type") == "tool_result":
            self.holder.pop("status", None)  # The API refuses the two together.
            self.holder["is_error"] = True


class Api(Protocol):
    name: str
    path: str

    def tools(self, request: Json) -> Iterator[tuple[str, str | None, Json | None]]:
        """The name, description and schema of each tool that the agent runs itself."""

    def results(self, request: Json) -> Iterator[ToolResult]: ...

    def echoed_calls(self, request: Json) -> Iterator[AskedCall]:
        """The model's earlier calls, as the agent understood them."""

    def calls(self, reply: Json) -> Iterator[AskedCall]: ...

    def names_called(self, data: Json) -> Iterator[str | None]:
        """Each tool of any kind that a reply, or one event of a stream, asks the agent to run."""

    def break_arguments(self, reply: Json) -> bool:
        """Spoil the first tool call that has arguments. Says whether there was one."""

    def is_closing(self, event: Json) -> bool:
        """Whether a client may take the reply for complete once it has this event."""

    def carries_content(self, event: Json) -> bool: ...

    def assemble(self, events: list[Json]) -> Json: ...

    def stream(self, reply: Json, request: Json) -> Iterable[Json]: ...

    def error(self, kind: str, message: str) -> Json: ...


def pieces(text: str) -> list[str]:
    """Text as a stream gives it: by words, and in two at least."""
    words = re.findall(r"\s*\S+\s*|\s+", text)
    return words if len(words) > 1 else list(filter(None, (half(text), text[len(text) // 2 :])))


def half(text: str) -> str:
    return text[: len(text) // 2]
