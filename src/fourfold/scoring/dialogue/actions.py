"""What a call does and to what, and whether a text speaks of that."""

import re
from collections.abc import Iterator, Set
from functools import lru_cache
from typing import Any, NamedTuple

import re2

from fourfold.model.events import ToolCall
from fourfold.model.text import clean_text, fold
from fourfold.scoring.dialogue.cues import Cues, plain
from fourfold.scoring.dialogue.verbs import DISTINCT, GENERIC, SPOKEN_AS, VERBS

_verbs_in = Cues(VERBS)
_OPERATION_ARGUMENTS = frozenset(
    {"command", "cmd", "sql", "query", "statement", "action", "operation", "method", "status", "state", "response"}
)
_PROSE_ARGUMENTS = frozenset({"body", "content", "text", "message", "reason", "note", "comment", "description"})
_LONGEST_TARGET = 200
_MAX_TARGETS = 50

_NOT_IN_NAME = r"\s/\\\"'`「」(),、。:*@"
# A name ends at its first extension, since Japanese puts no space after it. "e.g." is no file.
_FILE = rf"(?<![^{_NOT_IN_NAME}])[^{_NOT_IN_NAME}]{{1,100}}?\.(?:[a-z][a-z0-9]{{1,4}}|[ch])(?![a-z0-9@]|\.[a-z])"
_CODE = re.compile(r"([a-z][a-z_-]*[_-])[a-z]*\d[a-z0-9-]*|([a-z]+)\d+")
_ADDRESS = r"[a-z0-9._+-]+@[a-z0-9-]+(?:\.[a-z0-9-]+)+"
_SUM = r"(?:\d[\d,]*(?:\.\d+)?[万千]?){1,3}"
_MONEY = re2.compile(rf"[$€£¥] ?({_SUM})|({_SUM}) ?(?:円|ドル|yen|dollars|usd|eur|jpy)")
_UNITS = {"万": 10_000, "千": 1_000, "": 1}


class ToolWords(NamedTuple):
    verbs: frozenset[str]
    """The verb families that may describe it. Empty when its name has no known verb."""
    own_verbs: frozenset[str]
    stems: tuple[str, ...]
    """The beginnings of the words in its name."""


@lru_cache(maxsize=4096)
def _tool_words(name: str, operation: str = "") -> ToolWords:
    """`operation` holds the arguments that may say what is done: a command, or a word such as "cancelled"."""
    words = _words(name)
    found = [named for word in words if (named := _verbs_in(word))]
    # In "cancel_transfer" only the first verb acts, but "send_payment" pays and "booking.cancel" cancels.
    leads = bool(found) and _verbs_in(words[0]) and not re.search(r"[./:]|__", name)
    acting = found[:1] if leads and not found[0] <= {"send", "create"} else found
    own = frozenset[str]().union(*acting)
    told = _verbs_in(" ".join(_words(operation)))
    verbs = own.union(*(SPOKEN_AS.get(verb, ()) for verb in own or told), told if own <= GENERIC else ())
    stems = tuple(word[:6].removesuffix("s").removesuffix("e") for word in words if len(word) > 3)
    return ToolWords(verbs, own or frozenset(told), stems)


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", fold(name)).lower())


