"""A finding names the condition that caused a failure, and no other."""

from arena.reporter.digest import distinct
from arena.reporter.terminal import render_summary

ROUTER = """
    def run(prompt):
        return "cards" if "card" in prompt else "general"
"""
BOTH = {"tracks": ["consistency", "robustness"], "variants": ["case", "politeness"], "repeats": 4}


def task(name, prompt, desk):
    return {"id": name, "prompt": prompt, "expected_keywords": [desk]}


def test_a_task_that_fails_clean_is_not_blamed_on_its_rewording(project):
    tasks = [task("lost", "I lost my card", "cards"), task("pin", "I forgot my pin", "security")]

    report = project.run(ROUTER, tasks, **BOTH)

    first, second = distinct(report.findings)
    assert (first.task_id, first.track) == ("pin", "consistency")
    assert "The prompt" not in first.message
    assert (second.task_id, second.track) == ("lost", "robustness")
    assert "letter case" in second.message and "clean trial" not in second.message
    [echo] = [f for f in report.findings if (f.task_id, f.track) == ("pin", "robustness")]
    assert echo.message.endswith("It fails in every clean trial too.")


def test_the_weakest_variant_is_named_only_where_it_falls_under_the_clean_rate(project):
    tasks = [task(f"t{n}", f"I lost my card number {n}", "cards") for n in range(8)]

    brittle = project.run(ROUTER, tasks, **BOTH).track_results[1]
    steady = project.run(ROUTER.replace("in prompt", "in prompt.lower()"), tasks, **BOTH)

    assert "the weakest is case" in brittle.detail
    assert "weakest" not in steady.track_results[1].detail


def test_a_long_error_is_shortened_in_the_summary_and_keeps_its_count(project):
    report = project.run("def run(prompt): raise ValueError('page ' * 300)", repeats=2)

    summary = " ".join(render_summary(report).split())

    assert summary.count("page") < 120 < report.findings[0].message.count("page")
    assert "in 2 of 2 trials" in summary
