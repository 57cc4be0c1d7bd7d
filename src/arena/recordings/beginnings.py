"""Where each request to the model is a record of its own, each repeats all those before it."""

from __future__ import annotations

from dataclasses import replace

from arena.recordings.messages import Called, Said
from arena.recordings.rows import Recording


def without_beginnings(recordings: list[Recording]) -> list[Recording]:
    """Those that no longer one goes on from. That one takes over the others' calls of the model.

    Only a call's id shows that two records are of one conversation, and not of two alike.
    """
    longest: dict[int, int] = {}
    kept = dict(enumerate(recordings))
    for at in sorted(kept, key=lambda at: -len(recordings[at].steps)):
        one = recordings[at]
        starts = _starts(one) if one.passed is None else []
        if starts and (whole := longest.get(starts[-1])) is not None:
            calls = [*one.model_calls, *kept[whole].model_calls]
            kept[whole] = replace(kept[whole], model_calls=calls)
            del kept[at]
        else:
            longest.update(dict.fromkeys(starts[:-1], at))
    return list(kept.values())


def _starts(recording: Recording) -> list[int]:
    """A hash of the conversation up to each step, from its first call that has an id."""
    found: list[int] = []
    so_far = 0
    for step in recording.steps:
        what = step if isinstance(step, Said) else (step.tool, repr((step.call_id, step.arguments)))
        so_far = hash((so_far, what))
        if found or (isinstance(step, Called) and step.call_id):
            found.append(so_far)
    return found
