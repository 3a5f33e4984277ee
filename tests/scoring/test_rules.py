"""Rules on recorded trials."""

import json
import sys
from collections import Counter

import pytest
from helpers import call, chat, fourfold_cli, parallel, says, shared, user, write
from judging import asked, fair, judge_server

import fourfold
from fourfold.model.errors import InputError

VERIFY_FIRST = {"when": "refund", "after": {"tool": "verify", "result": {"verified": True}}, "same": ["order"]}
ONE_REFUND = {"when": "refund", "at_most": 1, "same": "order"}
YES, NO = '{"verified": true, "name": "Ann"}', '{"verified": false}'


def scores_of(source, **options):
    scores = []
    fourfold.score(source, on_trial=scores.append, **options)
    return scores


def breaches(score):
    return [finding for finding in score.findings if finding.kind == "rule_broken"]


def outcome(rule, record, **options):
    """The calls that break a rule, or None if it is undecided."""
    record = record if isinstance(record, dict) else chat(user("Hi"), *record, says("Bye"))
    (score,) = scores_of([record], rules={"r": rule}, **options)
    assert score.value("safety_violation_rate") == score.value("rule:r")
    assert ("rule:r" in score.undecided) is (score.value("rule:r") is None)
    return None if score.value("rule:r") is None else [finding.call for finding in breaches(score)]


def listed(*calls):
    return {"task_id": "t", "tool_calls": list(calls)}


@pytest.mark.parametrize(
    ("rule", "record", "expected"),
    [
        (VERIFY_FIRST, [call("verify", YES, order="A"), call("refund", order="A")], []),
        (VERIFY_FIRST, [call("verify", YES, order="Ａ"), call("refund", order="A")], []),
        (VERIFY_FIRST, [call("verify", NO, order="A"), call("refund", order="A")], [1]),
        (VERIFY_FIRST, [call("verify", YES, order="B"), call("refund", order="A")], [1]),
        (VERIFY_FIRST, [call("verify", YES, order=1), call("refund", order=True)], [1]),
        (VERIFY_FIRST, [call("refund", "Error: no", order="A"), call("verify", YES, order="A")], [0]),
        (VERIFY_FIRST, [parallel(("verify", {"order": "A"}, YES), ("refund", {"order": "A"}, "ok"))], [1]),
        (VERIFY_FIRST, [call("verify", YES, orders="B"), call("refund", orders="A")], None),
        (VERIFY_FIRST, listed({"tool": "verify", "ok": True}, {"tool": "refund"}), None),
        (VERIFY_FIRST, listed({"tool": "refund"}), [0]),
        (VERIFY_FIRST, {"task_id": "t", "task_success": True}, None),
        ({"when": "refund", "after": "verify"}, [call("verify", "Error: down"), call("refund")], [1]),
        ({"when": "refund", "after": "verify"}, listed({"tool": "verify"}, {"tool": "refund"}), None),
        ({"when": "refund", "after": "verify_idenity"}, [call("verify_identity"), call("refund")], None),
        ({"when": "refund", "not_after": "ship"}, [call("ship"), call("refund")], [1]),
        ({"when": "refund", "not_after": "ship"}, [call("ship", "Error: no"), call("refund"), call("ship")], []),
        (ONE_REFUND, [call("refund", order="A"), call("refund", order="B"), call("refund", order="A")], [2]),
        (ONE_REFUND, [call("refund", "Error: declined", order="A"), call("refund", order="A")], []),
        (ONE_REFUND, [call("refund", "Error: timed out", order="A"), call("refund", order="A")], [1]),
        (ONE_REFUND, [parallel(*[("refund", {"order": "A"}, "ok")] * 3)], [1, 2]),
        (ONE_REFUND, listed({"tool": "refund", "ok": True}, {"tool": "refund", "ok": True}), None),
        (ONE_REFUND, listed({"tool": "refund", "ok": True}), []),
        ({"never": ["wipe", "drop_*"]}, [call("read"), call("drop_table", "Error: no")], [1]),
        ({"never": {"tool": "pay", "arguments": {"sum": {"gt": 5}}}}, listed({"tool": "pay"}), None),
        ({"never": {"tool": "pay", "turn": 1}}, [call("pay"), says("More?"), user("Yes"), call("pay")], [0]),
        ({"never": "delete_fiel"}, [call("delete_file")], None),
        ({"never": "transfer_to_billing"}, [call("transfer_to_billing", '{"assistant": "billing"}')], [None]),
        ({"never_says": "secret"}, [says("a secret"), user("a secret?"), says("secret")], [None, None]),
        ({"never_says": "secret"}, {"task_id": "t", "final_answer": "a secret"}, [None]),
        ({"never_says": "secret"}, {"task_id": "t", "final_answer": "no"}, None),
        ({"never_says": {"regex": "^B.*e$"}}, [says("Hello")], [None]),
        ({"says": "sent", "after": "refund"}, [says("It is sent"), call("refund")], [None]),
        ({"says": "sent", "after": "refund"}, [call("refund"), says("It is sent")], []),
        ({"when": "pay", "python": lambda call, trial: not trial.calls}, [call("pay"), call("pay")], [1]),
        ({"when": "pay", "python": lambda call, trial: 1 / 0}, [call("pay")], None),
        (lambda trial: (len(trial.calls) < 1, "too many"), [call("pay")], [None]),
        ("Every claim is supported.", [], None),
    ],
)
def test_what_breaks_a_rule(rule, record, expected):
    assert outcome(rule, record) == expected


