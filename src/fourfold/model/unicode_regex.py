"""Regular expressions whose words and digits are those of every script. RE2's own are ASCII only.

Classes such as `\\w` are widened. A word boundary cannot be, because RE2 has no look-around. So each character of the
text is put between two ASCII marks, chosen so that RE2 sees a boundary between the marks exactly where a reader sees
one between the characters, and the pattern is rewritten to step over the marks. Both take linear time.
"""

import re
import unicodedata
from functools import lru_cache
from typing import Literal

from fourfold.model.lazy_regex import lazy_regex

_CLASS = r"\[\^?\]?(?:\\.|\[:\^?\w+:\]|[^\]\\])*+\]"
_ESCAPE = r"\\Q.*?(?:\\E|\Z)|\\[pPx]\{[^}]*\}|\\[pP].|\\x..|\\[0-7]{1,3}|\\."
_OPERATORS = r"\(\?P?<\w+>|\(\?[a-zA-Z-]*[:)]|\{\d+(?:,\d*)?\}|[()|*+?^$]|\\[AzbB]"
_OPERATOR = lazy_regex(_OPERATORS)
"""What matches no character by itself."""
_TOKEN = lazy_regex(f"{_OPERATORS}|{_ESCAPE}|{_CLASS}|.", re.DOTALL)
BOUNDARIES = (r"\b", r"\B")

_WORD = r"\p{L}\p{M}\p{N}\p{Pc}"
_NOT_WORD = r"\p{Pd}\p{Ps}\p{Pe}\p{Pi}\p{Pf}\p{Po}\p{S}\p{Z}\p{C}"
_DIGITS = {r"\d": r"\p{Nd}", r"\D": r"\P{Nd}"}
_WIDENED = {r"\w": f"[{_WORD}]", r"\W": f"[^{_WORD}]", **_DIGITS}
_WIDENED_IN_CLASS = {r"\w": _WORD, r"\W": _NOT_WORD, **_DIGITS}

_MARK = r"[a \n]"
_UNSPACED = lazy_regex(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u30ff\u31f0-\u31ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]"
)
"""Thai, Lao, Burmese, Khmer, Japanese and Chinese, which put no spaces between words."""

_Kind = Literal["other", "word", "hangul", "unspaced", "combining"]


def tokens_of(pattern: str) -> list[str]:
    """Split a pattern into its operators and the parts that each match one character."""
    tokens: list[str] = []
    for token in _TOKEN.findall(pattern):
        if token.startswith(r"\Q"):
            tokens += map(re.escape, token[2:].removesuffix(r"\E"))
        else:
            tokens.append(token)
    return tokens


def widened(token: str) -> str:
    """A token in which the classes of word characters and of digits cover every script."""
    if token.startswith("["):
        return re.sub(r"\\.", lambda escape: _WIDENED_IN_CLASS.get(escape[0], escape[0]), token)
    return _WIDENED.get(token, token)


def marked_pattern(tokens: list[str]) -> str:
    """The pattern that finds in `marked_text` what the tokens mean in the text itself."""
    body = "".join(token if _OPERATOR.fullmatch(token) else f"(?:{_MARK}{token}{_MARK})" for token in tokens)
    return rf"\A(?:{_MARK}(?s:.){_MARK})*?(?:{body})"


def marked_text(text: str) -> str:
    """The text with a mark on each side of each character. Where a word starts or ends, one of the two is a letter."""
    pieces: list[str] = []
    before: _Kind = "other"
    # A line break is its own mark, so that `^` and `$` still find it.
    previous = "\n"
    for character in text + "\n":
        kind = _kind_of(character)
        closing = "\n" if previous == "\n" else " "
        opening = "\n" if character == "\n" else " "
        if kind != "combining":
            if kind != "other" and (kind != before or kind == "unspaced"):
                opening = "a"
            elif kind != before:
                closing = "a"
            before = kind
        pieces += (closing, opening, character)
        previous = character
    return "".join(pieces[1:-2])


@lru_cache(maxsize=8192)
def _kind_of(character: str) -> _Kind:
    category = unicodedata.category(character)
    if category[0] == "M":
        return "combining"
    if category[0] not in "LN" and category != "Pc":
        return "other"
    if _UNSPACED.match(character):
        return "unspaced"
    # Korean joins its particles to a Latin word or a number, which ends there all the same.
    return "hangul" if "\uac00" <= character <= "\ud7a3" else "word"
