"""Finding calls by their arguments, so that a long trial is not compared with itself call by call."""

from typing import Any

from fourfold.model.text import comparable
from fourfold.scoring.context import Call

_MAX_UNINDEXED = 16


def _key(value: Any) -> Any:
    """The index key of an argument's value. Equal values share one; lists and objects have None."""
    return comparable(value) if isinstance(value, str) else value if isinstance(value, int | float) else None


class CallIndex:
    """Calls indexed by the values of their arguments. A short list is not indexed."""

    def __init__(self, calls: list[Call]) -> None:
        self.calls = calls
        self._by_argument: dict[str, dict[Any, list[Call]]] = {}
        if len(calls) <= _MAX_UNINDEXED:
            return
        for call in calls:
            if not isinstance(call.event.arguments, dict):
                continue
            for name, value in call.event.arguments.items():
                self._by_argument.setdefault(name, {}).setdefault(_key(value), []).append(call)

    def likely(self, arguments: Any) -> list[Call]:
        """In order, all the calls that agree with `arguments` on the names that they use, and maybe some others."""
        if not self._by_argument or not isinstance(arguments, dict):
            return self.calls
        known = ((self._by_argument.get(name), _key(value)) for name, value in arguments.items())
        return min(
            (by_value.get(key, []) for by_value, key in known if by_value and key is not None),
            key=len,
            default=self.calls,
        )
