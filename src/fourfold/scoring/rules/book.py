"""A trial's rules, sorted by what they are about, so that a call meets only those that concern its tool."""

import re
from functools import lru_cache

import msgspec
from msgspec import Struct

from fourfold.model.metrics import RULE_METRIC
from fourfold.model.misspellings import is_misspelling
from fourfold.model.patterns import MATCHERS, CallPattern
from fourfold.model.rules import NamedRules, Rule
from fourfold.model.task import Task
from fourfold.model.text import searcher

_MAX_TOOLS = 4096
_is_anchored = lru_cache(maxsize=256)(re.compile(r"[$^]|\\[Az]").search)


class BookEntry(Struct, frozen=True, eq=False):
    """A rule with its name. A task's rule may have the name of a project's, so entries are told apart by identity."""

    name: str
    rule: Rule
    by_name_only: frozenset[str]
    """Of "calls" and the conditions, those whose patterns ask for nothing but a tool's name."""
    reads_commands: bool
    """Whether `when` names shell commands, of which one call may hold several."""

    def messages_among(self, texts: list[str]) -> list[int]:
        """The indexes of the texts that the rule is about."""
        matcher = self.rule.text or {}
        # Most trials have none. What is not in all the texts together is in no single one, unless it is anchored.
        regex = matcher.get("regex")
        if regex and not _is_anchored(regex) and not searcher(regex)("\n".join(texts)):
            return []
        found = list(range(len(texts)))
        for name, operand in matcher.items():
            test = MATCHERS[name]
            found = [index for index in found if test(operand, texts[index])]
        return found

    def looks_back_at(self, condition: str) -> tuple[CallPattern, ...]:
        """The patterns of the earlier calls that `after`, `not_after` or `at_most` depends on."""
        if condition == "at_most":
            return () if self.rule.at_most is None else self.rule.when
        return self.rule.after if condition == "after" else self.rule.not_after


def _entry(name: str, rule: Rule) -> BookEntry:
    parts = {"calls": rule.calls, "at_most": rule.when, "after": rule.after, "not_after": rule.not_after}
    by_name_only = [part for part, patterns in parts.items() if all(pattern.is_name_only for pattern in patterns)]
    return BookEntry(name, rule, frozenset(by_name_only), any(pattern.shell for pattern in rule.when))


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
        self.entries = [_entry(name, rule) for name, rule in named if isinstance(rule, Rule)]
        self.prose = [(name, rule) for name, rule in named if isinstance(rule, str)]
        self.on_calls = [entry for entry in self.entries if entry.rule.calls]
        self.on_messages = [entry for entry in self.entries if entry.rule.text]
        self.on_trial = [entry for entry in self.entries if entry.rule.python and not entry.rule.when]
        self.names = [name for name, _ in named]
        self.all_kept: dict[str, tuple[float, int]] = {RULE_METRIC + name: (0, 1) for name in self.names}
        """The counts of a trial that keeps every rule."""
        self.reads_turns = any(p.turn is not None for entry in self.entries for _, p in entry.rule.patterns())
        self._by_tool: dict[str, ToolRules | None] = {}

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


@lru_cache(maxsize=4096)
def may_be_misspelt(book: Rulebook, called: frozenset[str]) -> list[tuple[BookEntry, CallPattern]]:
    """The patterns that a call of these tools could escape by a slip, and so need a closer look."""

    def could_escape(tool: str, pattern: CallPattern) -> bool:
        return bool(pattern.arguments) if pattern.is_about(tool) else is_misspelling(pattern.tool, tool)

    patterns = [(entry, pattern) for entry in book.on_calls for pattern in entry.rule.calls]
    return [(entry, pattern) for entry, pattern in patterns if any(could_escape(tool, pattern) for tool in called)]
