"""Cohere Command, through the v2 Chat API."""

from __future__ import annotations

from typing import Any

from reliable_agent.backends.chat_format import chat_messages, chat_tools, read_calls, read_text
from reliable_agent.backends.sdk import SdkBackend
from reliable_agent.errors import ModelTimeout, PassingError
from reliable_agent.transcript import Reply, Request, Usage


class CohereBackend(SdkBackend):
    provider = "cohere"
    not_in_tool_names = r"[^A-Za-z0-9_]"

    def _connect(self, sdk: Any, key: str) -> Any:
        return sdk.ClientV2(
            key, base_url=self.base_url, max_retries=0, log_warning_experimental_features=False
        )

    def _send(self, request: Request) -> Any:
        import httpx

        options: dict[str, Any] = {}
        if request.tools:
            options["tools"] = chat_tools(request)
        if request.schema:
            options["response_format"] = {"type": "json_object", "json_schema": request.schema}
        limits = {"timeout": request.timeout_seconds, "max_retries": 0}
        try:
            return self._client.chat(
                model=self.model,
                messages=[_with_plan(message) for message in chat_messages(request)],
                max_tokens=request.max_tokens,
                request_options=limits,
                **options,
            )
        # Unlike the other SDKs, this one lets its HTTP client's errors through.
        except httpx.TimeoutException:
            raise ModelTimeout("The model did not answer in time.") from None
        except httpx.RequestError as error:
            raise PassingError(f"The connection to the model failed: {error}") from None

    def _read(self, body: dict[str, Any]) -> Reply:
        message, reason = body["message"], body["finish_reason"]
        if reason in ("ERROR", "TIMEOUT"):
            raise PassingError(f"Cohere gave up on its reply ({reason}).")
        whole = reason in ("COMPLETE", "STOP_SEQUENCE", "TOOL_CALL")
        return Reply(
            text=read_text(message) or message.get("tool_plan") or "",
            tool_calls=read_calls(message),
            finish="end_turn" if whole else "truncated",
            usage=_usage(body.get("usage") or {}),
        )


def _with_plan(message: dict[str, Any]) -> dict[str, Any]:
    """Cohere takes the text beside a tool call as `tool_plan`."""
    if "tool_calls" in message and (plan := message.pop("content")):
        message["tool_plan"] = plan
    return message


def _usage(usage: dict[str, Any]) -> Usage | None:
    # `tokens` includes Cohere's own preamble, which it does not charge for.
    counts = usage.get("billed_units") or usage.get("tokens")
    if not counts:
        return None
    return Usage(int(counts.get("input_tokens") or 0), int(counts.get("output_tokens") or 0))
