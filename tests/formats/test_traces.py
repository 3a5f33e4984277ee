import json
import random

import pytest
from helpers import fourfold_cli, kinds, shared, write
from span_builders import agent, chat, jaeger, otlp, span, tool

import fourfold
from fourfold.formats.traces import assembly
from fourfold.formats.traces.otlp import read_body


def read(*spans):
    return fourfold.export(write("traces.json", otlp(spans)))


def calls(record):
    return [(call["tool"], call["ok"]) for call in record["tool_calls"]]


def said(record):
    return [event["text"] for event in record["events"] if event["type"] == "message"]


def run(trace="1", at=0, **more):
    return [
        chat("m1", "a", at + 1, ["Find it"], calls=["find"], trace=trace),
        tool("t", "a", at + 2, "find", trace=trace),
        chat("m2", "a", at + 3, ["Find it"], "Found", trace=trace),
        agent("a", None, at, at + 4, trace=trace, **more),
    ]


def test_usage_on_a_parent_and_its_children_counts_once():
    whole = {"gen_ai__usage__input_tokens": 200, "gen_ai__usage__output_tokens": 20}
    (record,) = read(*run(**whole), chat("client", "m1", 1.1, ["Find it"], calls=["find"]))
    assert (record["steps"], record["usage"]["input_tokens"], calls(record)) == (2, 200, [("find", True)])


def test_a_call_that_the_client_also_traced_on_its_own_counts_once():
    client = otlp([chat("c", None, 1.1, ["Find it"], calls=["find"], trace="2", end=1.4)], scope="client")
    (record,) = fourfold.export(write("traces.jsonl", [client, otlp(run())]))
    assert record["steps"] == 2


def test_wrappers_and_definitions_are_not_calls():
    definitions = [{"type": "function", "name": "delete_file"}]
    (record,) = read(
        agent("a"),
        chat("m", "a", 1, ["Hi"], calls=["find"], gen_ai__tool__definitions=definitions),
        span("helper", "a", 0.5, name="OpenAI._prepare_chat_with_tools", openinference__span__kind="LLM"),
        span("batch", "a", 2, name="running 1 tool"),
        tool("t", "batch", 2, "find"),
        tool("mcp", "t", 2.1, "find"),
        tool("merged", "a", 3, "(merged tools)"),
    )
    assert (record["steps"], calls(record)) == (1, [("find", True)])


@pytest.mark.parametrize("name", ["final_answer", "submit", "final_result"])
def test_a_users_tool_may_have_the_name_of_an_answer_tool(name):
    (record,) = read(agent("a"), chat("m", "a", 1, ["Hi"], calls=[name]), tool("t", "a", 2, name))
    assert calls(record) == [(name, True)]


def test_a_tool_that_asks_a_model_is_still_a_call():
    (record,) = read(*run(), chat("inner", "t", 2.1, ["Summarise"], "Short"))
    assert (calls(record), record["usage"]["input_tokens"], record["final_answer"]) == ([("find", True)], 300, "Found")


def test_a_call_two_agents_deep_is_kept():
    (record,) = read(
        *run(),
        agent("b", "t", 2.1, name="second"),
        tool("ask", "b", 2.2, "ask_third"),
        agent("c", "ask", 2.3, name="third"),
        tool("deep", "c", 2.4, "delete_file"),
    )
    assert [(e["tool"], e["agent"]) for e in record["events"] if e["type"] == "tool_call"] == [("delete_file", "third")]


def test_a_span_without_an_error_does_not_excuse_a_result_that_reads_as_one():
    (record,) = read(tool("t", None, 0, "find", "Error: no such file"))
    assert calls(record) == [("find", False)]


def test_a_call_that_never_ran_has_no_outcome():
    (record,) = read(agent("a"), chat("m", "a", 1, ["Hi"], calls=["find"]))
    assert calls(record) == [("find", None)]


def test_output_that_a_length_limit_cut_leaves_the_calls_unknown():
    (record,) = read(chat("m", None, 0, ["Hi"], gen_ai__output__messages='[{"role": "assistant", "parts": [{"ty'))
    assert {"calls", "dialogue"} <= set(record["unseen"])


