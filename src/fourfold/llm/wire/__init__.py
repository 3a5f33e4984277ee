"""The model APIs as they look on the wire: each module knows one API's bodies and streams."""

from collections.abc import Collection, Mapping
from typing import Any, Protocol

from fourfold.llm.wire import chat, messages, responses
from fourfold.llm.wire.sse import Json as Json
from fourfold.model.events import ApiName


class Api(Protocol):
    def conversation(self, request: Json) -> tuple[str, list[Any]]:
        """The field of a request that holds its messages, and those."""

    def assemble(self, events: list[Json]) -> Json:
        """The body that a stream's reply would have had, had it not been streamed."""

    def stream(self, reply: Json, sent: list[Json]) -> list[Json]:
        """The events that give a reply, going on from those that the client has already been `sent`."""

    def opens_call(self, event: Json) -> bool: ...

    def is_last(self, event: Json) -> bool: ...

    def without(self, reply: Json, call_ids: Collection[str | None], from_first_call: bool) -> Json:
        """The reply without some of its tool calls, and with `from_first_call`, without what precedes any call."""

    def answered(self, reply: Json, results: Mapping[str | None, str]) -> list[Json]:
        """Messages in which the model makes some of a reply's calls, and gets these results."""


APIS: dict[ApiName, Api] = {"chat": chat, "responses": responses, "messages": messages}
_PATHS: dict[str, ApiName] = {"/chat/completions": "chat", "/responses": "responses", "/messages": "messages"}


def api_at(path: str) -> ApiName | None:
    return next((name for ending, name in _PATHS.items() if path.rstrip("/").endswith(ending)), None)


def is_model_request(api: ApiName, body: Any) -> bool:
    """Many services have a path that ends in /messages or /responses."""
    if not isinstance(body, dict):
        return False
    if api == "responses":
        return "model" in body or isinstance(body.get("prompt"), dict)
    return isinstance(body.get("messages"), list) and (api == "chat" or "model" in body)
