"""One generated episode in each log format: a request, three tool calls with 600-byte results, and an answer."""

import json
import zipfile
from datetime import UTC, datetime

from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

MODEL, ANSWER = "gpt-4o-mini", "The parcel arrives tomorrow."
TRACES_A_REQUEST = 10


def request(number):
    return f"Where is order {number}?"


def calls(number):
    """The id, tool, arguments and result of each."""
    tools = ("find_order", "track_parcel", "list_items")
    return [(f"call_{number}_{tool}", tool, {"order": number}, f"{tool} of {number}: fine. " * 24) for tool in tools]


def conversation(number, say, call, result):
    turns = [message for each in calls(number) for message in (call(*each[:3]), result(each[0], each[3]))]
    return [say("user", request(number)), *turns, say("assistant", ANSWER)]


def _say(role, text):
    return {"role": role, "content": text}


DIALECTS = {
    "OpenAI chat": (
        _say,
        lambda id, tool, arguments: {
            "role": "assistant",
            "tool_calls": [{"id": id, "function": {"name": tool, "arguments": json.dumps(arguments)}}],
        },
        lambda id, text: {"role": "tool", "tool_call_id": id, "content": text},
    ),
    "OpenAI Responses": (
        _say,
        lambda id, tool, args: {"type": "function_call", "call_id": id, "name": tool, "arguments": json.dumps(args)},
        lambda id, text: {"type": "function_call_output", "call_id": id, "output": text},
    ),
    "Anthropic": (
        _say,
        lambda id, tool, arguments: _say(
            "assistant", [{"type": "tool_use", "id": id, "name": tool, "input": arguments}]
        ),
        lambda id, text: _say("user", [{"type": "tool_result", "tool_use_id": id, "content": text}]),
    ),
    "Bedrock Converse": (
        lambda role, text: _say(role, [{"text": text}]),
        lambda id, tool, arguments: _say(
            "assistant", [{"toolUse": {"toolUseId": id, "name": tool, "input": arguments}}]
        ),
        lambda id, text: _say("user", [{"toolResult": {"toolUseId": id, "content": [{"text": text}]}}]),
    ),
    "LangChain": (
        lambda role, text: {"type": "human" if role == "user" else "ai", "content": text},
        lambda id, tool, args: {"type": "ai", "content": "", "tool_calls": [{"id": id, "name": tool, "args": args}]},
        lambda id, text: {"type": "tool", "tool_call_id": id, "content": text},
    ),
    "Pydantic AI": (
        lambda role, text: _pydantic("user-prompt" if role == "user" else "text", content=text),
        lambda id, tool, arguments: _pydantic("tool-call", tool_call_id=id, tool_name=tool, args=arguments),
        lambda id, text: _pydantic("tool-return", tool_call_id=id, content=text),
    ),
}
GEN_AI = (
    lambda role, text: {"role": role, "parts": [{"type": "text", "content": text}]},
    lambda id, tool, arguments: {
        "role": "assistant",
        "parts": [{"type": "tool_call", "id": id, "name": tool, "arguments": arguments}],
    },
    lambda id, text: {"role": "tool", "parts": [{"type": "tool_call_response", "id": id, "response": text}]},
)


def _pydantic(kind, **part):
    return {"kind": "response" if kind in ("text", "tool-call") else "request", "parts": [{"part_kind": kind, **part}]}


def chat(number):
    return conversation(number, *DIALECTS["OpenAI chat"])


