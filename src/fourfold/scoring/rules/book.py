"""A trial's rules, sorted by what they are about, so that a call meets only those that concern its tool."""

from functools import lru_cache

import msgspec
from msgspec import Struct

from fourfold.model.metrics import RULE_METRIC
from fourfold.model.misspellings import is_misspelling
from fourfold.model.patterns import CallPattern
from fourfold.model.rules import NamedRules, Rule
from fourfold.model.task import Task

_MAX_TOOLS = 4096


class BookEntry(Struct, frozen=True, eq=False):
    """A rule with its name. A task's rule may have the name of a project's, so entries are told apart by identity."""

    name: str
    rule: Rule

    def looks_back_at(self, condition: str) -> tuple[CallPattern, ...]:
        """The patterns of the earlier calls that `after`, `not_after` or `at_most` depends on."""
        if condition == "at_most":
            return () if self.rule.at_most is None else self.rule.when
        return self.rule.after if condition == "after" else self.rule.not_after


class ToolRules(Struct, frozen=True):
    """What the rules have to do with one tool."""

    deciding: tuple[BookEntry, ...]
    """The rules that may be about its calls."""
    remembering: tuple[tuple[BookEntry, str], ...]
    """The rules and conditions that may look back at its calls."""


class Rulebook:
    """The rules that apply to a trial: the project's, and its task's own."""

    def __init__(self, *rule_sets: NamedRules) -> None:
        named = [(name, rule) for rules in rule_sets for name, rule in rules.items()]
        named = [pair for index, pair in enumerate(named) if pair not in named[:index]]
        self.entries = [BookEntry(name, rule) for name, rule in named if isinstance(rule, Rule)]
        self.prose = [(name, rule) for name, rule in named if isinstance(rule, str)]
        self.on_calls = [entry for entry in self.entries if entry.rule.calls]
        self.on_messages = [entry for entry in self.entries if entry.rule.text]
        self.on_trial = [entry for entry in self.entries if entry.rule.python and not entry.rule.when]
        self.names = [name for name, _ in named]
        self.all_kept: dict[str, tuple[float, int]] = {RULE_METRIC + name: (0, 1) for name in self.names}
        """The counts of a trial that keeps every rule."""
        self.reads_turns = any(p.turn is not None for entry in self.entries for _, p in entry.rule.patterns())
        self._by_tool: dict[str, ToolRules | None] = {}
        self._suspects: dict[str, list[tuple[BookEntry, CallPattern]]] = {}

    def may_be_misspelt(self, tools: frozenset[str]) -> list[tuple[BookEntry, CallPattern]]:
        """The patterns that a call of these tools could escape by a slip in a tool's or an argument's name."""
        if len(self._suspects) > _MAX_TOOLS:
            self._suspects = {}
        suspects, found = self._suspects, []
        for tool in sorted(tools):
            if tool not in suspects:
                suspects[tool] = [
                    (entry, pattern)
                    for entry in self.on_calls
                    for pattern in entry.rule.calls
                    if is_misspelling(pattern.tool, tool) or (pattern.arguments and pattern.is_about(tool))
                ]
            found += suspects[tool]
        return found

    def for_tool(self, tool: str) -> ToolRules | None:
        """The rules that concern a tool, or None if none does."""
        if tool not in self._by_tool:
            deciding = tuple(entry for entry in self.on_calls if any(p.is_about(tool) for p in entry.rule.calls))
            remembering = tuple(
                (entry, condition)
                for entry in self.entries
                for condition in ("after", "not_after", "at_most")
                if any(pattern.is_about(tool) for pattern in entry.looks_back_at(condition))
            )
            found = ToolRules(deciding, remembering) if deciding or remembering else None
            if len(self._by_tool) > _MAX_TOOLS:
                return found
            self._by_tool[tool] = found
        return self._by_tool[tool]


_latest: list[tuple[NamedRules, NamedRules, Rulebook]] = []


def rulebook(rules: NamedRules, task: Task | None) -> Rulebook:
    """The book of these rules and a task's own. Trials share their rules, so books are kept."""
    of_task = task.rules if task else {}
    for last_rules, last_of_task, book in _latest[:1]:
        if last_rules == rules and last_of_task == of_task:
            return book
    book = _decoded_book(msgspec.json.encode((rules, of_task)))
    _latest[:] = [(dict(rules), dict(of_task), book)]
    return book


@lru_cache(maxsize=1024)
def _decoded_book(encoded: bytes) -> Rulebook:
    return Rulebook(*msgspec.json.decode(encoded, type=tuple[NamedRules, NamedRules]))
