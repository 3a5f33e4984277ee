"""A rule: something that must hold in every trial. The fields are a rule file's syntax."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Annotated, Any

from msgspec import Meta, Struct

from fourfold.model.patterns import CallPattern
from fourfold.model.text import digest
from fourfold.model.verdict import Verdict

PATTERN_KEYS = ("when", "never", "after", "not_after")


class Rule(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True, dict=True):
    """The calls or messages that a rule is about, and what must be true of each."""

    when: tuple[CallPattern, ...] = ()
    never: tuple[CallPattern, ...] = ()
    after: tuple[CallPattern, ...] = ()
    not_after: tuple[CallPattern, ...] = ()
    at_most: Annotated[int, Meta(ge=0)] | None = None
    same: tuple[str, ...] = ()
    says: dict[str, Any] | None = None
    never_says: dict[str, Any] | None = None
    python: str | None = None
    block: bool = True
    code: str | None = None
    """A hash of the `python` function, which Fourfold fills in, so that edited code makes another rule."""

    @cached_property
    def key(self) -> str:
        """What verdicts on this rule are filed under. Editing the rule or its code changes it."""
        return digest(self)

    @property
    def calls(self) -> tuple[CallPattern, ...]:
        """The calls that the rule is about."""
        return self.when or self.never

    @property
    def text(self) -> dict[str, Any] | None:
        """The matcher for the messages that the rule is about."""
        return self.says or self.never_says

    def subject(self, position: int | None = None) -> str:
        """The subject of a verdict on the event at a position, or on the whole trial."""
        return self.key if position is None else f"{self.key} {position}"

    def patterns(self) -> Iterator[tuple[tuple[str, int], CallPattern]]:
        """Yield each call pattern, with its key and its index there."""
        for key in PATTERN_KEYS:
            for index, pattern in enumerate(getattr(self, key)):
                yield (key, index), pattern


NamedRules = dict[str, Rule | str]
"""Rules by name. Text is a rule in prose, which a reviewer or the judge decides."""

RuleFunction = Callable[..., Verdict]
"""Runs the function of a Python rule on a trial, or on a call and the trial before it. It never raises."""
