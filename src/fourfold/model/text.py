"""Comparing and quoting text, the same way in English and Japanese."""

import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import msgspec
import re2

from fourfold.model.credentials import redact_text
from fourfold.model.errors import InputError

# Only the width variants are folded. Full NFKC would also make "10²" equal "102".
_WIDTH_VARIANTS = re.compile("[\u3000\uff01-\uffee]+")
_ESCAPE_OR_CLASS = re.compile(r"\\.|\[\^?\]?(?:\\.|\[:\^?\w+:\]|[^\]\\])*\]", re.DOTALL)
_WORD = r"\p{L}\p{N}_"
_canonical = msgspec.json.Encoder(order="sorted")


def fold(text: str) -> str:
    """Text with full and half width, and composed and decomposed forms, made the same."""
    if text.isascii():
        return text
    # Windows types the wave dash as a full-width tilde.
    text = text.replace("\u301c", "~")
    return unicodedata.normalize("NFC", _WIDTH_VARIANTS.sub(lambda run: unicodedata.normalize("NFKC", run[0]), text))


def _unicode_words(token: re.Match[str]) -> str:
    """Widen a word class to all letters and digits. RE2's own is ASCII only, which leaves out Japanese."""
    if token[0].startswith("["):
        return re.sub(r"\\.", lambda escape: _WORD if escape[0] == r"\w" else escape[0], token[0])
    return {r"\w": f"[{_WORD}]", r"\W": f"[^{_WORD}]"}.get(token[0], token[0])


@lru_cache(maxsize=4096)
def searcher(pattern: str) -> Callable[[str], bool]:
    """Compile a user's regular expression. It runs in linear time, on folded text."""
    # A full-width "（" is a literal, and must stay one after it is folded to "(".
    folded = _WIDTH_VARIANTS.sub(
        lambda run: "".join(c if c.isalnum() else re2.escape(c) for c in fold(run[0])), pattern
    )
    # RE2 finds no word boundary beside a Japanese letter, and Japanese has no spaces to make one.
    folded = re.sub(r"(?<!\\)\\b(?=[^\x00-\x7f])|(?<=[^\x00-\x7f])\\b", "", folded)
    options = re2.Options()
    options.log_errors = False
    try:
        compiled = re2.compile(_ESCAPE_OR_CLASS.sub(_unicode_words, fold(folded)), options)
    except re2.error as error:
        reason = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else error
        raise InputError(
            f'"{pattern}" is not a usable regular expression ({reason}). '
            "Patterns use RE2 syntax, which has no look-around and no back-references."
        ) from None
    return lambda text: compiled.search(fold(text)) is not None


def canonical(value: object) -> bytes:
    """JSON with sorted keys, for hashing and for telling whether two values are the same."""
    return _canonical.encode(value)


def digest(value: object) -> str:
    """A short content hash."""
    from hashlib import sha256

    return sha256(canonical(value)).hexdigest()[:16]


def clean_text(text: str) -> str:
    """Replace lone surrogates, which no encoder accepts."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def as_text(value: Any) -> str:
    """A string as it is, and anything else as JSON."""
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()


def shorten(text: str, limit: int) -> str:
    """One line of at most `limit` characters. Credentials go first, because half of one is no longer recognised."""
    window = limit + 1000
    line = " ".join(redact_text(text[:window]).split())
    return line if len(line) <= limit and len(text) <= window else line[: limit - 1] + "…"
