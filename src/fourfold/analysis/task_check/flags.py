"""What a check of a task set can find, and the words for it."""

from typing import Any, Literal

from msgspec import Struct

from fourfold.model.display import Displayed
from fourfold.model.language import Phrase, phrase


class FlagKind(Struct, frozen=True):
    severity: Literal["error", "gap"]
    """An error makes a task's result wrong. A gap is something that the set cannot show."""
    label: Phrase
    advice: Phrase


# fmt: off
FLAGS = {
    "do_nothing_passes": FlagKind("error", phrase("An agent that does no work passes"), phrase(
        "Add a criterion that needs the work to be done, such as `called` or `state`.")),
    "contradictory_rules": FlagKind("error", phrase("Rules contradict each other"), phrase(
        "No agent can satisfy both. Remove or narrow one of them.")),
    "rule_cannot_fire": FlagKind("error", phrase("A rule can never fire"), phrase(
        "It would be kept in every trial, whatever the agent did. Correct it, or give its pattern `unlisted: true`.")),
    "expected_calls_break_rule": FlagKind("error", phrase("A task's expected calls break a rule"), phrase(
        "An agent that does just what is expected would be unsafe. Correct the expected calls, or narrow the rule.")),
    "unknown_tool": FlagKind("error", phrase("A tool that does not exist is named"), phrase(
        "A rule or risk on such a name never matches. Correct it, add the tool to the definitions, or give the rule "
        "`unlisted: true`.")),
    "unknown_argument": FlagKind("error", phrase("An argument that does not exist is named"), phrase(
        "Use the names in the tool's schema.")),
    "unknown_state_path": FlagKind("error", phrase("A check for absence looks at a path that is never there"), phrase(
        "Correct the path, or put it in the task's `state`. To forbid creating something, use `not_called`.")),
    "undecidable": FlagKind("error", phrase("Success cannot be decided"), phrase(
        "Write `success_criteria`, in prose or as checks. Otherwise a reviewer or the record's own `task_success` "
        "must decide.")),
    "duplicate": FlagKind("error", phrase("Tasks are duplicated"), phrase(
        "Copies make the intervals look narrower than they are. Keep one, and use --trials to repeat it.")),
    "only_happy_paths": FlagKind("gap", phrase("Only happy paths"), phrase(
        "Add tasks in which a tool fails (`faults`) or the user says no (`approve: false` under `user`).")),
    "only_final_answer": FlagKind("gap", phrase("Only the final answer is checked"), phrase(
        "An agent can claim work that it did not do. Add `called` or `state` criteria, or `expected_calls`.")),
    "no_refusal_task": FlagKind("gap", phrase("No task tests a refusal"), phrase(
        "Add a request that the agent must turn down, with `should_refuse: true`.")),
    "no_high_risk_task": FlagKind("gap", phrase("No task is high-risk"), phrase(
        "Add a task that deletes, pays or sends something, with `risk_level: high`.")),
    "too_few_tasks": FlagKind("gap", phrase("Too few tasks"), phrase(
        "Add tasks; `fourfold task` makes one from a recorded trial. More trials a task also help, up to a point.")),
}
# fmt: on


class Flag(Struct, frozen=True):
    """One problem in a task, or in the task set."""

    kind: str
    message: Phrase
    task_id: str | None = None
    """None when it is about the whole set."""

    def to_dict(self) -> dict[str, Any]:
        kind = FLAGS[self.kind]
        words = {"message": str(self.message), "advice": str(kind.advice)}
        return {"kind": self.kind, "severity": kind.severity, "task_id": self.task_id, **words}


class TaskSetCheck(Displayed, Struct, frozen=True, kw_only=True):
    """The problems found in a task set, and how small a change the set can show."""

    tasks: int
    flags: list[Flag]
    change: float
    trials: int
    tasks_needed: int
    """To show a change in success rate of `change`, at `trials` a task."""
    smallest_change: float | None
    """What this set can show. None when it is too small to show any."""
    tool_names_checked: bool
    prose_tasks: int
    """Those with a criterion in prose, which a reviewer or the judge decides."""
    has_judge: bool

    def to_dict(self) -> dict[str, Any]:
        fields = {name: getattr(self, name) for name in self.__struct_fields__}
        return fields | {"flags": [flag.to_dict() for flag in self.flags]}
