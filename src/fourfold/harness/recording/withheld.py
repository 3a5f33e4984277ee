"""Gives a provider its own turns back whole, although the agent got them with calls taken out.

Providers check this. Claude's thinking is signed together with all that came before it, Gemini signs only the first
call of a turn, and every API wants a result for every call. So in each later request, the agent's copy of such a turn
is replaced with the original, and the withheld calls' results are added to the agent's own.
"""

from collections.abc import Collection, Iterable
from itertools import takewhile
from typing import Any

from msgspec import UNSET

from fourfold.formats.fields import FieldError
from fourfold.formats.messages import as_chat
from fourfold.formats.messages.openai_chat import ChatMessage
from fourfold.harness.recording.requests import RequestHistory, WithheldTurn
from fourfold.llm.wire import APIS, Json, responses
from fourfold.llm.wire.results import Results
from fourfold.model.events import ApiName
from fourfold.model.text import as_text


def with_withheld_turns(history: RequestHistory, name: ApiName, request: Json) -> Json:
    """The agent's request as the provider must get it. It is the same object if nothing has to change."""
    if not history.has_withheld:
        return request
    api = APIS[name]
    field, messages = api.conversation(request)
    restored, end = messages, len(messages)
    # From the back, so that the positions of the turns that are still to be found stay as they are.
    for turn in sorted(history.withheld, key=lambda turn: turn.position)[::-1]:
        if turn.api == name and (found := _find_copy(turn, messages[:end])):
            end, copy = found
            whole = api.answered(request, turn.reply, turn.results, copy, restored[end + len(copy) :])
            restored = [*restored[:end], *turn.earlier, *whole]
    if name == "responses":
        if (previous := request.get("previous_response_id")) and previous in history.real_ids:
            request = request | {"previous_response_id": history.real_ids[previous], field: restored}
        kept_in = request.get("previous_response_id") or responses.conversation_id(request)
        if kept_in and kept_in in history.owed_outputs:
            restored = [*history.owed_outputs[kept_in], *restored]
    return request if restored is messages else request | {field: restored}


def asked_again(name: ApiName, request: Json, reply: Json, results: Results) -> Json:
    """The request that follows a reply whose calls were all withheld."""
    if name == "responses" and responses.conversation_id(request):
        return request | {"input": responses.outputs(reply, results)}
    field, messages = APIS[name].conversation(request)
    return request | {field: [*messages, *APIS[name].answered(request, reply, results, [], [])]}


def agents_own_part(name: ApiName, request: Json, withheld_results: Collection[str]) -> Json:
    """A request without the model's turns and the withheld calls' results, and so however those were put back."""
    field, messages = APIS[name].conversation(request)
    read = (said for message in messages for said in chat_form(message) if said.role != "assistant")
    return request | {
        field: [[said.role, said.content] for said in read if as_text(said.content) not in withheld_results]
    }


def _find_copy(turn: WithheldTurn, messages: list[Any]) -> tuple[int, list[Json]] | None:
    """Where a request holds the agent's copy of a turn, and that copy. A request of another conversation holds none.

    The copy has moved towards the start if the agent has dropped old messages.
    """
    api = APIS[turn.api]
    item_ids = {item["id"] for item in api.items(turn.reply) if item.get("id")} if turn.api == "responses" else set()

    def is_of_turn(message: Any) -> bool:
        return isinstance(message, dict) and (api.is_from_model(message) or message.get("id") in item_ids)

    for start in range(min(turn.position, len(messages) - 1), -1, -1):
        if not is_of_turn(messages[start]):
            continue
        # An agent may shorten old results, but a call's id in the expected place leaves no doubt.
        has_ids = start == turn.position and any(call_id for _, call_id in turn.calls)
        if has_ids or gist(messages[:start][-1:]) == turn.preceded_by:
            run = list(takewhile(is_of_turn, messages[start:]))
            if copy := _copy_in(run, turn, item_ids):
                return start, copy
    return None


def _copy_in(run: list[Json], turn: WithheldTurn, item_ids: set[str]) -> list[Json] | None:
    """The copy of a turn that some consecutive messages of the model's begin with, if they do."""
    if any(message.get("id") in item_ids for message in run):  # They may be mere references to stored items.
        return run
    if turn.calls:
        made = [(tool, call_id) for message in run for said in chat_form(message) for tool, _, call_id in said.calls()]
        tools = [tool for tool, _ in made]
        return run if all(call in made or (call[1] is None and call[0] in tools) for call in turn.calls) else None
    text, expected = "", "".join(turn.text.split())
    for length, message in enumerate(run, 1):
        for said in chat_form(message):
            text += "".join(as_text(said.content or "").split())
        if expected in text if expected else not text:
            return run[:length]
    return None


def chat_form(message: Any) -> list[ChatMessage]:
    """A message of any API as chat messages. Empty if it cannot be read, which is then the provider's to judge."""
    try:
        return as_chat([message])
    except FieldError:
        return []


def gist(messages: Iterable[Any]) -> list[tuple[Any, ...]]:
    """What stays the same when an agent sends a message again, whatever cache marks it moves."""
    read = (said for message in messages for said in chat_form(message))
    return [(said.role, said.content, said.answers if said.is_result else UNSET) for said in read]
