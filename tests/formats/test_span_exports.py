"""Lists of spans, and the exports of Phoenix, any-agent, MLflow and LangSmith."""

import json
from unittest.mock import Mock

import pytest
from helpers import fourfold_cli, shared, write
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langchain_core.tools import tool
from langchain_core.tracers import LangChainTracer
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langsmith.schemas import Run

import fourfold

PUBLIC_FILES = (
    *("span-lists/any-agent.json", "span-lists/adk.json", "span-lists/openai-agents.json", "mlflow/trace.json"),
    *("langsmith/posted-run.json", "langfuse/wrapper-generation.json", "langfuse/wrapped-arguments.json"),
    *("adk/conversation.json", "sharegpt/tool-calls.json", "not-read/cursor.jsonl"),
)
START_S = 1_767_225_600
ASKED = {"role": "user", "content": "Where is order 7?"}
CALLING = {"role": "assistant", "tool_calls": [{"id": "c", "function": {"name": "find", "arguments": '{"order": 7}'}}]}


def calls(record):
    return [(e["tool"], e.get("arguments"), e["ok"]) for e in record["events"] if e["type"] == "tool_call"]


def tokens(record):
    return record["usage"]["input_tokens"], record["usage"]["output_tokens"]


def read_one(content, name="log.json"):
    (record,) = fourfold.export(write(name, content))
    return record


@pytest.mark.parametrize("name", PUBLIC_FILES)
def test_each_public_file_gives_its_totals(name):
    expected = json.loads(shared("agent-logs/expected.json").read_text())[name]
    records = fourfold.export(shared(f"agent-logs/{name}"))
    made = [call for record in records for call in calls(record)]
    found = {
        "trials": len(records),
        "steps": sum(record["steps"] for record in records),
        "tool_calls": len(made),
        "failed_calls": sum(ok is False for _, _, ok in made),
        "cost_usd": sum(record["cost_usd"] or 0 for record in records),
        **{key: sum((r["usage"] or {}).get(key, 0) for r in records) for key in ("input_tokens", "output_tokens")},
    }
    wanted = {key: expected[key] for key in found if key in expected}
    assert {key: found[key] for key in wanted} == pytest.approx(wanted, abs=1e-7)
    assert not any("calls" in record["unseen"] for record in records)


def test_an_agent_that_worked_for_a_tool_does_not_give_the_answer():
    (record,) = fourfold.export(shared("agent-logs/span-lists/openai-agents.json"))
    assert record["final_answer"].endswith("1,000 shares would be worth $240,980.")


PHOENIX_CALL = {"tool_call.id": "c", "tool_call.function.name": "find", "tool_call.function.arguments": '{"order": 7}'}
PHOENIX_SPAN = {
    "name": "llm",
    "context": {"trace_id": "t", "span_id": "s"},
    "span_kind": "LLM",
    "parent_id": None,
    "start_time": "2026-01-01T00:00:00+00:00",
    "end_time": "2026-01-01T00:00:02+00:00",
    "status_code": "OK",
}
DOTTED = {
    "llm.token_count.prompt": 100,
    "llm.token_count.completion": 10,
    **{f"llm.output_messages.0.message.tool_calls.0.{name}": value for name, value in PHOENIX_CALL.items()},
}
NESTED_CALL = {"tool_call": {"id": "c", "function": {"name": "find", "arguments": '{"order": 7}'}}}
NESTED = {
    "llm": {
        "token_count": {"prompt": 100, "completion": 10},
        "output_messages": [{"message": {"role": "assistant", "tool_calls": [NESTED_CALL]}}],
    }
}
ROW = {
    "name": "llm",
    "context.trace_id": "t",
    "context.span_id": "s",
    "span_kind": "LLM",
    "parent_id": float("nan"),
    "start_time": START_S * 1000,
    "end_time": START_S * 1000 + 2000,
    "events": [{"name": "first token", "attributes": {}}],
    "attributes.tool.name": None,
    "attributes.llm.token_count.prompt": 100.0,
    "attributes.llm.token_count.completion": 10.0,
    "attributes.llm.output_messages": [{"message.role": "assistant", "message.tool_calls": [PHOENIX_CALL]}],
}
AWS_SPAN = {
    "traceId": "t",
    "spanId": "s",
    "startTimeUnixNano": str(START_S * 10**9),
    "endTimeUnixNano": (START_S + 2) * 10**9,
    "attributes": DOTTED | {"openinference.span.kind": "LLM"},
}
SPAN_FORMS = {
    "dotted": [PHOENIX_SPAN | {"attributes": DOTTED}],
    "nested": [PHOENIX_SPAN | {"attributes": NESTED}],
    "a page of the API": {"data": [PHOENIX_SPAN | {"attributes": DOTTED}], "next_cursor": None},
    "rows": [ROW],
    "rows with chat messages": [ROW | {"attributes.llm.output_messages": json.dumps([CALLING])}],
    "columns": {name: {"s": value} for name, value in ROW.items()},
    "camelCase": [AWS_SPAN],
}


