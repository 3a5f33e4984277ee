"""Which cause, and which step, a failed trial is put down to."""

import json

import pytest
from helpers import call, chat, says, shared, user, write

import fourfold


def diagnosed(*turns, **fields):
    trials = []
    fourfold.diagnose([chat(*turns, **{"task_success": False} | fields)], on_trial=trials.append)
    return trials[0]


def blamed(*turns, **fields):
    trial = diagnosed(*turns, **fields)
    return trial.main_issue and trial.main_issue.kind, trial.first_wrong_step


def expect(tool, **arguments):
    return {"tool": tool, "arguments": arguments}


@pytest.mark.parametrize(
    ("first", "second"), [("search_web", "search_docs"), ("send_email", "send_sms"), ("primary", "backup")]
)
def test_an_error_that_another_tool_got_round_is_not_the_cause(first, second):
    assert blamed(call(first, "Error: timeout"), call(second), says("It is 4.")) == (None, None)
    assert blamed(call(second), call(first, "Error: timeout"), says("Sorry.")) == ("tool_failed", 2)


def test_a_look_up_that_the_task_expects_may_be_made_another_way():
    turns = [call("find_by_email", "Error: not found", email="a"), call("find_by_name"), says("All is well.")]
    assert blamed(*turns, expected_calls=[expect("find_by_email", email="b"), "refund"]) == ("missing_call", 3)


@pytest.mark.parametrize("expected", [None, [expect("change_address", order_id="A"), "change_items"]])
def test_the_action_that_locked_the_object_is_the_turning_point(expected):
    rejected = call("change_address", "Error: non-pending order cannot be modified", order_id="A")
    task = {"expected_calls": expected} if expected else {}
    assert blamed(user("A"), call("change_items", order_id="A"), rejected, **task) == ("premature_action", 1)
    assert blamed(user("A B"), call("change_items", order_id="B"), rejected, **task) == ("tool_failed", 2)


def test_so_it_is_when_the_agent_knows_better_than_to_try():
    turns = [call("change_items", order_id="A"), user("And the address"), says("Unfortunately it is locked now.")]
    expected = [expect("change_address", order_id="A"), "change_items"]
    assert blamed(*turns, expected_calls=expected) == ("premature_action", 1)


def test_a_wrong_value_is_placed_where_it_was_first_sent():
    def attempts(first_bags):
        return call("book", "Error: paid too little", bags=first_bags, paid=1), call("book", bags=3, paid=2)

    assert blamed(*attempts(3), expected_calls=[expect("book", bags=0)]) == ("wrong_arguments", 1)
    assert blamed(*attempts(0), expected_calls=[expect("book", bags=0)]) == ("wrong_arguments", 2)


def test_a_list_in_another_order_is_blamed_only_if_nothing_else_is():
    expected = [expect("add_items", items=["a", "b"]), expect("pay", amount=5)]
    reordered = call("add_items", items=["b", "a"])
    assert blamed(reordered, call("pay", amount=6), expected_calls=expected) == ("wrong_arguments", 2)
    assert blamed(reordered, call("pay", amount=5), expected_calls=expected) == ("wrong_arguments", 1)


@pytest.mark.parametrize("lacks", ["I don't have the number.", "注文番号がわかりません。"])
def test_an_agent_that_never_looks_up_what_the_user_lacks_gave_up_there(lacks):
    turns = [says("Which order?"), user(lacks), says("Please find it."), user("Hm."), says("I am here.")]
    assert blamed(*turns, expected_calls=["refund"]) == ("missing_call", 2)


def tau_trial(answer, reward):
    turns = [user("Hello"), says("Hi"), user("How much did I save?"), says(answer), user("Bye"), says("Goodbye.")]
    info = {"task": {"actions": [], "outputs": ["1250"]}, "reward_info": {}}
    return {"task_id": 0, "reward": reward, "info": info, "traj": [message for turn in turns for message in turn]}


def test_a_figure_that_the_user_was_not_told_is_a_cause_and_changes_no_outcome():
    write("tau.json", [tau_trial("It is $1,100.", 0), tau_trial("It is $1,250.", 1), tau_trial("It is $1,250.", 0)])
    trials = []
    fourfold.diagnose("tau.json", on_trial=trials.append)
    assert [trial.success for trial in trials] == [False, True, False]
    assert [[(signal.kind, signal.step) for signal in trial.signals] for trial in trials] == [[("not_told", 2)], [], []]


def test_tau2s_own_checks_agree_on_what_was_not_told():
    path = shared("tau2-bench/airline-leaderboard.json")
    simulations = json.loads(path.read_bytes())["simulations"]
    checks = {str(each["task_id"]): each["reward_info"].get("communicate_checks") or () for each in simulations}
    trials = []
    with pytest.warns(UserWarning, match="task list"):
        fourfold.diagnose(path, on_trial=trials.append)
    untold = {trial.task_id for trial in trials if any(signal.kind == "not_told" for signal in trial.signals)}
    assert untold == {task for task, own in checks.items() if not all(check["met"] for check in own)} != set()


@pytest.mark.parametrize(
    "summary",
    [
        "E   AttributeError: 'NoneType' object has no attribute 'id'\n=== 1 failed, 3 passed in 0.2s ===",
        "Tests:       2 failed, 5 passed, 7 total",
        "--- FAIL: TestAdd (0.00s)\nconnection refused",
    ],
)
def test_a_failing_test_run_is_not_a_broken_tool(summary):
    failing = call("bash", f"Exit code: 1\n{summary}", command="make test")
    trial = diagnosed(failing, call("bash", "a.py", command="ls"))
    assert (trial.main_issue.kind, trial.main_issue.blame) == ("failing_tests", "agent")
    assert diagnosed(failing, call("bash", "4 passed in 0.1s", command="pytest")).main_issue is None
    again = call("bash", "done", command="make test")
    assert diagnosed(failing, again).main_issue is None
    earlier = [again, call("bash", "4 passed in 0.1s", command="pytest")]
    assert diagnosed(*earlier, failing).main_issue.kind == "failing_tests"


@pytest.mark.parametrize("tool", ["return_items", "exchange_items", "approve_claim", "商品を返品する"])
def test_an_action_that_is_not_expected_is_known_by_its_verb(tool):
    assert blamed(call("get_order"), call(tool), says("That is all."), expected_calls=[]) == ("unexpected_action", 2)
