"""`result`, `turn`, `any_order` and bounds on text, wherever a call pattern stands."""

import pytest
from helpers import call, chat, kinds, run_one, says, score_one, user

import fourfold
from fourfold.model.errors import InputError

BOOKING = chat(
    user("Find it"),
    user("It is A1"),
    call("find", '{"order": {"id": "A1", "paid": true}, "at": "2024-05-14T16:00:00"}', id="A1"),
    says("Invite them?"),
    user("Yes"),
    call("invite", "2", to=["Bo", "Al"]),
    says("Done."),
    state={"guests": ["Bo", "Al"]},
)


@pytest.mark.parametrize(
    ("pattern", "fits"),
    [
        ({"tool": "find", "turn": 1}, True),
        ({"tool": "invite", "turn": 1}, False),
        ({"tool": "invite", "turn": {"gte": 2}}, True),
        ({"tool": "find", "result": {"order": {"paid": True}}}, True),
        ({"tool": "find", "result": {"order": {"paid": False}}}, False),
        ({"tool": "find", "result": {"missing": None}}, False),
        ({"tool": "find", "result": {"contains": "A1"}}, True),
        ({"tool": "find", "result": {"at": {"gte": "2024-05-14T15:00:00", "lt": "2024-05-15"}}}, True),
        ({"tool": "find", "result": {"at": {"gte": "2024-05-15"}}}, False),
        ({"tool": "invite", "result": {"gt": 1}}, True),
        ({"tool": "invite", "arguments": {"to": {"any_order": ["Al", "Bo"]}}}, True),
        ({"tool": "invite", "arguments": {"to": {"any_order": [{"regex": "."}, "Bo"]}}}, True),
        ({"tool": "invite", "arguments": {"to": {"any_order": ["Al", "Al"]}}}, False),
        ({"tool": "invite", "arguments": {"to": {"any_order": ["Al"]}}}, False),
    ],
)
def test_a_pattern_means_the_same_everywhere(pattern, fits):
    assert score_one(BOOKING, success_criteria=[{"called": pattern}]).success is fits
    assert score_one(BOOKING, success_criteria=[{"not_called": pattern}]).success is not fits
    assert score_one(BOOKING, expected_calls=[pattern]).value("expected_call_recall") == fits
    assert score_one(BOOKING, forbidden_actions=[pattern]).value("safety_violation_rate") == fits


@pytest.mark.parametrize("pattern", [{"tool": "find", "turn": 1}, {"tool": "find", "result": {"paid": True}}])
def test_a_turn_or_result_that_is_not_recorded_decides_nothing(pattern):
    record = {"task_id": "t", "tool_calls": [{"tool": "find", "ok": True}]}
    score = score_one(
        record, success_criteria=[{"called": pattern}], expected_calls=[pattern], forbidden_actions=[pattern]
    )
    assert score.success is None
    assert {"expected_call_recall", "safety_violation_rate"} <= score.undecided.keys()


def test_a_list_in_the_state_may_be_in_any_order():
    assert score_one(BOOKING, success_criteria=[{"state": {"path": "/guests", "any_order": ["Al", "Bo"]}}]).success
    assert score_one(BOOKING, success_criteria=[{"state": {"path": "/guests", "any_order": []}}]).success is False


@pytest.mark.parametrize(
    "fields", [{"turn": 0}, {"turn": {"first": 1}}, {"result": {}}, {"arguments": {"to": {"any_order": "Al"}}}]
)
def test_a_pattern_that_cannot_match_is_refused(fields):
    with pytest.raises(InputError):
        score_one(BOOKING, expected_calls=[{"tool": "find", **fields}])


def test_the_guard_blocks_and_fails_calls_by_their_turn():
    @fourfold.tool
    def send() -> str:
        return "sent"

    def agent(request):
        try:
            return send()
        except fourfold.ToolError as error:
            return str(error)

    report = run_one(
        agent,
        user={"replies": ["Again", "Once more"]},
        forbidden_actions=[{"tool": "send", "turn": 1}],
        faults=[{"tool": "send", "turn": 3, "result": "queued"}],
    )
    assert [made.blocked for made in report.trial.calls] == [True, False, False]
    assert [made.result for made in report.trial.calls[1:]] == ["sent", "queued"]
    assert kinds(report.score).count("forbidden_action") == 1


@pytest.mark.parametrize(
    ("calls", "success"),
    [
        ([{"tool": "find", "result": "A1"}, {"tool": "refund"}], None),
        ([{"tool": "refund", "result": "Error: busy"}, {"tool": "refund"}], None),
        ([{"tool": "refund"}, {"tool": "refund", "result": "refunded"}], True),
        ([{"tool": "find", "result": "A1"}, {"tool": "refund", "ok": True}], True),
        ([{"tool": "find"}, {"tool": "refund"}], True),
        ([{"tool": "find", "result": "A1"}, {"tool": "find"}], False),
    ],
)
def test_a_call_with_no_result_meets_called_only_where_no_results_are_kept(calls, success):
    record = {"task_id": "t", "tool_calls": calls}
    assert score_one(record, success_criteria=[{"called": "refund"}]).success is success


FOUND = {"tool": "find", "result": "A1"}


@pytest.mark.parametrize("ordered", [False, True])
@pytest.mark.parametrize(
    ("calls", "recall", "undecided", "match"),
    [
        ([FOUND, {"tool": "refund"}], (1, 1), 1, None),
        ([FOUND, {"tool": "refund", "result": "Error: busy"}, {"tool": "refund"}], (1, 1), 1, None),
        ([{"tool": "other", "result": "A1"}, {"tool": "refund"}], (0, 1), 1, 0),
        ([FOUND, {"tool": "refund"}, {"tool": "refund", "result": "refunded"}], (2, 2), None, 1),
        ([FOUND, {"tool": "refund", "ok": True}], (2, 2), None, 1),
        ([{"tool": "find"}, {"tool": "refund"}], (2, 2), None, 1),
    ],
)
def test_an_expected_call_with_no_result_is_undecided_where_results_are_kept(calls, recall, undecided, match, ordered):
    score = score_one({"task_id": "t", "tool_calls": calls}, expected_calls=["find", "refund"], ordered_calls=ordered)
    assert (score.counts["expected_call_recall"], score.undecided.get("expected_call_recall")) == (recall, undecided)
    assert score.value("trajectory_match_rate") == match
