"""The error that users are meant to read."""

from collections.abc import Iterable

from fourfold.model.language import Phrase, tr


class InputError(Exception):
    """Something the user gave cannot be used. The message says where, what and how to fix it.

    It is in the language that was in use when the error was raised.
    """

    def __init__(self, problem: str | Phrase, where: str | None = None) -> None:
        self.problem = str(problem)
        super().__init__(self.problem, where)
        self.where = where

    def __str__(self) -> str:
        return f"{self.where}: {self.problem}" if self.where else self.problem

    def at(self, where: str) -> "InputError":
        """Return the same error located at `where`, unless it already has a location."""
        return InputError(self.problem, self.where or where)


def closest(name: str, known: Iterable[str], cutoff: float = 0.75) -> str | None:
    """The known name that `name` is most likely a misspelling of."""
    from difflib import get_close_matches

    by_lower_case = {candidate.lower(): candidate for candidate in known}
    matches = get_close_matches(name.lower(), by_lower_case, n=1, cutoff=cutoff)
    return by_lower_case[matches[0]] if matches else None


def suggest(name: str, known: Iterable[str], most: int = 12) -> str:
    """A sentence to end an error with: the closest known name, or else the choices."""
    choices = list(known)
    if match := closest(name, choices):
        return tr('Did you mean "{match}"?', match=match)
    if not choices or not most:
        return ""
    if len(choices) > most:
        return tr("Choose from: {choices}, ...", choices=", ".join(choices[:most]))
    return tr("Choose from: {choices}.", choices=", ".join(choices))
