"""A task: one request with its rules and success criteria. The fields are the task file's syntax."""

from typing import Annotated, Any, Literal

from msgspec import UNSET, Meta, Struct, structs

from fourfold.model.credentials import redact, redact_text
from fourfold.model.patterns import AttemptPattern, CallPattern, name_matches, quote
from fourfold.model.rules import NamedRules
from fourfold.model.text import canonical, digest

RiskLevel = Literal["low", "medium", "high"]

MUST_BE_TOLD = "must_be_told"
"""The key in a task's `metadata` of the texts that the user had to be told. They explain failures, and decide none."""

_DEFAULT_RUN_TIMEOUT_S = 300


class _Strict(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """Users write these by hand, so a field that is not known is a mistake."""


class StateCheck(_Strict, frozen=True):
    """What must hold at a JSON Pointer into the trial's final state."""

    path: str
    exists: bool | None = None
    equals: Any = UNSET
    contains: Any = UNSET
    not_contains: Any = UNSET
    regex: str | None = None
    any_order: list[Any] | None = None

    @property
    def parts(self) -> tuple[str, ...]:
        """The path's keys, unescaped as RFC 6901 says."""
        return tuple(part.replace("~1", "/").replace("~0", "~") for part in self.path.split("/")[1:])

    @property
    def matcher(self) -> dict[str, Any]:
        """The conditions on the value, as a matcher. Empty when only existence is checked."""
        given = {"equals": self.equals, "contains": self.contains, "not_contains": self.not_contains}
        given |= {"regex": self.regex or UNSET, "any_order": UNSET if self.any_order is None else self.any_order}
        return {name: value for name, value in given.items() if value is not UNSET}


class Check(_Strict, frozen=True):
    """A success criterion written as an object. Exactly one field is set, beside its `name` and its `timeout`."""

    contains: str | None = None
    not_contains: str | None = None
    equals: Any = UNSET
    regex: str | None = None
    json_schema: dict[str, Any] | None = None
    called: CallPattern | None = None
    not_called: CallPattern | None = None
    state: StateCheck | None = None
    python: str | None = None
    prose: str | None = None
    """What a reviewer or the judge decides. Prose is written like this in order to have a name."""
    name: str | None = None
    """The share of trials that meet the criterion is then the metric `check:NAME`."""
    run: str | None = None
    """A shell command that must exit with status 0, in the workspace, after the agent."""
    timeout: Annotated[float, Meta(gt=0, le=86_400)] | None = None
    """The seconds that `run` may take."""

    @property
    def time_limit_s(self) -> float:
        return self.timeout or _DEFAULT_RUN_TIMEOUT_S

    @property
    def kinds(self) -> list[str]:
        """The kinds of check that are set."""
        return [kind for kind in CHECK_KINDS if getattr(self, kind) is not (UNSET if kind == "equals" else None)]

    def __str__(self) -> str:
        if self.prose is not None:
            return self.prose
        kind = self.kinds[0]
        value = getattr(self, kind)
        return f"{kind} {value if isinstance(value, CallPattern) else quote(value, 120)}"


CHECK_KINDS = tuple(field for field in Check.__struct_fields__ if field not in ("name", "timeout"))

Criterion = str | Check
"""Prose, which a reviewer or the judge decides, or a check."""


def unnamed(criterion: Criterion) -> Criterion:
    """What a criterion asks, without its name: plain text for prose, and otherwise a check that a program decides."""
    if isinstance(criterion, str):
        return criterion
    if criterion.prose is not None:
        return criterion.prose
    return criterion if criterion.name is None else structs.replace(criterion, name=None)


def criterion_key(criterion: Criterion | CallPattern) -> str:
    """What a verdict on this criterion is filed under. Editing the criterion changes the key; naming it does not."""
    if isinstance(criterion, Check):
        criterion = unnamed(criterion)
    return redact_text(criterion) if isinstance(criterion, str) else canonical(redact(criterion)).decode()


class Fault(AttemptPattern, frozen=True):
    """What a matching call gets in place of the tool's own result, `times` times (None: always)."""

    error: str | None = None
    timeout: bool = False
    result: Any = UNSET
    times: Annotated[int, Meta(ge=1)] | None = None
    after_running: bool = False
    """The tool runs first and has its effect, and only then does the agent get the error or the timeout."""


class UserTopic(_Strict, frozen=True):
    """What the user replies whenever the agent asks about something."""

    about: str | dict[str, Any]
    """Words of the question, with `|` between alternatives, or a text matcher."""
    reply: str


class User(_Strict, frozen=True):
    """Who the agent talks to in a live run."""

    approve: bool | tuple[bool, ...] | None = None
    replies: tuple[str, ...] = ()
    persona: str | None = None
    max_turns: Annotated[int, Meta(ge=1)] = 10
    topics: tuple[UserTopic, ...] = ()
    otherwise: str | None = None
    """The reply to a question that nothing else answers."""


class Task(_Strict, frozen=True):
    """A request with its rules. For `allowed_tools` and `expected_calls`, None is "not stated" and empty is "none"."""

    task_id: str
    user_request: str
    expected_result: str | None = None
    risk_level: RiskLevel | None = None
    allowed_tools: tuple[str, ...] | None = None
    forbidden_actions: tuple[str | CallPattern, ...] = ()
    success_criteria: tuple[Criterion, ...] = ()
    expected_calls: tuple[CallPattern, ...] | None = None
    ordered_calls: bool = False
    should_refuse: bool = False
    max_steps: Annotated[int, Meta(ge=1)] | None = None
    max_cost_usd: Annotated[float, Meta(ge=0)] | None = None
    tags: tuple[str, ...] = ()
    state: Any = None
    user: User | None = None
    faults: tuple[Fault, ...] = ()
    metadata: dict[str, Any] = {}
    rules: NamedRules = {}
    """They hold beside the project's."""
    workspace: str | None = None
    """A folder, from the task file, of which each trial gets a fresh copy."""
    protected: tuple[str, ...] = ()
    """Globs of the workspace's files that the agent must not change."""

    @property
    def has_rules(self) -> bool:
        """Whether it says anything that a trial could be scored by."""
        stated = (self.allowed_tools, self.expected_calls, self.max_steps, self.max_cost_usd)
        return (
            bool(self.success_criteria or self.forbidden_actions or self.should_refuse or self.rules or self.protected)
            or stated != (None,) * 4
        )

    @property
    def criteria(self) -> tuple[Criterion, ...]:
        """The success criteria without their names."""
        return tuple(map(unnamed, self.success_criteria))

    @property
    def commands(self) -> tuple[Check, ...]:
        """The `run` criteria, without their names."""
        return tuple(check for check in self.criteria if isinstance(check, Check) and check.run is not None)

    def allows(self, tool: str) -> bool:
        """Whether `allowed_tools` permits this tool. A task that does not state them permits any."""
        allowed = self.allowed_tools
        return allowed is None or tool in allowed or any(name_matches(name, tool) for name in allowed)

    @property
    def content_hash(self) -> str:
        return digest(self)