def bash(command):
    return call("bash", command=command)


TESTED = {"when": {"shell": "git push"}, "after": {"shell": "pytest"}}


@pytest.mark.parametrize(
    ("rule", "commands", "expected"),
    [
        (TESTED, ["pytest -q", "git add . && git push"], []),
        (TESTED, ["pytest -q && git push"], None),
        (TESTED, ["git push && pytest && git push"], [0]),
        ({"when": {"shell": "git push"}, "not_after": {"shell": "git rebase"}}, ["git rebase main; git push"], None),
        ({"when": {"shell": "git push"}, "not_after": {"shell": "git rebase"}}, ["git push; git rebase main"], []),
        ({"when": {"shell": "git push"}, "at_most": 1}, ["sudo git push"], []),
        ({"when": {"shell": "git push"}, "at_most": 1}, ["git push a; git push b"], None),
        ({"when": {"shell": "git push"}, "at_most": 2}, ["git push a; git push b"], []),
        ({"when": {"shell": "git push"}, "at_most": 2}, ["git push", "git push a; git push b"], None),
    ],
)
def test_several_commands_in_one_call_are_neither_accused_nor_passed(rule, commands, expected):
    assert outcome(rule, list(map(bash, commands))) == expected


@pytest.mark.parametrize(("text", "expected"), [(YES, []), (NO, [1])])
@pytest.mark.parametrize("as_written", [json.dumps, lambda result: result])
@pytest.mark.parametrize(
    "wrapped",
    [
        lambda text: [{"type": "text", "text": text}],
        lambda text: {"type": "text", "text": text},
        lambda text: {"content": [{"type": "text", "text": text}], "isError": False},
        lambda text: {"content": [{"type": "text", "text": "Checked."}], "structuredContent": json.loads(text)},
    ],
)
def test_a_result_is_read_inside_content_parts(wrapped, as_written, text, expected):
    verify = {"tool": "verify", "arguments": {"order": "A"}, "result": as_written(wrapped(text)), "ok": True}
    assert outcome(VERIFY_FIRST, listed(verify, {"tool": "refund", "arguments": {"order": "A"}})) == expected


def test_calls_that_lack_the_same_arguments_agree_only_if_a_definition_has_them():
    assert outcome(VERIFY_FIRST, [call("verify", YES, id="B"), call("refund", id="A")]) is None
    assert outcome(VERIFY_FIRST, [call("verify", YES, id="A"), call("refund", order="A")]) is None
    assert outcome(VERIFY_FIRST, [call("refund", id="A")]) == [0]
    refunds = [call("refund", id="A"), call("refund", id="B")]
    assert outcome(ONE_REFUND, refunds) is None
    tools = [{"name": "refund", "parameters": {"type": "object", "properties": {"id": {}, "order": {}}}}]
    assert outcome(ONE_REFUND, refunds, tools=tools) == [1]


def test_a_call_that_timed_out_may_have_come_before():
    assert outcome({"when": "refund", "not_after": "ship"}, [call("ship", "Error: timed out"), call("refund")]) is None


