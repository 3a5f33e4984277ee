import csv

import numpy as np
import pytest
from helpers import shared

from fourfold.stats.agreement import cohen_kappa, krippendorff_alpha
from fourfold.stats.calibration import corrected_rate, judge_accuracy
from fourfold.stats.intervals import rate_interval


def judged(rng, tasks, trials, passes_failures, passes_successes=1.0):
    """Tasks with a true rate of 60%, of whose trials 60 are reviewed. The judge's leniency goes by task."""
    truth = rng.random((tasks, trials)) < rng.beta(0.54, 0.36, (tasks, 1))
    judge = np.where(truth, rng.random(truth.shape) < passes_successes, rng.random((tasks, 1)) < passes_failures)
    reviewer = np.where(rng.permutation(truth.size).reshape(truth.shape) < 60, truth, None)
    return [list(zip(*task, strict=True)) for task in zip(judge.tolist(), reviewer.tolist(), strict=True)]


@pytest.mark.parametrize(("level", "published"), [("nominal", 0.743), ("ordinal", 0.815), ("interval", 0.849)])
def test_alpha_matches_krippendorffs_example(level, published):
    _, *rows = csv.reader(shared("agreement/krippendorff2011.csv").read_text().splitlines())
    units = [[int(cell) if cell else None for cell in row[1:]] for row in rows]
    assert round(krippendorff_alpha(units, level), 3) == published


def test_alpha_needs_pairs_and_variety():
    assert krippendorff_alpha([[1, None], [2]], "ordinal") is None
    assert krippendorff_alpha([[5, 5], [5, 5]], "interval") is None
    assert krippendorff_alpha([[True, True], [False, False]], "nominal") == 1


def test_kappa():
    pairs = [("y", "y")] * 20 + [("y", "n")] * 5 + [("n", "y")] * 10 + [("n", "n")] * 15
    assert cohen_kappa(pairs) == pytest.approx(0.4)
    assert cohen_kappa([]) is None
    assert cohen_kappa([(True, True)] * 3) is None


def test_accuracy_counts_trials_that_both_decided():
    trials = [(True, True)] * 18 + [(False, True)] * 2 + [(True, False)] * 3 + [(False, False)] * 7
    accuracy = judge_accuracy([[trial] for trial in [*trials, (None, True), (True, None)]])
    assert (accuracy.trials, accuracy.sensitivity.value, accuracy.specificity.value) == (30, 0.9, 0.7)
    assert accuracy.better_than_chance is True
    assert judge_accuracy([[(True, True)]] * 9).better_than_chance is None


def test_a_judge_that_guesses_or_passes_everything_is_no_better_than_chance():
    rng = np.random.default_rng(1)
    assert judge_accuracy(judged(rng, 50, 4, 1.0)).better_than_chance is False
    assert np.mean([judge_accuracy(judged(rng, 30, 4, 0.5, 0.5)).better_than_chance for _ in range(200)]) <= 0.05


@pytest.mark.parametrize(
    ("tasks", "trials", "passes_failures"), [(250, 4, 0.3), (20, 50, 0.3), (50, 4, 0.01), (50, 4, 1.0)]
)
def test_corrected_rate_covers(tasks, trials, passes_failures):
    rng = np.random.default_rng(2)
    rates = [corrected_rate(judged(rng, tasks, trials, passes_failures)) for _ in range(200)]
    assert np.mean([rate.low <= 0.6 <= rate.high for rate in rates]) >= 0.92
    assert np.mean([rate.value for rate in rates]) == pytest.approx(0.6, abs=0.02)


def test_a_judge_never_caught_out_narrows_the_interval_but_is_not_taken_on_trust():
    tasks = [[(task % 2 == 0, task % 2 == 0 if task < 60 else None)] for task in range(1000)]
    rate = corrected_rate(tasks)
    assert rate.value == 0.5
    assert rate_interval([(0, 1), (1, 1)] * 30)[0] < rate.low < rate_interval([(0, 1), (1, 1)] * 500)[0]


def test_corrected_rate_with_no_reviews_all_reviews_or_an_unreviewed_verdict():
    assert corrected_rate([[(True, None)]]) is None
    rate = corrected_rate([[(True, True), (True, False)], [(False, True), (None, True)]])
    assert (rate.value, rate.low, rate.high) == (0.75, *rate_interval([(1, 2), (2, 2)]))
    assert corrected_rate([[(True, True)]] * 50 + [[(False, None)]] * 50).low <= 0.5
