"""Signs that a command or a service sent some of its model calls past the gateway."""

import re
from collections.abc import Callable, Iterable
from typing import Any

from fourfold.formats.io.decoding import call_arguments
from fourfold.formats.messages.openai_chat import ChatMessage
from fourfold.model.text import as_text, canonical


class SeenReplies:
    """What the replies that passed the gateway said, to tell it from what came from elsewhere."""

    def __init__(self, guards: Callable[[str], bool]) -> None:
        """`guards` says whether every call of the tool that a model names is seen anyway."""
        self._guards = guards
        self._calls: set[tuple[str, str | bytes]] = set()
        self._waiting: str | None = None
        """The latest reply as text, if it asks for a call whose result no model has been seen to get."""

    def add(self, turns: list[ChatMessage]) -> None:
        calls = [call for turn in turns for call in turn.calls()]
        for call in calls:
            self._is_new(*call)
        self._waiting = None
        if any(not self._guards(name) for name, _, _ in calls):
            said = [(name, call_arguments(arguments)) for name, arguments, _ in calls]
            self._waiting = as_text([[turn.content for turn in turns], said]).replace("\\n", " ")

    def lack_a_call_in(self, latest_first: Iterable[ChatMessage], request: str) -> bool:
        """Whether a conversation has a call that no reply asked for. Those before the user's request are examples."""
        found = False
        for message in latest_first:
            new = [self._is_new(*call) for call in message.calls() if not self._guards(call[0])]
            found |= any(new)
            is_request = message.role == "user" and request in as_text(message.content or "")
            if is_request or not all(new):
                return found
        return False

    def lack_the_answer(self, answer: str) -> bool:
        """Whether the conversation was left at a call, and yet the agent has an answer in other words."""
        waiting, self._waiting = self._waiting, None
        return waiting is not None and not set(re.findall(r"\w+", answer)) <= set(re.findall(r"\w+", waiting))

    def _is_new(self, name: str, arguments: Any, call_id: str | None) -> bool:
        """Remember a call. Frameworks change ids, and shorten old arguments, so either identifies it."""
        keys = {(name, key) for key in (call_id, canonical(call_arguments(arguments))) if key}
        is_new = self._calls.isdisjoint(keys)
        self._calls |= keys
        return is_new