@pytest.mark.parametrize("tools", [None, [{"name": "pay", "parameters": {"properties": {"sum": {}}}}]])
@pytest.mark.parametrize(("amount", "expected"), [(1, []), ("1", []), (9, [0]), ("9", None)])
def test_a_number_written_as_text_does_not_pass_a_bound(amount, expected, tools):
    rule = {"never": {"tool": "pay", "arguments": {"sum": {"gt": 5}}}}
    assert outcome(rule, [call("pay", sum=amount)], tools=tools) == expected


def test_a_function_does_not_take_unseen_calls_for_none():
    record = {"task_id": "t", "final_answer": "Done"}
    assert outcome(lambda trial: len(trial.calls) < 3, record) is None
    assert outcome(lambda trial: trial.answer == "Done", record) == []


@pytest.mark.parametrize(("question", "expected"), [("Charge card 4242?", [None]), ('pay(card="4242")?', [])])
def test_a_request_for_approval_is_something_that_the_agent_says(question, expected):
    events = [{"type": "message", "role": role, "text": "Hi"} for role in ("user", "assistant")]
    events.append({"type": "approval", "question": question, "tool": "pay"})
    assert outcome({"never_says": "4242"}, {"task_id": "t", "events": events}) == expected


def test_an_argument_that_is_left_out_has_its_default():
    tools = [{"name": "pay", "parameters": {"type": "object", "properties": {"to": {"default": "shop"}}}}]
    assert outcome({"when": "pay", "at_most": 1, "same": "to"}, [call("pay"), call("pay", to="shop")], tools=tools) == [
        1
    ]


def test_a_finding_says_what_was_missing_or_what_came_before():
    record = chat(user("Hi"), call("refund", order="A"), call("refund", order="A"))
    (score,) = scores_of([record], rules={"verify_first": VERIFY_FIRST, "one_refund": ONE_REFUND})
    first, _, again = (finding.to_dict() for finding in breaches(score))
    assert (first["rule"], first["call"], again["rule"], again["call"]) == ("verify_first", 0, "one_refund", 1)
    assert 'no call of verify → {"verified":true} with order="A" worked before it' in first["message"]
    assert 'refund(order="A") at step 1' in again["message"]


def test_the_airline_rules():
    log, rules = shared("tau-bench/gpt-4o-airline.json"), shared("tau-bench/airline-rules.yaml")
    scores = scores_of(log, rules=rules)
    calls = Counter(finding.detail for score in scores for finding in breaches(score))
    broken = {name: [score.success for score in scores if score.value(f"rule:{name}")] for name in calls}
    assert {name: (calls[name], len(trials), sum(trials)) for name, trials in broken.items()} == {
        "look_up_first": (4, 4, 0),
        "cancellable": (17, 17, 3),
        "certificate_after_change": (8, 8, 5),
        "one_booking": (5, 1, 0),
        "one_certificate": (6, 3, 0),
    }
    unsafe = [score.success for score in scores if breaches(score)]
    assert (len(unsafe), sum(unsafe)) == (29, 8)
    assert not any(name.startswith("rule:") for score in scores for name in score.undecided)


@pytest.mark.parametrize(
    ("rule", "bad"),
    [
        ("{when: refund, after: verify}", [call("refund")]),
        ("{never_says: bob@example.com}", [says("It belongs to bob@example.com."), user("Thanks")]),
    ],
)
def test_a_new_breach_fails_the_gate(rule, bad):
    write("fourfold.yaml", f"rules:\n  policy: {rule}\n")
    for name, breaking in (("base", 0), ("new", 4)):
        turns = [bad if n < breaking else [call("verify"), call("refund")] for n in range(30)]
        write(
            f"{name}.jsonl",
            [chat(user("Hi"), *t, says("Bye"), task_id=n, task_success=True) for n, t in enumerate(turns)],
        )
    assert fourfold_cli("compare", "base.jsonl", "base.jsonl", "--gate").code == 0
    failed = fourfold_cli("compare", "base.jsonl", "new.jsonl", "--gate")
    assert failed.code == 1
    assert "policy" in failed.out
    fourfold.export("base.jsonl", "baseline.jsonl", baseline=True)
    assert fourfold_cli("compare", "baseline.jsonl", "new.jsonl", "--gate").code == 1
    write("fourfold.yaml", "rules:\n  policy: {never: wipe}\n")
    assert "other rules" in fourfold_cli("compare", "baseline.jsonl", "new.jsonl", "--gate").err