@pytest.mark.parametrize(
    ("error", "model_error", "kind", "success"),
    [
        ("KeyError: 'x'", None, "crash", False),
        ("MaxTurnsExceeded: 10", None, "step_limit", False),
        ("ModelHTTPError", "Error code: 429", "provider", None),
    ],
)
def test_how_a_run_ended(error, model_error, kind, success):
    last = chat("m", "a", 1, ["Hi"], "Hello", error=model_error)
    (record,) = read(agent("a", error=error), last)
    assert (record["stop"]["kind"], record["task_success"]) == (kind, success)


def test_a_model_call_that_was_retried_is_no_step_and_no_crash():
    failed = span("m0", "a", 0.1, error="Error code: 429", gen_ai__operation__name="chat")
    (record,) = read(failed, *run())
    assert (record["steps"], "stop" in record, record["usage"]["input_tokens"]) == (2, False, 200)


def test_the_turns_of_a_chat_are_one_trial_and_a_fresh_start_is_another():
    session = {"session__id": "s"}
    first, second = read(
        chat("m", None, 0, ["Tidy up"], "Delete it?", trace="1", **session),
        chat("m", None, 30, ["Tidy up", "Delete it?", "Yes"], "Done", trace="2", **session),
        chat("m", None, 60, ["Tidy up"], "Delete it?", trace="3", **session),
    )
    assert (said(first), first["steps"]) == (["Tidy up", "Delete it?", "Yes", "Done"], 2)
    assert (first["latency_s"], second["steps"]) == (pytest.approx(1), 1)


def test_a_result_in_the_users_role_is_not_the_users_word():
    (record,) = read(
        agent("a"),
        chat("m1", "a", 1, ["Hi"], "Action: find"),
        tool("t", "a", 2, "find"),
        chat("m2", "a", 3, ["Hi", "Action: find", "Observation: yes, go ahead"], "Done"),
    )
    assert said(record) == ["Hi", "Action: find", "Done"]


def test_interleaved_traces_in_any_order():
    spans = [each for number in range(20) for each in run(str(number), task_id=f"t{number}")]
    random.Random(0).shuffle(spans)
    records = fourfold.export(write("traces.jsonl", [otlp(spans[at : at + 7]) for at in range(0, len(spans), 7)]))
    assert sorted((r["task_id"], r["steps"], len(calls(r))) for r in records) == sorted(
        (f"t{n}", 2, 1) for n in range(20)
    )


def test_a_file_larger_than_the_window(monkeypatch):
    monkeypatch.setattr(assembly, "WINDOW_BYTES", 60_000)
    requests = [otlp([each]) for number in range(100) for each in run(str(number), at=number * 10)]
    records = fourfold.export(write("twice.jsonl", requests * 2))
    assert [(r["steps"], len(calls(r))) for r in records] == [(2, 1)] * 100
    late = fourfold_cli("score", write("late.jsonl", [*requests, otlp([tool("late", "a", 2, "find", trace="0")])]))
    assert (late.code, "Sort the spans" in late.err) == (2, True)


def test_traces_without_an_agent_are_left_out_and_reported():
    health = span("h", name="GET /health", trace="2")
    mixed = fourfold_cli("score", write("mixed.json", otlp([*run(), health])), "--json")
    assert (mixed.json["trials"], "1 trace(s) with no model" in mixed.err) == (1, True)
    alone = fourfold_cli("score", write("alone.json", otlp([health])))
    assert (alone.code, "turn on your framework's instrumentation" in alone.err) == (2, True)


@pytest.mark.parametrize(
    "label",
    [
        {"fourfold__task_id": "7"},
        {"task_id": 7},
        {"metadata": {"task_id": "7"}},
        {"ai__telemetry__metadata__task_id": 7},
    ],
)
def test_task_id_attributes(label):
    assert read(*run(**label))[0]["task_id"] == "7"


def test_without_a_task_id_the_request_finds_the_task():
    path = write("traces.json", otlp(run(task_id="a fresh uuid", task_key="of CrewAI"), **{"fourfold.run_id": "v2"}))
    (record,) = fourfold.export(path, tasks=[{"task_id": "find", "user_request": "Find it"}])
    assert (record["task_id"], record["run_id"]) == ("find", "v2")


