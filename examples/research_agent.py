"""An agent that searches a small library and does a sum, while its search service is flaky.

It runs offline on the Fake backend. Set AGENT_BACKEND=claude to give the job to a real model.
"""

import itertools
import os
import sys

from reliable_agent import ToolRegistry, build_agent
from reliable_agent.builtin_tools import calculator
from reliable_agent.errors import SetupError

LIBRARY = {
    "backoff": "Backoff doubles the wait after each failure, so a struggling server can recover",
    "jitter": "Jitter varies each wait, so that clients do not all retry at the same moment",
    "idempotency": "An idempotency key lets a server recognise a repeated request and drop it",
}
QUESTIONS = [
    "Search the library for 'jitter'.",
    "Three waits double from half a second. What is 0.5 + 1 + 2?",
]

tools = ToolRegistry()
tools.add(calculator, writes=False)
requests_served = itertools.count()


@tools.add(writes=False)  # A read, so the runtime may retry it.
def search_library(query: str) -> str:
    """Search the library for passages on a topic."""
    if next(requests_served) == 0:
        raise ConnectionError("the search service dropped the connection")
    found = [text for topic, text in LIBRARY.items() if topic in query.lower()]
    return ". ".join(found) or "Nothing matched."


def main() -> int:
    os.environ.setdefault("AGENT_BACKEND", "fake")
    try:
        agent = build_agent(tools)
    except SetupError as error:
        print(f"Error: {error}", file=sys.stderr)
        return 2
    result = None
    for question in QUESTIONS:
        result = agent.run(question, after=result)
        print(f"> {question}\n{result.answer}")
        for span in result.trace[1:]:
            failure = span.attributes.get("error.type", "")
            print(f"    {span.name:<30}{span.seconds * 1000:6.0f} ms  {failure}".rstrip())
        print(f"    stop reason: {result.stop_reason}. {result.detail}".rstrip())
        if not result.ok:
            return 3
    return 0


if __name__ == "__main__":
    sys.exit(main())
