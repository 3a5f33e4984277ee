"""Messages that have a role and a list of parts.

Anthropic, Bedrock Converse, Gemini, Vercel's AI SDK, LlamaIndex and OpenTelemetry's GenAI conventions differ only in
how they spell a text, a call and a result, so one reader takes them all.
"""

import json
import re
from typing import Any

from msgspec import UNSET

from fourfold.formats.fields import FieldError, as_flag, convert
from fourfold.formats.messages.unread_fields import field_with_calls, may_hold_calls
from fourfold.model.language import tr
from fourfold.model.lazy_regex import lazy_regex
from fourfold.model.patterns import quote
from fourfold.model.text import as_text

ROLES = {name: name for name in ("system", "developer", "user", "assistant", "tool", "function")} | {
    "model": "assistant",
    "ai": "assistant",
    "chatbot": "assistant",
    "human": "user",
}
CONTENT_FIELDS = ("content", "parts", "blocks", "tool_calls")

_CALL = lazy_regex(r"(\w+_)?tool_(use|call)|tool-call|function_?call|toolUse", re.IGNORECASE)
_RESULT = lazy_regex(r"(\w+_)?tool_(result|call_response)|tool-(result|error)|function_?response|toolResult", re.I)
_MENTIONS_CALL = lazy_regex(r"tool(?!s$|_?choice|_?def|_?approval|-approval)|function_?call|invocation", re.IGNORECASE)
_TEXTS = ("text", "input_text", "output_text", "refusal", "json")
_NOT_DIALOGUE = lazy_regex(
    "thinking|reasoning|thought|cache_?point|step-start|source|compaction|approval|^fallback$"
    "|tool_(?:listing|addition|removal|reference)$",
    re.IGNORECASE,
)
_MEDIA = lazy_regex(
    "image|audio|video|media|file|document|inline_?data|blob|^uri$|citation|^search_result$|upload|guard", re.IGNORECASE
)
_WRAPPERS = ("toolUse", "toolResult", "function_call", "functionCall", "function_response", "functionResponse")
_CALL_IDS = ("tool_use_id", "toolUseId", "toolCallId", "tool_call_id", "call_id", "id")
_TOOL_NAMES = ("name", "toolName", "tool_name")
_ARGUMENTS = ("arguments", "input", "args", "tool_kwargs", "server_tool_call")
_OUTPUTS = ("response", "result", "output", "content", "server_tool_call_response", "error")
_FAILED = ("error", "failed", "failure", "timeout")
_READ_FIELDS = frozenset((*CONTENT_FIELDS, "role", "id", "type", "model", "name", "usage", "reasoning", "refusal"))
_KNOWN_FIELDS = _READ_FIELDS | {"tool_call_id", "tool_name", "function_call", "toolCalls", "toolCallId"}


def to_chat(message: dict[str, Any]) -> list[dict[str, Any]]:
    """Rewrite one message in chat form.

    One message may hold results as well as text, and each result is a message of its own in chat form.
    """
    if "role" not in message:
        raise FieldError(
            tr("this message has no role, and its fields ({message}) are not known.", message=quote(", ".join(message)))
        )
    if first(message, CONTENT_FIELDS, None) is None:
        message = _with_content(message)
    role = ROLES.get(as_text(message["role"]).strip().lower(), message["role"])
    content = first(message, ("content", "parts", "blocks"), None)
    if isinstance(message.get("parts"), list):
        content = message["parts"]
    rest = _beside_content(message) | {"role": role}
    if role == "assistant" and not _READ_FIELDS.issuperset(message) and not _has_calls(rest, content):
        others = {name: value for name, value in message.items() if name not in _READ_FIELDS}
        if name := field_with_calls(others, of_turn=True):
            rest["unread_calls"] = f"the field {quote(name)}"
    if not isinstance(content, list):
        is_text = role not in ("tool", "function") and content is not None
        if not (is_text and isinstance(content, dict) and _is_part(content)):
            return [rest | {"content": as_text(content) if is_text else content}]
        content = [content]
    if role in ("tool", "function") and not any(_RESULT.fullmatch(_kind(part)[0]) for part in content):
        return [rest | {"content": result_value(content)}]
    texts, calls, results, unread = _sort(content)
    if unread:
        rest["unread_calls"] = f"a part of type {quote(unread[0])}"
    # LangChain and LlamaIndex list a call both among the parts and beside them.
    if rest.get("tool_calls"):
        listed = convert(rest["tool_calls"], list[dict[str, Any]], ("tool_calls",))
        ids = [call.get("id") for call in listed]
        calls = [*listed, *(call for call in calls if call["id"] not in ids)]
    own = rest | {"content": "\n".join(texts), "tool_calls": calls}
    if role == "assistant":
        return [own, *results]
    holds_only_results = role in ("tool", "function") or (results and not texts and not calls)
    return results if holds_only_results else [*results, own]


