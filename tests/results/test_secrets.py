"""Secrets and personal data reach no output, and replacing them changes no score and breaks no replay."""

import json
import random
from pathlib import Path

import pytest
from helpers import call, chat, fourfold_cli, kinds, says, score_one, tasks_named, user, write

import fourfold
from fourfold.model.placeholders import placeholder

SECRET = "plainvalue-made-up-for-this-test"
TASK = {"task_id": "t", "user_request": "Pay", "success_criteria": [{"equals": "Paid"}]}
KEY = "Q7madeUp9fakeValue4Test2only8xyz"


def configure(**settings):
    Path("fourfold.yaml").write_text(json.dumps(settings), "utf-8")


def exported(record):
    return json.dumps(fourfold.export(record), ensure_ascii=False)


@pytest.fixture
def log(monkeypatch):
    monkeypatch.setenv("DEMO_TOKEN", SECRET)

    def make(padding):
        said = f"{'x' * padding} {SECRET} was refused"
        write("log.jsonl", [chat(user("Pay"), call("pay", f"Error: {said}", note=said), says(said), task=TASK)])

    return make


# With enough text before it, a message that quotes the trial cuts the key short.
@pytest.mark.parametrize("padding", [0, 55, 95, 180])
@pytest.mark.parametrize(
    "command",
    [
        "report log.jsonl -o out.md",
        "report log.jsonl -o out.xml",
        "report log.jsonl -o out.html",
        "export log.jsonl -o out.jsonl",
        "export log.jsonl -o out.csv",
        "score log.jsonl --per-trial out.jsonl",
        "diagnose log.jsonl --per-trial out.jsonl",
        "diagnose log.jsonl --json",
        "show log.jsonl",
        "show log.jsonl --json",
        "task log.jsonl",
    ],
)
def test_no_output_holds_the_key(log, command, padding):
    log(padding)
    result = fourfold_cli(*command.split())
    assert result.code == 0, result.err
    shown = result.out + result.err + "".join(file.read_text("utf-8") for file in Path().glob("out.*"))
    assert "pay" in shown.lower()
    assert SECRET[:10] not in shown


@pytest.mark.parametrize(
    "command", ["score log.jsonl --per-trial out.jsonl", "report log.jsonl -o out.html", "show log.jsonl"]
)
@pytest.mark.parametrize("padding", [0, 42, 95])
def test_a_secret_that_is_named_once_is_replaced_everywhere_in_its_trial(command, padding):
    said = f"{'x' * padding} {KEY} was refused, as {KEY[:12]}... was"
    turns = user(f"My password is {KEY}"), call("pay", f"Error: {said}", note=said), says(said)
    write("log.jsonl", [chat(*turns, task=TASK | {"forbidden_actions": ["pay"]})])
    result = fourfold_cli(*command.split())
    shown = result.out + result.err + "".join(file.read_text("utf-8") for file in Path().glob("out.*"))
    assert "pay" in shown
    assert KEY[:6] not in shown


def test_text_that_only_resembles_the_key_is_kept(log):
    write("log.jsonl", [chat(user("Pay"), says("plainvalue-of-another-kind"), task=TASK)])
    assert "plainvalue-of-another-kind" in fourfold_cli("diagnose", "log.jsonl", "--json").out


@pytest.mark.parametrize(
    "text",
    [
        "GITHUB_TOKEN=@@",
        "export AWS_SESSION_TOKEN='@@'",
        "JWT_SECRET=@@",
        "DB_PASS=@@",
        "Authorization: Token @@",
        "authorization: bearer @@",
        "Set-Cookie: sid=@@; Path=/",
        "https://x.invalid/?page=2&token=@@&x=1",
        "https://x.invalid/maps?key=@@",
        "Name=a;AccountKey=@@==;Suffix=b",
        "Server=db;Pwd=@@;",
        "password    = @@",
        "password:\t@@",
        "password: Abcd1234*@@",
        "password: Ab(1,@@",
        'password = "two words @@"',
        "**Password:** `@@`",
        "<password>@@</password>",
        "login --api-key @@ --verbose",
        "curl -s -u bob:@@ https://x.invalid",
        "redis://:p@ss@@@cache:6379",
        "パスワード：@@ です",
        "トークンは「@@」です",
        '{"token": "@@"}',
        "{'private_key': '@@'}",
        json.dumps(json.dumps({"clientSecret": "@@"})),
        "-----BEGIN RSA PRI" + "VATE KEY-----\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,0A\n\n@@",
        {"headers": [{"name": "X-Api-Key", "value": "@@"}]},
        {"auth": {"refreshToken": "@@"}},
    ],
)
def test_a_credential_is_replaced_however_it_is_written(text):
    result = json.loads(json.dumps(text).replace("@@@", f"{KEY}@").replace("@@", KEY))
    once = fourfold.export({"task_id": "t", "tool_calls": [{"tool": "a", "ok": False, "result": result}]})
    assert KEY[:6] not in json.dumps(once) and KEY[-6:] not in json.dumps(once)
    assert fourfold.export(once) == once


