"""The bodies of Fourfold's own model requests, in each API that an endpoint can speak."""

from collections.abc import Sequence

from fourfold.llm.endpoint import Endpoint
from fourfold.llm.replies import ModelReply
from fourfold.llm.wire import APIS, Json
from fourfold.llm.wire.results import WithheldResult

_MAX_TOKENS = 8192
"""Messages requires an output limit. This is the most that Anthropic's SDK allows every model without a stream."""


def request_body(endpoint: Endpoint, messages: list[Json], tools: Sequence[Json] = ()) -> Json:
    """A request for the model's next turn. A system prompt is the first of `messages`, whatever the API."""
    body = endpoint.parameters | ({"tools": list(tools)} if tools else {}) | {"model": endpoint.model}
    if endpoint.api == "chat":
        return body | {"messages": messages}
    if endpoint.api == "responses":
        # Every request holds the whole conversation, so the provider need not keep the user's trials.
        return {"store": False} | body | {"input": messages}
    if messages[0]["role"] == "system":
        body["system"], messages = messages[0]["content"], messages[1:]
    thinking = body.get("thinking")
    budget = thinking.get("budget_tokens") if isinstance(thinking, dict) else None
    limit = _MAX_TOKENS + (budget if isinstance(budget, int) else 0)
    # Anthropic refuses a message with nothing in it.
    filled = [message if message["content"] else message | {"content": "(no answer)"} for message in messages]
    return {"max_tokens": limit} | body | {"messages": filled}


def with_reply_schema(endpoint: Endpoint, body: Json, name: str, schema: Json) -> Json:
    """The request, asking for JSON of this schema. A format in the endpoint's parameters comes first."""
    named = {"name": name, "strict": True, "schema": schema}
    if endpoint.api == "chat":
        return {"response_format": {"type": "json_schema", "json_schema": named}} | body
    field, details = ("text", named) if endpoint.api == "responses" else ("output_config", {"schema": schema})
    given = body.get(field) or {}
    if not isinstance(given, dict):
        return body  # The provider will say what is wrong with it.
    return body | {field: {"format": {"type": "json_schema"} | details} | given}


def image_message(endpoint: Endpoint, images: Sequence[Json]) -> Json:
    """A message that shows the model the images of MCP results. Not every API takes one inside a tool's result."""
    if endpoint.api == "messages":
        sources = ({"type": "base64", "media_type": image["mimeType"], "data": image["data"]} for image in images)
        return {"role": "user", "content": [{"type": "image", "source": source} for source in sources]}
    urls = (f"data:{image['mimeType']};base64,{image['data']}" for image in images)
    if endpoint.api == "responses":
        return {
            "role": "user",
            "content": [{"type": "input_image", "image_url": url, "detail": "auto"} for url in urls],
        }
    return {"role": "user", "content": [{"type": "image_url", "image_url": {"url": url}} for url in urls]}


def turn_with_results(
    endpoint: Endpoint, request: Json, reply: ModelReply, results: list[tuple[str, str]]
) -> list[Json]:
    """The messages that add a reply to the conversation, with its reasoning, and the id and result of each call."""
    if reply.was_filtered:  # What is left of such a turn may be half a call, or reasoning that leads nowhere.
        return [{"role": "assistant", "content": reply.text}]
    if endpoint.api != "chat":
        # The model is told of a failure in the result's text, in the same words in every API.
        given = {position: WithheldResult(text, is_error=False) for position, (_, text) in enumerate(results)}
        return APIS[endpoint.api].answered(request, reply.body, given, [], [])
    # Some servers need their own extra fields back, and some give calls no id.
    written = reply.body["choices"][0]["message"]
    said: Json = {name: value for name, value in written.items() if value not in (None, [])} | {"role": "assistant"}
    if results:
        said["tool_calls"] = [call | {"id": name} for call, (name, _) in zip(said["tool_calls"], results, strict=True)]
    return [said, *({"role": "tool", "tool_call_id": name, "content": text} for name, text in results)]
