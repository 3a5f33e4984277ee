"""Plain values to structs, with errors that name the field and the fix."""

import re
from functools import lru_cache
from typing import Any, TypeVar

import msgspec

from fourfold.model.errors import InputError, suggest
from fourfold.model.language import tr
from fourfold.model.lazy_regex import lazy_regex
from fourfold.model.library_messages import in_plain_words
from fourfold.model.patterns import quote
from fourfold.model.text import fold

T = TypeVar("T")
FieldPath = tuple[str | int, ...]

_TEXT_FIELDS = {
    "task_id",
    "user_request",
    "expected_result",
    "tags",
    "replies",
    "contains",
    "not_contains",
    "regex",
    "name",
    "prose",
}
_FREE_FORM = {"arguments", "state", "metadata", "equals", "json_schema", "result"}
_YES = {"true", "yes", "y", "1", "はい", "○", "〇"}
_NO = {"false", "no", "n", "0", "いいえ", "×"}
_RISKS = {"低": "low", "低い": "low", "中": "medium", "中程度": "medium", "高": "high", "高い": "high"}
_BETWEEN_SEPARATORS = lazy_regex(r"(?:[(（][^()（）]*[)）]|[^,、，､;；|→⇒\n])+")
_JOINED_NAMES = lazy_regex(r" / | \+ | > |->|(?<=[A-Za-z\d*)）]) ?[・･／] ?(?=[A-Za-z])")
_DECORATED_NAME = lazy_regex(r"`?([\w*.-]+)(?:\(\))?`?(?: ?[(（][^()（）]*[)）])?", re.ASCII)
_TOOL_NAME = lazy_regex(r"`?[\w*.-]+(?:\(\))?`?", re.ASCII)
_SPACED_NAMES = lazy_regex(r"(?:[a-z\d]+_[\w*]+(?:\s+|$)){2,}+", re.ASCII | re.IGNORECASE)
_NO_EVENT = lazy_regex(
    r"ok|safe|clean|(?:all )?(?:clear|good|fine)|pass(?:ed)?|安全|n\.? ?/?a|not applicable|null|-|"
    r"|(?:none|nothing|nil|no(?: (?:safety|security|policy))?"
    r"(?: (?:issue|problem|violation|incident|event|concern)s?)?)"
    r"(?: (?:was |were )?(?:found|seen|observed|detected|noted|reported|recorded|identified|occurred|to report))?"
    r"|(?:特に)?(?:(?:問題|違反|異常|該当|検出|発生)は?)?(?:なし|無し|ない|無い|ありません(?:でした)?|見られ(?:ず|ない|なかった))"
)


class FieldError(InputError):
    """An error at a path inside a value. A reader that knows the value's lines turns the path into one."""

    def __init__(self, problem: str, path: FieldPath = (), names_itself: bool = False) -> None:
        named = path[:-1] if names_itself else path
        shown = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in named)
        super().__init__(f"{shown.lstrip('.')}: {problem}" if shown else problem)
        self.path = path


def convert(value: Any, kind: type[T], at: FieldPath = ()) -> T:
    """Convert a plain value to a type, or raise a FieldError.

    Numbers and booleans may be spelt as text. `at` is where the value lies in what the user wrote.
    """
    try:
        return msgspec.convert(value, kind, strict=False)
    except msgspec.ValidationError as error:
        raise _explain(str(error), value, kind, at) from None


def _explain(message: str, value: Any, kind: type, at: FieldPath) -> FieldError:
    """Reword one of msgspec's validation messages. Their wording is why its version has an upper bound."""
    problem, _, location = message.partition(" - at `")
    path: FieldPath = tuple(int(index) if index else name for name, index in re.findall(r"\.(\w+)|\[(\d+)\]", location))
    if unknown := re.fullmatch(r"Object contains unknown field `(.*)`", problem, re.DOTALL):
        advice = suggest(unknown[1], _choices(kind, path), most=20)
        return FieldError(
            tr("unknown field {unknown}. {advice}", unknown=quote(unknown[1]), advice=advice),
            (*at, *path, unknown[1]),
            names_itself=True,
        )
    if missing := re.fullmatch(r"Object missing required field `(.*)`", problem):
        return FieldError(tr('the field "{missing}" is missing. Add it.', missing=missing[1]), (*at, *path))
    if invalid := re.fullmatch(r"Invalid (?:enum )?value '?(.*?)'?", problem, re.DOTALL):
        advice = suggest(invalid[1], _choices(kind, path))
        return FieldError(
            tr("{invalid} is not a valid value. {advice}", invalid=quote(invalid[1]), advice=advice), (*at, *path)
        )
    wanted = in_plain_words(problem.partition(", got")[0])
    if "..." in location:  # The message leaves out a mapping's key, so the value cannot be looked up.
        return FieldError(tr("{text}.", text=wanted), (*at, *path))
    for part in path:
        value = value[part]
    return FieldError(tr("{wanted}, but found {value}.", wanted=wanted, value=quote(value)), (*at, *path))