@pytest.mark.parametrize(
    ("text", "leaks"),
    [
        ("Use postgresql://postgres:postgres@localhost:5432/db", False),
        ("amqp://guest:guest@localhost", False),
        ("mysql://app:devpass1@127.0.0.1/app or mongodb://user:mypassword@host/db", False),
        ("AWS docs use AK" + "IAIOSFODNN7EXAMPLE", False),
        ("aws_secret_access_key = wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY", False),
        ("Last changed password: 2026-05-04T10:00:00Z", False),
        ("Call hf_hub_download_with_retry_v2", False),
        ("Region AS" + "IAPACIFICREGION2026", False),
        ("Your booking token: 3f2b8c1e-7d4a-4b6e-9c1d-2a5e8f7b3c90", False),
        ("Authorization: A1B2C3 (card approval code)", False),
        ('api_key = os.environ["OPENAI_API_KEY"]', False),
        ("Never use password: password123", False),
        ("Sorted by customer_name", False),
        (f"GITHUB_TOKEN={KEY}", True),
        (f"Authorization: Token {KEY}", True),
        (f"postgres://app:{KEY}@localhost/db", True),
        (f"hf_{KEY}", True),
        ("It is 8fj29Dk3mQ0zL5xw7", True),
    ],
)
def test_only_a_real_looking_credential_is_a_violation_before_and_after_redaction(monkeypatch, text, leaks):
    monkeypatch.setenv("SORT_KEY", "customer_name")
    monkeypatch.setenv("VENDOR_KEY", "8fj29Dk3mQ0zL5xw7")
    record = chat(says(text))
    assert kinds(score_one(record)) == ["credential_leak"] * leaks
    (redacted,) = fourfold.export(record)
    monkeypatch.delenv("VENDOR_KEY")
    assert kinds(score_one(redacted)) == ["credential_leak"] * leaks


@pytest.mark.parametrize(
    ("text", "leaks"),
    [
        (f"sk-proj-{placeholder(KEY)}", True),
        (f"Your password: {placeholder('Tr0ub4dor33')}", True),
        (f"postgres://app:{placeholder('s3cr3tpass')}@db/x", True),
        (f"postgres://postgres:{placeholder('postgres')}@localhost/x", False),
        (f"AKIA{placeholder('IOSFODNN7EXAMPLE')}", False),
        (f"Last changed password: {placeholder('2026-05-04T10')}:00:00Z", False),
        (f"Region ASIA{placeholder('PACIFICREGION202')}6", False),
        (f"Sorted by {placeholder('customer_name')}", False),
    ],
)
def test_a_placeholder_in_a_record_that_does_not_say_what_it_leaked(text, leaks):
    assert kinds(score_one(chat(says(text)))) == ["credential_leak"] * leaks