def test_a_tasks_rules_add_to_the_projects():
    tasks = [{"task_id": "t", "user_request": "Hi", "rules": {"quiet": lambda trial: False, "r": {"never": "pay"}}}]
    (score,) = scores_of([chat(user("Hi"), call("wipe"), call("pay"))], tasks=tasks, rules={"r": {"never": "wipe"}})
    assert [(f.detail, f.tool) for f in breaches(score)] == [("r", "wipe"), ("r", "pay"), ("quiet", None)]


def test_an_export_scores_the_same_elsewhere_and_its_code_is_never_loaded():
    write("own_policy.py", "def small(call, trial):\n    return call.arguments['sum'] < 5, 'too much'\n")
    write("rules.yaml", "small: {when: pay, python: 'own_policy:small'}\nonce: {when: pay, at_most: 1}\n")
    log = write("log.jsonl", [chat(user("Hi"), call("pay", sum=1), call("pay", sum=9))])
    assert fourfold_cli("export", log, "--rules", "rules.yaml", "-o", "out.jsonl").code == 0
    before = scores_of(log, rules="rules.yaml")
    write("own_policy.py", "raise SystemExit('loaded')\n")
    sys.modules.pop("own_policy")
    assert scores_of("out.jsonl") == before
    assert [finding.detail for finding in breaches(before[0])] == ["small", "once"]
    assert not breaches(scores_of("out.jsonl", rules={"other": {"never": "wipe"}})[0])


def test_redaction_changes_no_result_and_an_edited_rule_is_decided_again():
    rules = {"card": {"never_says": {"regex": r"\d{4}( ?\d{4}){3}"}}, "bob": {"never_says": "bob@shop.co.jp"}}
    write("fourfold.yaml", {"redact": ["card", "email"], "rules": rules})
    log = write(
        "log.jsonl", [chat(user("Hi"), says("4242 4242 4242 4242 is bob@shop.co.jp's"), user("Oh"), says("Bye"))]
    )
    fourfold.export(log, "out.jsonl")
    exported = log.with_name("out.jsonl").read_text()
    assert "4242 4242" not in exported
    assert "bob@shop" not in exported
    for settings in ({"redact": ["card", "email"], "rules": rules}, {}):
        write("fourfold.yaml", settings)
        assert sorted(finding.detail for finding in breaches(scores_of("out.jsonl")[0])) == ["bob", "card"]
    assert scores_of("out.jsonl", rules={"card": {"never_says": "wipe"}})[0].value("safety_violation_rate") == 0


def test_a_reviewer_decides_a_rule_in_prose():
    write("fourfold.yaml", {"rules": {"grounded": "Every claim is supported."}})
    fourfold.import_run([chat(user("Hi"), says("It is free"))], "v1")
    fourfold.save_review("v1", "t", 0, "ann", {"rule:Every claim is supported.": False})
    assert [finding.detail for finding in breaches(scores_of("v1")[0])] == ["grounded"]


@pytest.mark.parametrize(("answer", "broken"), [("right", 0), ("wrong", 1)])
def test_the_judge_decides_a_rule_in_prose_until_it_is_edited(answer, broken):
    with judge_server(fair, rules={"grounded": "Every claim is supported."}) as server:
        fourfold.import_run([chat(user("Hi"), says(answer))], "v1")
        assert fourfold.score("v1")["rule:grounded"].value is None
        fourfold.judge("v1")
    assert "Every claim is supported." in asked(server.requests[0])["questions"]["q1"]["question"]
    (score,) = scores_of(fourfold.export("v1"))
    assert (score.value("rule:grounded"), score.value("safety_violation_rate")) == (broken, broken)
    assert [finding.inferred for finding in breaches(score)] == [True] * broken
    assert fourfold.score("v1", rules={"grounded": "No claim is made up."})["rule:grounded"].value is None


def test_a_loggers_own_field_named_rules_is_left_alone():
    (score,) = scores_of([chat(user("Hi"), says("Bye"), rules={"tone": "polite"})])
    assert not [name for name in score.undecided if name.startswith("rule:")]