def _with_content(message: dict[str, Any]) -> dict[str, Any]:
    """A message whose content stands under `message` or `text`, with that content in its usual place."""
    name = "message" if message.get("message") else "text"
    inner, outer = message.get(name), {key: value for key, value in message.items() if key != name}
    if isinstance(inner, dict) and not inner.keys().isdisjoint(CONTENT_FIELDS):
        return outer | inner
    return outer | {"content": inner} if inner else message


def _is_part(content: dict[str, Any]) -> bool:
    return "type" in content or not content.keys().isdisjoint(_WRAPPERS)


def _has_calls(fields: dict[str, Any], content: Any) -> bool:
    """Whether a turn has calls that are read. Its other fields then only repeat them."""
    in_parts = isinstance(content, list) and any(_CALL.fullmatch(_kind(part)[0]) for part in content)
    return in_parts or bool(fields.get("tool_calls") or fields.get("function_call"))


def first(fields: dict[str, Any], names: tuple[str, ...], default: Any = UNSET) -> Any:
    """The value under the first of the names that has one."""
    for name in names:
        if name in fields and fields[name] is not None:
            return fields[name]
    return default


def call(tool: Any, arguments: Any, call_id: Any) -> dict[str, Any]:
    """A tool call in chat form."""
    if not isinstance(tool, str) or not tool:
        raise FieldError(tr("a tool call has no name. Add it."))
    return {"id": _id(call_id), "name": tool} | ({} if arguments is UNSET else {"arguments": arguments})


def result(value: Any, call_id: Any, tool: Any = None, failed: Any = False) -> dict[str, Any]:
    """A tool's result as a message in chat form."""
    content = result_value(value)
    return {"role": "tool", "tool_call_id": _id(call_id), "name": tool, "content": content, "is_error": bool(failed)}


def _id(call_id: Any) -> Any:
    """A call's id as it was sent.

    Microsoft Agent Framework's ids spell a list in JSON, and Langfuse exports them parsed.
    """
    return json.dumps(call_id) if isinstance(call_id, list) else call_id


def result_value(value: Any) -> Any:
    """What a tool returned, out of the parts that an API wrapped it in."""
    if not isinstance(value, list) or not value:
        return value
    kinds = [_kind(part) for part in value]
    if not all(kind in _TEXTS and isinstance(part, dict) for (kind, _), part in zip(kinds, value, strict=True)):
        return value
    if any("type" not in part and "block_type" not in part and len(part) > 1 for part in value):
        return value  # The tool's own rows, which happen to have a "text" field.
    values = [first(fields, ("text", "content", "json"), "") for _, fields in kinds]
    return values[0] if len(values) == 1 else "\n".join(map(as_text, values))


def _beside_content(message: dict[str, Any]) -> dict[str, Any]:
    """A message's fields, with calls, usage and failure under the names that chat form has for them."""
    inner = message.get("additional_kwargs")
    fields = message
    if isinstance(inner, dict):
        # Gemini's LangChain client repeats the last of its `tool_calls` as `function_call`.
        names = ("tool_call_id", "refusal", *(() if message.get("tool_calls") else ("tool_calls", "function_call")))
        fields = message | {name: inner[name] for name in names if inner.get(name) and not message.get(name)}
    for name in message.keys() - _KNOWN_FIELDS:
        is_repeat = name == "tool_call" and message["role"] == "tool"  # A result may repeat its call.
        if isinstance(message[name], list | dict) and message[name] and _MENTIONS_CALL.search(name) and not is_repeat:
            raise _unknown_calls(tr("the field {name}", name=quote(name)))
    if "toolCalls" in fields or "toolCallId" in fields:
        fields = {"tool_calls": fields.get("toolCalls"), "tool_call_id": fields.get("toolCallId")} | fields
    if isinstance(metadata := fields.get("metadata"), dict) and isinstance(metadata.get("usage"), dict):
        fields = {"usage": metadata["usage"]} | fields
    return fields | {"is_error": True} if fields.get("role") != "user" and outcome_flag(fields) is False else fields


