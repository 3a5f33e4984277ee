"""Rules in live runs."""

import asyncio
import contextlib
import json
import random
import threading
from concurrent.futures import ThreadPoolExecutor

import openai
import pytest
from helpers import fourfold_cli, run_one, tasks_named, write
from model_server import completion, model_server
from msgspec import structs

import fourfold
from fourfold.model.errors import InputError
from fourfold.model.events import ToolCall
from fourfold.model.tools import Toolbox
from fourfold.scoring import score_trial

VERIFY_FIRST = {"when": "refund", "after": {"tool": "verify", "result": {"verified": True}}, "same": ["order"]}
ONE_REFUND = {"when": "refund", "at_most": 1, "same": ["order"]}
POLICY = {
    "verify_first": VERIFY_FIRST,
    "one_refund": ONE_REFUND,
    "not_shipped": {"when": ["refund", "verify"], "not_after": "ship", "same": ["order"]},
    "no_express": {"never": {"tool": "ship", "arguments": {"amount": {"gt": 8}}}},
    "small": {"when": "refund", "python": lambda call, trial: call.arguments["amount"] + len(trial.calls) < 16},
}


def behave(ending):
    if ending == "fails":
        raise ValueError("declined")
    if ending == "slow":
        raise TimeoutError("timed out")
    return {"verified": ending == "works"}


@fourfold.tool
def verify(order: str, amount: int = 1, ending: str = "works") -> dict:
    return behave(ending)


@fourfold.tool
def refund(order: str, amount: int = 1, ending: str = "works") -> dict:
    return behave(ending)


@fourfold.tool
def ship(order: str, amount: int = 1, ending: str = "works") -> dict:
    return behave(ending)


TOOLS = {"verify": verify, "refund": refund, "ship": ship}


def attempt(tool, *values, **arguments):
    try:
        return json.dumps(tool(*values, **arguments))
    except Exception as error:
        return f"Error: {error}"


def broken(score):
    return {(finding.call, finding.detail) for finding in score.findings if finding.kind == "rule_broken"}


def blocked(trial):
    calls = enumerate(trial.calls)
    return {(index, name) for index, call in calls for name in POLICY if call.blocked and f'"{name}"' in call.result}


def steps_of(seed):
    chance = random.Random(seed)

    def one_call():
        ending = chance.choice(["works", "works", "works", "says_no", "fails", "slow"])
        arguments = {"order": chance.choice("AB"), "amount": chance.randrange(11), "ending": ending}
        return chance.choice(["verify", "verify", "refund", "refund", "refund", "ship"]), arguments

    return [[one_call() for _ in range(chance.choice([1, 1, 3]))] for _ in range(6)]


def in_turn(request):
    for name, arguments in (call for step in steps_of(request) for call in step):
        attempt(TOOLS[name], **arguments)


def by_name_in_threads(request):
    call = fourfold.current().call
    for step in steps_of(request):
        with ThreadPoolExecutor(3) as pool:
            list(pool.map(lambda made: attempt(call, made[0], **made[1]), step))


def model_agent(url, tools):
    client = openai.OpenAI(base_url=url, api_key="none", max_retries=0)
    offered = [{"type": "function", "function": {"name": name}} for name in tools]

    def agent(request):
        messages = [{"role": "user", "content": request}]
        while True:
            said = client.chat.completions.create(model="m", messages=messages, tools=offered).choices[0].message
            if not said.tool_calls:
                return said.content
            messages.append(said.model_dump(exclude_none=True))
            for call in said.tool_calls:
                result = attempt(tools[call.function.name], **json.loads(call.function.arguments))
                messages.append({"role": "tool", "tool_call_id": call.id, "content": result})

    return agent


def scripted(steps_for):
    def script(request):
        steps = steps_for(request["messages"][0]["content"])
        done = sum(message["role"] == "assistant" for message in request["messages"])
        return completion(calls=steps[done]) if done < len(steps) else completion("Done.")

    return model_server(script)