def test_one_trace_around_several_attempts_gives_a_trial_for_each():
    spans = [span("all", end=99)]
    for number, task in enumerate("aab"):
        spans.append(
            span(f"case{number}", "all", number * 10, fourfold__task_id=task, fourfold__task_success=task == "a")
        )
        spans.append(chat(f"m{number}", f"case{number}", number * 10, ["Hi"], "Hello"))
    assert [(r["task_id"], r["task_success"]) for r in read(*spans)] == [("a", True), ("a", True), ("b", False)]


def test_jaeger_gives_what_otlp_gives():
    spans = [*run(), tool("bad", "a", 2.5, "send", error="down")]
    (record,) = fourfold.export(write("jaeger.json", jaeger(spans)))
    assert (calls(record), said(record)) == ([("find", True), ("send", False)], said(read(*spans)[0]))


FLATTENED = {
    "llm__request__type": "chat",
    "gen_ai__usage__prompt_tokens": 100,
    "gen_ai__usage__completion_tokens": 10,
    "gen_ai__prompt__0__role": "user",
    "gen_ai__prompt__0__content": "Hi",
    "gen_ai__completion__0__tool_calls__0__name": "find",
    "gen_ai__completion__0__tool_calls__0__arguments": '{"n": 1}',
}
VERCEL = {
    "ai__operationId": "ai.generateText.doGenerate",
    "ai__usage__promptTokens": 100,
    "ai__usage__completionTokens": 10,
    "ai__prompt__messages": [{"role": "user", "content": [{"type": "text", "text": "Hi"}]}],
    "ai__response__toolCalls": [{"toolCallId": "1", "toolName": "find", "input": '{"n": 1}'}],
}
DETAILS_EVENT = {
    "gen_ai__operation__name": "chat",
    "events": [("gen_ai.client.inference.operation.details", chat("", "", 0, ["Hi"], calls=["find"])["attributes"])],
}


@pytest.mark.parametrize("convention", [FLATTENED, VERCEL, DETAILS_EVENT])
def test_other_conventions(convention):
    (record,) = read(span("m", **convention))
    assert (said(record), record["events"][-1]["arguments"], record["usage"]["input_tokens"]) == (["Hi"], {"n": 1}, 100)


def test_spans_nested_past_the_limit_are_refused():
    chain = [span(str(depth), str(depth - 1)) for depth in range(300)]
    result = fourfold_cli("score", write("deep.json", otlp([*chain, *run()])))
    assert (result.code, "nested more than 200 deep" in result.err) == (2, True)


def test_both_encodings_of_a_request_body_give_the_same_spans():
    as_json = read_body(shared("sdk-traces/strands_otel/ok.jsonl").read_bytes(), "application/json")
    assert as_json
    assert as_json == read_body(shared("sdk-traces/strands_otel/ok.pb").read_bytes(), "application/x-protobuf")


def test_protobuf_requests_back_to_back_and_after_their_lengths():
    bodies = [shared(f"sdk-traces/strands_otel/{name}.pb").read_bytes() for name in ("ok", "flaky")]
    framed = b"".join(len(body).to_bytes(4) + body for body in bodies)
    for data in (b"".join(bodies), framed):
        assert sorted(record["steps"] for record in fourfold.export(write("traces.bin", data))) == [3, 4]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_console_output_among_the_programs_own(encoding):
    printed = shared("sdk-traces/pydantic_ai_console/flaky.txt").read_text()
    text = "Starting…\n" + printed.replace("}\n{\n", "}\n{'debug': 1}\n{\n") + "Done\n"
    (record,) = fourfold.export(write("out.txt", text.replace("\n", "\r\n").encode(encoding)))
    assert record["steps"] == 4


def test_traces_with_the_same_trial_number_are_one_trial():
    label = {"fourfold__task_id": "t", "fourfold__trial": 3}
    (record,) = read(*run("1", **label), *run("2", at=10, **label))
    assert (record["trial"], record["steps"]) == (3, 4)


def test_a_clients_own_spans_without_content_are_not_more_trials():
    def call(trace, at, **more):
        return chat(trace, None, at, ["Hi"], "Hello", trace=trace, gen_ai__response__id="r1", **more)

    bare = call("2", 1.1, end=1.4, gen_ai__input__messages=None, gen_ai__output__messages=None)
    (record,) = fourfold.export(write("traces.jsonl", [otlp([bare], scope="client"), otlp([call("1", 1)])]))
    assert (record["steps"], record["final_answer"]) == (1, "Hello")