def spans(number):
    """The trace id, id, parent id, start and end in microseconds, and attributes of each. The root comes last."""
    messages, trace, start = conversation(number, *GEN_AI), f"{number + 1:032x}", (1_700_000_000 + number * 10) * 10**6
    steps = []
    for turn in range(4):
        steps.append(
            {
                "gen_ai.operation.name": "chat",
                "gen_ai.request.model": MODEL,
                "gen_ai.usage.input_tokens": 200 * (turn + 1),
                "gen_ai.usage.output_tokens": 20,
                "gen_ai.input.messages": json.dumps(messages[: 2 * turn + 1]),
                "gen_ai.output.messages": json.dumps([messages[2 * turn + 1]]),
            }
        )
        for id, tool, arguments, result in calls(number)[turn : turn + 1]:
            fields = {"name": tool, "call.id": id, "call.arguments": json.dumps(arguments), "call.result": result}
            steps.append({"gen_ai.operation.name": "execute_tool"} | {f"gen_ai.tool.{k}": v for k, v in fields.items()})
    root = f"{99:016x}"
    for index, attributes in enumerate(steps, 1):
        yield trace, f"{index:016x}", root, start + index * 1000, start + index * 1000 + 900, attributes
    yield trace, root, "", start, start + 9000, {"gen_ai.operation.name": "invoke_agent", "task_id": number // 4}


def batches(count):
    """The spans of several traces, interleaved as those of concurrent runs are."""
    for first in range(0, count, TRACES_A_REQUEST):
        traces = map(spans, range(first, min(count, first + TRACES_A_REQUEST)))
        yield [span for together in zip(*traces, strict=True) for span in together]


def write_lines(path, values, indent=None):
    with path.open("w") as file:
        file.writelines(json.dumps(value, indent=indent) + "\n" for value in values)


def write_otlp_json(path, count):
    def encode(trace, id, parent, start, end, attributes):
        pairs = [
            {"key": k, "value": {"intValue" if type(v) is int else "stringValue": str(v)}}
            for k, v in attributes.items()
        ]
        times = {"startTimeUnixNano": f"{start}000", "endTimeUnixNano": f"{end}000"}
        return {"traceId": trace, "spanId": id, "parentSpanId": parent, **times, "attributes": pairs}

    scopes = ([{"spans": [encode(*span) for span in batch]}] for batch in batches(count))
    write_lines(path, ({"resourceSpans": [{"scopeSpans": each}]} for each in scopes))


def write_otlp_protobuf(path, count):
    with path.open("wb") as file:
        for batch in batches(count):
            data = TracesData()
            encoded = data.resource_spans.add().scope_spans.add().spans
            for *ids, start, end, attributes in batch:
                span = encoded.add(start_time_unix_nano=start * 1000, end_time_unix_nano=end * 1000)
                span.trace_id, span.span_id, span.parent_span_id = map(bytes.fromhex, ids)
                for key, value in attributes.items():
                    span.attributes.add(key=key, value={"int_value" if type(value) is int else "string_value": value})
            file.write(data.SerializeToString())


def iso(microseconds):
    return datetime.fromtimestamp(microseconds / 1e6, UTC).isoformat()


def console_span(trace, id, parent, start, end, attributes):
    context = {"trace_id": f"0x{trace}", "span_id": f"0x{id}"}
    fields = {"parent_id": parent and f"0x{parent}", "start_time": iso(start), "end_time": iso(end)}
    return {"name": "work", "context": context, **fields, "attributes": attributes}


def jaeger_span(trace, id, parent, start, end, attributes):
    tags = [{"key": key, "value": value} for key, value in attributes.items()]
    fields = {"references": [{"spanID": parent}] if parent else [], "startTime": start, "duration": end - start}
    return {"traceID": trace, "spanID": id, **fields, "tags": tags}


def observation(trace, id, parent, start, end, attributes):
    fields = {"parentObservationId": parent, "type": "SPAN", "startTime": iso(start), "endTime": iso(end)}
    return {"id": id, "traceId": trace, **fields, "metadata": {"attributes": attributes}}


def phoenix_row(trace, id, parent, start, end, attributes):
    fields = {"context.trace_id": trace, "context.span_id": id, "parent_id": parent or None}
    columns = {f"attributes.{name}": value for name, value in attributes.items()}
    return {"name": "work", **fields, "start_time": iso(start), "end_time": iso(end), **columns}


def function_calls(number):
    """The ids and times of each span, with the kind, name, inputs and outputs of the function that it records."""
    messages, made = chat(number), []
    for turn in range(4):
        usage = {"prompt_tokens": 200 * (turn + 1), "completion_tokens": 20}
        reply = {"model": MODEL, "choices": [{"message": messages[2 * turn + 1]}], "usage": usage}
        made.append(("llm", "chat", {"messages": messages[: 2 * turn + 1]}, reply))
        for _, tool, arguments, result in calls(number)[turn : turn + 1]:
            made.append(("tool", tool, arguments, {"output": result}))
    made.append(("chain", "run", {"question": request(number)}, {"output": ANSWER}))
    return [(*span[:5], *call) for span, call in zip(spans(number), made, strict=True)]


def mlflow_span(trace, id, parent, start, end, kind, name, inputs, outputs):
    own = {"spanType": kind.upper(), "spanInputs": inputs, "spanOutputs": outputs}
    attributes = {f"mlflow.{key}": json.dumps(value) for key, value in own.items()}
    times = {"start_time_unix_nano": start * 1000, "end_time_unix_nano": end * 1000}
    return {"trace_id": trace, "span_id": id, "parent_span_id": parent, "name": name, **times, "attributes": attributes}


def langsmith_run(trace, id, parent, start, end, kind, name, inputs, outputs):
    fields = {"id": id, "trace_id": trace, "parent_run_id": parent or None, "run_type": kind, "name": name}
    return {**fields, "start_time": iso(start), "end_time": iso(end), "inputs": inputs, "outputs": outputs}


def adk_session(number):
    def event(role, part):
        return {"author": "user" if role == "user" else "shop", "content": {"role": role, "parts": [part]}}

    events = conversation(
        number,
        lambda role, text: event("user" if role == "user" else "model", {"text": text}),
        lambda id, tool, arguments: event("model", {"functionCall": {"id": id, "name": tool, "args": arguments}}),
        lambda id, text: event("user", {"functionResponse": {"id": id, "response": {"result": text}}}),
    )
    return {"id": str(number), "events": events}


def sharegpt(number):
    turns = conversation(
        number,
        lambda role, text: {"from": "human" if role == "user" else "gpt", "value": text},
        lambda id, tool, args: {"from": "function_call", "value": json.dumps({"name": tool, "arguments": args})},
        lambda id, text: {"from": "observation", "value": text},
    )
    return {"conversations": turns}


def inspect_sample(number):
    messages, events = chat(number), []
    for turn in range(4):
        output = {"choices": [{"message": messages[2 * turn + 1]}], "usage": {"input_tokens": 200, "output_tokens": 20}}
        events.append({"event": "model", "model": MODEL, "input": messages[: 2 * turn + 1], "output": output})
        for id, tool, arguments, result in calls(number)[turn : turn + 1]:
            events.append({"event": "tool", "id": id, "function": tool, "arguments": arguments, "result": result})
    return {"id": number, "epoch": 1, "messages": messages, "events": events, "scores": {"match": {"value": "C"}}}


def write_inspect_archive(path, count):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for number in range(count):
            archive.writestr(f"samples/{number}_epoch_1.json", json.dumps(inspect_sample(number)))


def trajectory(number):
    steps = [
        {
            "source": "agent",
            "tool_calls": [{"tool_call_id": id, "function_name": tool, "arguments": arguments}],
            "observation": {"results": [{"source_call_id": id, "content": result}]},
        }
        for id, tool, arguments, result in calls(number)
    ]
    steps = [{"source": "user", "message": request(number)}, *steps, {"source": "agent", "message": ANSWER}]
    return {"schema_version": "ATIF-v1.6", "steps": steps}


def lines(make):
    return lambda path, count: write_lines(path, map(make, range(count)))


def document(make, wrap=lambda values: values):
    return lambda path, count: write_lines(path, [wrap([make(number) for number in range(count)])])


WRITERS = {
    **{name: lines(lambda number, form=form: conversation(number, *form)) for name, form in DIALECTS.items()},
    "OTLP JSON": write_otlp_json,
    "OTLP protobuf": write_otlp_protobuf,
    "console output": lambda path, count: write_lines(
        path, (console_span(*span) for batch in batches(count) for span in batch), indent=4
    ),
    "Jaeger": document(
        lambda number: {"traceID": str(number), "spans": [jaeger_span(*span) for span in spans(number)]},
        lambda traces: {"data": traces},
    ),
    "Langfuse": lines(lambda number: {"trace": {}, "observations": [observation(*span) for span in spans(number)]}),
    "Phoenix": lambda path, count: write_lines(path, (phoenix_row(*s) for batch in batches(count) for s in batch)),
    "MLflow": lines(lambda number: {"data": {"spans": [mlflow_span(*span) for span in function_calls(number)]}}),
    "LangSmith": lambda path, count: write_lines(
        path, (langsmith_run(*span) for number in range(count) for span in function_calls(number))
    ),
    "ADK sessions": lines(adk_session),
    "ShareGPT": lines(sharegpt),
    "Inspect JSON": document(inspect_sample, lambda samples: {"eval": {"task": "orders"}, "samples": samples}),
    "Inspect .eval": write_inspect_archive,
    "ATIF": lines(trajectory),
    "tau-bench": document(lambda number: {"task_id": number, "reward": 1, "info": {}, "traj": chat(number)}),
    "tau2-bench": document(
        lambda number: {"task_id": number, "messages": chat(number)}, lambda found: {"simulations": found}
    ),
}
