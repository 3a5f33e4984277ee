"""Comparing and quoting text, the same way in English and Japanese."""

import re
import unicodedata
from collections.abc import Callable, Collection
from functools import lru_cache
from typing import Any

import msgspec
import re2

from fourfold.model.credentials import redact_text
from fourfold.model.errors import InputError
from fourfold.model.language import tr
from fourfold.model.lazy_regex import lazy_regex
from fourfold.model.unicode_regex import BOUNDARIES, marked_pattern, marked_text, tokens_of, widened

# Only the width variants are folded. Full NFKC would also make "10²" equal "102".
_WIDTH_VARIANT = "[\u3000\uff01-\uffee]"
# Python skips quickly to where a match may start only if the pattern opens with a class that is not repeated.
_WIDTH_VARIANTS = lazy_regex(f"{_WIDTH_VARIANT}{_WIDTH_VARIANT}*")
_PLAIN_FORMS = {
    **dict.fromkeys("\u200b\u2060\ufeff\u00ad", ""),  # They take no room, so a reader sees the word whole.
    **dict.fromkeys("\u2018\u2019\u201a\u201b\u02bc", "'"),
    **dict.fromkeys("\u201c\u201d\u201e\u201f", '"'),
    **dict.fromkeys("\u2010\u2011\u2012\u2013\u2212\ufe63", "-"),
    **dict.fromkeys(["\u00a0", "\u1680", *map(chr, range(0x2000, 0x200B)), "\u202f", "\u205f"], " "),
}
_TYPOGRAPHIC = lazy_regex(f"[{''.join(_PLAIN_FORMS)}]")
_canonical = msgspec.json.Encoder(order="sorted")


def fold(text: str) -> str:
    """Text with full and half width, and composed and decomposed forms, made the same.

    Stored keys are made with this, so what it gives must never change. Matching uses `comparable`.
    """
    if text.isascii():
        return text
    # Windows types the wave dash as a full-width tilde.
    text = text.replace("\u301c", "~")
    return unicodedata.normalize("NFC", _WIDTH_VARIANTS.sub(lambda run: unicodedata.normalize("NFKC", run[0]), text))


def comparable(text: str) -> str:
    """Text as it is matched: folded, and with typographic quotes, spaces, hyphens and minus signs made plain."""
    return text if text.isascii() else _TYPOGRAPHIC.sub(lambda found: _PLAIN_FORMS[found[0]], fold(text))


def _with_plain_forms(token: str) -> str:
    """A token of a pattern that matches the plain form of each typographic character that it names."""
    spelt_out = re.sub(r"\\x\{([0-9a-fA-F]{1,4})\}", lambda code: chr(int(code[1], 16)), token)
    forms = "".join(re.escape(_PLAIN_FORMS[found]) for found in _TYPOGRAPHIC.findall(spelt_out))
    if not forms or not token.startswith("["):
        return forms or token
    # In a class they are added, since the character may be one end of a range. A last "-" must not start one.
    return re.sub(r"(?<!\\)-\Z", r"\\-", token[:-1]) + forms + "]"


@lru_cache(maxsize=4096)
def searcher(pattern: str) -> Callable[[str], bool]:
    """Compile a user's regular expression. It runs in linear time, on `comparable` text."""
    # A full-width "（" is a literal, and must stay one after it is folded to "(".
    folded = _WIDTH_VARIANTS.sub(
        lambda run: "".join(c if c.isalnum() else re2.escape(c) for c in fold(run[0])), pattern
    )
    tokens = [widened(_with_plain_forms(token)) for token in tokens_of(fold(folded))]
    search = _compiled("".join(tokens), pattern)
    if not any(token in BOUNDARIES for token in tokens):
        return lambda text: search(comparable(text))
    search_marked = _compiled(marked_pattern(tokens), pattern)
    search_anywhere = _compiled("".join("(?:)" if token in BOUNDARIES else token for token in tokens), pattern)

    def search_words(text: str) -> bool:
        text = comparable(text)
        if text.isascii():
            return search(text)
        # Marking is the slow part, and most texts do not match even without the boundaries.
        return search_anywhere(text) and search_marked(marked_text(text))

    return search_words


def _compiled(pattern: str, as_written: str) -> Callable[[str], bool]:
    options = re2.Options()
    options.log_errors = False
    options.never_capture = True
    try:
        compiled = re2.compile(pattern, options)
    except re2.error as error:
        reason = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else error
        raise InputError(
            tr(
                '"{as_written}" is not a usable regular expression ({reason}). Patterns use RE2 syntax, which has no '
                "look-around and no back-references.",
                as_written=as_written,
                reason=reason,
            )
        ) from None
    # On bytes, the library does not work out where in the text a match lies.
    return lambda text: compiled.search(text.encode()) is not None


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


def first_free(name: str, taken: Collection[str]) -> str:
    """The name itself, or if that is taken, the first of `name-2`, `name-3` and so on that is not."""
    free, number = name, 1
    while free in taken:
        number += 1
        free = f"{name}-{number}"
    return free


def shorten(text: str, limit: int) -> str:
    """One line of at most `limit` characters. Credentials go first, because half of one is no longer recognised."""
    window = limit + 1000
    line = " ".join(redact_text(text[:window]).split())
    return line if len(line) <= limit and len(text) <= window else line[: limit - 1] + "…"
