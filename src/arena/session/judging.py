"""Opening the scorer, the judge and the paraphraser that a config asks for."""

from __future__ import annotations

import json
from functools import partial

from arena.models.settings.config import ArenaConfig
from arena.scorers.llm.judge import Judge, default_provider
from arena.scorers.llm.model import Ledger, priced
from arena.scorers.llm.paraphraser import Paraphraser
from arena.scorers.llm.spending import Meter, Spent
from arena.scorers.methods import Scorer
from arena.store.run import StoredRun
from arena.tracks.context import RunContext


def open_context(run: StoredRun, config: ArenaConfig) -> tuple[RunContext, list[str]]:
    """The context, and notices for the report. No model is asked unless the config names one."""
    settings, meter = config.eval, _meter(run)
    cache = Ledger(run.judgments, run.masker, meter, partial(priced, settings.prices))
    seconds = settings.judge_timeout_seconds
    reworder = (settings.paraphrase_provider, settings.paraphrase_model)
    provider, model = settings.judge_provider, settings.judge_model
    if not (provider or model):
        provider, model = reworder
    if not (provider or model) and settings.similarity == "llm":
        provider = default_provider(cache)
    judge, judge_notice = Judge.open(provider, model, cache, seconds)
    paraphraser, notice = None, None
    if {"robustness", "regulated"} & set(map(str, settings.tracks)):
        paraphraser, notice = Paraphraser.open(*reworder, cache, seconds)
    folder = config.folder / settings.models_dir if settings.models_dir else None
    scorer = Scorer(settings.similarity, judge=judge, models_dir=folder, seed=settings.seed)
    scorer.prepare()
    run_context = RunContext(
        settings, run.suite.tasks, run.inventory, scorer, run.history, judge, paraphraser
    )
    run_context.masker, run_context.meter = run.masker, meter
    return run_context, [text for text in (judge_notice, notice) if text]


def _meter(run: StoredRun) -> Meter:
    """Each call is stored as it is paid for, so that a resumed run still counts it."""
    before = {role: Spent(*spent) for role, spent in (run.document("spending") or {}).items()}
    return Meter(before, lambda by_role: run.save_document("spending", json.dumps(by_role)))
