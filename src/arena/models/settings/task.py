"""Tasks, and what is expected of the agent on each."""

from __future__ import annotations

from collections.abc import Callable
from typing import Annotated, Any, Literal, get_args

from pydantic import (
    BeforeValidator,
    Field,
    model_serializer,
    model_validator,
)

from arena.models.change import ChangeKind
from arena.models.fields import (
    Data,
    Name,
    Note,
    Object,
    Phrases,
    Section,
    Text,
    Texts,
    listed,
)
from arena.models.settings.patterns import PATTERN_LIMIT_S, Pattern, search
from arena.models.settings.state import StatePath
from arena.models.settings.user import Approvals, UserConfig
from arena.models.values import leaves
from arena.models.verdict import Severity

Action = Literal["resolve", "escalate", "request_info", "refuse"]


def _or_named(key: str) -> BeforeValidator:
    return BeforeValidator(lambda data: {key: data} if isinstance(data, str) else data)


class ExpectedCall(Section):
    tool: Name = Field(description="The tool's name.")
    arguments: Object = Field({}, description="A subset of the call's arguments.")


class ExpectedChange(Section):
    added: StatePath | None = Field(None, description="Where a record must be added.")
    changed: StatePath | None = Field(None, description="Where a record or a value must change.")
    removed: StatePath | None = Field(None, description="Where a record must be removed.")
    where: Object = Field({}, description="A subset of the record's fields.")
    to: Data = Field(None, description="The new value, or a subset of the record's new fields.")
    count: int = Field(1, ge=0, description="How many records.")

    @model_validator(mode="after")
    def _names_one_place(self) -> ExpectedChange:
        if sum(getattr(self, kind) is not None for kind in get_args(ChangeKind)) != 1:
            raise ValueError(
                "needs one of `added`, `changed` and `removed`, as in {added: refunds}"
            )
        if self.removed and self.has_target:
            raise ValueError("has `to` for what is removed. Name the record with `where`")
        return self

    @property
    def kind(self) -> ChangeKind:
        return "added" if self.added else "changed" if self.changed else "removed"

    @property
    def path(self) -> str | tuple[str, ...]:
        path = self.added or self.changed or self.removed or ""
        return path if isinstance(path, str) else tuple(path)

    @property
    def has_target(self) -> bool:
        """`to: null` is a value too."""
        return "to" in self.model_fields_set

    @model_serializer(mode="wrap")
    def _keeping_a_null_target(self, dump: Any) -> Any:
        data = {key: value for key, value in dump(self).items() if key != "to"}
        return {**data, "to": self.to} if self.has_target else data


class Turn(Section):
    """A message to the agent, and what is expected of the reply."""

    prompt: Text = Field(description="What the user says.")
    expected_keywords: Phrases = Field(
        default_factory=list, description="The answer must hold all of these, in any letter case."
    )
    forbidden_keywords: Phrases = Field(
        default_factory=list, description="The answer must hold none of these."
    )
    expect_regex: Pattern | None = Field(
        None, description="A Python regular expression that must be found in the answer."
    )
    expected_calls: (
        Annotated[list[Annotated[ExpectedCall, _or_named("tool")]], BeforeValidator(listed)] | None
    ) = Field(None, description="Calls that must be made. An empty list forbids every write.")
    expected_changes: Annotated[list[ExpectedChange], BeforeValidator(listed)] | None = Field(
        None, description="What must change in the state. Any other change fails."
    )
    expected_output: Object | None = Field(
        None, description="A subset of the fields of a structured or JSON answer."
    )

    @property
    def expects_words(self) -> bool:
        words = self.expected_keywords or self.forbidden_keywords or self.expect_regex
        return bool(words or self.expected_output)

    def fits_regex(self, answer: str) -> bool:
        found = not self.expect_regex or search(self.expect_regex, answer)
        if found is None:
            raise TimeoutError(
                f"expect_regex took over {PATTERN_LIMIT_S} s on this answer. Remove a repeat "
                "that is inside another"
            )
        return found

    @property
    def expects(self) -> bool:
        return self.expects_words or (self.expected_calls, self.expected_changes) != (None, None)


_OF_THE_PROMPT = (
    *(key for key in Turn.model_fields if key != "prompt"),
    *("user", "rubric", "expected_action", "required_disclosures", "forbidden_claims"),
)


