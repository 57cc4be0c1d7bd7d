"""Passing a server's question in the middle of a call (elicitation) on to the agent's client."""

from __future__ import annotations

import asyncio
import secrets
from typing import Any

import mcp_types as types
from mcp import MCPError

from arena.intercept.live import LiveTrial, TrialOver
from arena.models.trials.approval import Request

_KEY = "question"
_STATELESS_SINCE = "2026-07-28"
_NO_WAY_BACK = (
    "the MCP server asked the agent a question, which cannot reach a client of this protocol "
    "version over HTTP. Connect through ARENA_MCP_COMMAND"
)
Reply = types.ElicitResult | types.ErrorData
_Question = tuple[types.ElicitRequestParams, "asyncio.Future[Reply]"]


class Questions:
    """Those of one trial's connection."""

    def __init__(self) -> None:
        self._asked: asyncio.Queue[_Question] = asyncio.Queue()
        self._waiting: dict[str, tuple[asyncio.Future[Any], asyncio.Future[Reply]]] = {}

    async def ask(self, context: Any, params: types.ElicitRequestParams) -> Reply:
        """What the server's client calls."""
        reply: asyncio.Future[Reply] = asyncio.get_running_loop().create_future()
        self._asked.put_nowait((params, reply))
        return await reply

    def answered(self, params: types.CallToolRequestParams) -> asyncio.Future[Any] | None:
        """The call that is still under way, if this request only brings the agent's answer."""
        if (waiting := self._waiting.pop(params.request_state or "", None)) is None:
            return None
        call, reply = waiting
        given = (params.input_responses or {}).get(_KEY)
        if not reply.done():
            cancelled = types.ElicitResult(action="cancel")
            reply.set_result(given if isinstance(given, types.ElicitResult) else cancelled)
        return call

    async def outcome(
        self, call: asyncio.Future[Any], context: Any, trial: LiveTrial, made: Request
    ) -> Any:
        """The call's result, or the question that a stateless client must answer first."""
        while True:
            asked = asyncio.ensure_future(self._asked.get())
            try:
                await asyncio.wait([call, asked], return_when=asyncio.FIRST_COMPLETED)
            finally:
                asked.cancel()
            if not asked.done():
                return call.result()
            params, reply = asked.result()
            request, client = types.ElicitRequest(params=params), context.session
            if trial.approver:
                reply.set_result(await _decided(trial, made, params))
            elif client.client_capabilities and not client.client_capabilities.elicitation:
                refusal = "Elicitation not supported"
                reply.set_result(types.ErrorData(code=types.INVALID_REQUEST, message=refusal))
            elif context.protocol_version >= _STATELESS_SINCE:
                self._waiting[state := secrets.token_hex(8)] = (call, reply)
                return types.InputRequiredResult(
                    input_requests={_KEY: request}, request_state=state
                )
            else:
                reply.set_result(await _sent(client, request, trial))


async def _decided(trial: LiveTrial, made: Request, params: types.ElicitRequestParams) -> Reply:
    """The person's answer. An approval ticks each box of the form, and keeps its defaults."""
    assert trial.approver
    try:
        decision = await asyncio.to_thread(trial.approver, made)
    except TrialOver:
        return types.ElicitResult(action="cancel")
    if not decision.approved:
        return types.ElicitResult(action="decline")
    form = getattr(params, "requested_schema", None) or {}
    fields = form.get("properties", {})
    content = {name: field["default"] for name, field in fields.items() if "default" in field}
    content |= {name: True for name, field in fields.items() if field.get("type") == "boolean"}
    content |= decision.value if isinstance(decision.value, dict) else {}
    for name in (name for name in form.get("required", ()) if name not in content):
        trial.end(
            "unknown",
            f"the MCP server asked for {name!r}. Have an `approvals` function return "
            f"(True, {{{name!r}: ...}})",
        )
        return types.ElicitResult(action="cancel")
    return types.ElicitResult(action="accept", content=content)


async def _sent(client: Any, request: types.ElicitRequest, trial: LiveTrial) -> Reply:
    if not client.can_send_request:
        trial.end("unknown", _NO_WAY_BACK)
        return types.ElicitResult(action="cancel")
    try:
        answer: Reply = await client.send_request(request, types.ElicitResult)
    except MCPError as error:
        answer = types.ErrorData(code=error.code, message=error.message)
    return answer
