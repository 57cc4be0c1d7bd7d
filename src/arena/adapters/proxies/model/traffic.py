"""One trial's model calls: their faults, their record, and any real trouble upstream."""

from __future__ import annotations

from collections import deque

from arena.adapters.proxies.model.api import Api, Json
from arena.adapters.proxies.model.tool_calls import ToolCalls
from arena.intercept import current_trial
from arena.intercept.live import LiveTrial
from arena.models.trials.events import Ending, ModelCalled
from arena.models.trials.trial import Fault
from reliable_agent.errors import BadRequest, FatalError, ModelError, QuotaSpent, UnknownModel

BURSTS = ("model_rate_limit", "model_server_error")
_MOST_REAL_FAILURES = 3
_LONGEST_PAUSE_S = 5  # A longer wait would use up the trial's time, so the whole run waits.
_NO_TRAFFIC = (
    "The agent sent nothing through the model proxy. Most likely it sets a base URL of its own, or "
    "uses an API other than OpenAI Chat, Responses or Anthropic Messages. Have it read "
    "OPENAI_BASE_URL or ANTHROPIC_BASE_URL"
)
_NO_RESULT = (
    "The model asked for `{}`, and the agent never sent it a result, so the model proxy cannot "
    "tell whether the tool ran. To see it run, serve it over MCP or give it an `entry_point`"
)


class Traffic:
    def __init__(self, trial: LiveTrial, token: str, tool_calls: ToolCalls, burst: int) -> None:
        self.trial, self.token, self.tool_calls = trial, token, tool_calls
        self.struck: set[str] = set()
        """The kinds of fault that have fired."""
        self._burst = burst
        self._rest_of_burst: list[Fault] = []
        self._used = trial.spec.handover is not None
        self._unrecorded: dict[int, ModelCalled] = {}
        self._trouble: ModelError | None = None
        self._real_failures = 0
        self._working_models: set[str] = set()
        self._dispensable = False
        calls = (e for e in trial.spec.recording or () if e["type"] == ModelCalled.type)
        self._recorded = deque(call["reply"] for call in calls if call.get("reply"))
        trial.before_end(self._review)

    @property
    def replaying(self) -> bool:
        return self.trial.spec.recording is not None

    def open(self, model: str) -> tuple[ModelCalled, Fault | None]:
        """Count a request. Gives the event to fill in and `record`, and the fault that is due."""
        self._used, self._trouble = True, None
        ordinal, fault = self.trial.next_model_call()
        if fault is not None and fault.kind in BURSTS:
            self._rest_of_burst = [fault] * (self._burst - 1)
        elif fault is None and self._rest_of_burst:
            fault = self._rest_of_burst.pop()
        event = self._unrecorded[ordinal] = ModelCalled(model, ordinal=ordinal)
        return event, fault

    def record(self, event: ModelCalled) -> None:
        if self._unrecorded.pop(event.ordinal, None) is not None:
            if event.fault:
                self.struck.add(event.fault["kind"])
            self.trial.emit(event)

    def recorded_reply(self, api: Api) -> Json:
        if not self._recorded or self._recorded[0]["api"] != api.name:
            reason = "The replay diverged: the agent made a model call that the recording lacks"
            self.trial.end("unknown", reason)
            raise current_trial.TrialOver
        body: Json = self._recorded.popleft()["body"]
        return body

    def upstream_worked(self, model: str) -> None:
        self._working_models.add(model)
        self._trouble, self._real_failures = None, 0

    def upstream_failed(self, error: ModelError, model: str = "") -> None:
        """The agent may still get past it, by its own retries or on another model."""
        # Some servers answer 500 when they are sent back the arguments that Arena broke.
        provoked = error.status == 500 and "model_bad_arguments" in self.struck
        # A 404 from a model that works is about something else, such as a stored response.
        misdirected = isinstance(error, UnknownModel) and model in self._working_models
        if provoked or misdirected or isinstance(error, BadRequest):
            return
        is_second = bool(self._working_models) and model not in self._working_models
        self._dispensable = is_second and isinstance(error, FatalError)
        self._trouble = error
        self._real_failures += 1
        if (
            isinstance(error, QuotaSpent)
            or self._real_failures >= _MOST_REAL_FAILURES
            or (error.retry_after_seconds or 0) > _LONGEST_PAUSE_S
        ):
            self._give_up(error)

    def _review(self, ending: Ending) -> None:
        for event in list(self._unrecorded.values()):
            event.error = "the trial ended before the reply"
            self.record(event)
        cut_off = any(fault.kind in ("cancelled", "restart") for fault in self.trial.struck)
        did_without = self._dispensable and ending == "ok"
        if self._trouble is not None and not did_without:
            self._give_up(self._trouble)
        elif ending == "ok" and not self._used:
            self.trial.end("unknown", _NO_TRAFFIC)
        elif ending == "ok" and not cut_off and (name := self.tool_calls.unanswered()):
            self.trial.end("unknown", _NO_RESULT.format(name))

    def _give_up(self, error: ModelError) -> None:
        op = "halt" if isinstance(error, FatalError) else "later"
        reason = f"The model API failed. {error}"
        self.trial.give_up(op, reason, wait_s=error.retry_after_seconds)
