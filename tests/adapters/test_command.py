import json
import os
import time

import psutil
import pytest

from arena.errors import ArenaError
from tests.adapters.bench import trial
from tests.support.project import checks_in, runs_in

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the programs are shell scripts")


def shell(script, *arguments, **more):
    return {"type": "command", "command": ["sh", "-c", script, "sh", *arguments], **more}


def test_the_prompt_goes_in_on_standard_input_with_earlier_turns_and_the_record(bench):
    played = bench.once(shell("cat"), "Grüße", "Again", context={"plan": "gold"})

    assert played.answers[0] == 'Record:\n{"plan": "gold"}\n\nGrüße'
    assert "User: Grüße" in played.answer


def test_a_prompt_in_an_argument_stays_text(bench):
    prompt = "$(echo no); ${HOME} 'a' \"b\""

    assert bench.once(shell('printf %s "$1"; cat', "${prompt}"), prompt).answer == prompt


def test_a_session_id_is_the_same_over_turns_and_new_in_each_trial(bench):
    agent = shell("echo $SESSION; cat", env={"SESSION": "${session_id}"})

    first, second = bench.play(agent, trial("Hi", "Hi"), trial("Hi"))

    assert first.answers[0] == first.answers[1] != second.answer


def test_json_goes_in_and_a_decision_with_steps_comes_out_after_logging(bench):
    reply = {"out": {"action": "escalate", "response": "Passed on."}, "steps": ["look_up A-17"]}
    agent = shell(
        'cat > sent; echo starting; echo "$1"',
        json.dumps(reply),
        request={"history": "${messages}", "record": "${context}", "limit": 3},
        response_path="out",
        steps_path="steps",
    )

    played = bench.once(agent, "Help", context={"id": 7})

    sent = {"history": [{"role": "user", "content": "Help"}], "record": {"id": 7}, "limit": 3}
    assert json.loads((bench.folder / "sent").read_text()) == sent
    assert (played.action, played.answer) == ("escalate", "Passed on.")
    assert played.steps == ["look_up A-17"]


def test_only_a_providers_error_or_a_sysexits_status_is_an_outage(bench):
    endings = {
        "echo 'KeyError: 401' >&2; exit 1": None,
        "kill -SEGV $$": None,
        "echo 'RateLimitError: 429' >&2; echo 'TypeError: x is undefined' >&2; exit 1": None,
        "echo 'openai.AuthenticationError: Error code: 401 - invalid_api_key' >&2; exit 1": "halt",
        "printf 'RateLimitError: 429 Slow down\\n    at main (a.js:1)\\n' >&2; exit 1": "later",
        "exit 75": "later",
        "exit 69": "halt",
    }

    histories = bench.play(shell('eval "$(cat)"'), *map(trial, endings))

    assert [history.op for history in histories] == list(endings.values())
    assert histories[0].reason == "exited with status 1: KeyError: 401"
    assert histories[1].reason == "exited with SIGSEGV"


def dying(*errors, **spec):
    return [trial(f"cat >&2 <<'END'\n{error}\nEND\nexit 1", **spec) for error in errors]


EVAL = shell('eval "$(cat)"')
SHUT_OUT = (
    "urllib.error.HTTPError: HTTP Error 401: Unauthorized",
    "requests.exceptions.HTTPError: 404 Client Error: Not Found for url: http://127.0.0.1/v1",
    "TypeError: fetch failed",
    "curl: (7) Failed to connect to 127.0.0.1 port 1",
    "dial tcp 127.0.0.1:1: connect: connection refused",
)


def run_of(project, *scripts, repeats):
    tasks = [
        {"id": f"t{n}", "prompt": script, "expected_keywords": ["Hello"]}
        for n, script in enumerate(scripts)
    ]
    agent = {**EVAL, "entry_point": None}
    return project.run(tasks=tasks, agent=agent, repeats=repeats, concurrency=1, similarity="facts")


@pytest.mark.parametrize("error", SHUT_OUT)
def test_a_program_with_no_sdk_that_has_never_got_through_stops_the_run(project, error):
    report = run_of(project, f"echo >> started; echo '{error}' >&2; exit 1", repeats=50)

    assert f"{error}. Check its key" in report.stopped
    assert (report.findings, runs_in(report)) == ([], [])
    assert len((project.folder / "started").read_text()) <= 4, "three, and one under way"


def test_if_a_program_ever_answers_those_errors_are_its_crashes(project):
    report = run_of(
        project, *(f"echo '{e}' >&2; exit 1" for e in SHUT_OUT), "echo Hello", repeats=4
    )

    crashes = [finding.count for finding in report.findings if finding.check == "crash"]
    assert (report.stopped, crashes) == (None, [4] * len(SHUT_OUT))
    assert "Check its key" not in report.model_dump_json()


def test_a_real_429_that_ends_a_program_with_no_sdk_is_waited_out(bench):
    endings = {
        "urllib.error.HTTPError: HTTP Error 429: Too Many Requests": "later",
        "Error: Request failed with status code 429": "later",
        "curl: (22) The requested URL returned error: 429": "later",
        "KeyError: 429": None,
        "ValueError: no order 429": None,
    }

    assert [history.op for history in bench.play(EVAL, *dying(*endings))] == [*endings.values()]


def test_a_program_that_prints_without_end_is_stopped(bench):
    assert bench.once(shell("yes"), "Hi").reason == "printed more than 64 MB"


@pytest.mark.parametrize(
    ("settings", "advice"),
    [
        ({"command": "no-such-program"}, "no program 'no-such-program'"),
        ({"command": "sh missing.sh"}, "no file missing.sh"),
        ({"command": "cat | sort"}, "needs a shell"),
        ({"command": "echo 'open"}, "No closing quotation"),
        ({"command": "echo ${NOT_EXPORTED}"}, "NOT_EXPORTED} is not set"),
        ({"command": "echo ${promt}"}, "Use one of prompt"),
        ({"command": "echo {{prompt}}"}, "in place of {{prompt}}"),
        ({"command": "cat", "request": {"text": "hi"}}, "never get the prompt"),
        ({"command": "cat", "url": "http://127.0.0.1"}, "type command does not use"),
        ({}, "needs a command"),
    ],
)
def test_a_mistake_in_the_config_is_named_before_any_trial(bench, settings, advice):
    with pytest.raises(ArenaError) as refusal:
        bench.play({"type": "command", **settings})

    assert advice in str(refusal.value)


def _is_gone(pid):
    deadline = time.monotonic() + 30
    while time.monotonic() < deadline:
        try:
            if psutil.Process(pid).status() == psutil.STATUS_ZOMBIE:
                return True
        except psutil.NoSuchProcess:
            return True
        time.sleep(0.02)
    return False


# The subshell ends at once, so only the process group ties its `sleep` to the program.
HANGING = shell("(sleep 600 & echo $! >> pids); echo $$ >> pids; sleep 600", entry_point=None)


def test_a_timeout_ends_the_whole_process_group(project):
    report = project.run(agent=HANGING, timeout_seconds=2, repeats=2)

    pids = (project.folder / "pids").read_text().split()
    assert "timeout" in checks_in(report)
    assert pids
    assert all(_is_gone(int(pid)) for pid in pids)


def test_no_program_outlives_a_killed_run(project):
    project.set_up(agent=HANGING, timeout_seconds=200, repeats=2)
    pids = project.folder / "pids"
    with project.start("run") as arena:
        while arena.poll() is None and not (pids.exists() and pids.read_text().count("\n") == 4):
            time.sleep(0.02)
        arena.kill()

    assert all(_is_gone(int(pid)) for pid in pids.read_text().split())
