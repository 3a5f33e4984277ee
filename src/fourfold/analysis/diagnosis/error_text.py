"""Reading an error message: what it says once its ids and amounts are gone, and whose fault it sounds like."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import Any

import msgspec
from msgspec import UNSET

from fourfold.analysis.diagnosis.advice import Blame
from fourfold.model.text import as_text, fold, shorten

_GAP = "…"
_LONGEST = 200
_MAX_VALUES = 200

_PREFIX = re.compile(r"^(?:error|エラー) ?: ?(?=.)", re.IGNORECASE)
_STATUS = r"(?:\b(?:http|status|code|error)\W{0,3}|^)"
_VALUE = re.compile(
    rf"""(?P<status>(?i:{_STATUS})[45]\d\d\b(?![.,]?\d))
      | (?<!\w)'[^']*'(?!\w) | "[^"]*" | `[^`]*` | 「[^」]*」 | 『[^』]*』
      | [$¥€£#]?-?[\w.~-]*(?:\d|[@/\\]\w|\w\.[a-z])(?:[\w@/\\:.,+%=?&~-]*\w)?""",
    re.ASCII | re.VERBOSE,
)
_RUN_OF_GAPS = re.compile(rf"{_GAP}(?:[ ,、]*{_GAP})+")

_OUTAGE = re.compile(
    rf"""time[d ]{{0,2}}out|deadline\ exceeded|connection\ ?(?:error|refused|reset|closed|aborted|failed|lost)
      |(?:not|to)\ connect|econn|unreachable|network\ (?:error|failure)|bad\ gateway|overloaded|maintenance
      |(?:service|server|backend|database|upstream|api|index|temporarily|currently)\ (?:is\ )?(?:unavailable|down|busy)
      |internal\ ?(?:server\ ?)?error|server\ error|rate.?limit|too\ many\ requests|quota|try\ again\ later
      |database\ is\ locked|disk\ (?:is\ )?(?:full|busy)|no\ space\ left|out\ of\ memory
      |api\ key|token\ (?:has\ )?expired|{_STATUS}(?:5\d\d|429|401)\b|nonetype|nullpointer|segmentation\ fault
      |(?:attribute|name|import|modulenotfound|zerodivision|notimplemented|unboundlocal|recursion)error
      |タイムアウト|時間切れ|接続(?:でき|に失敗|エラー|が切|が拒否)|サーバー?(?:内部)?エラー|内部エラー|メンテナンス|一時的
      |応答(?:が|し)(?:ありま|ま|な)|混雑|混み合|レート制限|障害|サービス[がはを]?利用でき""",
    re.IGNORECASE | re.VERBOSE,
)
_REJECTION = re.compile(
    rf"""invalid|not\ ?found|no\ such|unknown\ (?!error)|missing|required|must\b|already|not\ enough|insufficient
      |(?:does|do|is|are|can)\ ?(?:not|n't)\ (?:exist|match|add|be\b|enough|valid)|not\ (?:available|allowed|eligible)
      |exceeds|too\ (?:long|large|short|small)|out\ of\ (?:range|stock)|malformed|mismatch|unexpected\ keyword
      |(?:value|validation)\ ?error|{_STATUS}4(?:00|04|09|22)\b
      |不正|無効|見つかりません|見つからな|存在しません|存在しない|必須|不足|足りま|一致しま|合いま|正しくありま|すでに|既に|超えて""",
    re.IGNORECASE | re.VERBOSE,
)
_TESTS_FAILED = re.compile(
    r"""^[=\ ]*[1-9]\d*\ failed(?:,\ \d+\ \w+)*\ in\ [\d.]+ | ^FAILED\ (?:\S+::|\((?:failures|errors)=)
      | ^(?:---\ )?FAIL[:\s] | \b[1-9]\d*\ (?:failing$|failed,\ \d+\ passed) | \b[Tt]ests?:?\ +(?:[1-9]\d*\ )?failed
      | test\ result:\ FAILED | \b(?:examples?|assertions?),\ [1-9]\d*\ failures? | Tests\ run:.{0,20}Failures:\ [1-9]
      | テスト[がに]?(?:\d+件)?失敗""",
    re.VERBOSE | re.MULTILINE,
)
_TESTS_PASSED = re.compile(r"\b(?:\d+|tests?) pass(?:ed|ing)\b|^(?:OK$|ok\s+\S|PASS\b)|test result: ok", re.MULTILINE)
_SUMMARY = 2000
"""Test runners sum up within this many characters of the end."""


def _ending(result: Any) -> str:
    parts = result.values() if isinstance(result, dict) else [result]
    return "\n".join(as_text(part)[-_SUMMARY:] for part in parts if part is not UNSET).replace("\\n", "\n")


def reports_failed_tests(result: Any) -> bool:
    """Whether a result is that of a test run in which tests failed. The tool that ran them did its job."""
    return bool(_TESTS_FAILED.search(_ending(result)))


def reports_passed_tests(result: Any) -> bool:
    return bool(_TESTS_PASSED.search(_ending(result)))


def error_text(result: Any, reason: str | None) -> str:
    """The line that says what went wrong: the message inside a JSON error, or the end of a traceback."""
    value = (reason or "") if result is UNSET or not result else result
    if isinstance(value, str) and value.lstrip().startswith("{"):
        try:
            value = msgspec.json.decode(value)
        except (msgspec.DecodeError, RecursionError):
            return shorten(re.sub("['\"{}]", "", value), _LONGEST)
    while isinstance(value, dict | list) and (inner := _message_in(value)):
        value = inner
    text = value.strip() if isinstance(value, str) else as_text(value).replace('"', "")
    if text.startswith("Traceback"):
        text = text.rpartition("\n")[2]
    return _PREFIX.sub("", fold(shorten(text, _LONGEST)))


def _message_in(value: dict[str, Any] | list[Any]) -> Any:
    if isinstance(value, list):
        return value[0] if value else None
    parts = (value.get(name) for name in ("message", "error", "detail", "content", "text"))
    return next((part for part in parts if part and part is not True), None)


def generalise(error: str, arguments: Any) -> tuple[str, str | None]:
    """The error without its ids and values, and the argument that it names or quotes, if any.

    An id made of letters alone looks like a word, but the call's own arguments give it away.
    """
    concerned = None
    for name, given in arguments.items() if isinstance(arguments, dict) else ():
        if concerned is None and len(name) > 2 and name in error and _whole(name).search(error):
            concerned = name
        for value in islice(_texts(given), _MAX_VALUES):
            if len(value) > 1 and value != error and value in error:
                error, found = _whole(value).subn(_GAP, error)
                concerned = concerned or (name if found else None)
    return _without_values(error), concerned


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield fold(value)
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)


def _whole(text: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w){re.escape(text)}(?!\w)", re.ASCII)


@lru_cache(maxsize=4096)
def _without_values(error: str) -> str:
    return _RUN_OF_GAPS.sub(_GAP, _VALUE.sub(lambda found: found["status"] or _GAP, error)).rstrip(".。 ")


@lru_cache(maxsize=4096)
def blame_in(error: str) -> Blame:
    """Whose fault an error's wording suggests: an outage is the tool's, and a rejected call is the agent's."""
    return "tool" if _OUTAGE.search(error) else "agent" if _REJECTION.search(error) else "unknown"
