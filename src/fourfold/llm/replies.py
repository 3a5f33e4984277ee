"""The reply to one of Fourfold's own model requests, read into one form for every API."""

import time
from collections.abc import Mapping
from typing import Any

import msgspec
from msgspec import Struct

from fourfold.formats.fields import FieldError
from fourfold.formats.messages import as_chat
from fourfold.formats.usage import has_usage, read_usage, reported_cost, usage_in_reply
from fourfold.llm.endpoint import Endpoint, EndpointApi
from fourfold.llm.wire import APIS, Json
from fourfold.model.events import ModelCall, Usage
from fourfold.model.prices import Price
from fourfold.model.text import as_text

_OUTPUT_LIMITS = ("length", "max_tokens", "max_output_tokens", "model_context_window_exceeded")
_UNFINISHED = ("schema_enforcement_failed", "pause_turn", "queued", "in_progress", "cancelled", "incomplete")


class UnreadableReply(Exception):
    """A body that shows no error, and is no finished turn either."""


class RequestedCall(Struct, frozen=True):
    """A tool call as the model wrote it."""

    name: str
    arguments: Any = ""
    id: str | None = None


class ModelReply(Struct, frozen=True):
    """One turn of a model, with what it used."""

    text: str
    """Without the reasoning that the API gives apart."""
    calls: list[RequestedCall]
    refusal: str | None
    """The model's own words, or the reason that the provider's filter gave."""
    was_filtered: bool
    cut_off: bool
    """The model ran into its output limit."""
    usage: Usage | None
    reported_cost_usd: float | None
    duration_s: float
    body: Json

    def as_call(self, endpoint: Endpoint, user_prices: Mapping[str, Price]) -> ModelCall:
        """The model call that was just made, as it is priced. The user's price comes before the provider's word."""
        cost_usd = None if endpoint.model in user_prices and self.usage else self.reported_cost_usd
        return ModelCall(endpoint.model, self.usage, cost_usd, provider=endpoint.provider, timestamp=int(time.time()))


def read_reply(api: EndpointApi, body: Any, duration_s: float) -> ModelReply:
    """Read the body of a response that shows no failure. Raises UnreadableReply."""
    wire = APIS[api]
    if not (isinstance(body, dict) and wire.is_reply(body)):
        raise UnreadableReply("it holds no turn")
    try:
        if (ending := _ending(api, body)) in _UNFINISHED:
            raise UnreadableReply(f"it ended with {ending}")
        turns = [message for message in as_chat([body]) if not message.is_result]
        filtered, usage = wire.refusal(body), usage_in_reply(body)
        calls = [] if filtered else [_call(api, item) for item in wire.calls(body)]
        return ModelReply(
            text="\n".join(as_text(turn.content) for turn in turns if turn.content),
            calls=calls,
            refusal=next((turn.refusal for turn in turns if turn.refusal), filtered),
            was_filtered=filtered is not None,
            cut_off=ending in _OUTPUT_LIMITS,
            usage=read_usage(usage),
            reported_cost_usd=reported_cost(usage),
            duration_s=duration_s,
            body=body,
        )
    except (FieldError, msgspec.ValidationError, LookupError, TypeError, AttributeError) as error:
        raise UnreadableReply(str(error)) from error


def billed_failure(body: Any, duration_s: float) -> ModelReply | None:
    """A response that cannot be used, as an empty turn with what it was billed for. None if it reports nothing."""
    if not has_usage(body):
        return None
    counts = usage_in_reply(body)
    try:
        usage, cost_usd = read_usage(counts), reported_cost(counts)
    except (FieldError, msgspec.ValidationError):
        return None
    return ModelReply("", [], None, False, False, usage, cost_usd, duration_s, body)


def _ending(api: EndpointApi, body: Json) -> Any:
    """Why the model stopped, in the API's own word."""
    if api == "chat":
        return body["choices"][0].get("finish_reason")
    if api == "messages":
        return body.get("stop_reason")
    return (body.get("incomplete_details") or {}).get("reason") or body.get("status")


def _call(api: EndpointApi, item: Json) -> RequestedCall:
    function = item["function"] if api == "chat" else item
    arguments = function.get("input" if api == "messages" else "arguments", "")
    fields = {"name": function["name"], "arguments": arguments, "id": APIS[api].call_id(item)}
    return msgspec.convert(fields, RequestedCall)
