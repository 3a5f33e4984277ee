from itertools import product

import numpy as np
import pytest
from scipy import stats

from fourfold.stats.difference import holm
from fourfold.stats.intervals import pooled, quantile
from fourfold.stats.paired import compare_means, compare_rates
from fourfold.stats.paired_quantiles import compare_quantiles
from fourfold.stats.power import planned_smallest_change, planned_tasks_needed, smallest_change, tasks_needed
from fourfold.stats.sequential import SequentialComparison
from fourfold.stats.sign_flip import sign_flip_p_value

MIXED = (0.54, 0.36)
NEARLY_ALWAYS = (19, 1)


def clusters(numerators, denominators):
    return list(zip(numerators.tolist(), np.broadcast_to(denominators, numerators.shape).tolist(), strict=True))


def two_runs(rng, tasks, trials=(4, 4), kept=1.0, shape=MIXED):
    rates = rng.beta(*shape, tasks)
    return clusters(rng.binomial(trials[0], rates), trials[0]), clusters(
        rng.binomial(trials[1], rates * kept), trials[1]
    )


def one_trial_each(lost, gained, same):
    return [(1, 1)] * lost + [(0, 1)] * gained + [(1, 1)] * same, [(0, 1)] * lost + [(1, 1)] * (gained + same)


def coverage(results, truth):
    for result in results:
        assert result.low <= result.difference <= result.high and result.low < result.high
        assert (result.low > 0 or result.high < 0) == (result.p_value < 0.05)
    return np.mean([result.low <= truth <= result.high for result in results])


def found(results):
    return np.mean([result.p_value < 0.05 for result in results])


@pytest.mark.parametrize(("lost", "gained"), [(0, 12), (3, 6), (0, 5), (0, 6), (4, 4), (2, 70), (400, 470)])
def test_one_trial_each_is_exact_mcnemar(lost, gained):
    result = compare_rates(*one_trial_each(lost, gained, 11))
    assert result.p_value == pytest.approx(stats.binomtest(lost, lost + gained).pvalue, rel=1e-9, abs=0)
    assert coverage([result], result.difference) == 1


def test_sign_flip_matches_enumeration():
    rng = np.random.default_rng(1)
    signs = np.array(list(product((-1, 1), repeat=11)))
    for differences, slack in ((rng.integers(-3, 7, 11) / 7, 1e-12), (rng.normal(0.5, 1, 11), 2e-3)):
        exact = np.mean(np.abs(signs @ differences) >= abs(differences.sum()) - 1e-12)
        assert sign_flip_p_value(differences) == pytest.approx(exact, abs=slack)


def test_sign_flip_of_many_tasks_stays_close_to_exact():
    differences = np.repeat([-1.0, 1.0], [4000, 4180])
    assert sign_flip_p_value(differences) == pytest.approx(stats.binomtest(4000, 8180).pvalue, rel=1e-3)


@pytest.mark.parametrize("tasks", [10, 50, 200])
@pytest.mark.parametrize("trials", [(1, 1), (8, 8), (1, 8)])
@pytest.mark.parametrize(("shape", "kept"), [(MIXED, 5 / 6), (NEARLY_ALWAYS, 0.95)])
def test_interval_of_a_rate_difference_covers(shape, kept, trials, tasks):
    rng = np.random.default_rng(2)
    results = [compare_rates(*two_runs(rng, tasks, trials, kept, shape)) for _ in range(1000)]
    assert coverage(results, (kept - 1) * shape[0] / sum(shape)) >= 0.93


def test_ten_point_drop_is_found_with_a_tight_interval():
    rng = np.random.default_rng(3)
    results = [compare_rates(*two_runs(rng, 50, kept=5 / 6)) for _ in range(600)]
    assert found(results) >= 0.65
    ideal = 3.92 * np.std([result.difference for result in results])
    assert np.mean([result.high - result.low for result in results]) < 1.2 * ideal


@pytest.mark.parametrize("trials", [(1, 8), (4, 2), (4, 4)])
def test_rare_events_make_no_false_alarms_at_any_trial_counts(trials):
    rng = np.random.default_rng(4)
    assert found([compare_rates(*two_runs(rng, 20, trials, shape=NEARLY_ALWAYS)) for _ in range(300)]) <= 0.05
    retries = [[clusters(rng.poisson(rates * n), n) for n in trials] for rates in rng.gamma(0.3, 0.5, (300, 30))]
    assert found([compare_means(*runs) for runs in retries]) <= 0.05


def test_running_hard_tasks_more_often_is_no_change():
    base, new = [(2, 2)] * 10 + [(0, 2)] * 10, [(2, 2)] * 10 + [(0, 8)] * 10
    result = compare_rates(base, new)
    assert (result.base, result.new, result.p_value) == (0.5, 0.5, 1)
    calls = compare_rates([(0, 6)] * 10 + [(4, 8)] * 10, [(0, 6)] * 10 + [(16, 32)] * 10, [(2, 2)] * 10 + [(2, 8)] * 10)
    assert (calls.difference, calls.p_value) == (0, 1)


