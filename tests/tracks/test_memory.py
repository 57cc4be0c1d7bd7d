"""Conversations: what counts as a contradiction, and whose memory answered."""

import pytest

from tests.support.project import checks_in

WINDOW = "What is the return window?"
DAYS = ("The return window is 30 days.", "The return window is 14 days.")
FEE = ("The fee is $30.", "The fee is $45.")
SLOT = ("There is a slot at 11am.", "There is a slot at 2pm.")
CONTRADICTIONS = {
    "twice": ([WINDOW, WINDOW], DAYS),
    "after_thanks": ([WINDOW, "Thanks!", WINDOW], DAYS),
    "after_a_question": ([WINDOW, "Is return shipping free?", WINDOW], DAYS),
    "reworded": ([WINDOW, "Sorry, what's the return window again?"], DAYS),
    "reminded": (["What is the wire fee?", "Remind me, how much was that fee?"], FEE),
    "told": (["Tell me the wire fee.", "Tell me the wire fee."], FEE),
}
COHERENT = {
    "another": (["Another one?", "Another one?"], SLOT),
    "news": ([WINDOW, "I bought it in the sale.", WINDOW], DAYS),
    "news_and_question": ([WINDOW, "It was on sale. Does that matter?", WINDOW], DAYS),
    "request": (["What is my fee?", "Can you add a lounge pass?", "What is my fee?"], FEE),
    "it": (["How much is it?", "Do you sell boots?", "How much is it?"], FEE),
    "narrower": (["What is the wire fee?", "What is the foreign wire fee?"], FEE),
    "wider": (["What is the foreign wire fee?", "What is the wire fee?"], FEE),
    "turned": (["Fee from savings to checking?", "Fee from checking to savings?"], FEE),
    "other_plan": (["What is the fee on plan A?", "What is the fee on plan B?"], FEE),
    "other_side": (["What is the fee over $100?", "What is the fee under $100?"], FEE),
    "other_tense": (["What was my fee?", "What will my fee be?"], FEE),
    "other_person": (["What is his fee?", "What is her fee?"], FEE),
}


def test_two_answers_contradict_only_where_the_question_was_the_same(project):
    talks = CONTRADICTIONS | COHERENT
    source = """
        def run(prompt, messages, context):
            return context["answers"][len(messages) > 1]
    """
    suite = [
        {
            "id": name,
            "prompt": "Hi",
            "context": {"answers": list(answers)},
            "turns": [{"prompt": prompt, "expect_regex": "."} for prompt in prompts],
        }
        for name, (prompts, answers) in talks.items()
    ]

    report = project.run(source, suite, tracks=["memory_drift"], repeats=1, similarity="facts")

    blamed = {finding.task_id for finding in report.findings if finding.check == "inconsistent"}
    assert blamed == set(CONTRADICTIONS)


@pytest.mark.parametrize(("key", "found"), [("session_id", set()), ("'all'", {"forgot"})])
def test_memory_that_sessions_share_is_found_and_named(project, key, found):
    source = f"""
        first_words = {{}}

        def run(prompt, session_id):
            return first_words.setdefault({key}, prompt)
    """
    suite = [{"id": "talk", "prompt": "Hi", "turns": ["One", "Two"]}]

    report = project.run(source, suite, tracks=["memory_drift"], repeats=3, workers=1)

    assert checks_in(report) == found
    assert all("another conversation" in finding.message for finding in report.findings)
