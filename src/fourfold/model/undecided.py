"""Combining answers and amounts that may each be undecided (None)."""

from collections.abc import Iterable, Sequence
from math import fsum


def any_of(answers: Iterable[bool | None]) -> bool | None:
    """True if any answer is, else None if any is undecided."""
    undecided = False
    for answer in answers:
        if answer:
            return True
        undecided |= answer is None
    return None if undecided else False


def all_of(answers: Iterable[bool | None]) -> bool | None:
    """False if any answer is, else None if any is undecided."""
    undecided = False
    for answer in answers:
        if answer is None:
            undecided = True
        elif not answer:
            return False
    return None if undecided else True


def sum_of(amounts: Sequence[float | None]) -> float | None:
    """The sum, or None if any amount is unknown."""
    return None if None in amounts else fsum(filter(None, amounts))
