"""What one span means, under the GenAI conventions, OpenInference, and the attributes of particular SDKs."""

import re
from typing import Any

from msgspec import UNSET

from fourfold.formats.io.decoding import call_arguments, embedded_json
from fourfold.formats.messages import langchain, parts
from fourfold.formats.messages.parts import first
from fourfold.formats.traces import content
from fourfold.formats.traces.activity import Activity, ActivityKind
from fourfold.formats.traces.definitions import offered_tools
from fourfold.formats.traces.span import Span, seconds_between
from fourfold.formats.traces.spending import span_cost, span_provider, span_usage
from fourfold.formats.usage import call_time
from fourfold.model.text import as_text

_KIND_ATTRIBUTES = (
    "openinference.span.kind",
    "gen_ai.operation.name",
    "traceloop.span.kind",
    "llm.request.type",
    "langfuse.observation.type",
)
_KINDS: dict[str, ActivityKind] = {
    **dict.fromkeys(("llm", "chat", "text_completion", "generate_content", "completion", "generation"), "model"),
    "call_llm": "model",
    **dict.fromkeys(("tool", "execute_tool"), "tool"),
    **dict.fromkeys(("agent", "invoke_agent"), "agent"),
    **dict.fromkeys(("embedding", "embeddings", "retriever", "retrieval", "rerank", "reranker"), "other"),
    **dict.fromkeys(("create_agent", "invoke_workflow", "chain"), "other"),
}
_VERCEL_CALL = re.compile(r"ai\.(?:generate|stream)(?:Text|Object)(\.do\w+)?")
_MODELS = (
    "gen_ai.response.model",
    "llm.model_name",
    "ai.response.model",
    "langfuse.observation.model.name",
    "gen_ai.request.model",
    "ai.model.id",
)
_FINISH_REASONS = (
    "gen_ai.response.finish_reasons",
    "llm.finish_reason",
    "ai.response.finishReason",
    "gen_ai.completion.0.finish_reason",
)
_TOOL_NAMES = ("gen_ai.tool.name", "tool.name", "ai.toolCall.name", "traceloop.entity.name")
_CALL_IDS = ("gen_ai.tool.call.id", "ai.toolCall.id", "tool_call.id", "tool.id")
_INPUTS = ("input.value", "traceloop.entity.input", "langfuse.observation.input")
_OUTPUTS = ("output.value", "traceloop.entity.output", "langfuse.observation.output")
_ARGUMENTS = (
    "gen_ai.tool.call.arguments",
    "gen_ai.tool.args",
    "gcp.vertex.agent.tool_call_args",
    "tool_arguments",
    "ai.toolCall.args",
    "ai.toolCall.input",
    *_INPUTS,
)
_RESULTS = (
    "gen_ai.tool.call.result",
    "gen_ai.output",
    "gcp.vertex.agent.tool_response",
    "tool_response",
    "ai.toolCall.result",
    "ai.toolCall.output",
    *_OUTPUTS,
)
_REQUEST_FIELDS = ("task", "input", "query", "question", "user_msg", "prompt", "user_prompt")
_INTERRUPT = re.compile(r"(?:langgraph\.errors\.)?GraphInterrupt\b")
_REDACTED = "__REDACTED__"


def is_evaluator(span: Span) -> bool:
    """Whether a span is an evaluator's. A judge's model calls are no part of the agent's work."""
    kinds = list(map(span.attributes.get, _KIND_ATTRIBUTES))
    return "EVALUATOR" in kinds or "evaluator" in kinds


