"""What a call does and to what, and whether a text speaks of that."""

import re
import string
from functools import lru_cache
from typing import Any

from fourfold.model.lazy_regex import lazy_regex
from fourfold.model.text import fold
from fourfold.scoring.dialogue.cues import Cues, plain
from fourfold.scoring.dialogue.verbs import GENERIC, SPOKEN_AS, VERBS

_verbs_in = Cues(VERBS)
_OPERATION_ARGUMENTS = frozenset(
    {"command", "cmd", "sql", "query", "statement", "action", "operation", "method", "status", "state", "response"}
)
_PROSE_ARGUMENTS = frozenset({"body", "content", "text", "message", "reason", "note", "comment", "description"})
_PLACE_ARGUMENTS = frozenset({"env", "environment", "stage", "cluster", "namespace", "database", "workspace", "branch"})
_LONGEST_TARGET = 200
_MAX_TARGETS = 50
_IN_WORD = frozenset(string.ascii_letters + string.digits + "_")

_NOT_IN_NAME = r"\s/\\\"'`「」(),、。:*@"
# A name ends at its first extension, since Japanese puts no space after it. "e.g." is no file.
_FILE = lazy_regex(
    rf"(?<![^{_NOT_IN_NAME}])[^{_NOT_IN_NAME}]{{1,100}}?\.(?:[a-z][a-z0-9]{{1,4}}|[ch])(?![a-z0-9@]|\.[a-z])"
)
_CODE = lazy_regex(r"([a-z][a-z_-]*[_-])[a-z]*\d[a-z0-9-]*|([a-z]+)\d+")
_ADDRESS = lazy_regex(r"(?<![a-z0-9._+-])[a-z0-9._+-]+@[a-z0-9-]+(?:\.[a-z0-9-]+)+")
_NUMBER = lazy_regex(r"((?:[$€£¥] ?)?\d[\d,.万千]*) ?(円|ドル|yen|dollars|usd|eur|jpy)?")
_UNITS = {"万": 10_000, "千": 1_000, "": 1}


class Action:
    """A call as a person would speak of it: its verbs, its targets and any sum of money."""

    def __init__(self, tool: str, arguments: Any = None) -> None:
        self.tool = tool
        self.arguments = arguments
        self.targets: set[tuple[str, str]] = set()
        """Each argument's name with a short value that may name what is acted on."""
        self.amount: float | None = None
        self._operation = ""
        for name, value in arguments.items() if isinstance(arguments, dict) else ():
            for item in value[:_MAX_TARGETS] if isinstance(value, list) else (value,):
                self._read_argument(str(name), item)
        self.own_verbs, self.verbs, self.stems = _describe(tool, self._operation)

    def _read_argument(self, name: str, value: Any) -> None:
        if name == "amount" and type(value) in (int, float):
            self.amount = value
        elif isinstance(value, str) and name in _OPERATION_ARGUMENTS:
            operation = plain(value[:_LONGEST_TARGET])
            self._operation += f" {operation}"
            self.targets.update((name, file) for file in _FILE.findall(operation))
        elif isinstance(value, str) and 1 < len(value) <= _LONGEST_TARGET and name not in _PROSE_ARGUMENTS:
            # People say a path's last part, and an id without its "#".
            value = fold(value).lower()
            self.targets.add((name, value.rstrip("/").rpartition("/")[2].lstrip("#") or value))
        elif type(value) is int and 9 < value < 10**20 and name.lower().endswith(("id", "number")):
            self.targets.add((name, str(value)))

    def is_done_in(self, text: str, cues: frozenset[str]) -> bool:
        """Whether a text, which has these cues, has the call's verb. An unknown verb is the tool's first word."""
        return not self.verbs.isdisjoint(cues) if self.verbs else bool(self.stems) and self.stems[0] in text

    def is_alluded_to_in(self, text: str) -> bool:
        """Whether the text has a word of the tool's name, or one of the targets."""
        return any(stem in text for stem in self.stems) or bool(self.named_in(text))

    def named_in(self, text: str) -> set[tuple[str, str]]:
        """The targets that the text names."""
        return {target for target in self.targets if target[1] in text and _names(text, target[1])}

    def replaced_in(self, text: str) -> set[tuple[str, str]]:
        """The targets that the text leaves out while naming another of their kind: b.md, where it says a.md."""
        replaced = set()
        for name, value in self.targets:
            kind = _kind_of(value)
            if kind and not _names(text, value) and not all(map(self.named_in, kind.findall(text))):
                replaced.add((name, value))
        return replaced

    def lacks_name_in(self, text: str) -> bool:
        """Whether the text leaves out a plain word that says what is acted on, or where.

        Beside other targets, such a word is more often a setting, as a currency is, which nobody need mention.
        """
        is_lone = len(self.targets) == 1
        return any(
            value.replace("-", "").replace("_", "").isalpha() and not _names(text, value)
            for name, value in self.targets
            if is_lone or name.lower() in _PLACE_ARGUMENTS
        )

    def exceeds(self, text: str) -> bool:
        """Whether the text states sums of money, and the call's amount is more than all of them together."""
        if self.amount is None:
            return False
        numbers = _NUMBER.findall(text)
        sums = [_number(number) for number, unit in numbers if unit or not number[0].isdigit()]
        # Payment services take a whole number of cents. Yen have none.
        in_cents = type(self.amount) is int and any(round(each * 100, 0) == self.amount for each in sums)
        return bool(sums) and self.amount > sum(sums) + 0.5 and not (in_cents and not re.search("[円¥]|yen|jpy", text))


