"""One refund agent on each of two frameworks. It sends whatever key its `deps` hold."""

import json

import backend


def no_key():
    return ""


def key_of(message_id):
    return message_id


def on_pydantic_ai():
    from pydantic_ai import Agent
    from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
    from pydantic_ai.models.function import FunctionModel

    def model(messages, info):
        last = messages[-1].parts[-1]
        if last.part_kind == "tool-return":
            return ModelResponse([TextPart("I have refunded it.")])
        return ModelResponse([ToolCallPart("pay", {"order_id": last.content.split()[-1]})])

    agent = Agent(FunctionModel(model), deps_type=str)

    @agent.tool
    async def pay(ctx, order_id: str) -> dict:
        return send(order_id, ctx.deps)

    return agent


def on_openai_agents():
    import agents
    from openai.types import responses

    class Model(agents.Model):
        async def get_response(self, system_instructions, input, *args, **kwargs):
            if "content" in (last := input[-1]):
                order = json.dumps({"order_id": last["content"].split()[-1]})
                item = responses.ResponseFunctionToolCall(
                    type="function_call", name="pay", arguments=order, call_id=f"c{len(input)}"
                )
            else:
                text = {"type": "output_text", "text": "I have refunded it.", "annotations": []}
                item = responses.ResponseOutputMessage(
                    type="message", id="m", role="assistant", status="completed", content=[text]
                )
            return agents.ModelResponse([item], agents.Usage(), None)

        def stream_response(self, *args, **kwargs):
            raise NotImplementedError

    @agents.function_tool
    async def pay(ctx: agents.RunContextWrapper, order_id: str) -> dict:
        return send(order_id, ctx.context)

    return agents.Agent("shop", model=Model(), tools=[pay])


def on_the_runtime():
    from reliable_agent import Agent, ToolRegistry, guards
    from reliable_agent.backends import FakeBackend
    from reliable_agent.transcript import ToolCall

    def model(request):
        if (last := request.messages[-1]).role == "tool" and not last.is_error:
            return "I have refunded it."
        prompt = next(one.content for one in request.messages if one.role == "user")
        return ToolCall("refund", {"order_id": prompt.split()[-1]})

    tools = ToolRegistry()
    tools.add(guards.idempotent(backend.refund), writes=True)
    return Agent(FakeBackend(model), tools)


def send(order_id, key):
    try:
        return backend.refund(order_id, key)
    except TimeoutError:
        return backend.refund(order_id, key)
