"""A file of messages: a list of them, or one a line."""

from collections.abc import Iterable, Iterator
from typing import Any

from fourfold.formats.base import (
    Found,
    Item,
    ItemReader,
    Location,
    LogFormat,
    Notify,
    each_item,
    unread_note,
)
from fourfold.formats.fields import as_id, convert
from fourfold.formats.messages import is_message, pydantic_ai, read_messages
from fourfold.formats.messages.timeline import MessageTimeline
from fourfold.model.language import phrase
from fourfold.model.text import as_text
from fourfold.model.trial import Trial

_CONVERSATION_FIELDS = ("task_id", "trial", "conversation_id", "session_id", "thread_id")


def recognises(first: Any) -> bool:
    return is_message(first)


def read(items: Iterable[Item], notify: Notify) -> Iterator[Found]:
    """Read a trial for each conversation.

    The file is one conversation, unless every message says which one it belongs to.
    """
    messages = list(items)
    named = [name for name in _CONVERSATION_FIELDS if all(isinstance(m, dict) and name in m for m, _ in messages)]
    conversations: dict[str, list[Any]] = {}
    for message, _ in messages:
        conversations.setdefault(as_text([message[name] for name in named]), []).append(message)

    def trial(conversation: list[Any], _: Location) -> Trial:
        task_id = as_id(conversation[0]["task_id"]) if "task_id" in named else ""
        ids = {name: conversation[0][name] for name in named if name not in ("task_id", "trial")}
        timeline = MessageTimeline()
        events = read_messages(conversation, timeline)
        return Trial(
            task_id=convert(task_id, str, ("task_id",)),
            events=events,
            unseen=timeline.unseen,
            metadata=ids | unread_note(timeline.unread),
            latency_s=pydantic_ai.working_seconds(conversation) if pydantic_ai.recognises(messages[0][0]) else None,
        )

    return each_item(((conversation, Location(messages[0][1].file)) for conversation in conversations.values()), trial)


FORMAT = LogFormat(
    phrase("messages of OpenAI, Anthropic, Bedrock, Gemini, LangChain or Pydantic AI"),
    items=ItemReader(recognises, read, items_stand_alone=False),
)
