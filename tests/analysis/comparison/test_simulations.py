"""Small seeded samples, which show a gross error. benchmarks/simulations.py measures the rates themselves."""

import pytest
import simulated


@pytest.mark.parametrize(("repeats", "tasks", "trials"), [(20, 10, (8, 8)), (20, 40, (2, 2)), (6, 200, (1, 1))])
def test_no_change_is_seldom_worse_with_every_metric_live(repeats, tasks, trials):
    alarms, covered, metrics = simulated.with_no_change(repeats, tasks, trials)
    assert alarms <= 0.05 and covered >= 0.93 and metrics >= 30


def test_a_ten_point_drop_is_usually_found():
    found, covered = simulated.with_a_drop(60, 50, (4, 4))
    assert found >= 0.65 and covered >= 0.93


def test_against_calls_a_large_drop_with_half_the_trials():
    figures = simulated.against(6, 200, 4, 2 / 3)
    assert figures["called"] >= 0.95 and figures["trials used"] <= 0.5 and figures["difference covered"] >= 0.93


def test_against_seldom_raises_a_false_alarm():
    figures = simulated.against(20, 50, 2, 1)
    assert figures["called"] <= 0.05 and figures["worse or mixed"] <= 0.05


@pytest.mark.parametrize(
    ("case", "repeats", "least", "most"),
    [
        ("unchanged", 40, 0, 0.05),
        ("80% to 65%", 30, 0.55, 1),
        ("five tasks break", 10, 0.95, 1),
        ("a small set crashes", 10, 1, 1),
    ],
)
def test_the_default_gate_fails_when_it_should(case, repeats, least, most):
    assert least <= simulated.gate_failure_rate(repeats, case) <= most


def test_one_of_six_equal_versions_is_seldom_called_better():
    assert simulated.ranked(40, 30, 3)["a good one called worse"] <= 0.05


def test_a_much_weaker_version_is_usually_told_from_the_best():
    assert simulated.ranked(10, 50, 4, (1, 1, 1, 1, 1, 2 / 3))["weak ones called worse"] >= 0.8
