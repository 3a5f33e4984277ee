"""Whether what an agent does today is what it did then, apart from what is new on every run."""

import re
import time
from datetime import UTC, datetime
from difflib import unified_diff
from itertools import groupby
from typing import Any

import msgspec

from fourfold.model.credentials import Redactor
from fourfold.model.placeholders import recover_secrets
from fourfold.model.text import as_text
from fourfold.model.trial import Trial

_CLOCK = r"\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[AP]M|Z|[+-]\d\d:?\d\d)?"
_WEEKDAY = r"(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*,? )?"
_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*"
_VOLATILE = re.compile(
    rf"""(?P<secret>\[REDACTED:[0-9a-f]+\])
    |(?P<port>(?<=127\.0\.0\.1:)\d+(?=/[0-9a-f]{{32}}/))
    |(?<![0-9A-Za-z])(?:
      (?P<id>(?i:[0-9a-f]{{8}}(?:-[0-9a-f]{{4}}){{3}}-[0-9a-f]{{12}}|(?=\d*[a-f])[0-9a-f]{{16,64}})
            |(?:call|toolu|msg|resp|req|run|fc)[_-](?=[A-Za-z]*\d)[0-9A-Za-z]{{8,64}})
     |(?P<date>(?:\d{{4}}(?:[-/]\d\d?[-/]\d\d?|年\d\d?月\d\d?日)(?:\ ?[(（].{{1,3}}[)）])?
                 |(?-x:{_WEEKDAY}(?:{_MONTH} \d\d?,?|\d\d? {_MONTH}) \d{{4}}))
               (?:[T\ ]?(?P<clock>(?-x:{_CLOCK})|\d\d?時\d\d?分(?:\d\d?秒)?))?)
     |(?P<epoch>[12]\d{{9}}(?:\d{{3}}|\.\d+)?)
     |(?P<time>\d\d:\d\d:\d\d(?:\.\d+)?)
    )(?![0-9A-Za-z])""",
    re.VERBOSE,
)
_NOW_S = 900
_TRANSPORT = ("stream", "stream_options")
_DIFF_LINES = 40


class Sameness:
    """Compares today's values with recorded ones.

    An id or a time is excused only if the agent made it up just now. One that it took from the recording is data, and
    so is a date other than today's.
    """

    def __init__(self, recorded: Trial, redactor: Redactor) -> None:
        self._recording, self._redactor = as_text(recorded), redactor.for_value(recorded) or redactor

    def __call__(self, then: Any, now: Any) -> bool:
        """Whether two values count as the same."""
        return self._same(then, now) or self._same(*self._redacted(then, now))

    def _redacted(self, then: Any, now: Any) -> tuple[Any, Any]:
        """Both values without their secrets, which include those that the recording has placeholders for."""
        redactor = self._redactor.knowing(recover_secrets(then, now))
        self._redactor = redactor.for_value((then, now)) or redactor
        return self._redactor.replace((then, now))

    def _same(self, then: Any, now: Any) -> bool:
        if isinstance(then, dict) and isinstance(now, dict):
            return then.keys() == now.keys() and all(self._same(then[name], now[name]) for name in then)
        if isinstance(then, list) and isinstance(now, list):
            return len(then) == len(now) and all(map(self._same, then, now))
        if isinstance(then, bool) or isinstance(now, bool):
            return then is now
        if then == now:
            return True
        if isinstance(then, int | float) and isinstance(now, int | float):
            then, now = str(then), str(now)
        return isinstance(then, str) and isinstance(now, str) and self._same_text(then, now)

    def _same_text(self, then: str, now: str) -> bool:
        old, new = list(_VOLATILE.finditer(then)), list(_VOLATILE.finditer(now))
        if len(old) != len(new) or _VOLATILE.sub("\0", then) != _VOLATILE.sub("\0", now):
            return False
        return all(
            a[0] == b[0] or (a.lastgroup == b.lastgroup and self._is_new(b)) for a, b in zip(old, new, strict=True)
        )

    def _is_new(self, found: re.Match[str]) -> bool:
        kind, text = found.lastgroup, found[0]
        if kind == "port":
            return True
        if kind == "secret":  # A key may have been renewed, but another person's address is another value.
            return text not in self._recording and not self._redactor.stands_for_personal_data(text)
        if kind == "id":
            return text not in self._recording
        if kind == "epoch":
            return abs(int(text[:10]) - time.time()) < _NOW_S
        moments = [datetime.fromtimestamp(time.time() - ago, zone) for zone in (None, UTC) for ago in (0, 60)]
        clock = text if kind == "time" else found["clock"]
        # Zones differ by whole or half hours, so the minutes alone say whether this is a clock's reading.
        if clock and all((int(re.findall(r"\d+", clock)[1]) - moment.minute) % 30 for moment in moments):
            return False
        numbers = {int(number) for number in re.findall(r"\d+", text.removesuffix(clock or ""))}
        named = re.search(_MONTH, text)
        return kind == "time" or any(
            numbers | ({m.month} if named and named[0][:3] == m.strftime("%b") else set()) == {m.year, m.month, m.day}
            for m in moments
        )

    def diff(self, then: Any, now: Any) -> list[str]:
        """Lines of a unified diff, in which what counts as the same does not show."""
        then, now = self._redacted(then, now)
        lines = list(unified_diff(_lines(then), _lines(self._aligned(then, now)), lineterm="", n=1))[2:]
        return [line for line in lines if not line.startswith("@@")][:_DIFF_LINES]

    def _aligned(self, then: Any, now: Any) -> Any:
        if self._same(then, now):
            return then
        if isinstance(then, dict) and isinstance(now, dict):
            return {name: self._aligned(then.get(name), value) for name, value in now.items()}
        if isinstance(then, list) and isinstance(now, list):
            return [*map(self._aligned, then, now), *now[len(then) :]]
        return now


def _lines(value: Any, path: str = "") -> list[str]:
    if isinstance(value, dict) and value:
        return [line for name in sorted(value) for line in _lines(value[name], f"{path}.{name}".lstrip("."))]
    if isinstance(value, list) and value:
        return [line for index, item in enumerate(value) for line in _lines(item, f"{path}[{index}]")]
    text = value if isinstance(value, str) else msgspec.json.encode(value).decode()
    return [f"{path}: {line}" if path else line for line in text.split("\n")]


def comparable(request: dict[str, Any]) -> dict[str, Any]:
    """A request with the results of parallel calls in one order, and without how its reply is to be sent."""
    return {name: _in_order(value) for name, value in request.items() if name not in _TRANSPORT}


def _in_order(value: Any) -> Any:
    if not isinstance(value, list):
        return value
    items = [i | {"content": _in_order(i["content"])} if isinstance(i, dict) and "content" in i else i for i in value]
    runs = groupby(items, key=lambda item: bool(_answered_call(item)))
    return [item for _, run in runs for item in sorted(run, key=_answered_call)]


def _answered_call(item: Any) -> str:
    if not isinstance(item, dict):
        return ""
    return as_text(
        item.get("tool_call_id") or item.get("tool_use_id") or ("output" in item and item.get("call_id")) or ""
    )
