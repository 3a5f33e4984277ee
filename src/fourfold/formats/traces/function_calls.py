"""The attributes for a span that records what a function was given and returned, as in MLflow and LangSmith."""

from typing import Any

from fourfold.formats.messages import as_chat
from fourfold.formats.messages.parts import first
from fourfold.formats.traces.spending import READ_USAGE
from fourfold.formats.usage import read_usage, usage_in_reply
from fourfold.model.errors import InputError
from fourfold.model.events import Usage


def function_attributes(kind: str, inputs: Any, outputs: Any) -> dict[str, Any]:
    """OpenInference's attributes for a span of this kind."""
    return present({"openinference.span.kind": kind, "input.value": inputs, "output.value": outputs})


def model_attributes(inputs: Any, outputs: Any, counts: dict[str, Any]) -> dict[str, Any]:
    """The attributes of a model call. `counts` are the tokens that the tracer noted, for `read_usage`."""
    if isinstance(inputs, dict) and "messages" not in inputs:
        prompt = first(inputs, ("prompts", "prompt"), inputs)
        inputs = prompt[0] if isinstance(prompt, list) and prompt else prompt
    reply = _reply(outputs)
    try:
        message = next(iter(as_chat([reply])), None) if isinstance(reply, dict) else None
    except InputError:
        message = None
    reported = [message and message.usage, counts]
    if isinstance(outputs, dict):
        summary = outputs.get("llm_output")
        reported += [usage_in_reply(outputs), summary.get("token_usage") if isinstance(summary, dict) else None]
    # Each of these tells of the same call, and some leave out the cache or the reasoning.
    usage = max(filter(None, map(_usage, reported)), key=_completeness, default=None)
    billing = {READ_USAGE: usage, "gen_ai.response.model": message and message.model}
    return function_attributes("LLM", inputs, reply) | present(billing)


def present(attributes: dict[str, Any]) -> dict[str, Any]:
    """The attributes that have a value."""
    return {name: value for name, value in attributes.items() if value is not None}


def _reply(outputs: Any) -> Any:
    """The first reply in LangChain's result, which lists generations for each prompt. Other outputs as they are."""
    if not (isinstance(outputs, dict) and outputs.get("generations")):
        return outputs
    generation = outputs["generations"]
    while isinstance(generation, list) and generation:
        generation = generation[0]
    if not isinstance(generation, dict):
        return outputs
    if isinstance(generation.get("text"), str) and not generation.get("message"):
        return {"role": "assistant", "content": generation["text"]}
    return generation.get("message") or outputs


def _usage(raw: Any) -> Usage | None:
    """Token counts, unless they are damaged or all 0, which is what a tracer writes when it was told none."""
    try:
        usage = read_usage(raw)
    except InputError:
        return None
    return usage if usage and usage.total else None


def _completeness(usage: Usage) -> tuple[int, bool]:
    return usage.total, usage.cached_tokens is not None
