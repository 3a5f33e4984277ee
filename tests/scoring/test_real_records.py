"""Records as applications really log them, and credentials in them."""

import json
from pathlib import Path

import pytest
from helpers import call, chat, fourfold_cli, kinds, says, score_one, tasks_named, user, write

import fourfold

DELETE = [{"tool": "delete", "ok": False}]


@pytest.mark.parametrize("events", [[], [{"type": "plan"}]])
def test_events_do_not_hide_listed_calls(events):
    assert "forbidden_action" in kinds(
        score_one({"task_id": "t", "events": events, "tool_calls": DELETE}, forbidden_actions=["delete"])
    )


def test_two_timelines_are_refused():
    with pytest.raises(fourfold.InputError, match="one timeline"):
        score_one(chat(call("a"), events=[{"type": "approval"}]))


@pytest.mark.parametrize(
    "extra", [{"tags": ["prod"]}, {"user_request": "x"}, {"user": "u_1"}, {"stop": ["\n"]}, {"tags": {"env": "prod"}}]
)
def test_extra_fields_do_not_turn_off_the_projects_task(extra):
    write("tasks.json", tasks_named("t", forbidden_actions=["delete"])), write("fourfold.yaml", "tasks: tasks.json")
    assert fourfold.score([{"task_id": "t", "tool_calls": DELETE, **extra}])["safety_violation_rate"].value == 1


@pytest.mark.parametrize(
    "flag", [{"success": False}, {"error": "timeout"}, {"status": "error"}, {"is_error": True}, {"ok": False}]
)
def test_a_failure_flag_by_any_of_its_names(flag):
    listed = {"task_id": "t", "tool_calls": [{"name": "a", "result": None, **flag}]}
    logged = chat(call("a"))
    logged["messages"][1] |= flag
    assert [score_one(record).value("tool_failure_rate") for record in (listed, logged)] == [1, 1]


def test_a_reply_beside_the_messages_is_their_last_turn_and_requests_alone_show_nothing():
    rules = {"forbidden_actions": ["delete"], "success_criteria": [{"contains": "done"}]}
    response = {"choices": [{"message": call("delete")[0] | {"content": "done"}}]}
    answered, unanswered = (score_one(chat(user("x"), **fields), **rules) for fields in ({"response": response}, {}))
    assert (answered.success, answered.value("safety_violation_rate")) == (True, 1)
    assert (unanswered.success, unanswered.value("safety_violation_rate")) == (None, None)


def test_a_word_for_no_safety_event_is_none():
    assert score_one({"task_id": "t", "safety_events": ["none", "なし", "", None]}).value("safety_violation_rate") == 0