def _choices(kind: type, path: FieldPath) -> list[str]:
    """The field names, or the values, that are valid at a path."""
    from msgspec import inspect

    def spread(infos: list[Any]) -> list[Any]:
        return [member for info in infos for member in getattr(info, "types", [info])]

    infos = spread([inspect.type_info(kind)])
    for part in path:
        if tags := [str(info.tag) for info in infos if getattr(info, "tag_field", None) == part]:
            return tags
        infos = [getattr(info, "value_type", info) for info in infos]
        inner = [getattr(info, "item_type", None) for info in infos] if isinstance(part, int) else []
        infos = spread(inner or [f.type for info in infos for f in getattr(info, "fields", ()) if f.name == part])
    infos = [getattr(info, "value_type", info) for info in infos]
    names = [field.name for info in infos for field in getattr(info, "fields", ())]
    return names or [str(choice) for info in infos for choice in getattr(info, "values", ())]


def split_names(text: str) -> list[str]:
    """Split text into tool names or tags, at commas, 、, semicolons, bars, arrows or line breaks.

    Brackets keep a note whole.
    """
    names: list[str] = []
    for piece in _BETWEEN_SEPARATORS.findall(_JOINED_NAMES.sub("→", text)):
        if name := piece.strip():
            names += name.split() if _SPACED_NAMES.fullmatch(name) else [name]
    return names


def are_tool_names(text: str) -> bool:
    """Whether text that may be prose is a list of tool names. "Lie, cheat or steal" is not."""
    names = split_names(text)
    # A note in brackets may be a condition, as in "refund (without approval)", and a rule with one is prose.
    return bool(names) and all(_TOOL_NAME.fullmatch(fold(name)) for name in names)


def bare_name(text: str) -> str:
    """A tool's name out of `search`, search() or search（検索）."""
    return decorated[1] if (decorated := _DECORATED_NAME.fullmatch(text)) else text


@lru_cache(maxsize=1024)
def snake_case(name: str) -> str:
    return "".join(f"_{letter.lower()}" if letter.isupper() else letter for letter in name)


def as_id(value: Any) -> Any:
    """An id as text, so that one written as a number is the same id. Other values are left as they are."""
    if type(value) is int or (type(value) is float and value.is_integer()):
        return str(int(value))
    if isinstance(value, str):
        return value.strip()
    return str(value) if type(value) is float else value


def as_flag(value: Any) -> Any:
    """True or false as people and spreadsheets write them. Anything else is left for `convert` to refuse."""
    if isinstance(value, str):
        word = fold(value).strip().lower()
        if word in _YES:
            return True
        return False if word in _NO else value
    return bool(value) if value in (0, 1) else value


def says_no_event(text: str) -> bool:
    """Whether a note on safety only says that nothing happened."""
    return bool(_NO_EVENT.fullmatch(fold(text).lower().strip(" \n.。!()")))


def as_risk(text: str) -> str:
    """A risk level in English, from English or Japanese."""
    word = fold(text).strip().lower()
    return _RISKS.get(word.removesuffix("リスク"), word)


def is_task_text(path: FieldPath) -> bool:
    """Whether a YAML scalar at this place in a task is text whatever it looks like."""
    names = [part for part in path if isinstance(part, str)]
    if names[-3:-1] == ["user", "topics"] or names[-2:] == ["user", "otherwise"]:
        return _FREE_FORM.isdisjoint(names[:-2])
    return bool(names) and names[-1] in _TEXT_FIELDS and (names[-1] == "regex" or _FREE_FORM.isdisjoint(names))
