"""Tools that are generators. The call is made when its first item is asked for, and its result is the items given."""

import inspect
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import aclosing, closing, contextmanager
from typing import Any

from msgspec import UNSET

from fourfold.harness.context import in_tool
from fourfold.harness.session import Session
from fourfold.harness.tools.guard import GuardedCall
from fourfold.harness.values import snapshot

_END = object()


def guarded_items(session: Session, begin: Callable[[], GuardedCall], items: Any) -> Any:
    """`items` is the tool's generator, which has not started."""

    def each() -> Iterator[Any]:
        if (call := begin()).replacement is not UNSET:
            yield from _replaced(call)
            return
        with _recording(call) as given, closing(items):
            while True:
                with _inside(session):
                    item = next(items, _END)
                if item is _END:
                    return
                given.append(snapshot(item))
                yield item

    async def each_async() -> AsyncIterator[Any]:
        if (call := begin()).replacement is not UNSET:
            for item in _replaced(call):
                yield item
            return
        with _recording(call) as given:
            async with aclosing(items):
                while True:
                    with _inside(session):
                        item = await anext(items, _END)
                    if item is _END:
                        return
                    given.append(snapshot(item))
                    yield item

    return each_async() if inspect.isasyncgen(items) else each()


def _replaced(call: GuardedCall) -> list[Any]:
    return call.replacement if isinstance(call.replacement, list) else [call.replacement]


@contextmanager
def _recording(call: GuardedCall) -> Iterator[list[Any]]:
    given: list[Any] = []
    try:
        yield given
    except GeneratorExit:  # The agent has read all that it wants.
        call.returned(given)
        raise
    except BaseException as error:
        call.raised(error)
        raise
    call.returned(given)


@contextmanager
def _inside(session: Session) -> Iterator[None]:
    session.require_open()
    before = in_tool.get()
    in_tool.set(True)
    try:
        yield
    finally:
        in_tool.set(before)
