"""The attributes by which a program says which task, run and conversation its spans belong to."""

from typing import Any

from msgspec import Struct

from fourfold.formats.fields import as_flag, as_id, convert
from fourfold.formats.io.decoding import embedded_json, unquoted
from fourfold.formats.messages.parts import first
from fourfold.formats.traces.span import Span
from fourfold.model.events import Count

_METADATA = (
    "ai.telemetry.metadata.",
    "ai.settings.context.",
    "traceloop.association.properties.",
    "langfuse.trace.metadata.",
    "langfuse.observation.metadata.",
)
"""Where SDKs put the metadata that a user hands them."""
_NAMES = {
    prefix + name: field
    for prefix in (*_METADATA, "")
    for name, field in (
        ("task_id", "task_id"),
        *((f"fourfold.{field}", field) for field in ("task_id", "run_id", "trial", "task_success")),
    )
}
_CONVERSATIONS = (
    "gen_ai.conversation.id",
    "session.id",
    "langfuse.session.id",
    "traceloop.association.properties.session_id",
    "ai.telemetry.metadata.sessionId",
)


class TraceLabels(Struct, frozen=True, gc=False):
    task_id: str = ""
    run_id: str | None = None
    trial: Count | None = None
    task_success: bool | None = None

    @property
    def key(self) -> tuple[str, str | None, int | None]:
        return self.task_id, self.run_id, self.trial


def own_labels(attributes: dict[str, Any]) -> dict[str, Any]:
    """The labels that one span's or resource's attributes set."""
    metadata = attributes.get("metadata")
    if not metadata and attributes.keys().isdisjoint(_NAMES.keys()):
        return {}
    if isinstance(metadata, str) and ("task_id" in metadata or "fourfold." in metadata):
        metadata = embedded_json(metadata)
    # CrewAI gives each of its own tasks a fresh `task_id` on every run.
    skipped = "task_id" if "task_key" in attributes or "crew_key" in attributes else None
    return {
        _NAMES[name]: unquoted(fields[name])
        for fields in (metadata, attributes)
        if isinstance(fields, dict)
        for name in sorted(fields.keys() & _NAMES.keys(), key=lambda name: "fourfold." in name)
        if fields[name] is not None and not (name == skipped and fields is attributes)
    }


def to_labels(found: dict[str, Any]) -> TraceLabels:
    return convert(
        {k: as_flag(v) if k == "task_success" else as_id(v) for k, v in found.items()}, TraceLabels, ("fourfold",)
    )


def conversation_id(span: Span) -> Any:
    return first(span.attributes, _CONVERSATIONS, None) or span.resource.get("session.id")