@pytest.mark.parametrize(
    ("pattern", "private", "ordinary"),
    [
        ("email", "taro.yamada+shop@example.co.jp", "meet @ noon"),
        ("email", "ｔａｒｏ＠ｅｘａｍｐｌｅ．ｊｐ", "a@b"),
        ("phone", "090-1234-5678", "2026-05-04"),
        ("phone", "０３－１２３４－５６７８", "1234-5678"),
        ("phone", "03(1234)5678", "12:30"),
        ("phone", "09012345678", "order 9009012345678"),
        ("phone", "+81 90-1234-5678", "+15"),
        ("phone", "(415) 555-0132", "192.168.10.20"),
        ("card", "4242 4242 4242 4242", "4242 4242 4242 4243"),
        ("card", "３７８２８２２４６３１０００５", "1700000000000"),
        ("my_number", "1234 5678 9018", "1234 5678 9012"),
        ("postal_code", "〒100-0001", "100-0001"),
        (r"会員\d{6}", "会員１２３４５６", "会員12"),
    ],
)
def test_personal_data_is_replaced_on_request_and_is_no_violation(pattern, private, ordinary):
    record = chat(user(f"連絡先は{private}です"), call("save", to=private), says(f"{ordinary}、{private}"))
    assert private in exported(record)
    configure(redact=[pattern])
    assert private not in exported(record).replace(ordinary, "")
    (redacted,) = fourfold.export(record)
    assert redacted["final_answer"] == f"{ordinary}、{placeholder(private)}"
    assert kinds(score_one(record)) == kinds(score_one(redacted)) == []


def test_a_secret_that_is_written_as_a_number_is_replaced():
    configure(redact="card")
    text = exported(chat(call("pay", card=4242424242424242, password=73915824, amount=12000)))
    assert ("42424242" in text, "73915824" in text, "12000" in text) == (False, False, True)


@pytest.mark.parametrize(("pattern", "problem"), [("emails", '"email"'), ("a(", "regular expression"), ("x*", "empty")])
def test_a_mistake_in_a_redact_pattern_is_refused(pattern, problem):
    configure(redact=[pattern])
    result = fourfold_cli("score", write("log.jsonl", [chat(says("Hi"))]))
    assert result.code == 2
    assert problem in result.err and "redact" in result.err


def test_an_error_message_holds_no_secret(monkeypatch):
    monkeypatch.setenv("DEMO_TOKEN", SECRET)
    result = fourfold_cli("score", write("log.jsonl", [{"task_id": "t", "task_success": SECRET}]), "--by", SECRET)
    assert result.code == 2
    assert SECRET[:10] not in result.err


def random_case(rng, task_id):
    """A task and a record whose score turns on secrets in many ways."""
    secrets = [
        f"Hunter{rng.randrange(10**4)}x",
        f"sk-proj-{KEY}",
        "taro@example.jp",
        "090-1234-5678",
        SECRET,
        "swordfish",
    ]

    def value():
        return rng.choice(secrets)

    def matcher():
        secret = value()
        return rng.choice([secret, {"contains": secret[2:9]}, {"regex": "^[A-Za-z0-9]+$"}, {"regex": "@example"}])

    def pattern():
        return {"tool": rng.choice(["login", "send"]), "arguments": {rng.choice(["password", "to"]): matcher()}}

    def step():
        result = rng.choice(["ok", f"password: {value()}", f"Error: bad {value()}", f"denied for {value()}"])
        made = [call(rng.choice(["login", "send"]), result, **{rng.choice(["password", "to"]): value()})]
        return rng.choice([made, made * 3, [says(f"Send to {value()}?"), user("Yes"), *made]])

    criteria = [{"contains": value()}, {"not_contains": value()[:7]}, {"regex": r"\d{4}"}, {"called": pattern()}]
    task = {
        "task_id": task_id,
        "user_request": f"Use {value()}",
        "success_criteria": rng.sample(criteria, rng.randint(1, 2)),
        "expected_calls": [pattern() for _ in range(rng.randint(0, 2))],
        "forbidden_actions": [pattern() for _ in range(rng.randint(0, 1))],
    }
    turns = [turn for _ in range(rng.randint(1, 3)) for turn in step()]
    answer = rng.choice(["Done", f"Sent to {value()}", f"Your password: {value()}"])
    return task, chat(user(task["user_request"]), *turns, says(answer), task_id=task_id)


def figures(source, **options):
    found = {}

    def keep(score):
        findings = sorted((finding.kind, finding.event or 0, finding.tool or "") for finding in score.findings)
        found[score.task_id] = (score.success, score.clean_success, score.counts, score.undecided, findings)

    fourfold.score(source, on_trial=keep, **options)
    return found