@pytest.mark.parametrize("form", SPAN_FORMS)
def test_each_form_of_a_span_gives_the_same_trial(form):
    record = read_one(SPAN_FORMS[form])
    assert (calls(record), tokens(record), record["latency_s"]) == ([("find", {"order": 7}, None)], (100, 10), 2)


def test_a_record_that_names_its_span_is_still_a_record():
    record = read_one([{"task_id": "a", "task_success": True, "trace_id": "t", "span_id": "s", "attributes": {}}])
    assert record["task_success"] is True


@pytest.mark.parametrize("answer_tool", ["final_answer", "final_output"])
def test_any_agent_has_integer_ids_and_an_answer_tool(answer_tool):
    def span(number, operation, **attributes):
        named = {f"gen_ai.{name.replace('_', '.')}": value for name, value in attributes.items()}
        return {
            "context": {"trace_id": 2**127, "span_id": number},
            "parent": {"span_id": 1 if number > 1 else None},
            "start_time": number,
            "status": {"status_code": "error" if number == 2 else "ok"},
            "attributes": {"gen_ai.operation.name": operation} | named,
        }

    reply = json.dumps([{"tool.name": answer_tool, "tool.args": '{"answer": "Noon."}'}])
    spans = [
        span(1, "invoke_agent"),
        span(2, "execute_tool", tool_name="now", tool_args='{"zone": "UTC"}'),
        span(3, "call_llm", output=reply),
        span(4, "execute_tool", tool_name=answer_tool, output="Noon."),
    ]
    for content in (spans, {"spans": spans}):
        record = read_one(content)
        assert (calls(record), record["final_answer"]) == ([("now", {"zone": "UTC"}, False)], "Noon.")


def mlflow_trace(version, *steps):
    """A trace of an agent's span, with a span inside it for each kind, name, inputs, outputs and other attributes."""
    spans = []
    root = ("AGENT", "run", {"question": "?"}, None, {"mlflow.chat.tokenUsage": {"input_tokens": 100}})
    for number, (kind, name, inputs, outputs, more) in enumerate((root, *steps)):
        own = {"mlflow.spanType": kind, "mlflow.spanInputs": inputs, "mlflow.spanOutputs": outputs} | more
        span = {"name": name, "attributes": {key: json.dumps(value) for key, value in own.items()}}
        if version == 2:
            span |= {"context": {"trace_id": "0x1", "span_id": f"0x{number}"}, "parent_id": "0x0" if number else None}
            span |= {"start_time": number, "status_code": "OK" if outputs or not number else "ERROR"}
        else:
            span |= {"trace_id": "AQ==", "span_id": f"A{number}==", "parent_span_id": "A0==" if number else ""}
            status = {"code": "STATUS_CODE_OK" if outputs or not number else "STATUS_CODE_ERROR"}
            span |= {"start_time_unix_nano": number, "status": status}
        spans.append(span)
    return {"info": {"tags": {"task_id": "order"}}, "data": {"spans": spans}}


@pytest.mark.parametrize("version", [2, 3])
def test_mlflow_gives_calls_and_counts_tokens_once(version):
    reply = {"choices": [{"message": CALLING}], "usage": {"prompt_tokens": 100, "completion_tokens": 10}}
    counted = {"mlflow.chat.tokenUsage": {"input_tokens": 100, "output_tokens": 10, "cache_read_input_tokens": 60}}
    model = ("CHAT_MODEL", "Completions", {"messages": [ASKED]}, reply, counted if version == 3 else {})
    record = read_one(mlflow_trace(version, model, ("TOOL", "find", {"order": 7}, None, {})))
    assert (record["task_id"], calls(record), tokens(record)) == ("order", [("find", {"order": 7}, False)], (100, 10))
    assert record["usage"]["cached_tokens"] == (60 if version == 3 else None)


def test_pydantic_ai_under_mlflow_answers_through_a_tool():
    call = {"part_kind": "tool-call", "tool_name": "final_result", "args": {"city": "Osaka"}, "tool_call_id": "c"}
    trace = mlflow_trace(3, ("LLM", "Model.request", {}, {"kind": "response", "parts": [call]}, {}))
    trace["data"]["spans"][0]["attributes"]["mlflow.message.format"] = '"pydantic_ai"'
    record = read_one(trace)
    assert (calls(record), json.loads(record["final_answer"])) == ([], {"city": "Osaka"})


