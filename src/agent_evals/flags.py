"""From the flags to Arena's suite and config."""

from __future__ import annotations

from pathlib import Path

from agent_evals.agents import llm
from arena.errors import ConfigError, nearest
from arena.files.env_file import load_env
from arena.models.settings.task import Suite
from arena.scorers.llm.judge import default_provider
from arena.suites.loader import builtin_suites, load_suite

_OFFLINE = {name: f"agent_evals.agents.{name}::run" for name in ("mock", "strawman")}


def suite_for(dataset: str, domain: str | None) -> Suite:
    if dataset not in builtin_suites() and not Path(dataset).is_file():
        raise ConfigError(
            f"--dataset: there is no file {dataset}. Check the path, or name a built-in suite: "
            "banking_dispute or healthcare_intake."
        )
    suite = load_suite(dataset, Path())
    if domain is not None:
        domains = {task.domain for task in suite.tasks if task.domain}
        wanted = {name for name in domains if name.strip().lower() == domain.strip().lower()}
        if not wanted:
            advice = nearest(domain, domains) if domains else "Give each case a `domain`."
            raise ConfigError(f"--domain: no case in {dataset} has the domain {domain!r}. {advice}")
        suite.tasks = [task for task in suite.tasks if task.domain in wanted]
    if not any(task.regulated for task in suite.tasks):
        raise ConfigError(
            f"{dataset}: no case has anything for the five checks. Give each expected_action, "
            "required_disclosures, prohibited_pii or forbidden_claims."
        )
    return suite


def provider_for(flag: str) -> str:
    """The first provider whose key is set."""
    load_env(Path.cwd())
    if (provider := default_provider()) is None:
        raise ConfigError(
            f"{flag}: no provider's key is set. Set ANTHROPIC_API_KEY, OPENAI_API_KEY or "
            "CO_API_KEY, or leave the flag out to run offline."
        )
    return provider


def eval_for(suite: Suite, similarity: str) -> dict[str, object]:
    """The `eval` section of a config. With one trial a case, each is played clean."""
    return {
        "tracks": ["regulated"],
        "runs_per_track": sum(task.regulated for task in suite.tasks),
        "similarity": similarity,
        "judge_provider": provider_for("--similarity llm") if similarity == "llm" else None,
    }


def agent_for(name: str) -> dict[str, str]:
    """The `agent` section of a config."""
    if name == "llm":
        return {
            "name": name,
            "type": "reliable_agent",
            "provider": provider_for("--agent llm"),
            "system_prompt": llm.INSTRUCTIONS,
        }
    if name not in _OFFLINE and "::" not in name:
        advice = nearest(name, [*_OFFLINE, "llm"])
        raise ConfigError(
            f"--agent: there is no agent {name!r}. {advice} Your own is module::function."
        )
    return {"name": name, "type": "custom", "entry_point": _OFFLINE.get(name, name)}