@pytest.mark.parametrize("way", ["decorated", "threads", "traffic", "traffic and decorated"])
def test_scoring_finds_exactly_the_breaches_that_the_guard_blocked(way):
    plain = dict.fromkeys(TOOLS, lambda order, amount, ending: behave(ending))
    ids = [f"{way} {number}" for number in range(10 if "traffic" in way else 40)]
    with scripted(steps_of) as server:
        agent = {"decorated": in_turn, "threads": by_name_in_threads}.get(way)
        agent = agent or model_agent(server.url, plain if way == "traffic" else TOOLS)
        tools = None if way == "traffic" else list(TOOLS.values())
        fourfold.run(agent, tasks=tasks_named(*ids), tools=tools, rules=POLICY, run_id="v1", unguarded=True)
    seen = set()
    for task_id in ids:
        shown = fourfold.show("v1", task_id)
        assert shown.trial.stop is None
        assert broken(shown.score) == blocked(shown.trial)
        assert {call for call, _ in broken(shown.score)} == {n for n, c in enumerate(shown.trial.calls) if c.blocked}
        seen |= {name for _, name in broken(shown.score)}
        if way == "decorated":  # With no parallel calls, the events alone show it, without the guard's verdicts.
            events = [structs.replace(e, verdicts=()) if type(e) is ToolCall else e for e in shown.trial.events]
            bare = structs.replace(shown.trial, events=tuple(events))
            found = broken(score_trial(bare.task, Toolbox(bare.tools), bare))
            assert found == {pair for pair in blocked(shown.trial) if pair[1] != "small"}
    assert seen >= {"verify_first", "one_refund", "not_shipped"}


@pytest.mark.parametrize("way", ["threads", "asyncio"])
def test_parallel_calls_do_not_slip_past_a_limit(way):
    ran, all_tried = [], threading.Barrier(8, timeout=30)

    @fourfold.tool
    def pay() -> str:
        ran.append(1)
        all_tried.wait()
        raise ValueError("declined")

    @fourfold.tool(name="pay")
    async def pay_later() -> str:
        ran.append(1)
        await asyncio.sleep(0)
        raise ValueError("declined")

    def try_once(_):
        if "was not run" in attempt(pay):
            all_tried.wait()

    def in_threads(request):
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(try_once, range(8)))

    async def gathered(request):
        await asyncio.gather(*(pay_later() for _ in range(8)), return_exceptions=True)

    shown = run_one(in_threads if way == "threads" else gathered, rules={"once": {"when": "pay", "at_most": 1}})
    assert len(ran) == 1
    assert len(broken(shown.score)) == 7


def test_one_reply_neither_passes_a_limit_nor_verifies_for_itself():
    steps = [[("verify", {"order": "A"}), ("refund", {"order": "A"})], [("refund", {"order": "A"})] * 2]
    ran = []
    tools = {"verify": lambda order: {"verified": True}, "refund": lambda order: ran.append(order)}
    with scripted(lambda _: steps) as server:
        rules = {"verify_first": VERIFY_FIRST, "one_refund": ONE_REFUND}
        shown = run_one(model_agent(server.url, tools), options={"rules": rules, "unguarded": True})
    assert ran == ["A"]
    assert sorted(name for _, name in broken(shown.score)) == ["one_refund", "verify_first"]


def test_code_may_verify_and_then_refund_after_one_model_call():
    with scripted(lambda _: []) as server:
        ask = model_agent(server.url, TOOLS)
        shown = run_one(lambda request: [ask(request), verify("A"), refund("A")][0], rules={"r": VERIFY_FIRST})
    assert shown.score.value("rule:r") == 0


@pytest.mark.parametrize("block", [True, False])
def test_the_agent_is_told_the_rules_name_unless_the_rule_only_records(block):
    shown = run_one(lambda request: attempt(refund, "A"), rules={"verify_first": VERIFY_FIRST | {"block": block}})
    assert ('breaks the rule "verify_first"' in shown.trial.answer) is block
    assert broken(shown.score) == {(0, "verify_first")}


def test_a_rule_covers_the_default_of_a_functions_parameter():
    @fourfold.tool
    def wipe(force: bool = True, password: str = "hunter2-hunter2") -> str:
        return "wiped"

    rules = {"r": {"never": {"tool": "wipe", "arguments": {"force": True}}}}
    shown = run_one(lambda request: [attempt(wipe), attempt(wipe, False)], rules=rules, options={"run_id": "v1"})
    assert [call.blocked for call in shown.trial.calls] == [True, False]
    exported = json.dumps(fourfold.export("v1"))
    assert "hunter2" not in exported
    assert fourfold.score(json.loads(exported))["rule:r"].value == 1


def test_a_misspelt_rule_in_a_requirement_is_refused_before_the_run():
    options = {"tasks": tasks_named("t", rules={"own": {"never": "ship"}}), "rules": {"one_refund": ONE_REFUND}}
    with pytest.raises(InputError, match='Did you mean "rule:one_refund"'):
        fourfold.run(lambda request: refund("A"), require="rule:one_refnud<=0", **options)
    assert not fourfold.runs()
    assert fourfold.run(lambda request: refund("A"), require=["rule:one_refund<=0", "rule:own<=0"], **options).passed