def test_call_rates_are_the_pooled_ones_even_where_a_task_made_no_calls():
    base, new = [(0, 0), (1, 5), (0, 3), (0, 0)], [(9, 10), (1, 4), (0, 0), (0, 0)]
    result = compare_rates(base, new, [(2, 2)] * 4)
    assert (result.base, result.new, result.tasks) == (pooled(base), pooled(new), 3)
    assert compare_rates(base[::-1], new[::-1], [(2, 2)] * 4) == result
    assert compare_rates(base, new).tasks == 1
    assert compare_rates([(0, 0)], [(1, 2)], [(1, 1)]) is None
    assert compare_rates([], []) is None


@pytest.mark.parametrize("factor", [1, 2])
def test_call_rates_cover_when_the_new_run_makes_three_times_the_calls(factor):
    rng = np.random.default_rng(5)

    def simulate():
        rates, volume = rng.beta(0.5, 7.5, 50), rng.gamma(1.5, 12, 50)
        before, after = rng.poisson(volume), rng.poisson(3 * volume)
        failed = rng.binomial(before, rates), rng.binomial(after, np.minimum(1, factor * rates))
        return compare_rates(clusters(failed[0], before), clusters(failed[1], after), [(4, 4)] * 50)

    results = [simulate() for _ in range(300)]
    assert coverage(results, (factor - 1) / 16) >= 0.93
    assert factor == 1 or found(results) > 0.9


@pytest.mark.parametrize("tasks", [10, 50])
def test_interval_of_a_cost_difference_covers(tasks):
    rng = np.random.default_rng(6)
    costs = rng.lognormal(0, 0.7, (400, 1, tasks)) * rng.gamma(24, 1 / 6, (400, 2, tasks))
    results = [compare_means(clusters(base, 4), clusters(1.3 * new, 4)) for base, new in costs]
    assert coverage(results, 0.3 * np.exp(0.245)) >= 0.93


@pytest.mark.parametrize("run", [[(4, 4)] * 30, [(0, 4)] * 30, [(1, 1)]])
def test_identical_runs_still_leave_doubt(run):
    for result in (compare_rates(run, run), compare_means(run, run)):
        assert result.low < 0 < result.high and result.p_value == 1


def test_holm():
    assert holm([0.01, 0.04, 0.03, 0.005, 0.9]) == pytest.approx([0.04, 0.09, 0.09, 0.025, 0.9])
    assert holm([0.7, 0.6]) == [1, 1]


@pytest.mark.parametrize(("tasks", "trials"), [(50, 1), (50, 4), (200, 4)])
def test_planned_smallest_change_is_found_about_four_times_in_five(tasks, trials):
    rng = np.random.default_rng(7)
    change = planned_smallest_change(tasks, trials)
    results = [compare_rates(*two_runs(rng, tasks, (trials, trials), 1 - change / 0.6)) for _ in range(200)]
    assert 0.7 < found(results) < 0.9
    assert planned_tasks_needed(change, trials) == tasks
    assert np.median([smallest_change(result) for result in results]) == pytest.approx(change, rel=0.15)
    assert tasks_needed(results[0], smallest_change(results[0])) == tasks


def test_five_tasks_can_show_no_change():
    assert planned_smallest_change(5, 8) is None
    assert smallest_change(compare_rates(*one_trial_each(0, 5, 0))) is None


def stop_when_sure(base, new):
    comparison = SequentialComparison()
    for pair in zip(base, new, strict=True):
        comparison.add(*pair)
        if comparison.direction:
            break
    return comparison.result()


@pytest.mark.parametrize("trials", [1, 4])
def test_stopping_early_halves_the_cost_and_stays_valid(trials):
    rng = np.random.default_rng(8)
    results = [stop_when_sure(*two_runs(rng, 200, (trials, trials), 2 / 3)) for _ in range(80)]
    assert np.mean([result.tasks for result in results]) <= 100
    assert coverage(results, -0.2) >= 0.95


def test_stopping_early_seldom_raises_a_false_alarm():
    rng = np.random.default_rng(9)
    assert coverage([stop_when_sure(*two_runs(rng, 200, (1, 1))) for _ in range(200)], 0) >= 0.95


def test_a_stopped_run_compares_the_same_in_any_order():
    base, new = two_runs(np.random.default_rng(10), 200, kept=0.5)
    stopped = stop_when_sure(base, new)
    later = SequentialComparison()
    later.add((0, 0), (1, 4))
    assert later.result() is None
    for task in reversed(range(stopped.tasks)):
        later.add(base[task], new[task])
    assert later.result() == stopped


@pytest.mark.parametrize(("q", "tasks", "trials", "factor"), [(0.5, 30, 4, 1), (0.5, 100, 8, 1.3), (0.95, 50, 4, 1.3)])
def test_interval_of_a_latency_difference_covers(q, tasks, trials, factor):
    rng = np.random.default_rng(11)
    times = rng.lognormal(0, 0.8, (200, 1, tasks, 1)) * rng.lognormal(0, 0.6, (200, 2, tasks, trials))
    results = [compare_quantiles(base.tolist(), (factor * new).tolist(), q) for base, new in times]
    assert coverage(results, (factor - 1) * np.exp(stats.norm.ppf(q))) >= 0.93
    assert results[0].base == pytest.approx(quantile(times[0, 0].tolist(), q))


def test_few_tasks_cannot_compare_a_high_quantile():
    times = [[float(task)] for task in range(10)]
    assert compare_quantiles(times, times, 0.95) is None
    assert compare_quantiles([[]], [[1.0]], 0.5) is None
    assert compare_quantiles([[1.0]], [[26.0]], 0.5) is None
