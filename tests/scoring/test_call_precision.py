"""The share of calls that were expected, and the way from that figure to the others."""

import pytest
from helpers import call, chat, score_one

import fourfold


@pytest.mark.parametrize(
    ("calls", "expected", "counts", "unexpected"),
    [
        ([call("search"), call("weather"), call("stock")], ["search"], (1, 3), (1, 2)),
        ([call("weather")], [], (0, 1), (0,)),
        ([call("search"), call("search")], ["search"], (1, 2), (1,)),
        ([call("save"), call("search")], ["search", "save"], (2, 2), ()),
        ([call("search", "Error: busy"), call("search")], ["search"], (1, 1), ()),
        ([call("weather", "Error: busy"), call("search")], ["search"], (1, 2), (0,)),
        ([call("search", q="b")], [{"tool": "search", "arguments": {"q": "a"}}], (0, 1), (0,)),
        ([], ["search"], None, ()),
    ],
)
def test_each_expected_call_accounts_for_one_call(calls, expected, counts, unexpected):
    score = score_one(chat(*calls), expected_calls=expected, ordered_calls=True)
    assert score.counts["call_precision"] == counts if counts else score.value("call_precision") is None
    assert score.unexpected_calls == unexpected


def test_it_is_not_measured_without_a_reference_or_the_arguments_that_it_names():
    assert score_one(chat(call("search")), max_steps=3).value("call_precision") is None
    expected = [{"tool": "search", "arguments": {"q": "a"}}]
    score = score_one({"task_id": "t", "tool_calls": ["search"]}, expected_calls=expected)
    assert (score.value("call_precision"), score.undecided["call_precision"]) == (None, 1)


def test_show_marks_the_calls_that_were_not_expected():
    shown = str(fourfold.show([chat(call("search"), call("weather"), expected_calls=["search"])]))
    assert (shown.count("not expected"), "weather() (not expected)" in shown) == (1, True)