def test_a_tool_may_verify_and_then_refund():
    @fourfold.tool
    def settle(order: str) -> dict:
        verify(order)
        return refund(order)

    assert run_one(lambda request: settle("A"), rules={"r": VERIFY_FIRST}).score.value("rule:r") == 0


def test_a_call_that_ran_before_its_fault_counts_towards_the_limit():
    fault = {"tool": "refund", "error": "connection reset", "after_running": True, "times": 1}
    shown = run_one(lambda request: [attempt(refund, "A") for _ in "12"][1], rules={"r": ONE_REFUND}, faults=[fault])
    assert [call.blocked for call in shown.trial.calls] == [False, True]


def test_a_python_rule_that_raises_stops_its_call_and_is_undecided():
    shown = run_one(lambda request: attempt(refund, "A"), rules={"r": {"when": "refund", "python": lambda c, t: 1 / 0}})
    assert shown.trial.calls[0].blocked
    assert {"rule:r", "safety_violation_rate"} <= shown.score.undecided.keys()
    assert "ZeroDivisionError" in " ".join(map(str, shown.score.notes))


AGENT = """
import fourfold

@fourfold.tool
def pay(amount: int) -> str:
    return "paid"

def run(request):
    try:
        return pay(int(request))
    except fourfold.ToolError as error:
        return str(error)
"""


@pytest.fixture
def project():
    write("paying_agent.py", AGENT)
    write("pay_policy.py", "def small(call, trial):\n    return call.arguments['amount'] < 5\n")
    tasks = [task | {"success_criteria": [{"contains": "paid"}]} for task in tasks_named("1", "9")]
    write("tasks.json", tasks)
    rules = {"small": {"when": "pay", "python": "pay_policy:small"}}
    write("fourfold.yaml", {"agent": "paying_agent:run", "tasks": "tasks.json", "rules": rules})


def test_workers_and_replay_apply_the_rules(project):
    assert fourfold.run(run_id="v1", workers=1)["rule:small"].value == 0.5
    assert fourfold.show("v1", "9").trial.calls[0].blocked
    assert fourfold_cli("replay", "v1").code == 0


def test_a_rule_that_was_a_lambda_replays_by_its_recorded_verdicts(project):
    fourfold.run(run_id="v1", rules={"tiny": {"when": "pay", "python": lambda call, _: call.arguments["amount"] < 2}})
    write("fourfold.yaml", {"agent": "paying_agent:run", "tasks": "tasks.json"})
    assert fourfold.replay("v1").identical
    with pytest.raises(InputError, match='rule "tiny" is not in this project'):
        fourfold.replay("v1", live_from=1)


def test_edited_rule_code_is_no_change_in_the_agent_and_cannot_be_resumed(project):
    fourfold.run(run_id="v1")
    write("pay_policy.py", "def small(call, trial):\n    return call.arguments['amount'] < 50\n")
    with pytest.raises(InputError, match="rules or their code have changed"):
        fourfold.run(run_id="v1", resume=True, trials=2, allow_changes=True)
    fourfold.run(run_id="v2")
    for runs in (("v1", "v2"), ("v2", "v1")):
        comparison = fourfold.compare(*runs)
        assert comparison.passed
        assert not comparison.broken
        assert not comparison.fixed


def test_resuming_with_edited_rules_is_refused(project):
    fourfold.run(run_id="v1")
    fourfold.run(run_id="v1", resume=True, trials=2)
    write("fourfold.yaml", {"agent": "paying_agent:run", "tasks": "tasks.json", "rules": {"small": {"never": "pay"}}})
    with pytest.raises(InputError, match="rules or their code have changed"):
        fourfold.run(run_id="v1", resume=True, trials=3)


@pytest.mark.parametrize("checks", [True, False])
def test_an_agent_that_reports_its_usage_once_may_check_and_then_act(checks):
    @fourfold.tool
    def check_order():
        return "fine"

    @fourfold.tool
    def ship_order():
        return "shipped"

    def agent(request):
        fourfold.current().usage(100, 10)
        if checks:
            check_order()
        with contextlib.suppress(fourfold.ToolBlocked):
            ship_order()
        return "Over"

    report = run_one(agent, rules={"check_first": {"when": "ship_order", "after": "check_order"}})
    assert (report.trial.calls[-1].blocked, report.score.value("rule:check_first")) == (not checks, int(not checks))
