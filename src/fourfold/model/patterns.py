"""The call pattern, which serves `expected_calls`, `forbidden_actions`, `called`, `faults` and rules."""

import operator
import re
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Annotated, Any

import msgspec
from msgspec import UNSET, Meta, Struct, structs

from fourfold.model.errors import InputError, closest
from fourfold.model.language import tr
from fourfold.model.pairing import pair
from fourfold.model.result_fields import carried_by, fields_of
from fourfold.model.schemas import validator
from fourfold.model.text import as_text, comparable, searcher, shorten


class AttemptPattern(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """What can be asked of a call before it has run. Arguments that are not listed are free unless `exact`."""

    tool: str = ""
    """A name or a glob. With `shell` or `path` it may be left out, and then any tool fits."""
    arguments: dict[str, Any] = {}
    exact: bool = False
    unlisted: bool = False
    """The tool or argument is meant as it is written, though the agent's tools lack it."""
    turn: Annotated[int, Meta(ge=1)] | dict[str, Any] | None = None
    """The user's turn in which the call is made, from 1, or a matcher on that number."""
    shell: str | None = None
    """A command that the call runs, such as "git push", however it is spelt or wrapped."""
    path: str | None = None
    """A glob for a path that the call names, in an argument or in a command."""

    def __post_init__(self) -> None:
        if not self.tool and self.reads_commands_or_paths:
            structs.force_setattr(self, "tool", "*")

    @property
    def reads_commands_or_paths(self) -> bool:
        return self.shell is not None or self.path is not None

    @property
    def fits_any_tool(self) -> bool:
        """Whether it names a command or a path, and no tool."""
        return self.tool == "*" and self.reads_commands_or_paths

    @property
    def reads_arguments(self) -> bool:
        """Whether a match depends on the call's arguments."""
        return self.exact or bool(self.arguments) or self.shell is not None or self.path is not None

    def is_about(self, tool: str) -> bool:
        """Whether a call of this tool could fit. Whatever sorts patterns by tool asks this."""
        return name_matches(self.tool, tool)

    def matches(self, tool: str, arguments: Any, turn: int | None = None) -> bool | None:
        """Whether a call fits this pattern. None when it depends on arguments or a turn that were not recorded."""
        fits = self.is_about(tool) and self.accepts(arguments)
        if fits and (self.shell is not None or self.path is not None):
            fits = self._fits_commands_and_paths(tool, arguments)
        if fits is False or self.turn is None:
            return fits
        return None if turn is None else same(self.turn, turn) and fits

    def _fits_commands_and_paths(self, tool: str, arguments: Any) -> bool | None:
        from fourfold.model.shell.command_patterns import runs_command
        from fourfold.model.shell.path_patterns import touches_path

        if arguments is UNSET:
            return None
        runs = True if self.shell is None else runs_command(self.shell, tool, arguments)
        if runs is False or self.path is None:
            return runs
        touches = touches_path(self.path, tool, arguments)
        return runs if touches else touches

    def accepts(self, arguments: Any) -> bool | None:
        """Whether the arguments fit, whatever the tool. None when they matter but were not recorded."""
        if not self.arguments and not self.exact:
            return True
        if arguments is UNSET:
            return None
        # Most expected arguments are strings, and are met to the letter.
        if arguments == self.arguments and set(map(type, arguments.values())) <= {str}:
            return True
        if self.exact or not isinstance(arguments, dict):
            return next(self.differences(arguments), None) is None
        for name, wanted in self.arguments.items():
            if name not in arguments or not same(wanted, arguments[name]):
                return False
        return True

    def differences(self, arguments: Any) -> Iterator["Mismatch"]:
        """Yield each place where the arguments do not fit."""
        if isinstance(arguments, dict):
            return _object_differences(self.arguments, arguments, "", self.exact)
        return iter([Mismatch("", self.arguments, arguments)])

    def __str__(self) -> str:
        call = describe_call(self.tool, self.arguments or UNSET)
        if self.reads_commands_or_paths:
            named = (f"{key} {quote(value)}" for key, value in (("shell", self.shell), ("path", self.path)) if value)
            call = " ".join(named if call == "*" else (call, *named))
        return call if self.turn is None else f"{call} [turn {quote(self.turn)}]"


class CallPattern(AttemptPattern, frozen=True):
    """A tool's name or glob, with the arguments, turn and result that matter."""

    result: Any = UNSET
    """Some fields of a JSON result, a matcher, or the whole result."""

    @property
    def is_name_only(self) -> bool:
        """Whether every call of the tool fits."""
        return not self.reads_arguments and self.turn is None and self.result is UNSET

    def matches(self, tool: str, arguments: Any, turn: int | None = None, result: Any = UNSET) -> bool | None:
        """Whether a call fits this pattern. None when it depends on something that was not recorded."""
        fits = AttemptPattern.matches(self, tool, arguments, turn)
        if fits is False or self.result is UNSET:
            return fits
        return None if result is UNSET else result_matches(self.result, result) and fits

    def may_be_hidden_in(self, tool: str, arguments: Any, turn: int | None) -> bool:
        """Whether a call that is yet to run could fit, depending on a command that only its shell could know."""
        if self.shell is None or self.result is not UNSET or self.matches(tool, arguments, turn) is not None:
            return False
        return structs.replace(self, path=None, turn=None).matches(tool, arguments) is None

    def __str__(self) -> str:
        call = AttemptPattern.__str__(self)
        return call if self.result is UNSET else f"{call} → {quote(self.result)}"


class Mismatch(Struct, frozen=True):
    """One place where a value is not as expected. UNSET on either side means that it is absent."""

    path: str
    expected: Any
    actual: Any


def is_glob(name: str) -> bool:
    return "*" in name or "?" in name or "[" in name


@lru_cache(maxsize=4096)
def name_matches(pattern: str, tool: str) -> bool:
    """Whether a tool's name equals a name or fits a glob. Full and half width count as the same."""
    if pattern == tool:
        return True
    if "<|" in tool:  # Some servers leave the model's next special token on the name.
        return name_matches(pattern, tool.partition("<|")[0])
    if pattern.isascii() and tool.isascii() and not is_glob(pattern):
        return False
    return fnmatchcase(comparable(tool), comparable(pattern))


def describe_call(tool: str, arguments: Any, limit: int = 120, value_limit: int = 80) -> str:
    """Write a call as `tool(name=value)`. Each value is cut to `value_limit` characters, and all to `limit`."""
    if arguments is UNSET:
        return tool
    if isinstance(arguments, dict):
        listed = ", ".join(f"{name}={quote(value, value_limit)}" for name, value in arguments.items())
    else:
        listed = as_text(arguments)
    return f"{tool}({shorten(listed, limit)})"


def quote(value: Any, limit: int = 80) -> str:
    """A value as a message shows it: strings in quotes, so that "1" and 1 look different."""
    if value is UNSET:
        return "(none)"
    return f'"{shorten(value, limit)}"' if isinstance(value, str) else shorten(as_text(value), limit)


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _contains(part: Any, value: Any) -> bool:
    if type(part) is str and type(value) is str:
        return comparable(part) in comparable(value)
    if isinstance(value, list):
        return any(same(part, item) or (isinstance(item, str) and _contains(part, item)) for item in value)
    return comparable(as_text(part)) in comparable(as_text(value))


def _on_text(holds: Callable[[str, str], bool]) -> Callable[[Any, Any], bool]:
    """Make a matcher from a test on text. A list meets it when any of its items does."""

    def is_met(operand: str, value: Any) -> bool:
        if isinstance(value, list):
            return any(holds(operand, as_text(item)) for item in value)
        return holds(operand, as_text(value))

    return is_met


def _bounded(holds: Callable[[Any, Any], bool]) -> Callable[[Any, Any], bool]:
    """Make a matcher that compares a number with a number, or text with text, which puts ISO dates in order."""

    def is_within(bound: Any, value: Any) -> bool:
        if isinstance(bound, str):
            return isinstance(value, str) and holds(comparable(value), comparable(bound))
        return _is_number(value) and holds(value, bound)

    return is_within


def _is_bound(operand: Any) -> bool:
    """Whether this is a number, or text such as a date. A word or a number in quotes would match no number."""
    if not isinstance(operand, str):
        return _is_number(operand)
    return any(map(str.isdigit, operand)) and not re.fullmatch(r"\s*[-+]?[\d.,]+\s*", operand)


def _in_any_order(items: list[Any], value: Any) -> bool:
    """Whether a list has one item for each of the expected ones, and no others."""
    if not isinstance(value, list) or len(value) != len(items):
        return False
    candidates = [[index for index, found in enumerate(value) if same(item, found)] for item in items]
    return len(pair(candidates)) == len(items)


_BOUNDS = {"gt": operator.gt, "gte": operator.ge, "lt": operator.lt, "lte": operator.le}

MATCHERS: dict[str, Callable[[Any, Any], bool]] = {
    "equals": lambda literal, value: next(differences(literal, value, literal=True), None) is None,
    "contains": _contains,
    "not_contains": lambda part, value: not _contains(part, value),
    "regex": _on_text(lambda pattern, text: searcher(pattern)(text)),
    "starts_with": _on_text(lambda start, text: comparable(text).startswith(comparable(start))),
    "ends_with": _on_text(lambda end, text: comparable(text).endswith(comparable(end))),
    "one_of": lambda options, value: any(same(option, value) for option in options),
    "any_order": _in_any_order,
    "json_schema": lambda schema, value: validator(schema).is_valid(value),
    **{name: _bounded(holds) for name, holds in _BOUNDS.items()},
}


def is_matcher(expected: Any) -> bool:
    """Whether an expected value is a matcher.

    An object whose keys are all matcher names. `{equals: ...}` spells such an object literally.
    """
    return isinstance(expected, dict) and bool(expected) and expected.keys() <= MATCHERS.keys()


def literal(value: Any) -> Any:
    """The expectation that `value` alone meets, for values that come from data and not from a task's author."""
    return {"equals": value} if next(_matchers_in(value), None) else value


@lru_cache(maxsize=4096)
def _likely_matcher(name: str) -> str | None:
    """The matcher that `name` is probably a mistake for, if any."""
    return {"matches": "regex", "in": "one_of"}.get(name) or (
        closest(name, MATCHERS, cutoff=0.85) if len(name) > 4 else None
    )


def _matchers_in(expected: Any) -> Iterator[dict[str, Any]]:
    """Yield the matchers at any depth of an expected value, including misspelt ones."""
    if is_matcher(expected) or (
        isinstance(expected, dict) and len(expected) == 1 and _likely_matcher(next(iter(expected)))
    ):
        yield expected
    elif isinstance(expected, (dict, list)):
        for item in expected.values() if isinstance(expected, dict) else expected:
            if isinstance(item, (dict, list)):
                yield from _matchers_in(item)


def check_matchers(expected: Any) -> None:
    """Raise InputError for a matcher that could not run."""
    for matcher in _matchers_in(expected):
        for name, operand in matcher.items():
            if name not in MATCHERS:
                meant = _likely_matcher(name)
                raise InputError(
                    tr(
                        'there is no matcher "{name}". Did you mean "{meant}"? If not, put it under equals.',
                        name=name,
                        meant=meant,
                    )
                )
            if name == "regex" and isinstance(operand, str):
                searcher(operand)
            elif name in ("starts_with", "ends_with") and not isinstance(operand, str):
                raise InputError(
                    tr('the matcher "{name}" takes a string, not {operand}.', name=name, operand=quote(operand))
                )
            elif name == "json_schema" and isinstance(operand, dict):
                validator(operand)
            elif name in ("one_of", "any_order") and isinstance(operand, list):
                check_matchers(operand)
            elif name in _BOUNDS and not _is_bound(operand):
                raise InputError(
                    tr(
                        'the matcher "{name}" takes a number, or text such as a date, not {operand}.',
                        name=name,
                        operand=quote(operand),
                    )
                )
            elif name in ("regex", "json_schema", "one_of", "any_order"):
                wanted = {"regex": tr("a string"), "json_schema": tr("an object")}.get(name, tr("a list"))
                raise InputError(
                    tr(
                        'the matcher "{name}" takes {wanted}, not {operand}.',
                        name=name,
                        wanted=wanted,
                        operand=quote(operand),
                    )
                )


def check_result_pattern(expected: object) -> None:
    """Raise InputError for what `result_matches` could not use."""
    if not expected or not isinstance(expected, dict):
        raise InputError(
            tr("name fields of the result, as in {{status: refused}}, or match its text, as in {{regex: ^NG}}.")
        )
    check_matchers(expected)


def check_pattern(pattern: AttemptPattern) -> None:
    """Raise InputError for a call pattern that could match nothing, or could not run."""
    if not pattern.tool:
        raise InputError(tr('the field "tool" is missing. Name a tool, or give `shell` or `path`.'))
    if pattern.reads_commands_or_paths:
        from fourfold.model.shell.command_patterns import read_shell_pattern
        from fourfold.model.shell.path_patterns import read_path_pattern

        if pattern.shell is not None:
            read_shell_pattern(pattern.shell)
        if pattern.path is not None:
            read_path_pattern(pattern.path)
    if "(" in pattern.tool or "{" in pattern.tool:
        raise InputError(
            tr(
                "{tool} is not a tool's name. Write {{tool: search, arguments: {{query: text}}}}.",
                tool=quote(pattern.tool),
            )
        )
    for value in pattern.arguments.values():
        if type(value) is not str:
            check_matchers(value)
    if isinstance(pattern.turn, dict):
        check_matchers(pattern.turn)
        if not is_matcher(pattern.turn):
            raise InputError(tr("`turn` takes a number from 1, or a matcher such as {{gte: 2}}."))
    if isinstance(pattern, CallPattern) and isinstance(pattern.result, dict):
        check_result_pattern(pattern.result)


def result_matches(expected: Any, result: Any) -> bool:
    """Whether a tool's result has the listed fields, meets a matcher or equals a value. Other fields are free.

    A result in content parts is also read as what they carry.
    """
    if _meets(expected, result):
        return True
    return not _asks_for_absence(expected) and any(_meets(expected, inner) for inner in carried_by(result))


def _asks_for_absence(expected: Any) -> bool:
    """Whether it is a matcher that a part of a result could meet although the whole does not."""
    return isinstance(expected, dict) and "not_contains" in expected


def _meets(expected: Any, result: Any) -> bool:
    if isinstance(expected, dict) and not is_matcher(expected):
        return _has_fields(expected, fields_of(result))
    if same(expected, result):
        return True
    if not isinstance(result, str) or _asks_for_absence(expected):
        return False
    try:  # Most logs hold a number or a list as its JSON text.
        return same(expected, msgspec.json.decode(result))
    except (msgspec.DecodeError, RecursionError):
        return False


def _has_fields(expected: dict[str, Any], fields: Any) -> bool:
    if not isinstance(fields, dict):
        return False
    for name, wanted in expected.items():
        lists_fields = bool(wanted) and isinstance(wanted, dict) and not is_matcher(wanted)
        if name not in fields or not (_has_fields if lists_fields else same)(wanted, fields[name]):
            return False
    return True


def same(expected: Any, actual: Any) -> bool:
    """Whether a value meets an expected one, which may hold matchers."""
    if type(expected) is str and expected == actual:
        return True
    if is_matcher(expected):
        return _meets_matcher(expected, actual)
    return next(differences(expected, actual), None) is None


def _meets_matcher(matcher: dict[str, Any], value: Any) -> bool:
    for name, operand in matcher.items():  # noqa: SIM110 - all() takes twice as long, for each call under each rule
        if not MATCHERS[name](operand, value):
            return False
    return True


def differences(expected: Any, actual: Any, path: str = "", *, literal: bool = False) -> Iterator[Mismatch]:
    """Yield each place where a value is not as expected.

    Values are compared as JSON: 1 equals 1.0, but neither equals true or "1". With `literal`, matchers are plain
    objects.
    """
    if isinstance(expected, str):
        if not isinstance(actual, str) or (expected != actual and comparable(expected) != comparable(actual)):
            yield Mismatch(path, expected, actual)
    elif not literal and is_matcher(expected):
        if not _meets_matcher(expected, actual):
            yield Mismatch(path, expected, actual)
    elif isinstance(expected, dict) and isinstance(actual, dict):
        yield from _object_differences(expected, actual, f"{path}." if path else "", exact=True, literal=literal)
    elif isinstance(expected, list) and isinstance(actual, list) and len(expected) == len(actual):
        for index, (wanted, found) in enumerate(zip(expected, actual, strict=True)):
            yield from differences(wanted, found, f"{path}[{index}]", literal=literal)
    elif expected != actual or isinstance(expected, bool) != isinstance(actual, bool):
        yield Mismatch(path, expected, actual)


def _object_differences(
    expected: dict[str, Any], actual: dict[str, Any], prefix: str, exact: bool, literal: bool = False
) -> Iterator[Mismatch]:
    for name, wanted in expected.items():
        found = actual.get(name, UNSET)
        if found is UNSET:
            yield Mismatch(prefix + name, wanted, UNSET)
        elif type(wanted) is not str or wanted != found:
            yield from differences(wanted, found, prefix + name, literal=literal)
    if exact:
        yield from (Mismatch(prefix + name, UNSET, found) for name, found in actual.items() if name not in expected)
