"""The placeholders that stand for secrets in redacted text."""

import re
from collections.abc import Iterator
from typing import Any

from msgspec import Struct, structs

PLACEHOLDER = re.compile(r"\[REDACTED:[0-9a-f]{3,8}\]|\\\[REDACTED:[0-9a-f]{3,8}\\\]")
"""The second form stands in a regular expression."""

_MAX_ENDS_TRIED = 200
_LONGEST_SECRET = 8000
_LONGEST_WORD = 100
_WORD_END = re.compile(r"[^A-Za-z0-9]")


def placeholder(secret: str) -> str:
    """Make a secret's placeholder. A short secret or a number gets a hash that is too short to confirm a guess."""
    from hashlib import sha256

    hard_to_guess = len(secret) >= 16 and any(character.isalpha() for character in secret)
    return f"[REDACTED:{sha256(secret.encode(errors='replace')).hexdigest()[: 8 if hard_to_guess else 3]}]"


def is_redacted(text: str) -> bool:
    """Whether a text holds a placeholder."""
    return "[REDACTED:" in text and PLACEHOLDER.search(text) is not None


def recover_secrets(redacted: Any, original: Any) -> Iterator[str]:
    """Find the secrets that a value's placeholders stand for, in a value that has them in the same places."""
    if isinstance(redacted, Struct) and isinstance(original, Struct):
        redacted, original = structs.astuple(redacted), structs.astuple(original)
    elif isinstance(redacted, dict) and isinstance(original, dict):
        pairs = [(value, original[key]) for key, value in redacted.items() if key in original]
        pairs += zip(redacted.items(), original.items(), strict=False) if redacted.keys() != original.keys() else ()
        redacted, original = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
    if isinstance(redacted, list | tuple) and isinstance(original, list | tuple):
        for redacted_item, original_item in zip(redacted, original, strict=False):
            yield from recover_secrets(redacted_item, original_item)
    elif isinstance(redacted, str) and isinstance(original, str | int) and is_redacted(redacted):
        yield from _recover_from_text(redacted, str(original))


def _recover_from_text(redacted: str, original: str) -> Iterator[str]:
    first, *rest = PLACEHOLDER.split(redacted)
    start = len(first)
    for wanted, following in zip(PLACEHOLDER.findall(redacted), rest, strict=True):
        for end in _possible_ends(original, start, following[:1]):
            written = original[start:end]
            # In JSON text or a regular expression, the secret may be written with escapes.
            forms = (written, re.sub(r"\\(.)", r"\1", written))
            if secret := next((form for form in forms if placeholder(form) == wanted.replace("\\", "")), None):
                yield secret
                break
        else:
            end = original.find(following[:8], start)
            if end < 0:
                return
        start = end + len(following)


def _possible_ends(text: str, start: int, following: str) -> Iterator[int]:
    """Where a secret that begins at `start` may end: first before the character that follows its placeholder."""
    end = start
    for _ in range(_MAX_ENDS_TRIED if following else 0):
        end = text.find(following, end + 1, start + _LONGEST_SECRET)
        if end < 0:
            break
        yield end
    yield min(len(text), start + _LONGEST_SECRET)
    # What follows it may have changed.
    yield from (found.start() for found in _WORD_END.finditer(text, start + 1, start + _LONGEST_WORD))