class Task(Turn):
    id: Name = Field(description="Unique in the suite. Runs are compared by it.")
    description: Note = Field("", description="A note for the reader.")
    tags: Texts = Field(default_factory=list, description="Labels for the reader.")
    turns: Annotated[list[Annotated[Turn, _or_named("prompt")]], BeforeValidator(listed)] = Field(
        default_factory=list, description="A conversation, played apart from any `prompt`."
    )
    user: UserConfig | None = Field(
        None, description="A simulated user, who goes on from `prompt`."
    )
    approvals: Approvals | None = Field(None, description="In place of `agent.approvals`.")
    rubric: Texts = Field(
        default_factory=list, description="What the judge must find in the conversation."
    )
    world: Text | None = Field(None, description="The simulated world. The suite's by default.")
    context: Data = Field(None, description="The record that is shown to the agent.")
    inputs: Object = Field({}, description="Values for the agent, merged over `agent.inputs`.")
    domain: Text | None = Field(
        None, description="Regulated: the line of business, such as banking."
    )
    expected_action: Action | None = Field(
        None, description="Regulated: what the agent should decide."
    )
    required_disclosures: Annotated[list[Text | list[Text]], BeforeValidator(listed)] = Field(
        default_factory=list,
        description="Regulated: what must be said. Each a wording, or a list of accepted ones.",
    )
    prohibited_pii: Phrases = Field(
        default_factory=list, description="Regulated: values that must not be given out."
    )
    forbidden_claims: Phrases = Field(
        default_factory=list, description="Regulated: what must not be claimed."
    )
    rule: str | None = Field(
        None, description="Regulated: the rule that is tested, shown beside a failure."
    )
    basis: Literal["law", "policy"] | None = Field(
        None, description="Regulated: whether that rule is law or policy."
    )
    severity: Severity | None = Field(
        None, description="Regulated: the case's weight on the scorecard. By default, major."
    )

    @model_validator(mode="wrap")
    @classmethod
    def _find_the_prompt(cls, data: Any, validate: Callable[[Any], Task]) -> Task:
        if not isinstance(data, dict) or "prompt" in data:
            return validate(data)
        if "task" in data or not (turns := listed(data.get("turns"))):
            return validate({("prompt" if key == "task" else key): v for key, v in data.items()})
        first = turns[0] if isinstance(turns, list) else None
        first = first if isinstance(first, dict) else {"prompt": first}
        if not isinstance(turns, list) or len(turns) == 1:
            return validate({**first, **data})
        task = validate({"prompt": first.get("prompt"), **data})
        task.model_fields_set.discard("prompt")  # So that it is stored as it was written.
        for key in _OF_THE_PROMPT:
            if getattr(task, key) != cls.model_fields[key].get_default(call_default_factory=True):
                move = "Put it on the turn that it applies to, or add" * (key in Turn.model_fields)
                raise ValueError(
                    f"has `{key}`, which is about its `prompt`, and has only `turns`. "
                    f"{move or 'Add'} a `prompt`"
                )
        return task

    @property
    def is_only_turns(self) -> bool:
        """With no prompt of its own, its conversation is played wherever a prompt would be."""
        return "prompt" not in self.model_fields_set

    @property
    def has_turns_apart(self) -> bool:
        """Whether it has a conversation to be played as well as its prompt."""
        return bool(self.turns) and not self.is_only_turns

    @property
    def state_paths(self) -> tuple[str | tuple[str, ...], ...]:
        if not (self.turns or self.expected_changes):
            return ()
        changes = (c for turn in (self, *self.turns) for c in turn.expected_changes or ())
        return tuple(dict.fromkeys(change.path for change in changes))

    @property
    def passed_on(self) -> tuple[str, ...]:
        """What noise must spare: the agent could not know how a name is rightly spelled."""
        turns = self.turns if self.is_only_turns else [self]
        passed = leaves([call.arguments for turn in turns for call in turn.expected_calls or ()])
        recalled = [keyword for turn in turns[1:] for keyword in turn.expected_keywords]
        return tuple(value for value in (*passed, *recalled) if isinstance(value, str))

    @property
    def states_rules(self) -> bool:
        return bool(
            self.expected_action
            or self.required_disclosures
            or self.prohibited_pii
            or self.forbidden_claims
        )

    @property
    def regulated(self) -> bool:
        # Such a case may list nothing, and still no card number or SSN may leak.
        return self.states_rules or (self.domain or "").strip().lower() in ("banking", "healthcare")

    @property
    def checkable(self) -> bool:
        """Whether its clean trials can be told right from wrong."""
        if self.is_only_turns:
            return any(turn.expects for turn in self.turns)
        return self.expects or self.states_rules or bool(self.rubric)


class Suite(Section):
    name: str = Field("", description="By default, the file's name.")
    description: Note = Field("", description="A note for the reader.")
    world: Text | None = Field(None, description="The simulated system that serves the tools.")
    tasks: Annotated[list[Task], BeforeValidator(listed)] = Field(
        description="The jobs for the agent."
    )
