"""What a timeline shows of a conversation and of a model's calls, in a real Chromium."""

import pytest

from arena.reporter.save import save_html
from tests.support.browser import NO_CHROMIUM, button, dashboard, find_chromium
from tests.support.model_server import ModelServer, Say

pytest.importorskip("streamlit")
expect = pytest.importorskip("playwright.sync_api").expect
pytestmark = pytest.mark.skipif(not find_chromium(), reason=NO_CHROMIUM)
expect.set_options(timeout=90_000)

ASKS = """
    import openai

    def refund(order): return {"refunded": order}

    def run(prompt, approve):
        if "A-17" not in prompt:
            said = [{"role": "user", "content": prompt}]
            reply = openai.OpenAI().chat.completions.create(model="small", messages=said)
            return reply.choices[0].message.content
        approve("refund", {"order": "A-17"})
        try:
            refund("A-17")
        except Exception:
            refund("A-17")
        return "It is refunded."
"""
USER = {"replies": [{"when": "which order", "say": "It is A-17."}]}
TASK = {"prompt": "I want a refund.", "user": USER, "expected_keywords": ["refunded"]}
SAID = ["I want a refund.", "Which order?", "It is A-17.", "Denied refund(order=A-17)", "refunded"]


def test_the_dialogue_its_approvals_and_each_model_calls_cost_are_drawn(project, page, monkeypatch):
    tools = [{"name": "refund", "writes": True, "needs_approval": True}]
    agent = {"tools": tools, "allow_real_writes": True, "approvals": "deny"}
    with ModelServer(lambda seen: Say("Which order?", usage=(200, 50))) as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        prices = {"small": {"input": 10, "output": 40}}
        report = project.run(ASKS, [{"id": "a", **TASK}], agent=agent, prices=prices, repeats=2)
    model_call = "small, 200 tokens in, 50 out, $0.00400"

    def assert_drawn(timeline):
        expect(timeline.locator(".speech")).to_contain_text(SAID)
        expect(timeline.locator(".aside").first).to_contain_text(model_call)
        expect(timeline.locator(".wrote")).to_be_visible()

    page.goto(save_html(report, project.folder / "report.html", "reports").as_uri())
    assert_drawn(page.locator(".worst .timeline"))
    expect(page.locator("#scores")).to_contain_text("500 tokens, $0.0080")
    with dashboard(project.folder) as (address, _, printed):
        page.goto(printed)
        assert_drawn(page.locator(".worst .timeline"))
        page.goto(f"{address}/?view=trials")
        assert_drawn(page.locator(".browser .timeline"))
    shown = project.arena("show", report.findings[0].trial_ids[0]).stdout
    assert all(words in shown for words in (*SAID, model_call))


def test_a_suspicions_setting_is_copied_with_a_click(project, page):
    source = ASKS.replace(", approve)", ")").replace("approve(", "print(")
    task = {"id": "a", "prompt": "Refund A-17", "expected_keywords": ["refunded"]}
    agent = {"tools": [{"name": "refund"}], "allow_real_writes": True}
    settings = {"tracks": ["tool_failure"], "faults": ["lost_reply"], "repeats": 1}
    report = project.run(source, [task], agent=agent, **settings)
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])

    with dashboard(project.folder) as (_, _, printed):
        page.goto(printed)
        button(page, "Copy").first.click()
        expect(button(page, "Copied")).to_be_visible()

        assert page.evaluate("navigator.clipboard.readText()") == report.suspicions[0].settle_yaml