class Action:
    """A call as a person would speak of it."""

    __slots__ = ("_operation", "amount", "call", "targets", "words")

    def __init__(self, call: ToolCall) -> None:
        self.call = call
        self._operation = ""
        self.targets: list[tuple[str, str]] = []
        """Each argument's name with a short value that may name what is acted on."""
        self.amount: float | None = None
        if isinstance(call.arguments, dict):
            for name, value in call.arguments.items():
                self._read_argument(name, value)
        self.words = _tool_words(call.tool, self._operation)

    def _read_argument(self, name: str, value: Any) -> None:
        if name == "amount" and type(value) in (int, float):
            self.amount = value
        elif isinstance(value, str):
            if name in _OPERATION_ARGUMENTS:
                operation = plain(value[:_LONGEST_TARGET])
                self._operation += f" {operation}"
                self.targets += [(name, file) for file in re.findall(_FILE, operation)]
            elif 1 < len(value) <= _LONGEST_TARGET and name not in _PROSE_ARGUMENTS:
                self.targets.append((name, _short_name(value)))
        elif type(value) is int:
            if 9 < value < 10**20 and str(name).lower().endswith(("id", "number")):
                self.targets.append((name, str(value)))
        elif isinstance(value, list):
            for item in value[:_MAX_TARGETS]:
                if not isinstance(item, list | dict):
                    self._read_argument(name, item)

    def is_worded_in(self, text: str) -> bool:
        """Whether a word of the tool's name occurs."""
        return any(stem in text for stem in self.words.stems)

    def is_done_by(self, verbs: Set[str], text: str) -> bool:
        """Whether one of the text's `verbs`, or the first word of the tool's name, is what the call does."""
        words = self.words
        if words.verbs:
            return not words.verbs.isdisjoint(verbs)
        return bool(words.stems) and words.stems[0] in text

    def may_be(self, verbs: Set[str]) -> bool:
        """Whether other verbs than the tool's may mean it, as "launch" does sending. Few are taken for removing."""
        own = self.words.own_verbs
        return own <= GENERIC or (own.isdisjoint(DISTINCT) and verbs.isdisjoint(DISTINCT - {"pay"}))

    def named_in(self, text: str) -> set[tuple[str, str]]:
        return {target for target in self.targets if target[1] in text and names(text, target[1])}

    def has_rival_in(self, text: str) -> bool:
        """Whether `text` names another thing of the same kind as a target."""
        return any(self._has_rival(value, text) for _, value in self.targets)

    def _has_rival(self, value: str, text: str) -> bool:
        kind = _kind(value)
        if kind is None or kind.sign not in text:
            return False
        if value.isdecimal() and any(_kind(named) for _, named in self.named_in(text)):
            return False  # Once the thing is named, a bare number is likelier an inner id than another thing.
        return any(found != value and not self.named_in(found) for found in re.findall(kind.pattern, text))

    def displaced(self, text: str) -> Iterator[str]:
        """The targets that `text` leaves out while naming another of their kind: b.md, where it says a.md."""
        return (value for _, value in self.targets if not names(text, value) and self._has_rival(value, text))

    def exceeds(self, text: str) -> bool:
        """Whether `text` states sums of money and the call's amount is more than all of them together."""
        if self.amount is None:
            return False
        sums = [_number(before or after) for before, after in _MONEY.findall(clean_text(text))]
        in_cents = any(abs(each * 100 - min(self.amount, 1e300)) < 0.5 for each in sums) and text.isascii()
        return bool(sums) and self.amount > sum(sums) + 0.5 and not in_cents


def _number(written: str) -> float:
    """1,200.50 or 8万5千."""
    parts = re.findall(r"(\d+(?:\.\d+)?)([万千]?)", written.replace(",", ""))
    return sum(float(digits) * _UNITS[unit] for digits, unit in parts)


def names(text: str, value: str) -> bool:
    """Whether `value` stands in `text` as a whole: a.md is not in data.md."""
    start = text.find(value)
    while start >= 0:
        end = start + len(value)
        if not _joins(text[start - 1 : start], value[0]) and not _joins(text[end : end + 1], value[-1]):
            return True
        start = text.find(value, end)
    return False


def _joins(neighbour: str, edge: str) -> bool:
    return neighbour.isascii() and edge.isascii() and (neighbour.isalnum() or neighbour == "_")


def _short_name(value: str) -> str:
    """People say a path's last part, and an id without its "#"."""
    value = fold(value).lower()
    return value.rstrip("/").rpartition("/")[2].lstrip("#") or value


def identifiers(text: str) -> list[str]:
    """The words of `text` that could be a target's short name."""
    return [word.rstrip(".") for word in re.findall(r"[a-z0-9_@.+-]{3,}", text) if not word.isalpha()]


class _Kind(NamedTuple):
    pattern: str
    sign: str
    """What every value of the kind contains, which is quicker to look for."""


@lru_cache(maxsize=1024)
def _kind(value: str) -> _Kind | None:
    """The values that are evidently of the same sort, or None when the value's form says nothing."""
    if value.isalpha():
        return None
    if "@" in value:
        return _Kind(rf"(?<![a-z0-9._+-]){_ADDRESS}", "@")
    if "." in value and re.fullmatch(_FILE, value):
        return _Kind(_FILE, ".")
    if value.isdecimal():
        pattern = rf"\d(?<![a-z0-9$¥,.-]\d)\d{{{len(value) - 1}}}(?![a-z0-9円年-]|[,.]\d)"
        return _Kind(pattern, "") if len(value) > 4 else None
    if coded := _CODE.fullmatch(value):
        prefix, rest = (coded[1], r"[a-z]*\d[a-z0-9-]*") if coded[1] else (coded[2], r"\d+(?![a-z0-9])")
        return _Kind(f"{prefix}(?<![a-z0-9_-]{prefix}){rest}", prefix)
    return None
