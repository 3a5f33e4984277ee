"""The model APIs as they look on the wire: each module knows one API's bodies and streams."""

import re
from collections.abc import Collection
from itertools import dropwhile
from typing import Any, Literal, Protocol

from msgspec import Struct

from fourfold.llm.wire import chat, gemini, messages, responses
from fourfold.llm.wire.results import Results
from fourfold.llm.wire.sse import Json as Json
from fourfold.model.events import ApiName


class Api(Protocol):
    """What each API's module provides. An item is one of a reply's blocks, parts, output items or chat tool calls."""

    # Requests.

    def conversation(self, request: Json) -> tuple[str, list[Any]]:
        """The field of a request that holds its messages, and those."""

    def is_from_model(self, message: Json) -> bool:
        """Whether a request's message is the model's turn, or a piece of it."""

    def forces_call(self, request: Json) -> bool:
        """Whether a request leaves the model no choice but to call one certain tool."""

    def answered(self, request: Json, reply: Json, results: Results, copy: list[Json], rest: list[Any]) -> list[Any]:
        """Messages that hold a reply's whole turn and then `rest`, with `results` added to those that `rest` gives.

        `copy` is the turn as the agent has it, and `rest` is what the agent sent after that. Both may be empty.
        """

    # Replies.

    def is_reply(self, body: Json) -> bool:
        """Whether a response's body holds a turn of the model's, even an empty one."""

    def items(self, reply: Json) -> list[Json]: ...

    def with_items(self, reply: Json, kept: list[Json], keep_text: bool = True) -> Json:
        """The reply with other items. Without `keep_text`, any text that it holds outside them is left out."""

    def calls(self, reply: Json) -> list[Json]:
        """The items that the agent is to run and answer. The tools that the provider runs are not among them."""

    def call_id(self, call: Json) -> Any: ...

    def refusal(self, reply: Json) -> str | None:
        """The provider's reason, if it ended the reply for being against its policy."""

    # Streams.

    def assemble(self, events: list[Json]) -> Json:
        """The body that a stream's reply would have had, had it not been streamed."""

    def stream(self, reply: Json, sent: list[Json]) -> list[Json]:
        """The events that give a reply, going on from those that the client has already been `sent`."""

    def opens_call(self, event: Json) -> bool: ...

    def before_call(self, event: Json) -> list[Json]:
        """Whatever an event that opens a call says before that call, as events that hold no call."""

    def is_last(self, event: Json) -> bool:
        """Whether clients stop reading at this event."""

    def ends_reply(self, event: Json) -> bool:
        """Whether this event says that the model has finished. A stream that has none was cut off."""

    def is_held(self, item: Json) -> bool:
        """Whether `opens_call` is true of the event that begins this item."""


APIS: dict[ApiName, Api] = {"chat": chat, "responses": responses, "messages": messages, "gemini": gemini}
_PATHS: dict[str, ApiName] = {"/chat/completions": "chat", "/responses": "responses", "/messages": "messages"}
_GEMINI = re.compile(r"/([^/:]+):(generateContent|streamGenerateContent)$")
_CLAUDE_ON_VERTEX = re.compile(r"/publishers/anthropic/models/(?!count-tokens:)([^/:]+):(?:rawP|streamRawP)redict$")


class ModelRoute(Struct, frozen=True):
    """What the address of a model request says."""

    api: ApiName
    model: str | None = None
    """Google's addresses name the model, and their bodies may not."""
    stream: Literal["events", "array"] | None = None
    """How Gemini is asked to stream. The other APIs are asked in the body."""
    compacts: bool = False
    """The request has a conversation shortened. Its reply is billed, but is no turn of the model's."""


def route_at(path: str, query: str) -> ModelRoute | None:
    """The route of an address, if it is one of a model API's. `path` is not percent-encoded."""
    path = path.rstrip("/")
    for ending, name in _PATHS.items():
        if path.endswith(ending):
            return ModelRoute(name)
    if path.endswith("/responses/compact"):
        return ModelRoute("responses", compacts=True)
    if found := _GEMINI.search(path):
        if found[2] == "generateContent":
            return ModelRoute("gemini", found[1])
        return ModelRoute("gemini", found[1], "events" if "alt=sse" in query else "array")
    found = _CLAUDE_ON_VERTEX.search(path)
    return ModelRoute("messages", found[1]) if found else None


def is_model_request(route: ModelRoute, body: Any) -> bool:
    """Whether a body asks for a model's reply. Many services have a path that ends in /messages or /responses."""
    if not isinstance(body, dict):
        return False
    if route.api == "gemini":
        return "contents" in body
    if route.api == "responses":
        return "model" in body or isinstance(body.get("prompt"), dict)
    return isinstance(body.get("messages"), list) and (route.api == "chat" or "model" in body or bool(route.model))


def without_calls(api: Api, reply: Json, positions: Collection[int], opening_sent: bool) -> Json:
    """A reply without the calls at these positions, and without its opening if a stream has already given that."""
    removed = {id(call) for position, call in enumerate(api.calls(reply)) if position in positions}
    items = dropwhile(lambda item: opening_sent and not api.is_held(item), api.items(reply))
    return api.with_items(reply, [item for item in items if id(item) not in removed], keep_text=not opening_sent)
