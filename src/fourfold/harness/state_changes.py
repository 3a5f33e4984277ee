"""What a tool call did to the trial's state, so that a replay can do the same without running the tool."""

from collections.abc import Iterator
from typing import Any

from msgspec import UNSET

from fourfold.harness.values import snapshot
from fourfold.model.events import StateChange


def changes_between(old: Any, new: Any, path: tuple[str | int, ...] = ()) -> Iterator[StateChange]:
    """The changes that turn one JSON value into another."""
    if old == new and type(old) is type(new):
        return
    if isinstance(old, dict) and isinstance(new, dict):
        yield from (StateChange((*path, key)) for key in old if key not in new)
        for key, value in new.items():
            yield from changes_between(old.get(key, UNSET), value, (*path, key))
    elif isinstance(old, list) and isinstance(new, list) and len(new) >= len(old):
        for index, value in enumerate(new):
            yield from changes_between(old[index] if index < len(old) else UNSET, value, (*path, index))
    else:
        yield StateChange(path, new)


def changed(state: Any, change: StateChange) -> Any:
    """The state with the change made, in place where it can be. One that does not fit the state is left out."""
    if not change.path:
        return snapshot(change.value)
    holder, last = state, change.path[-1]
    try:
        for key in change.path[:-1]:
            holder = holder[key]
        if change.value is UNSET:
            del holder[last]
        elif isinstance(holder, list) and last == len(holder):
            holder.append(snapshot(change.value))
        else:
            holder[last] = snapshot(change.value)
    except (LookupError, TypeError):
        pass
    return state
