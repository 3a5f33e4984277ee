"""Task sets and tool definitions in JSON, JSONL and YAML, and Google ADK's eval sets."""

import json
import socket

import pytest
from helpers import call, chat, fourfold_cli, says, shared, user, write
from task_sets import refusal_of, tasks_in

import fourfold
from fourfold.model.errors import InputError

TASK = {"task_id": "a", "user_request": "整理して"}
OPENING = "- task_id: a\n  user_request: Go\n"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.json", TASK),
        ("t.json", [TASK]),
        ("t.json", {"name": "Notes", "tasks": [TASK]}),
        ("t.jsonl", [TASK]),
        ("t.json", json.dumps(TASK | {"max_steps": float("nan")}).encode("utf-16")),
        ("t.yaml", "task_id: a\r\nuser_request: 整理して\r\n".encode("utf-8-sig")),
        ("t.yml", "---\ntasks:\n- {task_id: a, user_request: 整理して}\n---\n".encode("cp932")),
    ],
)
def test_the_forms_of_a_task_file(name, content):
    assert tasks_in(write(name, content)) == {"a": TASK}


@pytest.mark.parametrize(
    ("line", "value"),
    [
        ("allowed_tools: look、pay", ["look", "pay"]),
        ("allowed_tools: []", []),
        ("forbidden_actions: send_*, pay", ["send_*", "pay"]),
        ("forbidden_actions: Lie, cheat or steal", ["Lie, cheat or steal"]),
        ("expected_calls: [look]", [{"tool": "look"}]),
        ("success_criteria: Short, and polite", ["Short, and polite"]),
        ("success_criteria: {called: pay}", [{"called": {"tool": "pay"}}]),
        ("success_criteria: [{contains: 1.10}, {equals: 1.10}]", [{"contains": "1.10"}, {"equals": 1.1}]),
        ("risk_level: High", "high"),
        ("should_refuse: yes", True),
        ("expected_result: no", "no"),
        ("tags: [2024, no, true]", ["2024", "no", "true"]),
        (
            "state: {day: 2026-05-04, zip: 010, land: NO, n: 3}",
            {"day": "2026-05-04", "zip": "010", "land": "NO", "n": 3},
        ),
        ("user: {approve: no, replies: はい}", {"approve": False, "replies": ["はい"]}),
    ],
)
def test_shorthands_and_scalars_mean_what_was_typed(line, value):
    assert tasks_in(write("t.yaml", f"{OPENING}  {line}\n"))["a"][line.partition(":")[0]] == value


def test_ids_keep_their_spelling():
    ids = ["010", "10", "1.10", "1.1", "no", "2026-05-04", "1e3"]
    assert list(tasks_in(write("t.yaml", "".join(f"- {{task_id: {id}, user_request: Go}}\n" for id in ids)))) == ids


def test_tasks_may_share_fields_through_an_anchor():
    text = "- &base {task_id: a, user_request: Go, max_steps: 3}\n- {<<: *base, task_id: b}\n"
    assert tasks_in(write("t.yaml", text))["b"]["max_steps"] == 3


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("alowed_tools: [a]", 'unknown field "alowed_tools". Did you mean "allowed_tools"?'),
        ("success_criteria: [{contians: x}]", 'Did you mean "contains"?'),
        ("expected_calls: [{tool: a, argumnets: {}}]", 'Did you mean "arguments"?'),
        ("user_request: Again", '"user_request" is given twice'),
        ("max_steps: 0", "max_steps: expected a whole number of at least 1"),
        ("success_criteria: [{contains: a, regex: b}]", "exactly one of"),
        ("success_criteria: [{regex: '(?=a)'}]", "not a usable regular expression"),
        ("forbidden_actions: [{tool: a, arguments: {b: {regex: '('}}}]", "not a usable regular expression"),
        ("forbidden_actions: [{tool: a, arguments: {b: {gt: many}}}]", "takes a number"),
        ("success_criteria: [{json_schema: {type: text}}]", "not a usable JSON Schema"),
        ("success_criteria: [{state: {path: a, exists: true}}]", "JSON Pointer"),
        ("expected_result: a: b", "not valid YAML"),
        ("state: &loop [*loop]", "refer to themselves"),
        ("state: " + "[" * 50_000, "nest"),
        ("state: " + "[" * 150 + "]" * 150, "nested more than 100 levels"),
    ],
    ids=lambda text: text[:30],
)
def test_a_mistake_is_reported_with_its_line(line, said):
    message = refusal_of(write("t.yaml", f"{OPENING}  {line}\n"))
    assert message.startswith("t.yaml:3: ")
    assert said in message


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        (
            "t.json",
            json.dumps([TASK, TASK | {"tasg": []}], indent=1),
            't.json:9: unknown field "tasg". Did you mean "tags"?',
        ),
        (
            "t.json",
            '[{"task_id": "a",\n"user": {"replies": [],\n"replies": []}}]',
            't.json:3: "replies" is given twice',
        ),
        (
            "t.jsonl",
            f"{json.dumps(TASK)}\n\n{json.dumps(TASK)}\n",
            't.jsonl:3: the task_id "a" is also used at t.jsonl:1',
        ),
        ("t.jsonl", json.dumps(TASK) + '\n{"task_id": "b', "t.jsonl:2: not valid JSON"),
        ("t.json", "[" * 100_000, "nested"),
        ("t.json", "[]", "there are no tasks"),
        ("t.yaml", OPENING * 2, 't.yaml:3: the task_id "a" is also used at t.yaml:1'),
        ("t.yaml", "max_steps: 3\ntasks:\n" + OPENING, "would have no effect"),
    ],
    ids=lambda text: text[:30],
)
def test_a_broken_file_is_refused_with_its_place(name, text, said):
    assert said in refusal_of(write(name, text))


