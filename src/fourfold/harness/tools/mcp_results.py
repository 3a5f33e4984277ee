"""A tool's result in MCP's form and as a trial records it. Each can be made from the other, which a replay needs."""

from contextvars import ContextVar
from typing import Any

from fourfold.formats.io.decoding import embedded_json
from fourfold.model.schemas import validator
from fourfold.model.text import as_text
from fourfold.model.tools import Tool

_IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")
"""Those that model APIs take."""

called_over_mcp = ContextVar("fourfold_called_over_mcp", default=False)
"""True while a tool runs for a client that takes images and structured content as they are."""


def as_recorded(result: dict[str, Any], tool: Tool) -> Any:
    """An MCP result as its text, or else its data. It stays whole where an MCP client would otherwise lose a part."""
    content = result["content"]
    texts = [part["text"] for part in content if part["type"] == "text"]
    plain = "\n".join(texts) if texts and len(texts) == len(content) else result.get("structuredContent") or content
    return result if called_over_mcp.get() and as_served(plain, tool) != result else plain


def as_served(recorded: Any, tool: Tool | None) -> dict[str, Any]:
    """The MCP result for what a tool returned, or for what a fault or a replay gave in its place."""
    text = as_text(recorded)
    result: dict[str, Any] = {"content": [{"type": "text", "text": text}]}
    if tool is None or tool.mcp is None:
        return result
    if _is_whole(recorded):
        return dict(recorded)
    if tool.mcp.output_schema is None:
        return result
    # The official Python server puts a value that is no object under "result".
    data, schema = embedded_json(recorded), validator(tool.mcp.output_schema)
    for structured in (data, {"result": recorded}, {"result": data}):
        if isinstance(structured, dict) and schema.is_valid(structured):
            return result | {"structuredContent": structured}
    return result | {"isError": True}  # A client raises on a success that does not fit the tool's output schema.


def as_told(recorded: Any, images: list[dict[str, Any]]) -> str:
    """A result as text for a model. Its images are moved to `images`, and other binary data is only named."""
    parts = recorded["content"] if _is_whole(recorded) else recorded
    if not (_is_whole({"content": parts}) and any(map(_binary_type, parts))):
        return as_text(recorded)
    lines = []
    for part in parts:
        if (kind := _binary_type(part)) in _IMAGE_TYPES and "data" in part:
            images.append(part)
            lines.append(f"[image {len(images)} of the next message]")
        else:
            lines.append(f"[{kind} data, not shown]" if kind else as_text(part.get("text", part)))
    return "\n".join(lines)


def _binary_type(part: dict[str, Any]) -> str | None:
    """The media type of a content part that holds base64."""
    if part["type"] == "resource" and isinstance(resource := part.get("resource"), dict) and "blob" in resource:
        return str(resource.get("mimeType") or "binary")
    return part.get("mimeType") if part["type"] in ("image", "audio") and "data" in part else None


def _is_whole(recorded: Any) -> bool:
    if not isinstance(recorded, dict) or not recorded.keys() <= {"content", "structuredContent"}:
        return False
    content = recorded.get("content")
    return isinstance(content, list) and all(isinstance(part, dict) and "type" in part for part in content)
