"""Finds the personal data that the `redact` setting asks for."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any

import re2

from fourfold.model.errors import InputError, closest
from fourfold.model.language import tr
from fourfold.model.secret_shapes import SecretSpan
from fourfold.model.text import searcher
from fourfold.model.unicode_regex import tokens_of, widened

# One character for one, so that places in the narrowed text are places in the original.
_NARROW = {code: unicodedata.normalize("NFKC", chr(code)) for code in (0x3000, 0xA0, *range(0xFF01, 0xFF5F))}
_NARROW |= dict.fromkeys(map(ord, "‐‑‒–—―−"), "-")
_GAP = "[-ー. ]"


def _digits(text: str) -> list[int]:
    return [int(digit) for digit in re.findall("[0-9]", text)]


def _is_phone_number(text: str) -> bool:
    return 10 <= len(_digits(text)) <= (15 if text.startswith("+") else 11)


def _is_card_number(text: str) -> bool:
    """Whether the digits pass the Luhn check."""
    digits = _digits(text)[::-1]
    return (sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10 == 0


def _is_my_number(text: str) -> bool:
    """Whether the last of twelve digits is the check digit of a Japanese Individual Number."""
    check, *digits = _digits(text)[::-1]
    remainder = sum(digit * (n + 1 if n <= 6 else n - 5) for n, digit in enumerate(digits, 1)) % 11
    return check == (0 if remainder <= 1 else 11 - remainder)


NAMED_PATTERNS: dict[str, tuple[str, Callable[[str], bool]]] = {
    "email": (r"[A-Za-z0-9][A-Za-z0-9._%+-]*@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)*\.[A-Za-z]{2,}", bool),
    "phone": (
        rf"\+\d{{1,3}}{_GAP}?(?:\(\d{{1,4}}\){_GAP}?)?\d{{1,12}}(?:[-ー.]\d{{2,4}}| \d{{2,6}}){{0,4}}"
        rf"|(?:\(0\d{{1,4}}\) ?|0\d{{1,4}}{_GAP})\d{{1,4}}{_GAP}\d{{3,4}}|0\d{{1,4}}\(\d{{1,4}}\)\d{{4}}"
        rf"|0[1-9]\d{{8,9}}|(?:\(\d{{3}}\) ?|\d{{3}}{_GAP})\d{{3}}{_GAP}\d{{4}}",
        _is_phone_number,
    ),
    "card": (rf"[2-6]\d{{3}}(?:(?:{_GAP}\d{{4}}){{3}}|{_GAP}\d{{6}}{_GAP}\d{{4,5}}|\d{{9,15}})", _is_card_number),
    "my_number": (rf"\d{{4}}{_GAP}?\d{{4}}{_GAP}?\d{{4}}", _is_my_number),
    "postal_code": (r"〒 ?\d{3}[-ー]?\d{4}", bool),
}
"""By name: a pattern, and a further test of what it finds."""


def check_pattern(pattern: str) -> None:
    """Refuse a `redact` entry that is a misspelt name, is no regular expression, or matches the empty text."""
    if pattern in NAMED_PATTERNS:
        return
    if re.fullmatch("[A-Za-z_ -]+", pattern):
        near = next((name for name in NAMED_PATTERNS if name in pattern.lower()), None)
        if near := near or closest(pattern, NAMED_PATTERNS):
            raise InputError(
                tr(
                    'there is no pattern "{pattern}". Did you mean "{near}"? For the word, write "({pattern})".',
                    pattern=pattern,
                    near=near,
                )
            )
    if searcher(pattern)(""):
        raise InputError(
            tr('"{pattern}" matches the empty text. Make it require at least one character.', pattern=pattern)
        )


@cache
def _compiled(pattern: str) -> Any:
    if pattern in NAMED_PATTERNS:
        return re2.compile(NAMED_PATTERNS[pattern][0])
    # A full-width "（" is a literal, and must stay one after it is narrowed to "(".
    narrow = pattern.translate({code: re2.escape(plain) for code, plain in _NARROW.items()})
    return re2.compile("".join(map(widened, tokens_of(narrow))))


def find_personal_data(text: str, patterns: Iterable[str]) -> Iterator[SecretSpan]:
    """Find each pattern's matches. Full-width digits, letters and dashes count as their plain forms."""
    narrow = text if text.isascii() else text.encode(errors="replace").decode().translate(_NARROW)
    for pattern in patterns:
        for found in _compiled(pattern).finditer(narrow):
            start, end = found.span()
            if pattern in NAMED_PATTERNS:
                # In JSON text, the letter of an escape such as \n is no part of what follows it.
                start += narrow[start - 1 : start + 1] in ("\\n", "\\r", "\\t")
                in_longer_number = narrow[start - 1 : start].isdigit() or narrow[end : end + 1].isdigit()
                if (in_longer_number and pattern != "email") or not NAMED_PATTERNS[pattern][1](narrow[start:end]):
                    continue
            if start < end:
                yield SecretSpan(start, end)