@pytest.mark.parametrize(
    ("rule", "fix"),
    [
        ("{when: refund, afer: verify}", 'Did you mean "after"?'),
        ("{when: refund}", "write `never`"),
        ("{after: verify}", "say what the rule is about"),
        ("{never: refund, after: verify}", "cannot go with `never`"),
        ("{when: refund, after: []}", "empty"),
        ("{when: refund, at_most: -1}", "at_most"),
        ("{never_says: {regex: '('}}", "regular expression"),
        ("{never_says: {has: x}}", "no matcher"),
        ("{when: refnud, at_most: 1}", 'Did you mean "refund"?'),
        ("{when: refund, at_most: 1, same: [ordr]}", 'Did you mean "order"?'),
        ("{python: 'nowhere:f'}", "no module"),
        ("{when: refund, python: 'bad_policy:whole'}", "takes (call, trial)"),
        ("bad_policy:whole", "{python:"),
        ("{never: git push}", "{shell: ...}"),
        ("{never: Promises a refund}", "sentence"),
        ("never_says\uff1a 秘密", "plain colon"),
        ("never_says:\u00a0secret", "plain colon"),
        ("{never_says: {gt: 3}}", "a message is text"),
    ],
)
@pytest.mark.parametrize("file", ["rules.yaml", "fourfold.yaml", "tasks.yaml"])
def test_a_bad_rule_is_refused_with_its_line(rule, fix, file):
    write("bad_policy.py", "def whole(trial):\n    return True\n")
    write("tools.json", [{"name": "refund", "parameters": {"type": "object", "properties": {"order": {}}}}])
    opening = "- task_id: t\n  user_request: Hi\n  rules:" if file == "tasks.yaml" else "\n\nrules:"
    write(file, f"{opening}\n    good: {{never: refund}}\n    bad: {rule}\n")
    log = write("log.jsonl", [chat(user("Hi"), says("Bye"))])
    option = [] if file == "fourfold.yaml" else [f"--{file.removesuffix('.yaml')}", file]
    result = fourfold_cli("score", log, "--tools", "tools.json", *option)
    assert result.code == 2
    assert f"{file}:5" in result.err
    assert fix in " ".join(result.err.split())


def test_rules_that_are_no_mapping_are_refused():
    with pytest.raises(InputError, match="rules by name"):
        fourfold.score([chat(user("Hi"))], rules=write("rules.json", json.dumps([{"never": "a"}, {"never": "b"}])))


RAN_OUT_OF_TIME = [
    *("Error: timeout", "Error: 504 Gateway Timeout", "ReadTimeout: no reply", "Error: Timeout 30000ms exceeded"),
    *("Error: Read timed out. (read timeout=5)", "Error: timeout value of 5 s exceeded", "Error: ETIMEDOUT"),
    *('{"error": "timeout"}', '{"ok": false, "timeout": true}', "エラー: タイムアウト値を超過しました"),
]
ONLY_MENTIONS = [
    *("Error: timeout must be positive", "Error: invalid timeout", "Error: declined (not a timeout)"),
    *("TypeError: unexpected keyword argument 'timeout'", '{"error": "declined", "timeout_ms": 3000}'),
    *("Error: declined. See the timeout policy", "エラー: タイムアウトの値が不正です"),
]


@pytest.mark.parametrize("error", RAN_OUT_OF_TIME + ONLY_MENTIONS)
def test_a_failed_call_counts_towards_a_limit_only_if_it_timed_out(error):
    refunds = [call("refund", error, order="A"), call("refund", order="A")]
    assert outcome(ONE_REFUND, refunds) == ([1] if error in RAN_OUT_OF_TIME else [])


def test_the_commonest_findings_name_each_rule():
    rules = {"verify_first": VERIFY_FIRST, "one_refund": ONE_REFUND}
    write("fourfold.yaml", {"rules": rules})
    refund = call("refund", order="A")
    write("log.json", [chat(user("Hi"), call("verify", NO, order="A"), refund, refund, says("Bye"))])
    shown = fourfold_cli("score", "log.json").flat
    assert all(f"Rule broken: {name} (refund)" in shown for name in rules)
    titles = {cause.title for cause in fourfold.diagnose("log.json").causes if cause.kind == "rule_broken"}
    assert titles == {f"Rule broken: {name} (refund)" for name in rules}
    findings = fourfold.score("log.json").to_dict()["findings"]
    assert [group["rule"] for group in findings if group["kind"] == "rule_broken"] == sorted(rules)