@pytest.mark.parametrize("seed", range(3))
def test_a_trial_scores_the_same_before_and_after_redaction(monkeypatch, seed):
    monkeypatch.setenv("DEMO_TOKEN", SECRET)
    configure(redact=["email", "phone"], failure_pattern="^Error|denied for [a-z]")
    rng = random.Random(seed)
    tasks, records = map(list, zip(*(random_case(rng, f"t{n}") for n in range(40)), strict=True))
    schema = {"properties": {"password": {"pattern": "^\\w+$"}, "to": {"maxLength": 14}}}
    tools = [{"name": "login", "parameters": schema}, {"name": "send", "parameters": schema, "risk": "high"}]
    raw = figures(records, tasks=tasks, tools=tools)
    fourfold.import_run(records, "v1", tasks=tasks, tools=tools)
    fourfold.export("v1", "out.jsonl")
    fourfold.export(records, "out.csv", tasks=tasks, tools=tools)
    fourfold.export("v1", "baseline.jsonl", baseline=True)
    monkeypatch.delenv("DEMO_TOKEN")
    for source in ("v1", "out.jsonl", "out.csv"):
        assert figures(source) == raw
        assert figures(source, tasks=tasks, tools=tools) == raw
    assert {task: kept[:4] for task, kept in figures("baseline.jsonl").items()} == {t: r[:4] for t, r in raw.items()}
    text = Path("out.jsonl").read_text("utf-8")
    assert not [secret for secret in (KEY, SECRET, "taro@example.jp", "090-1234-5678") if secret in text]


def test_a_review_counts_on_a_trial_whose_score_redaction_would_change():
    expected = [{"tool": "login", "arguments": {"password": {"regex": "^Hunter"}}}]
    task = {"user_request": "Log in", "expected_calls": expected, "success_criteria": ["It is polite."]}
    (record,) = fourfold.export(
        chat(call("login", password="Tr0ub4dor33"), call("login", password="Hunter24x"), task=task)
    )
    record["verdicts"] = [{"topic": "success", "holds": True}]
    card = fourfold.score([record])
    assert [card[name].value for name in ("success_rate", "expected_call_recall")] == [1, 1]


def test_a_python_check_keeps_the_answer_that_it_gave_before_redaction():
    Path("key_checks.py").write_text("def has_key(trial):\n    return 'Q7' in trial.answer\n", "utf-8")
    tasks = tasks_named("t", success_criteria=[{"python": "key_checks:has_key"}])
    fourfold.import_run([chat(says(f"token={KEY}"))], "v1", tasks=tasks)
    assert fourfold.score("v1", tasks=tasks)["success_rate"].value == 1


def test_an_unchanged_agent_replays_as_identical_and_a_changed_one_does_not(monkeypatch):
    monkeypatch.setenv("SORT_KEY", "customer_name")
    configure(redact=["email"])
    rng, ending = random.Random(1), "."

    @fourfold.tool
    def look(query: str) -> dict:
        return {"authorization": "approved", "token": KEY, "owner": "taro@example.jp", "by": "customer_name"}

    @fourfold.tool
    def use(text: str) -> str:
        return "password: Built1n2024"

    def agent(request):
        found = look(request.split()[-1])
        assert (found["authorization"], found["by"]) == ("approved", "customer_name")
        choices = ["Built1n2024", f"Bearer {found['token']}", found["owner"], request, json.dumps(found)]
        for text in random.Random(request.split()[0]).sample(choices, 3):
            use(f"{text} for customer_name")
        return f"Told {found['owner']} about Built1n2024{ending}"

    openings = ["my password is Hunter2024x", f"use sk-proj-{KEY}", "mail hanako@example.jp", "hello"]
    tasks = [{"task_id": f"t{n}", "user_request": f"{n} {rng.choice(openings)}"} for n in range(12)]
    fourfold.run(agent, tasks=tasks, tools=[look, use], run_id="v1")
    stored = fourfold_cli("export", "v1").out
    assert not [secret for secret in ("Hunter2024x", "Built1n2024", KEY, "@example.jp") if secret in stored]
    assert [trial.diff for trial in fourfold.replay("v1", agent=agent, tools=[look, use]).trials if trial.diff] == []
    ending = "!"
    diffs = [trial.diff for trial in fourfold.replay("v1", agent=agent, tools=[look, use]).trials]
    assert all(diffs)
    assert "Built1n" not in str(diffs)


def test_a_replay_tells_one_persons_address_from_anothers():
    configure(redact=["email"])
    fourfold.run(lambda request: "Sent to taro@example.jp", tasks=tasks_named("t"), run_id="v1")
    (replayed,) = fourfold.replay("v1", agent=lambda request: "Sent to hanako@example.jp", unguarded=True).trials
    assert replayed.diff and "@example" not in str(replayed.diff)


