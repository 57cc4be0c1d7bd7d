"""One run in the store."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Iterator, MutableMapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from arena.errors import StoreError
from arena.models.results.hunt import HUNT_DOCUMENT, HuntReport
from arena.models.results.outcome import Outcome
from arena.models.results.report import ArenaReport
from arena.models.results.report_json import report_json
from arena.models.settings.config import ArenaConfig
from arena.models.settings.task import Suite, Task
from arena.models.tools import Inventory
from arena.models.trials.events import compact_json, parse_events
from arena.models.trials.history import History
from arena.models.trials.trial import Case, Trial
from arena.models.verdict import Status, Verdict
from arena.privacy.fields import Personal
from arena.privacy.masking import Masker
from arena.privacy.secrets import json_without_secrets, restorer
from arena.store.commands import Commands
from arena.store.database import Database

_PAGE = 500
_TRIAL = "id, track, repeat, case_json"


@dataclass
class StoredRun:
    database: Database = field(repr=False)
    key: int
    id: str
    kind: str
    """What made it: "run", "hunt", "import" or "rescore"."""
    started_at: str
    agent: str
    suite_name: str
    source: str | None
    """The path of its config file."""
    state: str
    """It is "unfinished" while it runs and after a kill, then "stopped" or "complete"."""
    grade: str | None
    score: float | None

    @cached_property
    def config(self) -> ArenaConfig:
        source = Path(self.source) if self.source else None
        return ArenaConfig.model_validate(self.document("config")).read_from(source)

    @cached_property
    def suite(self) -> Suite:
        return Suite.model_validate(self.document("suite"))

    @cached_property
    def tasks(self) -> dict[str, Task]:
        return {task.id: task for task in self.suite.tasks}

    @cached_property
    def inventory(self) -> Inventory:
        return Inventory.from_data(self.document("inventory"))

    @cached_property
    def masker(self) -> Masker:
        """It knows the personal data of the config, the suite and every stored trial."""
        masker = Masker()
        masker.known.learn(self.config.agent.model_dump(mode="json", exclude={"name"}))
        masker.learn_tasks(self.suite.tasks)
        learned = self.document("personal") or {"trials": 0, "values": []}
        for found in learned["values"]:
            masker.known.add(Personal(*found))
        query = "SELECT events_json FROM trials WHERE run = ? ORDER BY rowid LIMIT ? OFFSET ?"
        for start in range(learned["trials"], self.trial_count(), _PAGE):
            for (events,) in self.database.read(query, self.key, _PAGE, start):
                masker.learn_stored(events)
        return masker

    @cached_property
    def _restored(self) -> Callable[[str], str]:
        return restorer(self.suite)

    @property
    def judgments(self) -> MutableMapping[str, str]:
        return _Judgments(self.database, self.key)

    def commands(self, *, here: bool = False) -> Commands:
        return Commands(self.database.path.parent, self.id, self.source, here)

    @property
    def how_to_list(self) -> str:
        return f"`{self.commands(here=True).runs()}` lists others."

    @cached_property
    def played_as(self) -> int:
        """The key of the run that played its trials: its own, unless it is a rescore."""
        if self.kind != "rescore":
            return self.key
        if (key := self.document("played_as")) is not None:
            return int(key)
        # The first release did not note it. A trial's events, with their times, are its mark.
        first = "SELECT id, events_json FROM trials WHERE run = ? ORDER BY rowid LIMIT 1"
        same = "SELECT min(key) FROM runs JOIN trials ON run = key AND trials.id = ?"
        for trial in self.database.read(first, self.key):
            return int(self.database.read(f"{same} WHERE events_json = ?", *trial)[0][0])
        return self.key

    def document(self, name: str) -> Any:
        text = self._document_text(name)
        return None if text is None else json.loads(text)

    @property
    def edition(self) -> int | None:
        """It changes each time that the report is stored."""
        query = "SELECT rowid FROM documents WHERE run = ? AND name = 'report'"
        return next((row[0] for row in self.database.read(query, self.key)), None)

    def save_document(self, name: str, text: str) -> None:
        self.database.write("REPLACE INTO documents VALUES (?, ?, ?)", [(self.key, name, text)])

    def refuse_if_a_hunt(self) -> None:
        if self.kind == "hunt":
            raise StoreError(f"Run {self.id} is a hunt, which has no scores. {self.how_to_list}")

    @property
    def how_to_finish(self) -> str:
        command = self.commands(here=True).resume("hunt" if self.kind == "hunt" else "run")
        return f"Finish it with `{command}`." if command else "Resume it where it was started."

    def report(self) -> ArenaReport:
        self.refuse_if_a_hunt()
        if (text := self._document_text("report")) is None:
            raise StoreError(f"Run {self.id} has no report yet. {self.how_to_finish}")
        return ArenaReport.model_validate_json(text)

    def save_report(self, report: ArenaReport) -> None:
        self.state = "stopped" if report.stopped else "complete"
        self.grade, self.score = report.grade, report.overall_score
        with self.database.transaction():
            self.save_document("report", "".join(report_json(report, compact=True)))
            self._save_personal()
            row = (self.state, self.grade, self.score, self.key)
            self.database.write(
                "UPDATE runs SET state = ?, grade = ?, score = ? WHERE key = ?", [row]
            )

    def save_hunt(self, hunt: HuntReport) -> None:
        self.state = "stopped" if hunt.stopped else "complete"
        with self.database.transaction():
            self.save_document(HUNT_DOCUMENT, hunt.model_dump_json())
            self._save_personal()
            self.database.write("UPDATE runs SET state = ? WHERE key = ?", [(self.state, self.key)])

    def hunt(self) -> HuntReport | None:
        text = self._document_text(HUNT_DOCUMENT)
        return None if text is None else HuntReport.model_validate_json(text)

    def save_trials(self, played: Iterable[tuple[Trial, str]]) -> None:
        """Each trial comes with its events, as a JSON list."""
        played = list(played)
        for _, events in played:
            self.masker.learn_stored(events)
        rows = (
            (
                self.key,
                trial.id,
                trial.track,
                trial.repeat,
                json_without_secrets(compact_json(trial.case.to_data())),
                events,
            )
            for trial, events in played
        )
        self.database.write("INSERT OR IGNORE INTO trials VALUES (?, ?, ?, ?, ?, ?)", rows)

    def copy_from(self, other: StoredRun) -> None:
        """Take another run's trials and judgments, to score them again."""
        with self.database.transaction():
            for table, columns in (
                ("trials", f"{_TRIAL}, events_json"),
                ("judgments", "key, value"),
            ):
                rows = f"SELECT ?, {columns} FROM {table} WHERE run = ? ORDER BY rowid"
                self.database.write(
                    f"INSERT OR IGNORE INTO {table} {rows}", [(self.key, other.key)]
                )
            self.save_document("played_as", json.dumps(other.played_as))
        vars(self).pop("masker", None)  # It has not seen these.

    def trial_ids(self) -> set[str]:
        return {
            row[0] for row in self.database.read("SELECT id FROM trials WHERE run = ?", self.key)
        }

    def trial_count(self) -> int:
        return int(self.database.read("SELECT count(*) FROM trials WHERE run = ?", self.key)[0][0])

    def unknown_share(self) -> float:
        query = "SELECT avg(status = 'unknown') FROM verdicts WHERE run = ?"
        return float(self.database.read(query, self.key)[0][0] or 0)

    def trials(self) -> list[Trial]:
        query = f"SELECT {_TRIAL} FROM trials WHERE run = ? ORDER BY rowid"
        return [self._trial(*row) for row in self.database.read(query, self.key)]

    def history(self, trial_id: str) -> History:
        for history in self.histories([trial_id]):
            return history
        raise StoreError(f"Run {self.id} has no trial {trial_id!r}. Its report lists them.")

    def histories(self, trial_ids: Sequence[str]) -> Iterator[History]:
        """A page at a time, each in the order of storing."""
        for start in range(0, len(trial_ids), _PAGE):
            page = trial_ids[start : start + _PAGE]
            marks = ", ".join("?" * len(page))
            query = f"SELECT {_TRIAL}, events_json FROM trials WHERE run = ? AND id IN ({marks})"
            query += " ORDER BY rowid"
            for *row, events in self.database.read(query, self.key, *page):
                yield self.history_of(self._trial(*row), events)

    def history_of(self, trial: Trial, events: str) -> History:
        task = self.tasks[trial.case.task_id]
        return History(trial, task, self.inventory, parse_events(self._restored(events)))

    def save_verdicts(self, outcomes: Iterable[Outcome]) -> None:
        def objections(outcome: Outcome) -> str:
            found = {n: asdict(v) for n, v in outcome.verdicts.items() if v.status != "pass"}
            if not (found or outcome.reason):
                return ""
            return json_without_secrets(json.dumps([outcome.reason, found]))

        rows = ((self.key, o.trial.id, o.status, objections(o)) for o in outcomes)
        self.database.write("REPLACE INTO verdicts VALUES (?, ?, ?, ?)", rows)

    def verdict(self, trial_id: str) -> tuple[Status, str, dict[str, Verdict]]:
        """A trial's status, the reason for it, and each check that did not pass."""
        query = "SELECT status, json FROM verdicts WHERE run = ? AND id = ?"
        for status, text in self.database.read(query, self.key, trial_id):
            reason, found = json.loads(text) if text else ("", {})
            return status, reason, {name: Verdict(**fields) for name, fields in found.items()}
        return "unknown", "The run has not been scored yet", {}

    def _save_personal(self) -> None:
        """So that showing one trial need not read them all."""
        learned = {"trials": self.trial_count(), "values": list(self.masker.known.values)}
        self.save_document("personal", json_without_secrets(json.dumps(learned)))

    def _trial(self, trial_id: str, track: str, repeat: int, case: str) -> Trial:
        return Trial(trial_id, track, Case.from_data(json.loads(self._restored(case))), repeat)

    def _document_text(self, name: str) -> str | None:
        query = "SELECT json FROM documents WHERE run = ? AND name = ?"
        return next((row[0] for row in self.database.read(query, self.key, name)), None)


def as_played(runs: Iterable[StoredRun]) -> list[StoredRun]:
    """The last to be played first. A rescore is no new run: it stands just before its original."""
    return sorted(runs, key=lambda run: (run.played_as, run.key), reverse=True)


class _Judgments(MutableMapping[str, str]):
    def __init__(self, database: Database, run: int) -> None:
        self._database, self._run = database, run

    def __getitem__(self, key: str) -> str:
        query = "SELECT value FROM judgments WHERE run = ? AND key = ?"
        for (value,) in self._database.read(query, self._run, key):
            return str(value)
        raise KeyError(key)

    def __setitem__(self, key: str, value: str) -> None:
        self._database.write("REPLACE INTO judgments VALUES (?, ?, ?)", [(self._run, key, value)])

    def __delitem__(self, key: str) -> None:
        self._database.write("DELETE FROM judgments WHERE run = ? AND key = ?", [(self._run, key)])

    def __iter__(self) -> Iterator[str]:
        rows = self._database.read("SELECT key FROM judgments WHERE run = ?", self._run)
        return (row[0] for row in rows)

    def __len__(self) -> int:
        return sum(1 for _ in self)
