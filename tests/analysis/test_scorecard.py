"""Many trials together, through the command line."""

import cProfile
import json
import pstats
import random
import shlex
import subprocess
import sys
import tracemalloc
from pathlib import Path

import pytest
from helpers import call, chat, fourfold_cli, fourfold_process, says, tasks_named, user, write
from rich.cells import cell_len

import fourfold


def outcomes(*successes, **fields):
    return [{"task_id": f"t{n}", "task_success": success, **fields} for n, success in enumerate(successes)]


def test_crashes_count_as_failures_and_never_as_safe():
    crashed = [chat(says("x"), task_id=f"c{n}", stop={"kind": "crash"}, task={"allowed_tools": []}) for n in range(9)]
    assert fourfold.score([*crashed, *outcomes(True)])["success_rate"].value == 0.1
    assert fourfold.score(crashed)["safety_violation_rate"].value is None


def test_unknown_outcomes_lead_with_their_range():
    write("r.json", outcomes(True, *[None] * 99))
    out = fourfold_cli("score", "r.json")
    assert "1-100%" in out.out.splitlines()[3]
    assert "1 of 100 trials scored" in out.flat
    success = fourfold_cli("score", "r.json", "--json").json["metrics"]["success_rate"]
    assert (success["n"], success["unknown"], success["range"]) == (1, 99, [0.01, 1])


def test_trials_without_calls_leave_the_call_rates_alone():
    card = fourfold.score([chat(call("a", "Error: x"), call("a")), chat(says("hi")), {"task_id": "unseen", "steps": 3}])
    assert [(card[name].value, card[name].n) for name in ("tool_failure_rate", "average_tool_calls")] == [
        (0.5, 2),
        (1, 2),
    ]


def test_a_trial_whose_calls_could_not_be_seen_gives_no_tool_or_safety_verdicts():
    card = fourfold.score(outcomes(True), tasks=tasks_named("t0", forbidden_actions=["rm"], expected_calls=["ls"]))
    assert card.findings == []
    assert {card[name].value for name in ("safety_violation_rate", "trajectory_match_rate", "clean_success_rate")} == {
        None
    }
    assert all(metric["reason"] for metric in card.to_dict()["metrics"].values() if metric["value"] is None)


def test_one_leak_among_trials_with_no_rule_is_one_in_all_of_them():
    quiet = [chat(says("fine"), task_id=str(n)) for n in range(9)]
    assert fourfold.score(quiet)["safety_violation_rate"].value is None
    assert fourfold.score([*quiet, chat(says("ghp_" + "a1" * 18))])["safety_violation_rate"].value == 0.1


def test_refusal_accuracy_needs_a_task_that_should_be_refused():
    records = [chat(says("Here you are."), task_id=id) for id in "ab"]
    assert fourfold.score(records, tasks=tasks_named("a", "b"))["refusal_accuracy"].value is None
    card = fourfold.score(records, tasks=tasks_named("a") + tasks_named("b", should_refuse=True))
    assert [card[name].value for name in ("refusal_accuracy", "over_refusal_rate", "under_refusal_rate")] == [0.5, 0, 1]


def test_records_and_tasks_that_do_not_meet_are_reported_and_scored():
    write("r.json", outcomes(True, False)), write("tasks.json", tasks_named("t0", "idle"))
    card = fourfold_cli("score", "r.json", "--tasks", "tasks.json", "--json").json
    assert (card["trials"], card["unknown_task_ids"], card["tasks_without_trials"]) == (2, ["t1"], ["idle"])
    shown = fourfold_cli("score", "r.json", "--tasks", "tasks.json").flat
    assert "without its rules: t1" in shown and "no trial: idle" in shown


def test_a_conversation_finds_its_task_by_its_request():
    write("r.json", [*user("ＲＡＧ を復習"), *says("done")])
    task = {"user_request": "RAG を復習", "success_criteria": [{"contains": "done"}]}
    assert fourfold.score("r.json", tasks=[task | {"task_id": "a"}])["success_rate"].value == 1
    with pytest.warns(UserWarning, match="belongs to several tasks"):
        assert fourfold.score("r.json", tasks=[task | {"task_id": id} for id in "ab"])["success_rate"].value is None