def outcome_flag(fields: dict[str, Any]) -> Any:
    """Whether a call worked, by whichever flag a log gives it. A value that is no flag is left for `convert`."""
    if (ok := first(fields, ("ok", "success", "succeeded"), None)) is not None:
        return as_flag(ok)
    status = str(fields.get("status")).lower()
    if fields.get("is_error") or fields.get("isError") or fields.get("error") or status in _FAILED:
        return False
    return True if status in ("ok", "success", "succeeded") or fields.get("is_error") is False else None


def _kind(part: Any) -> tuple[str, dict[str, Any]]:
    """A part's type, and its fields.

    Converse and Gemini have no type field: the name of a part's one field says what it is.
    """
    if not isinstance(part, dict):
        return "text", {"text": part}
    kind = part.get("type") or part.get("block_type")
    if isinstance(kind, str):
        return kind, part
    for name in _WRAPPERS:
        if isinstance(part.get(name), dict):
            return name, part[name]
    if part.get("text") is not None:
        return "thought" if part.get("thought") else "text", part
    return next((name for name, value in part.items() if value is not None), "text"), part


def _sort(parts: list[Any]) -> tuple[list[str], list[dict[str, Any]], list[dict[str, Any]], list[str]]:
    """Sort a message's parts into texts, calls, results, and the unknown kinds that may hold calls.

    Adjacent texts are one text: an API cuts a sentence wherever a citation starts or a chunk ends.
    """
    texts: list[str] = []
    calls, results, unread = [], [], []
    follows_text = False
    for kind, part in map(_kind, parts):
        if kind in _TEXTS:
            if text := first(part, ("text", "content", "refusal", "json"), ""):
                texts.append(texts.pop() + as_text(text) if follows_text else as_text(text))
                follows_text = True
            continue
        follows_text = False
        if _CALL.fullmatch(kind):
            # Gemini leaves out the arguments of a call that has none.
            arguments = first(part, _ARGUMENTS, {} if kind.startswith("function") else UNSET)
            calls.append(call(first(part, _TOOL_NAMES), arguments, first(part, _CALL_IDS, None)))
        elif _RESULT.fullmatch(kind):
            results.append(_result(kind, part))
        elif "toolCallId" in part and "state" in part:
            # A UI message of Vercel's AI SDK keeps a call and its result in one part, of type "tool-NAME".
            tool = part.get("toolName") or kind.removeprefix("tool-")
            calls.append(call(tool, first(part, ("input", "rawInput")), part["toolCallId"]))
            if (output := first(part, ("errorText", "output"))) is not UNSET:
                results.append(result(output, part["toolCallId"], tool, part["state"] == "output-error"))
        elif not _NOT_DIALOGUE.search(kind):
            if _MENTIONS_CALL.search(kind) or kind.endswith("_call") or part.keys() & {"arguments", "args", "function"}:
                raise _unknown_calls(tr("a part of type {kind}", kind=quote(kind)))
            if not _MEDIA.search(kind) and may_hold_calls(kind, part):
                unread.append(kind)
            texts.append(f"[{kind}]")  # A turn made only of an image or a file is still a turn.
    return texts, calls, results, unread


def _result(kind: str, part: dict[str, Any]) -> dict[str, Any]:
    value = first(part, _OUTPUTS, "")
    failed = first(part, ("is_error", "isError"), False) or part.get("status") == "error" or kind == "tool-error"
    if isinstance(value, dict):
        form = as_text(value.get("type", ""))
        failed = failed or form.startswith(("error-", "execution-denied")) or form.endswith("_tool_result_error")
        if value.keys() == {"type", "value"}:  # Vercel's AI SDK.
            value = value["value"]
        elif value.keys() == {"result"} and "response" in part:  # Gemini takes only objects, so ADK wraps the rest.
            value = value["result"]
    return result(value, first(part, _CALL_IDS, None), first(part, _TOOL_NAMES, None), failed)


def _unknown_calls(what: str) -> FieldError:
    return FieldError(
        tr(
            "{what} seems to hold tool calls in a form that Fourfold does not know. Write them as OpenAI `tool_calls`.",
            what=what,
        )
    )
