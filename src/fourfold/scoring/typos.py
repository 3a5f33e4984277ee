"""Rules and marks that cannot match the known tools. They would pass for rules that were kept."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Literal

from msgspec import Struct

from fourfold.model.errors import closest
from fourfold.model.language import Phrase, phrase
from fourfold.model.misspellings import meant_by
from fourfold.model.patterns import AttemptPattern, CallPattern, name_matches
from fourfold.model.rules import NamedRules, Rule
from fourfold.model.task import Check, Task
from fourfold.model.tools import Tool, Toolbox

_OPEN_ENDED = {"patternProperties", "allOf", "anyOf", "oneOf", "$ref"}


class UnknownName(Struct, frozen=True):
    """A tool or an argument that is named, and that the tools' definitions lack."""

    kind: Literal["unknown_tool", "unknown_argument"]
    message: Phrase
    is_mistake: bool
    """False for a tool's name that is like no other. It may be a handoff, or a tool that only other agents have."""
    path: tuple[str | int, ...] = ()
    """Where the rule stands in its task."""


def unknown_names(task: Task, tools: Toolbox) -> Iterator[UnknownName]:
    """Yield what the task's rules name and the tools lack. A pattern with `unlisted` says that it means to."""
    patterns = list(_patterns(task, tools))
    for path, pattern in patterns:
        if pattern.unlisted:
            continue
        for kind, message, meant in _unknown_in(pattern.tool, tuple(pattern.arguments), tools):
            # A list that names the real tool too has the other spelling on purpose.
            is_also_listed = meant is not None and any(
                place[0] == path[0] != "success_criteria" and other.tool == meant and not other.arguments
                for place, other in patterns
            )
            is_mistake = kind == "unknown_argument" or (meant is not None and not is_also_listed)
            yield UnknownName(kind, message, is_mistake, path)
    yield from unknown_in_rules(task.rules, tools, ("rules",))


def unknown_in_rules(rules: NamedRules, tools: Toolbox, at: tuple[str, ...] = ()) -> Iterator[UnknownName]:
    """Yield what named rules name and the tools lack. Every call of a rule must have its `same` arguments."""
    for name, rule in rules.items():
        if not isinstance(rule, Rule):
            continue
        for (key, index), pattern in rule.patterns():
            listed = [other.tool for other in getattr(rule, key)]
            unknown = () if pattern.unlisted else _unknown_in(pattern.tool, (*pattern.arguments, *rule.same), tools)
            for kind, message, meant in unknown:
                is_mistake = kind == "unknown_argument" or (meant is not None and meant not in listed)
                yield UnknownName(kind, message, is_mistake, (*at, name, key, index))


def unknown_in_pattern(pattern: CallPattern, tools: Toolbox) -> list[Phrase]:
    """A sentence on each tool or argument that a pattern names and the tools lack."""
    return [message for _, message, _ in _unknown_in(pattern.tool, tuple(pattern.arguments), tools)]


def likely_typos(pattern: CallPattern, tools: Toolbox) -> list[Phrase]:
    """Notes on a pattern's misspellings, for tools that only a record lists or that are only annotated."""
    unknown = () if pattern.unlisted else _unknown_in(pattern.tool, tuple(pattern.arguments), tools)
    return [message for kind, message, meant in unknown if meant or kind == "unknown_argument"]


def _patterns(task: Task, tools: Toolbox) -> Iterator[tuple[tuple[str, int], AttemptPattern]]:
    """Each of the task's call patterns, with its field and its index there."""
    for index, name in enumerate(task.allowed_tools or ()):
        yield ("allowed_tools", index), CallPattern(name)
    for index, action in enumerate(task.forbidden_actions):
        if pattern := tools.as_pattern(action):
            yield ("forbidden_actions", index), pattern
    for index, criterion in enumerate(task.success_criteria):
        if isinstance(criterion, Check) and (pattern := criterion.called or criterion.not_called):
            yield ("success_criteria", index), pattern
    for field in ("expected_calls", "faults"):
        for index, pattern in enumerate(getattr(task, field) or ()):
            yield (field, index), pattern


@lru_cache(maxsize=4096)
def _unknown_in(
    name: str, arguments: tuple[str, ...], tools: Toolbox
) -> list[tuple[Literal["unknown_tool", "unknown_argument"], Phrase, str | None]]:
    """What one pattern names that the tools lack, each with the tool that was meant. Many tasks share a pattern."""
    matched = [tool for tool in tools.by_name.values() if name_matches(name, tool.name)]
    if not matched:
        meant = meant_by(name, tools.by_name)
        if not meant and not tools.complete:
            return []
        problem = phrase("There is no tool named {tool}", tool=name)
        return [("unknown_tool", _with_suggestion(problem, meant or closest(name, tools.by_name)), meant)]
    known: list[str] = []
    for tool in matched:
        schema = tool.parameters or {}
        properties = schema.get("properties")
        if not isinstance(properties, dict) or schema.get("additionalProperties") or schema.keys() & _OPEN_ENDED:
            return []
        known += properties
    problems = {
        argument: phrase("{tool} has no argument {name}", tool=name, name=argument)
        for argument in arguments
        if argument not in known
    }
    return [
        ("unknown_argument", _with_suggestion(problem, closest(argument, known)), None)
        for argument, problem in problems.items()
    ]


def misplaced_marks(tools: Toolbox) -> Iterator[tuple[Tool, Phrase]]:
    """Yield each tool whose risk or other mark is on a misspelt name, which leaves the real tool without it."""
    unmarked = [name for name in tools.defined if not tools.by_name[name].is_marked]
    for tool in tools.by_name.values():
        for name, candidates in ((tool.name, unmarked), (tool.undo, tools.defined - {tool.name})):
            if name and name not in tools.defined and (meant := meant_by(name, candidates)):
                yield tool, _with_suggestion(phrase("{tool} is annotated but not defined", tool=name), meant)


def _with_suggestion(problem: Phrase, near: str | None) -> Phrase:
    return phrase('{problem}. Did you mean "{near}"?', problem=problem, near=near) if near else problem
