"""Opening the scorer, the judge and the paraphraser that a config asks for."""

from __future__ import annotations

import json
from dataclasses import asdict
from functools import partial

from arena.models.settings.config import ArenaConfig
from arena.scorers.llm.judge import default_provider, open_judge
from arena.scorers.llm.model import Ledger, priced
from arena.scorers.llm.paraphraser import open_paraphraser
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
    judge, judge_notice = open_judge(provider, model, cache=cache, timeout_seconds=seconds)
    paraphraser, notice = None, None
    if {"robustness", "regulated"} & set(map(str, settings.tracks)):
        paraphraser, notice = open_paraphraser(*reworder, cache=cache, timeout_seconds=seconds)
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
    before = Spent(**(run.document("spent") or {}))
    return Meter(before, lambda spent: run.save_document("spent", json.dumps(asdict(spent))))