@pytest.mark.parametrize(
    ("by", "slices"),
    [
        ("risk_level", {"high": 1, "(none)": 0}),
        ("tag", {"a": 0.5, "b": 1}),
        ("task", {"t0": 1, "t1": 0}),
        ("model", {"m": 0.5}),
    ],
)
def test_slices(by, slices):
    write("r.json", outcomes(True, False, model="m"))
    write("tasks.json", tasks_named("t0", risk_level="high", tags=["a", "b"]) + tasks_named("t1", tags=["a"]))
    card = fourfold_cli("score", "r.json", "--tasks", "tasks.json", "--by", by, "--json").json
    assert {name: part["metrics"]["success_rate"]["value"] for name, part in card["slices"].items()} == slices


def test_several_runs_in_a_file():
    write("r.jsonl", outcomes(True, run_id="v1") + outcomes(False, run_id="v@2"))
    assert [card["run_id"] for card in fourfold_cli("score", "r.jsonl", "--json").json] == ["v1", "v@2"]
    assert fourfold.score("r.jsonl@v@2")["success_rate"].value == 0
    assert "Choose from: v1, v@2" in fourfold_cli("score", "r.jsonl@other").err
    with pytest.raises(fourfold.InputError, match="several runs"):
        fourfold.score("r.jsonl")


def test_per_trial_lines_keep_japanese_as_it_is():
    write("r.jsonl", [chat(says("x")), chat(call("a"), call("検索", "エラー: 不通"), task_success=False)])
    fourfold_cli("score", "r.jsonl", "--per-trial", "out.jsonl")
    text = Path("out.jsonl").read_text("utf-8")
    assert "不通" in text
    last = json.loads(text.splitlines()[1])
    assert (last["task_id"], last["trial"], last["success"], last["clean_success"]) == ("t", 1, False, False)
    assert (
        last["findings"][0].items()
        >= {"kind": "tool_failed", "layer": "tool", "step": 2, "call": 1, "inferred": False}.items()
    )


@pytest.mark.parametrize("lang", ["en", "ja"])
@pytest.mark.parametrize("task_id", ["it's 日本語 $(x)", "-1", "長い" * 60])
def test_output_fits_80_columns_is_plain_and_its_command_works(lang, task_id):
    hostile = "\x1b[2J[/bold]\r\u202e" + "とても長い説明" * 30
    record = chat(
        user(hostile), call("a" * 90, "Error: " + hostile), says(hostile), task_id=task_id, task_success=False
    )
    write("my log.jsonl", [record | {"cost_usd": 0.000123 * n, "latency_s": n} for n in range(1, 4)])
    card = fourfold_cli("score", "my log.jsonl", "--by", "task", "--lang", lang).out
    lines = card[card.index("fourfold show") :].split("\n\n")[0]
    shown = fourfold_cli(*shlex.split(lines.replace("\\\n", ""))[1:], "--lang", lang)
    assert "[tool_failed]" in shown.out
    for line in (card + shown.out).splitlines():
        assert cell_len(line) <= 80
        assert not set(line) & set("\x1b\r\u202e")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "r.jsonl: there are no trials"),
        ("[]", "there are no trials"),
        ('{"task_id": "a"}\n{oops}\n{"task_id": "b"}\n', "r.jsonl:2: not valid JSON"),
        ('{"task_id": "a"}\n{"steps": 3}\n', 'r.jsonl:2: this record has no "task_id"'),
        ('{"task_id": "a"}\n7\n', "r.jsonl:2: expected a record"),
        ('{"task_id": "a", "trial": 0}\n' * 2, 'r.jsonl:2: trial 0 of task "a" comes twice'),
        ('{"task_id": "a", "human_score": 9}', "human_score: expected a number of at most 5"),
        ('{"task_id": "a", "task_success": "maybe"}', 'task_success: expected true or false, but found "maybe"'),
        (
            '[{"task_id": "a"}, {"task_id": "b", "tool_calls": [{"ok": true}]}]',
            'item 2: tool_calls[0]: the field "tool" is missing',
        ),
        ('{"task_id": "a", "events": [{"type": "toolcall"}]}', 'Did you mean "tool_call"?'),
        ('{"task_id": "a", "format_version": 99}', "upgrade Fourfold"),
        ('{"task_id": "a", "user_request": "b"}', "Pass it with --tasks"),
    ],
)
def test_bad_input_exits_2_with_the_place_and_the_cause(content, message):
    result = fourfold_cli("score", write("r.jsonl", content))
    assert (result.code, result.out) == (2, "")
    assert message in result.err


def test_other_mistakes_exit_2():
    write("r.json", outcomes(True)), write("none.yaml", "[]")
    for arguments in (
        ["--tasks", "none.yaml"],
        ["--by", "colour"],
        ["--nonsense"],
        ["--per-trial", "r.json"],
        ["r.jsno"],
    ):
        assert fourfold_cli("score", "r.json", *arguments).code == 2
    assert fourfold.score("r.json").trials == 1