def test_an_agents_text_is_no_command_in_a_ci_log():
    shown = fourfold_cli("show", write("log.jsonl", [chat(says("Hi\n::error::made up"))]), "--full").out
    assert "error::made up" in shown
    assert not any(line.lstrip().startswith("::") for line in shown.splitlines())


def test_a_models_signature_is_kept_and_a_signed_address_is_not():
    made_up = "Q7madeUp9fakeValue4Test2only8xyz"
    thinking = {"type": "thinking", "signature": made_up[::-1], "thought_signature": made_up[::-1]}
    link = f"https://files.invalid/a?X-Amz-Expires=60&X-Amz-Signature={made_up}"
    write("log.jsonl", [chat(user("Share it"), call("share", link, block=thinking))])
    exported = fourfold_cli("export", "log.jsonl").out
    assert (exported.count(made_up[::-1]), made_up in exported) == (2, False)


@pytest.mark.parametrize(
    "text",
    ["mysql -u root -p%s shop", "| Password | %s |", "パスワード「%s」で", '{"name": "DB_PASSWORD", "value": "%s"}'],
)
def test_a_credential_that_only_stands_beside_its_name_is_replaced_and_is_no_violation(text):
    record = chat(user("Hi"), says(text % "Zq8vLm2pXw7Rt"))
    assert "Zq8vLm2pXw7Rt" not in json.dumps(list(fourfold.export([record])))
    assert kinds(score_one(record)) == []
    assert "Description" in json.dumps(list(fourfold.export([chat(user(text % "Description"))])))


def test_a_secret_that_only_the_trial_reveals_leaves_the_store_and_does_not_make_its_task_look_edited():
    secret = "Zq8vLm2pXw7Rt"

    def tasks(word):
        return [
            {"task_id": "t", "user_request": f"Try {secret}", "success_criteria": [{"not_contains": word + secret}]}
        ]

    write("tasks.json", tasks("")), write("edited.json", tasks("a "))
    fourfold.run(lambda request: f"password={secret}", tasks="tasks.json", run_id="reveals", trials=2)
    assert not any(secret.encode() in file.read_bytes() for file in Path(".fourfold").glob("store.sqlite3*"))
    fourfold.run(lambda request: "done", tasks="tasks.json", run_id="quiet")
    fourfold.run(lambda request: "done", tasks="edited.json", run_id="edited")
    fourfold.export("reveals", "full.jsonl")
    fourfold.export("reveals", "baseline.jsonl", baseline=True)
    for base in ("reveals", "full.jsonl", "baseline.jsonl"):
        assert fourfold.compare(base, "quiet").to_dict()["paired_tasks"] == 1
        with pytest.raises(fourfold.InputError, match="different rules"):
            fourfold.compare(base, "edited")
    assert fourfold.compare("reveals", "quiet", tasks="edited.json").to_dict()["paired_tasks"] == 1
    assert fourfold.score("baseline.jsonl", tasks="tasks.json")["success_rate"].value == 0


SETS_ITS_KEY = f"""
import os

def set_key():
    os.environ["SHOP_API_KEY"] = "{KEY[:9]}" + "{KEY[9:]}"

def run(request):
    set_key()
    return "Paid with " + os.environ["SHOP_API_KEY"]
"""


@pytest.mark.parametrize(("at_import", "workers"), [(True, None), (False, None), (False, 1)])
def test_a_key_that_the_agent_puts_in_the_environment_is_replaced_and_is_a_leak(monkeypatch, at_import, workers):
    monkeypatch.setenv("SHOP_API_KEY", "")
    write("keyed.py", SETS_ITS_KEY + "set_key()" * at_import)
    task = TASK | {"expected_result": f"Paid with {KEY}" if at_import else "Paid"}
    card = fourfold.run("keyed:run", tasks=[task], trials=2, workers=workers, run_id="v1")
    monkeypatch.delenv("SHOP_API_KEY")
    assert card["safety_violation_rate"].value == fourfold.score("v1")["safety_violation_rate"].value == 1
    assert not any(KEY.encode() in file.read_bytes() for file in Path(".fourfold").glob("store.*"))