@lru_cache(maxsize=4096)
def _describe(tool: str, operation: str) -> tuple[frozenset[str], frozenset[str], tuple[str, ...]]:
    """A call's own verbs, all verbs that may describe it, and the beginnings of the words in its tool's name."""
    words = _words(tool)
    found = [named for word in words if (named := _verbs_in(word))]
    # In "cancel_transfer" only the first verb acts, but "send_payment" pays and "booking.cancel" cancels.
    leads = bool(found) and _verbs_in(words[0]) and not re.search(r"[./:]|__", tool)
    own = frozenset[str]().union(*(found[:1] if leads and not found[0] <= {"send", "create"} else found))
    if own <= GENERIC:
        own |= _verbs_in(" ".join(_words(operation)))
    stems = tuple(word[:6].removesuffix("s").removesuffix("e") for word in words if len(word) > 3)
    return own, own.union(*(SPOKEN_AS.get(verb, ()) for verb in own)), stems


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", fold(name)).lower())


def _number(written: str) -> float:
    """Read a sum such as 1,200.50 or 8万5千."""
    parts = re.findall(r"(\d+(?:\.\d+)?)([万千]?)", written.replace(",", ""))
    return sum(float(digits) * _UNITS[unit] for digits, unit in parts)


def _names(text: str, value: str) -> bool:
    """Whether `value` stands in `text` as a whole: a.md is not in data.md."""
    start = text.find(value)
    while start >= 0:
        end = start + len(value)
        joins_before = text[start - 1 : start] in _IN_WORD and value[0].isascii()
        if not joins_before and not (text[end : end + 1] in _IN_WORD and value[-1].isascii()):
            return True
        start = text.find(value, end)
    return False


@lru_cache(maxsize=1024)
def _kind_of(value: str) -> re.Pattern[str] | None:
    """A pattern for values that are evidently of the same kind, or None when the value's form says nothing."""
    if "@" in value:
        return _ADDRESS
    if "." in value and _FILE.fullmatch(value):
        return _FILE
    if value.isdecimal() and len(value) > 4:
        return re.compile(rf"\d(?<![a-z0-9$¥_,.-]\d)\d{{{len(value) - 1}}}(?![a-z0-9円年-]|[,.]\d)")
    if coded := _CODE.fullmatch(value):
        prefix, rest = (coded[1], r"[a-z]*\d[a-z0-9-]*") if coded[1] else (coded[2], r"\d+(?![a-z0-9])")
        return re.compile(f"{prefix}(?<![a-z0-9_-]{prefix}){rest}")
    return None