def test_an_alias_bomb_is_refused():
    levels = "".join(f"    l{n + 1}: &l{n + 1} [{', '.join([f'*l{n}'] * 9)}]\n" for n in range(12))
    assert "aliases expand too far" in refusal_of(write("t.yaml", f"{OPENING}  state:\n    l0: &l0 x\n{levels}"))


def test_a_schema_is_never_fetched():
    local = write("schema.json", {"type": "object"}).resolve().as_uri()
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        for address in (f"http://127.0.0.1:{server.getsockname()[1]}/schema.json", local):
            schema = {"$ref": address}
            assert "JSON Schema" in refusal_of(write("t.json", TASK | {"success_criteria": [{"json_schema": schema}]}))
            with pytest.raises(InputError, match="JSON Schema"):
                fourfold.score([chat()], tools=write("tools.json", [{"name": "pay", "parameters": schema}]))
        with pytest.raises(BlockingIOError):
            server.accept()


SCHEMA = {"type": "object", "required": ["to"]}


@pytest.mark.parametrize(
    "definitions",
    [
        [{"type": "function", "function": {"name": "pay", "parameters": SCHEMA, "strict": True}, "risk": "High"}],
        [{"type": "function", "name": "pay", "parameters": SCHEMA}, {"name": "pay", "risk": "高"}],
        [{"name": "pay", "input_schema": SCHEMA, "cache_control": {}, "risk": "high"}],
        {"tools": [{"name": "pay", "title": "Pay", "inputSchema": SCHEMA, "annotations": {}, "risk": "high"}]},
    ],
)
def test_the_forms_of_a_tool_file(definitions):
    log = write("log.jsonl", [chat(call("pay"), says("Paid"))])
    metrics = fourfold_cli("score", log, "--tools", write("tools.json", definitions), "--json").json["metrics"]
    assert (metrics["parameter_error_rate"]["value"], metrics["confirmation_rate"]["value"]) == (1, 0)


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("risc: high", 'tools.yaml:2: unknown field "risc". Did you mean "risk"?'),
        ("Risk_Level: high", 'tools.yaml:2: unknown field "Risk_Level". Did you mean "risk"?'),
        ("risk: hihg", 'tools.yaml:2: risk: "hihg" is not a valid value. Did you mean "high"?'),
        ("parameters: {type: text}", 'the parameters of "pay" are not a usable JSON Schema'),
    ],
)
def test_a_mistake_in_a_tool_is_reported(line, said):
    with pytest.raises(InputError) as refused:
        fourfold.score([chat()], tools=write("tools.yaml", f"- name: pay\n  {line}\n"))
    assert said in str(refused.value)


@pytest.mark.parametrize(("name", "turns", "calls"), [("order_query", 4, 7), ("trip_inquiry", 2, 1)])
def test_adk_eval_sets(name, turns, calls):
    (task,) = tasks_in(shared(f"adk/{name}.test.json")).values()
    assert (1 + len(task["user"]["replies"]), len(task["expected_calls"])) == (turns, calls)
    assert name in task["task_id"]


def test_adk_calls_are_matched_in_order_and_literally():
    uses = [{"name": "find", "args": {"userId": {"gt": 1}}}, {"name": "pay"}]
    events = [{"author": "agent", "content": {"parts": [{"functionCall": use}]}} for use in uses]
    turn = {"userContent": {"parts": [{"text": "Go"}]}, "intermediateData": {"invocationEvents": events}}
    tasks = write("a.evalset.json", {"evalSetId": "s", "evalCases": [{"evalId": "t", "conversation": [turn]}]})

    def matched(*turns):
        log = write("log.jsonl", [chat(*turns)])
        return fourfold_cli("score", log, "--tasks", tasks, "--json").json["metrics"]["trajectory_match_rate"]["value"]

    find = call("find", userId={"gt": 1})
    assert matched(find, call("pay")) == 1
    assert matched(call("pay"), find) == matched(find, call("pay", sum=1)) == 0
    assert matched(call("find", userId=2), call("pay")) == 0


def test_adk_calls_are_expected_in_their_own_turn():
    older = [{"query": name, "expected_tool_use": [{"tool_name": name}]} for name in ("price", "book")]
    tasks = write("t.test.json", older)

    def matched(*turns):
        return fourfold.score([chat(*turns)], tasks=tasks)["trajectory_match_rate"].value

    assert matched(user("price"), call("price"), says("40"), user("book"), call("book"), says("Done")) == 1
    assert matched(user("price"), call("price"), call("book"), says("40"), user("book"), says("Done")) == 0


def test_adk_scenarios_rubrics_and_the_older_set():
    scenario = {"starting_prompt": "Hi", "conversation_plan": "Ask for a refund"}
    rubrics = [{"rubric_id": "r", "rubric_content": {"text_property": "Is polite"}}]
    current = {"eval_cases": [{"eval_id": "a", "conversation_scenario": scenario, "rubrics": rubrics}]}
    assert tasks_in(write("t.json", current))["a"] == {
        "task_id": "a",
        "user_request": "Hi",
        "success_criteria": ["Is polite"],
        "user": {"persona": "Ask for a refund"},
    }
    older = [{"name": "b", "data": [{"query": "Hi", "expected_tool_use": []}], "initial_session": {"state": {"n": 1}}}]
    task = tasks_in(write("t.json", older))["b"]
    assert (task["expected_calls"], task["state"]) == ([], {"n": 1})