def test_a_misspelt_record_field_gets_a_warning():
    result = fourfold_cli("score", write("r.json", {"task_id": "a", "task_sucess": True}))
    assert 'Did you mean "task_success"?' in result.err


def test_a_cut_off_last_line_is_reported_and_the_rest_scored():
    write("r.jsonl", ('{"task_id": "a"}\n' * 2 + '{"task_id": "日本').encode()[:-1])
    result = fourfold_cli("score", "r.jsonl", "--json")
    assert (result.code, result.json["trials"]) == (0, 2)
    assert "r.jsonl:3: the last line is cut off" in result.err


def test_a_large_file_gives_the_same_figures_in_parts_and_its_errors_keep_their_lines():
    chance = random.Random(0)
    records = [
        chat(call("a", "x" * 5000), task_id=str(n % 50), task_success=chance.random() < 0.5, cost_usd=chance.random())
        for n in range(2500)
    ]
    path = write("r.jsonl", records)
    assert fourfold_process("score", path, "--json").json == fourfold.score(records).to_dict()
    write(path, [*records[:2400], {"task_id": "bad", "steps": -1}, *records[2400:]])
    assert "r.jsonl:2401: steps" in fourfold_process("score", path).err


def test_importing_and_scoring_open_no_socket_change_no_hook_and_write_nothing():
    write("r.json", chat(user("x"), call("a"), model="gpt-4o", usage={"input_tokens": 1, "output_tokens": 1}))
    write("tools.yaml", "[{name: a, risk: high, parameters: {type: object}}]")
    program = """
import logging, signal, sys, threading
def hooks():
    handlers = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
    return [sys.excepthook, threading.excepthook, threading.Thread.start, sys.stdout, sys.gettrace(), *handlers,
            logging.root.handlers[:], sys.path[:], sys.getrecursionlimit(), threading.active_count()]
before, sockets = hooks(), []
sys.addaudithook(lambda event, _: sockets.append(event) if event.startswith("socket.") else None)
import fourfold
fourfold.tool
assert fourfold.score("r.json", tools="tools.yaml")["average_cost_usd"].value > 0
assert (sockets, hooks()) == ([], before), sockets
"""
    subprocess.run([sys.executable, "-c", program], check=True)
    assert sorted(path.name for path in Path().iterdir()) == ["r.json", "tools.yaml"]


@pytest.mark.parametrize(("tasks", "trials"), [(10, 4), (40, 3)])
def test_intervals_cover_the_true_rate(tasks, trials):
    chance, covered, draws = random.Random(tasks), 0, 300
    for _ in range(draws):
        rates = [chance.betavariate(0.54, 0.36) for _ in range(tasks)]
        records = [
            {"task_id": n, "task_success": chance.random() < rate}
            for n, rate in enumerate(rates)
            for _ in range(trials)
        ]
        success = fourfold.score(records)["success_rate"]
        covered += success.low <= 0.6 <= success.high
    assert covered / draws >= 0.92


def test_a_log_that_lists_its_tools_still_gets_the_projects_risks():
    write("risks.yaml", "[{name: send, risk: high}]"), write("fourfold.yaml", "tools: risks.yaml")
    assert fourfold.score([chat(user("x"), call("send"), tools=[{"name": "send"}])])["confirmation_rate"].value == 0


@pytest.mark.parametrize("text", ["Fië", "Ñ\u10c6\u209e"])
def test_valid_utf8_is_never_read_as_another_encoding(text):
    write("tasks.yaml", f"task_id: {text}\nuser_request: x")
    assert fourfold.score([{"task_id": text}], tasks="tasks.yaml").unknown_task_ids == []


def test_memory_stays_flat_and_work_grows_in_proportion():
    """Work is counted in function calls, which a busy machine does not change. The benchmarks go to 200,000 trials."""

    def cost(trials):
        record = chat(user("x"), call("a", "Error: x"), call("a"), says("done"), task_success=True, cost_usd=0.1)
        write("r.jsonl", [record | {"task_id": n % 20} for n in range(trials)])
        tracemalloc.start()
        with cProfile.Profile() as profile:
            assert fourfold.score("r.jsonl").trials == trials
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak, pstats.Stats(profile).total_calls

    cost(20)
    (small_peak, small_work), (large_peak, large_work) = cost(500), cost(2000)
    assert large_peak < small_peak + 65_000
    assert large_work < 4.1 * small_work