def test_a_reply_in_no_known_form_leaves_the_calls_unknown():
    record = read_one(mlflow_trace(3, ("LLM", "ask", {"prompt": "Clean up."}, {"do": ["rm", "-r"]}, {})))
    assert "calls" in record["unseen"]


@pytest.fixture(scope="module")
def langsmith_runs():
    """The runs that LangChain's tracer sends for a real graph, with the totals that the server adds to the root."""

    @tool
    def find(order: int) -> str:
        """Find an order."""
        return "In Osaka."

    usage = {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}
    asking = AIMessage("", tool_calls=[{"id": "c", "name": "find", "args": {"order": 7}}], usage_metadata=usage)
    model = GenericFakeChatModel(messages=iter([asking, AIMessage("It is in Osaka.", usage_metadata=usage)]))
    graph = StateGraph(MessagesState)
    graph.add_node("agent", lambda state: {"messages": [model.invoke(state["messages"])]})
    graph.add_node("tools", ToolNode([find]))
    graph.add_edge(START, "agent").add_edge("tools", "agent").add_conditional_edges("agent", tools_condition)
    client = Mock()
    config = {"callbacks": [LangChainTracer(client=client)], "metadata": {"task_id": "order"}}
    graph.compile().invoke({"messages": [ASKED]}, config)
    runs = {call.kwargs["id"]: dict(call.kwargs) for call in client.create_run.call_args_list}
    for call in client.update_run.call_args_list:
        runs[call.kwargs["run_id"]] |= {name: value for name, value in call.kwargs.items() if value is not None}
    kept = ("id", "name", "run_type", "trace_id", "parent_run_id", "dotted_order", "start_time", "end_time")
    made = [Run(**{name: run.get(name) for name in (*kept, "inputs", "outputs", "extra")}) for run in runs.values()]
    made[0].prompt_tokens, made[0].completion_tokens = 200, 20
    made[0].child_run_ids = [run.id for run in made[1:]]
    return made


def as_json(run):
    def encode(value):
        return value.model_dump() if hasattr(value, "model_dump") else str(value)

    return json.loads(json.dumps(run.model_dump(), default=encode))


@pytest.mark.parametrize("form", ["flat", "nested", "page"])
def test_langsmith_runs_give_one_trial_whose_tokens_count_once(langsmith_runs, form):
    runs = [as_json(run) for run in langsmith_runs]
    if form == "nested":
        for run in runs:
            run["child_runs"] = [child for child in runs if child["parent_run_id"] == run["id"]]
    record = read_one({"flat": runs[::-1], "nested": runs[:1], "page": [{"runs": runs}]}[form], "runs.jsonl")
    assert (record["task_id"], record["steps"], tokens(record)) == ("order", 2, (200, 20))
    assert (calls(record), record["final_answer"]) == ([("find", {"order": 7}, True)], "It is in Osaka.")
    assert "calls" not in record["unseen"]


def test_an_export_that_lacks_runs_is_never_one_without_calls(langsmith_runs):
    last_reply = [as_json(run) for run in langsmith_runs if run.run_type == "llm"][-1]
    assert "calls" in read_one([last_reply])["unseen"]
    refused = fourfold_cli("score", write("roots.json", [as_json(langsmith_runs[0])]))
    assert refused.code == 2
    assert "child runs" in " ".join(refused.err.split())


def test_a_time_that_cannot_be_read_is_refused_with_its_field():
    run = {"id": "r", "run_type": "llm", "start_time": "1 January"}
    assert "start_time" in fourfold_cli("score", write("runs.json", [run])).err


def test_a_programs_log_lines_beside_the_spans_are_left_out():
    write("logs/app.log", 'started\n{"level": "info", "span_id": "s"}\n')
    write("logs/model.json", SPAN_FORMS["dotted"])
    write(
        "logs/tool.json",
        [PHOENIX_SPAN | {"context": {"trace_id": "t", "span_id": "u"}, "span_kind": "TOOL", "name": "find"}],
    )
    (record,) = fourfold.export("logs")
    assert calls(record) == [("find", {"order": 7}, True)]


def test_mlflow_spans_that_are_named_for_a_method_give_the_tools_name():
    listing = ("TOOL", "MCPToolset.list_tools", {}, ["find"], {})
    by_call = ("TOOL", "Tool.run", {"call": {"tool_name": "pay", "args": "{}", "tool_call_id": "c"}}, "Paid", {})
    record = read_one(mlflow_trace(3, listing, by_call))
    assert calls(record) == [("pay", {}, True)]
    assert "calls" not in record["unseen"]
    by_class = ("TOOL", "SimpleTool.__call__", {"kwargs": {"order": 7}}, "Osaka", {})
    assert "calls" in read_one(mlflow_trace(3, by_call, by_class))["unseen"]