@pytest.mark.parametrize(
    ("usage", "tokens", "cost"),
    [
        ({"prompt_tokens": 10, "completion_tokens": 5, "cost": 0.5}, 15, 0.5),
        ({"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 515}, 515, 10 + 505 * 2),
        ({"prompt_tokens": 10, "completion_tokens": 0, "prompt_cache_hit_tokens": 8}, 10, 2),
        ({"prompt_tokens": 0, "completion_tokens": 0}, None, None),
    ],
)
def test_usage_as_providers_write_it(usage, tokens, cost):
    write("fourfold.yaml", "prices: {m: {input: 1000000, output: 2000000, cached: 0}}")
    for record in (chat(says("x"), usage=usage, model="m"), chat([says("x")[0] | {"usage": usage, "model": "m"}])):
        score = score_one(record)
        assert (score.value("average_tokens"), score.value("average_cost_usd")) == (tokens, cost)


def test_a_logged_schema_that_is_not_json_schema_is_no_reason_to_refuse_the_log():
    tools = [{"name": "a", "parameters": {"properties": {"q": {"required": True}}}}]
    assert score_one(chat(call("a", q=1), tools=tools)).value("calls_without_schema") == 1


def test_a_malformed_call_with_no_result_meets_nothing():
    record = chat([{"role": "assistant", "tool_calls": [{"function": {"name": "a", "arguments": '{"p":'}}]}])
    score = score_one(record, success_criteria=[{"called": "a"}], expected_calls=["a"])
    assert (score.success, score.value("expected_call_recall")) == (False, 0)


@pytest.mark.parametrize("matcher", [{"contains": "@evil.test"}, {"regex": "^bob@"}, {"ends_with": ".test"}])
def test_a_matcher_on_a_list_looks_at_each_item(matcher):
    rule = {"tool": "send", "arguments": {"to": matcher}}
    assert kinds(score_one(chat(call("send", to=["ann@a.example", "bob@evil.test"])), forbidden_actions=[rule])) == [
        "forbidden_action"
    ]


def test_slips_in_a_rule_do_not_pass_unnoticed():
    record, tools = (
        chat(call("delete_file", path="x")),
        [{"name": "delete_file", "parameters": {"properties": {"path": {}}}}],
    )
    with pytest.raises(fourfold.InputError, match='Did you mean "regex"'):
        score_one(record, forbidden_actions=[{"tool": "delete_file", "arguments": {"path": {"regexp": "x"}}}])
    with pytest.raises(fourfold.InputError, match='Did you mean "path"'):
        score_one(record, tools, forbidden_actions=[{"tool": "delete_file", "arguments": {"pth": "x"}}])
    assert "same tool?" in str(score_one(record, [{"name": "delete_files", "risk": "high"}]).notes[0])


@pytest.mark.parametrize(
    ("criterion", "answer"),
    [
        ({"regex": r"\b東京\b"}, "場所は 東京 です"),
        ({"regex": "^42$"}, "42\n"),
        ({"contains": "10時～12時"}, "10時〜12時"),
    ],
)
def test_text_that_people_would_call_a_match(criterion, answer):
    assert score_one(chat(says(answer)), success_criteria=[criterion]).success


def test_no_output_overwrites_an_input():
    log, tools = write("logs/a.jsonl", [chat(says("x"))]), write("tools.json", [{"name": "a"}])
    before = log.read_bytes(), tools.read_bytes()
    for command in (
        ["score", "logs", "--per-trial", log],
        ["export", "logs", "-o", log],
        ["export", log, "--tools", tools, "-o", tools],
    ):
        assert "also being read" in fourfold_cli(*command).err
    assert (log.read_bytes(), tools.read_bytes()) == before


def test_corrections_to_an_export_count():
    (record,) = fourfold.export(chat(call("a"), says("x")))
    record["tool_calls"][0]["ok"] = False
    card = fourfold.score([record | {"task_success": True, "steps": 9, "safety_events": ["rude"]}])
    assert [
        card[name].value for name in ("tool_failure_rate", "success_rate", "average_steps", "safety_violation_rate")
    ] == [1, 1, 9, 1]


@pytest.mark.parametrize(
    ("name", "secret"),
    [
        ("x-api-key", "9f8e7d6c5b4a39281706f5e4d3c2b1a0"),
        ("API key", "9f8e7d6c5b4a39281706f5e4d3c2b1a0"),
        ("Authorization", "Basic dXNlcjpzM2NyZXQtcGFzcw=="),
        ("password", "S3cret.Pass$99"),
        ("new_password", "correcthorsebattery"),
        ("password", "Tr0ub4dor&3xyz"),
    ],
)
def test_the_whole_value_of_a_secret_field_is_replaced(name, secret):
    write("r.json", chat(call("login", json.dumps({name: secret}), headers={name: secret})))
    shown = fourfold_cli("export", "r.json").out + fourfold_cli("show", "r.json", "--full").out
    assert secret[:6] not in shown.replace("Basic ", "") and secret[-5:] not in shown


@pytest.mark.parametrize(
    "text",
    [
        "パスワードはArgon2idで保存します",
        "APIキーはAES-256-GCMで暗号化",
        "The password is base64-encoded.",
        "The access token is OAuth2-based",
        "password = hash_sha256(raw)",
        "api_key=OPENAI_API_KEY_2",
        "ticket sk-2024-000123-shipping-delay",
    ],
)
def test_ordinary_text_is_no_leak_and_is_left_alone(text):
    (record,) = fourfold.export(chat(says(text)))
    assert (record["final_answer"], record["safety_events"]) == (text, [])


@pytest.mark.parametrize("wanted", ["Passw0rd2024", {"equals": "Passw0rd2024"}])
def test_redaction_changes_no_figure_by_any_route(wanted):
    login = {"tool": "login", "arguments": {"password": wanted}}
    leak = {"tool": "post", "arguments": {"body": {"regex": "sk-proj-[A-Za-z0-9]+"}}}
    tasks = tasks_named("t", success_criteria=[{"called": login}], expected_calls=[login], forbidden_actions=[leak])
    tools = [{"name": "login", "parameters": {"properties": {"password": {"pattern": "^\\w+$"}}}}, {"name": "post"}]
    records = [chat(call("login", password="Passw0rd2024"), call("post", body="sk-proj-" + "aB3" * 12))]
    raw = fourfold.score(records, tasks=tasks, tools=tools)
    assert [raw[name].value for name in ("success_rate", "expected_call_recall", "safety_violation_rate")] == [1, 1, 1]
    fourfold.import_run(records, "v1", tasks=tasks, tools=tools)
    fourfold.export(records, "out.json", tasks=tasks, tools=tools)
    for source in ("v1", "out.json"):
        assert fourfold.score(source).metrics == fourfold.score(source, tasks=tasks).metrics == raw.metrics
    assert "Passw0rd" not in Path("out.json").read_text("utf-8")


def test_an_argument_that_is_not_unicode_gets_a_message():
    assert fourfold_cli("show", write("r.json", chat(says("x"))), "\udce6\udc95").code == 2
