"""Any server that speaks Chat Completions, such as Ollama, vLLM or llama.cpp."""

from __future__ import annotations

from typing import Any
from urllib.parse import urlsplit

from reliable_agent.backends.chat_format import chat_messages, chat_tools, read_calls, read_text
from reliable_agent.backends.sdk import SdkBackend
from reliable_agent.errors import PassingError, SetupError
from reliable_agent.transcript import Finish, Reply, Request, Usage

_FINISHES: dict[str, Finish] = {"length": "truncated", "content_filter": "refusal"}


class OpenAICompatibleBackend(SdkBackend):
    provider = "openai_compatible"
    needs_key = False

    def _connect(self, sdk: Any, key: str) -> Any:
        if self.base_url is None:
            raise SetupError(
                "openai_compatible needs its server's address. "
                "Set OPENAI_BASE_URL, for example to http://localhost:11434/v1."
            )
        return sdk.OpenAI(api_key=key, base_url=self.base_url, max_retries=0)

    def _send(self, request: Request) -> Any:
        # OpenAI's own hosts reject the older name, and not every other server knows the newer.
        host = urlsplit(self.base_url or "").hostname or ""
        newer = host.endswith((".openai.com", ".azure.com"))
        options: dict[str, Any] = {
            "max_completion_tokens" if newer else "max_tokens": request.max_tokens
        }
        if request.tools:
            options["tools"] = chat_tools(request)
        if request.schema:
            shape = {"name": "reply", "schema": request.schema, "strict": True}
            options["response_format"] = {"type": "json_schema", "json_schema": shape}
        return self._client.chat.completions.create(
            model=self.model,
            messages=chat_messages(request),
            timeout=request.timeout_seconds,
            **options,
        )

    def _read(self, body: dict[str, Any]) -> Reply:
        choice = body["choices"][0]
        message, reason = choice["message"], choice.get("finish_reason") or ""
        if reason in ("error", "abort"):
            raise PassingError(f"The server gave up on its reply ({reason}).")
        return Reply(
            text=read_text(message) or message.get("refusal") or "",
            tool_calls=read_calls(message),
            finish="refusal" if message.get("refusal") else _FINISHES.get(reason, "end_turn"),
            usage=_usage(body.get("usage") or {}),
        )


def _usage(counts: dict[str, Any]) -> Usage | None:
    if counts.get("prompt_tokens") is None or counts.get("completion_tokens") is None:
        return None
    cache = counts.get("prompt_tokens_details") or {}
    read, written = cache.get("cached_tokens") or 0, cache.get("cache_write_tokens") or 0
    return Usage(counts["prompt_tokens"], counts["completion_tokens"], read, written)
