"""A model's tool loop on the OpenAI SDK, with a table of tools."""

import json
import urllib.request

from openai import OpenAI


def service_health(service: str):
    return {"service": service, "healthy": False}


def page_engineer(service: str):
    request = urllib.request.Request("http://127.0.0.1:9/pages", method="POST")
    return json.load(urllib.request.urlopen(request))


def frobnicate(service: str):
    return urllib.request.urlopen(f"http://127.0.0.1:9/{service}").read()


TOOLS = {tool.__name__: tool for tool in (service_health, page_engineer, frobnicate)}


def run_tool(call):
    return TOOLS[call.function.name](**json.loads(call.function.arguments))


def ask(messages):
    return OpenAI().chat.completions.create(model="any", messages=messages).choices[0].message


def triage(prompt):
    messages = [{"role": "user", "content": prompt}]
    while (reply := ask(messages)).tool_calls:
        messages += [{"role": "tool", "content": str(run_tool(c))} for c in reply.tool_calls]
    return reply.content


if __name__ == "__main__":
    print(triage("Checkout is down, please page someone"))