def read_span(span: Span) -> Activity:
    """The activity that a span records, without its children."""
    _normalise(span)
    attributes, kind = span.attributes, _kind(span)
    activity = Activity(kind=kind, start=span.start, end=span.end, error=_error(span), emitter=span.scope)
    activity.duration_s = seconds_between(span.start, span.end)
    if kind == "model":
        activity.name = span.name
        activity.inputs, activity.outputs = content.model_input(span), content.model_output(span)
        activity.tools = offered_tools(attributes) if activity.outputs else ()
        activity.model = _text(attributes, _MODELS)
        activity.usage, activity.cost_usd = span_usage(attributes), span_cost(attributes)
        activity.provider, activity.timestamp = span_provider(attributes), call_time(span.start // 10**9)
        activity.response_id = _text(attributes, ("gen_ai.response.id", "ai.response.id"))
        reason = (_text(attributes, _FINISH_REASONS) or "").lower()
        is_unread = not activity.outputs and bool(first(attributes, _OUTPUTS, None))
        activity.wants_tools = "tool" in reason or "function" in reason or is_unread
        if attributes.get("gen_ai.operation.name") == "call_llm":
            activity.answer_tool = _any_agent_answer_tool(activity)
        # LlamaIndex marks every method of a model's class as a call, such as OpenAI._prepare_chat_with_tools.
        if "._" in span.name and not (activity.usage or activity.outputs):
            activity.kind = "other"
        if activity.error is not None and not any(m.content or m.calls() for m in activity.outputs or ()):
            activity.outputs = None
    elif kind == "tool":
        _read_tool(span, activity)
    else:
        _read_enclosing(span, activity)
    return activity


def _any_agent_answer_tool(model: Activity) -> str:
    """The tool through which any-agent takes the answer. Its name depends on the framework underneath."""
    called = [tool for message in model.outputs or () for tool, _, _ in message.calls()]
    return "final_output" if "final_output" in called else "final_answer"


def _normalise(span: Span) -> None:
    """Put what some emitters keep in events, and others in attributes, where the readers look for it."""
    for event in span.events:
        if event.name.startswith(("gen_ai.client.inference.operation.details", "gen_ai.content.")):
            span.attributes = event.fields | span.attributes
        elif isinstance(body := embedded_json(event.fields.get("gen_ai.event.content")), dict):
            event.fields = body
    if _REDACTED in span.attributes.values():
        # A message with its text hidden would pass for an empty one.
        hidden = ("llm.input_messages.", "llm.output_messages.")
        redacted = [key for key, value in span.attributes.items() if value == _REDACTED]
        dropped = tuple(prefix for prefix in hidden if any(key.startswith(prefix) for key in redacted))
        span.attributes = {
            key: value for key, value in span.attributes.items() if value != _REDACTED and not key.startswith(dropped)
        }


def _kind(span: Span) -> ActivityKind:
    attributes = span.attributes
    operation = attributes.get("ai.operationId")
    if operation == "ai.toolCall":
        return "tool"
    if isinstance(operation, str) and (vercel := _VERCEL_CALL.fullmatch(operation)):
        return "model" if vercel[1] else "agent"
    for name in _KIND_ATTRIBUTES:
        if isinstance(word := attributes.get(name), str) and word.lower() in _KINDS:
            kind = _KINDS[word.lower()]
            return "other" if kind == "tool" and _is_no_call(span) else kind
    if "gen_ai.operation.name" in attributes:
        return "other"
    if "gen_ai.tool.name" in attributes:
        return "tool"
    if "agent_name" in attributes and "logfire.msg" in attributes:  # Pydantic AI, before it followed the conventions.
        return "agent"
    return "model" if "gen_ai.request.model" in attributes and "embed" not in span.name.lower() else "other"


def _is_no_call(span: Span) -> bool:
    """Whether a tool's span stands for no call.

    ADK sums up parallel calls in one more span, and OpenAI Agents marks a handoff with a nameless one.
    """
    name = _text(span.attributes, _TOOL_NAMES)
    return name == "(merged tools)" or (name is None and span.name.startswith("handoff"))


def _text(attributes: dict[str, Any], names: tuple[str, ...]) -> str | None:
    value = first(attributes, names, None)
    return None if value is None else as_text(value) or None


def _error(span: Span) -> str | None:
    attributes = span.attributes
    flagged = attributes.get("gen_ai.tool.status") == "error" or attributes.get("langfuse.observation.level") == "ERROR"
    if span.error is None and not flagged and not attributes.get("error.type"):
        return None
    raised = next((event.fields for event in reversed(span.events) if event.name == "exception"), {})
    said = ": ".join(as_text(raised[name]) for name in ("exception.type", "exception.message") if raised.get(name))
    return said or span.error or _text(attributes, ("langfuse.observation.status_message", "error.type")) or ""


def _read_tool(span: Span, tool: Activity) -> None:
    attributes = span.attributes
    tool.name = _text(attributes, _TOOL_NAMES) or span.name.removeprefix("execute_tool ")
    tool.call_id = _text(attributes, _CALL_IDS)
    raised = (as_text(event.fields.get("exception.type")) for event in span.events if event.name == "exception")
    if any(map(_INTERRUPT.match, (*raised, tool.error or ""))):
        tool.paused, tool.error = True, None
    arguments, result = first(attributes, _ARGUMENTS), first(attributes, _RESULTS)
    for event in span.events:  # Strands.
        if event.name == "gen_ai.tool.message" and arguments is UNSET:
            arguments = event.fields.get("content", UNSET)
        elif event.name == "gen_ai.choice" and result is UNSET:
            result = parts.result_value(embedded_json(event.fields.get("message", UNSET)))
    if any(name.startswith("gcp.vertex.agent.") for name in attributes):
        if arguments == result == "{}":  # What ADK writes with content capture off.
            arguments = result = UNSET
        result = embedded_json(result)
        result = result["result"] if isinstance(result, dict) and result.keys() == {"result"} else result
    tool.arguments, tool.result = _own_arguments(call_arguments(arguments)), result
    if isinstance(result, dict) or (
        isinstance(result, str) and ('"tool_call_id"' in result or '"raw_output"' in result)
    ):
        _unwrap_result(embedded_json(result), tool)


def _own_arguments(arguments: Any) -> Any:
    """A tool's arguments, out of what an instrumentation wrapped them in.

    Decorators record a function's `args` and `kwargs`, and LangChain a lone argument without its name.
    """
    if isinstance(arguments, dict) and "kwargs" in arguments:
        if isinstance(arguments.get("inputs"), dict) and "input_str" in arguments:
            return arguments["inputs"]
        if arguments.keys() <= {"args", "kwargs", "sanitize_inputs_outputs"}:
            return UNSET if arguments.get("args") else arguments["kwargs"]
    return arguments if isinstance(arguments, dict) else UNSET


def _unwrap_result(value: Any, tool: Activity) -> None:
    """Set a tool's result and outcome from a framework's result object.

    Instrumentations record LangChain's whole ToolMessage, and LlamaIndex's whole ToolOutput.
    """
    if isinstance(value, dict) and value.keys() >= {"raw_output", "raw_input", "tool_name"}:
        tool.result = value["raw_output"]
        if value.get("is_error") and tool.error is None:
            tool.error = ""
    value = value.get("output", value) if isinstance(value, dict) else value
    if isinstance(value, dict) and langchain.recognises(value) and (found := content.conversation_in([value])):
        message = found[0]
        tool.result, tool.call_id = message.content, tool.call_id or message.answers
        if message.is_error and tool.error is None:
            tool.error = ""


def _read_enclosing(span: Span, activity: Activity) -> None:
    """Fill in an agent, or another step that encloses calls, from its span."""
    attributes = span.attributes
    name = _text(attributes, ("gen_ai.agent.name", "agent.name", "agent_name", "ai.telemetry.functionId"))
    metadata = attributes.get("metadata")
    if isinstance(metadata, str) and span.name in metadata:
        metadata = embedded_json(metadata)
    if isinstance(metadata, dict) and metadata.get("lc_agent_name") == span.name:
        activity.kind = "agent"
    elif activity.kind == "agent" and _is_graph_node(span, metadata):
        activity.kind = "other"
    activity.name = name or span.name.removeprefix("invoke_agent ").removesuffix(".run")
    if "smolagents.max_steps" in attributes:
        activity.answer_tool = "final_answer"
    elif activity.kind == "agent" and _is_pydantic_ai(attributes):
        activity.answer_tool = "final_result"
    activity.arguments = _request(first(attributes, _INPUTS))
    if isinstance(tasks := embedded_json(attributes.get("crew_tasks")), list) and tasks and isinstance(tasks[0], dict):
        activity.arguments = tasks[0].get("description", UNSET)
    if activity.error is not None and activity.arguments is UNSET:
        # When the first model call fails, only the agent's own span may show what was asked.
        history = content.conversation_in(embedded_json(attributes.get("pydantic_ai.all_messages"))) or ()
        activity.arguments = next((message.content for message in history if message.role == "user"), UNSET)
    activity.result = first(attributes, ("final_result", "ai.response.text", *_OUTPUTS))


def _is_pydantic_ai(attributes: dict[str, Any]) -> bool:
    return "logfire.msg" in attributes or attributes.get("mlflow.message.format") == "pydantic_ai"


def _is_graph_node(span: Span, metadata: Any) -> bool:
    """Whether a span is only a node of a graph.

    OpenInference takes LangGraph's node "agent", which only calls the model, for an agent.
    """
    return span.name == "agent" and "langgraph_node" in as_text(metadata)


def _request(given: Any) -> Any:
    if not isinstance(given, str) or len(given) > 100_000:
        return first(given, _REQUEST_FIELDS) if isinstance(given, dict) else UNSET
    fields = embedded_json(given)
    return first(fields, _REQUEST_FIELDS) if isinstance(fields, dict) else fields
