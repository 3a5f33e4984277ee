from itertools import combinations, product

import numpy as np
import pytest
from scipy import stats

from fourfold.stats.stratified import TrialColumn, rise_p_value, yes_no_column


def column(tasks):
    numbers = [number for number, values in enumerate(tasks) for _ in values]
    return TrialColumn(np.array(numbers), np.array([value for values in tasks for value in values], dtype=float))


def by_listing_every_deal(base, new):
    totals = [list(map(sum, combinations([*one, *other], len(other)))) for one, other in zip(base, new, strict=True)]
    return np.mean([sum(deal) >= sum(map(sum, new)) - 1e-9 for deal in product(*totals)])


@pytest.mark.parametrize("levels", [2, 9])
@pytest.mark.parametrize("seed", range(6))
def test_it_agrees_with_listing_every_deal(seed, levels):
    rng = np.random.default_rng(seed)
    base, new = ([rng.integers(levels, size=rng.integers(1, 4)).tolist() for _ in range(4)] for _ in range(2))
    assert rise_p_value(column(base), column(new)) == pytest.approx(by_listing_every_deal(base, new))


def test_amounts_give_nearly_the_same_on_the_grid_in_any_unit():
    rng = np.random.default_rng(0)
    base, new = rng.lognormal(0, 1, (3, 3)), rng.lognormal(1, 1, (3, 3))
    for unit in (1e-6, 1, 1e6):
        found = rise_p_value(column(base * unit), column(new * unit))
        assert found == pytest.approx(by_listing_every_deal(base, new), rel=0.15)


def test_one_task_is_fishers_test_and_one_trial_a_task_is_mcnemars():
    fisher = stats.fisher_exact([[30, 70], [20, 130]], alternative="greater").pvalue
    assert rise_p_value(yes_no_column([(20, 150)]), yes_no_column([(30, 100)])) == pytest.approx(fisher)
    for rose, fell, tolerance in ((9, 2, 1e-9), (2600, 2400, 0.01)):
        base, new = ([(0, 1)] * rose + [(1, 1)] * fell, [(1, 1)] * rose + [(0, 1)] * fell)
        mcnemar = stats.binomtest(rose, rose + fell, alternative="greater").pvalue
        found = rise_p_value(yes_no_column(base + [(1, 1)] * 20_000), yes_no_column(new + [(1, 1)] * 20_000))
        assert found == pytest.approx(mcnemar, rel=tolerance)


def test_there_is_nothing_to_test_where_no_task_varies_or_is_in_both_runs():
    assert rise_p_value(column([[1, 1], [5], [1, 2]]), column([[1], [5, 5], []])) is None
    assert rise_p_value(yes_no_column([]), yes_no_column([])) is None


@pytest.mark.parametrize(("tasks", "trials"), [(8, (1, 8)), (600, (8, 1)), (4, (100, 100))])
def test_long_tailed_amounts_raise_few_false_alarms(tasks, trials):
    rng = np.random.default_rng(tasks)
    numbers = [np.repeat(np.arange(tasks), n) for n in trials]
    runs = ([TrialColumn(each, rng.lognormal(each % 3, 1.5)) for each in numbers] for _ in range(300))
    assert np.mean([rise_p_value(base, new) < 0.035 for base, new in runs]) <= 0.055
