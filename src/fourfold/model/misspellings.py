"""Telling a misspelt name of a tool or argument from another name."""

from collections.abc import Iterable
from functools import lru_cache

from fourfold.model.errors import closest
from fourfold.model.lazy_regex import lazy_regex
from fourfold.model.patterns import is_glob, name_matches
from fourfold.model.text import comparable

_WORD = lazy_regex(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+|\d+")
_NAMESPACE = lazy_regex(r".*(?:__|[./:])")
_OPPOSITE_PREFIXES = ("un", "de", "dis", "re")


def meant_by(name: str, known: Iterable[str]) -> str | None:
    """The known name that a name or glob is a misspelling of, if any."""
    return min((candidate for candidate in known if is_misspelling(name, candidate)), default=None)


@lru_cache(maxsize=65536)
def is_misspelling(name: str, known: str) -> bool:
    """Whether a name or glob differs from a known name only by case, separators, a namespace or a typo in one word.

    Names are compared word by word, because `delete_file` and `delete_user` share most letters and are different tools.
    """
    if name_matches(name, known):
        return False
    written, real = _words(name), _words(known)
    if is_glob(name):
        stem = name.removesuffix("*")
        if name_matches(name.casefold(), known.casefold()):
            return True
        return not is_glob(stem) and written != real[: len(written)] and _one_typo_apart(written, real[: len(written)])
    if written and "".join(written) == "".join(real):
        return True
    is_swapped = len(written) == 2 and written == real[::-1]
    # A handoff's name ends in the other agent's, which is often "Billing Agent".
    if is_swapped or real == [*written, "agent"] or written == [*real, "agent"]:
        return True
    return (known.endswith(name) and name == _NAMESPACE.sub("", known)) or _one_typo_apart(written, real)


@lru_cache(maxsize=4096)
def _words(name: str) -> list[str]:
    return [word.casefold() for word in _WORD.findall(comparable(name[:200]))]


def _one_typo_apart(written: list[str], real: list[str]) -> bool:
    if len(written) != len(real):
        return False
    differing = [(one, other) for one, other in zip(written, real, strict=True) if one != other]
    return len(differing) == 1 and _is_typo(*differing[0])


@lru_cache(maxsize=65536)
def _is_typo(one: str, other: str) -> bool:
    """Whether two words are nearly the same. Numbers are a series, and "unlock" is no typo for "lock"."""
    shorter, longer = sorted((one, other), key=len)
    if one.isdigit() or any(longer == prefix + shorter for prefix in _OPPOSITE_PREFIXES):
        return False
    is_reordered = len(one) <= 4 and sorted(one) == sorted(other)
    return is_reordered or closest(other, [one]) is not None
