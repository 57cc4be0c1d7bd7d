"""Filling in templates. Whatever goes into one is escaped, so it stays text."""

from __future__ import annotations

import re
from functools import cache
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from arena.checks.registry import title_of
from arena.models.scorecard import Scorecard
from arena.models.values import clip
from arena.models.verdict import SEVERITIES
from arena.reporter import changes, digest, faults_tried, scorecard
from arena.reporter.headline import headline
from arena.reporter.html import findings, heatmap, radar, story
from arena.reporter.text import printable
from arena.store.commands import NO_CONFIG_FILE

_LONGEST_TEXT = 1_000


def render(template: str, **values: object) -> Markup:
    return Markup(environment().get_template(f"{template}.html").render(values))


def stylesheet() -> Markup:
    return Markup((Path(__file__).parent / "templates" / "style.css").read_text("utf-8"))


@cache
def environment() -> Environment:
    found = Environment(
        loader=PackageLoader("arena.reporter.html"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_shown,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    found.filters.update(prose=_prose, words=_words, many=_many)
    found.filters.update(title_of=title_of, scorecard_of=Scorecard.of)
    found.globals.update(
        digest=digest,
        changes=changes,
        scorecard=scorecard,
        the_worst=findings.the_worst,
        by_check=findings.by_check,
        radar_of=radar.radar,
        hunted=story.hunted,
        headline=headline,
        faults_tried=faults_tried,
        meaning=heatmap.meaning,
        NO_CONFIG_FILE=NO_CONFIG_FILE,
        SEVERITIES=SEVERITIES,
    )
    return found


def _shown(value: object) -> object:
    return value if isinstance(value, Markup) else printable(clip(str(value), _LONGEST_TEXT))


def _prose(text: str) -> Markup:
    """A plain name in backticks is set as code."""
    return Markup(re.sub(r"`([\w.:() -]+)`", r"<code>\1</code>", str(escape(_shown(text)))))


def _words(name: object) -> str:
    return str(name).replace("_", " ")


def _many(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'s' * (count != 1)}"