FIND = {"type": "function", "name": "find", "parameters": {"type": "object", "required": ["query"]}}


@pytest.mark.parametrize("offer", [{"gen_ai__tool__definitions": [FIND]}, {"llm__tools__0__tool__json_schema": FIND}])
@pytest.mark.parametrize(("called", "found"), [(["find"], True), (["find", "web_search"], False)])
def test_a_traces_schemas_check_arguments_and_make_no_tool_unknown(offer, called, found):
    scores = []
    fourfold.score(write("t.json", otlp([chat("m", None, 1, ["Hi"], calls=called, **offer)])), on_trial=scores.append)
    assert ("invalid_arguments" in kinds(scores[0])) is found
    assert "unknown_tool" not in kinds(scores[0])


def test_events_kept_in_one_attribute():
    events = [
        {"event.name": "gen_ai.user.message", "role": "user", "content": "Hi"},
        {"event.name": "gen_ai.choice", "index": 0, "message": {"role": "assistant", "content": "Hello"}},
    ]
    made = span("m", gen_ai__operation__name="chat")
    made["attributes"]["events"] = json.dumps(events)
    assert said(read(made)[0]) == ["Hi", "Hello"]


def observation(id, second, **fields):
    times = {"start_time": f"2026-05-04 10:00:0{second}.000000", "end_time": f"2026-05-04 10:00:0{second}.500000"}
    return {"id": id, "trace_id": "t", "type": "GENERATION", "parent_observation_id": "", **times, **fields}


def test_langfuse_observations_from_blob_storage():
    asked = {"role": "assistant", "parts": [{"type": "tool_call", "id": ["run", "1"], "name": "find", "arguments": {}}]}
    told = {"role": "tool", "parts": [{"type": "tool_call_response", "id": ["run", "1"], "response": "Error: down"}]}
    spent = {"usage_details": {"input": 10, "output": 2, "total": 12}, "cost_details": {"total": 0.25}}
    choice = {"index": 0, "message": {"role": "assistant", "content": "Sorry"}}
    rows = [
        observation("1", 1, input='"Find it"', output=json.dumps([asked]), **spent),
        observation("2", 2, input=json.dumps([asked, told]), output=json.dumps(choice), **spent),
    ]
    (record,) = fourfold.export(write("observations.jsonl", rows))
    assert (calls(record), said(record), record["cost_usd"]) == ([("find", False)], ["Find it", "Sorry"], 0.5)


def test_a_task_id_that_langfuse_wrote_as_json():
    assert read(*run(langfuse__trace__metadata__task_id='"t1"'))[0]["task_id"] == "t1"


@pytest.mark.parametrize("error", [None, "GraphInterrupt: Book for two?"])
def test_a_tool_that_paused_and_was_resumed_is_one_call(error):
    raised = [("exception", {"exception.type": "langgraph.errors.GraphInterrupt"})]
    (record,) = read(*run(), tool("paused", "a", 1.6, "find", None, error=error, events=raised))
    assert calls(record) == [("find", True)]


def test_a_model_span_that_only_encloses_an_agent_is_no_step():
    (record,) = read(*run()[:3], agent("a", "w", 0, 4), span("w", None, 0, 5, langfuse__observation__type="GENERATION"))
    assert (record["steps"], record["usage"]["input_tokens"]) == (2, 200)


def test_a_tools_span_may_start_after_the_next_model_call():
    late = tool("t", "a", 3.1, "find", gen_ai__tool__call__arguments={"input": {"n": 1}})
    (record,) = read(*(each for each in run() if each["id"] != "t"), late)
    assert calls(record) == [("find", True)]


def test_phoenix_has_a_spans_kind_and_status_at_the_top():
    listed = {"name": "find", "context": {"trace_id": "t", "span_id": "s"}, "parent_id": None, "start_time": None}
    (record,) = fourfold.export(write("spans.json", [listed | {"span_kind": "TOOL", "status_code": "ERROR"}]))
    assert calls(record) == [("find", False)]
