"""Imported by the process that the tests are forked from, so that each starts with warm caches."""

import contextlib
import gc
import importlib

from arena.adapters.registry import ADAPTERS, switch_off_uploads
from reliable_agent.pricing import cost_usd
from reliable_agent.transcript import Usage
from tests.support.model_server import ModelServer

switch_off_uploads()
for module in (*ADAPTERS.values(), "langchain.agents", "langchain_classic.agents"):
    with contextlib.suppress(ImportError):
        importlib.import_module(module.partition(":")[0])

with contextlib.suppress(ImportError), ModelServer(lambda seen: "Hello") as server:
    import langchain_openai
    import pydantic_ai.models.openai  # noqa: F401

    for responses in (True, False):
        options = {
            "base_url": f"{server.url}/v1",
            "api_key": "warm",
            "use_responses_api": responses,
        }
        langchain_openai.ChatOpenAI(model="gpt-6-luna", **options).invoke("Hello")

cost_usd(Usage(1, 1), "gpt-6-luna")
gc.freeze()
