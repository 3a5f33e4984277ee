"""The fields of a tool's result, whether it is an object, JSON text or what Python prints for an object."""

import re
from typing import Any

import msgspec

from fourfold.model.lazy_regex import lazy_regex

_OPENING = lazy_regex(r"""\s*(?:\{(?=\s*["'])|[A-Za-z_][\w.]*+\((?=\w+=)|(?=[A-Za-z_]\w*+=))""")
"""How `{'a': 1}`, `Result(a=1)` and Pydantic's `a=1 b=2` open."""
_TOKEN = lazy_regex(
    r"""(?P<name>'[^'\\]*+'(?=:)|"[^"\\]*+"(?=\s*+:)|\w++(?==))\s*+[:=]
      | '(?:[^'\\]++|\\.)*+'? | "(?:[^"\\]++|\\.)*+"? | \w++ | (?P<opens>[(\[{]) | (?P<closes>[)\]}])""",
    re.VERBOSE | re.DOTALL,
)
_CONSTANTS = {"None": None, "True": True, "False": False}
_ENUM_MEMBER = lazy_regex(r"<[\w.]+: (.*)>")
_DEEPEST = 3
_decode_object = msgspec.json.Decoder(dict[str, Any]).decode
_TEXT_PARTS = ("text", "input_text", "output_text")


def fields_of(result: Any, depth: int = 0) -> dict[str, Any] | None:
    """The top-level fields of a result, or None if it has none. JSON that was cut off gives those before the cut."""
    if not isinstance(result, str):
        return result if isinstance(result, dict) else None
    opening = _OPENING.match(result)
    if opening is None:
        return None
    try:
        return _decode_object(result)
    except (msgspec.DecodeError, RecursionError):
        return {name: _value(text, depth) for name, text in _printed_fields(result, opening.end()).items()}


def carried_by(result: Any) -> list[Any]:
    """What a tool returned, where the result holds it in content parts, as MCP and model APIs do. Otherwise nothing."""
    if isinstance(result, str) and result.startswith(("{", "[")) and '"text"' in result:
        try:
            result = msgspec.json.decode(result)
        except (msgspec.DecodeError, RecursionError):
            return []
    structured = None
    if isinstance(result, dict) and isinstance(result.get("content"), list):
        result, structured = result["content"], result.get("structuredContent")
    parts = [part for part in (result if isinstance(result, list) else [result]) if isinstance(part, dict)]
    texts = [part["text"] for part in parts if part.get("type") in _TEXT_PARTS and isinstance(part.get("text"), str)]
    carried: list[Any] = ["\n".join(texts)] if texts else []
    if isinstance(structured, dict):
        # The official Python server puts a value that is no object under "result".
        carried += [structured, structured["result"]] if structured.keys() == {"result"} else [structured]
    return carried


def _printed_fields(text: str, start: int) -> dict[str, str]:
    """The text of each top-level value. Nothing is evaluated, so a value may be any object's printed form."""
    names: list[re.Match[str]] = []
    nesting, end = 0, len(text)
    for token in _TOKEN.finditer(text, start):
        if token["name"] and not nesting:
            names.append(token)
        nesting += bool(token["opens"]) - bool(token["closes"])
        if nesting < 0:
            end = token.start()
            break
    ends = [*(name.start() for name in names[1:]), end]
    return {
        name["name"].strip("'\""): text[name.end() : end].strip(", \n") for name, end in zip(names, ends, strict=False)
    }


def _value(text: str, depth: int) -> Any:
    """A printed value as JSON data, as far as it can be told. Anything else stays text."""
    if member := _ENUM_MEMBER.fullmatch(text):
        text = member[1]
    if text in _CONSTANTS:
        return _CONSTANTS[text]
    if text.startswith("'"):
        return text[1:].removesuffix("'")
    try:
        return msgspec.json.decode(text)
    except (msgspec.DecodeError, RecursionError):
        return (fields_of(text, depth + 1) if depth < _DEEPEST else None) or text
