import random

from helpers import fourfold_cli, write
from judging import CRITERION, exported, fair, imported, judge_server, lenient, store

import fourfold
from fourfold.api.review import save_review
from fourfold.grading.sampling import random_sample, unbroken_sample
from fourfold.stats.calibration import corrected_rate


def judge_with(script, answers, **task):
    store(answers, **task)
    with judge_server(script):
        assert fourfold_cli("judge", "v1").code == 0


def review(rows):
    filled = [row | {"task_success": row["final_answer"] == "right"} for row in rows]
    assert imported(filled, "--reviewer", "aiko").code == 0


def calibration():
    return fourfold_cli("review", "agreement", "v1", "--json").json["judge"]["calibration"]


def remarks():
    return " ".join(map(str, fourfold.score("v1").on_judge))


def test_a_lenient_judge_is_measured_and_corrected_for():
    judge_with(fair, ["right"] * 400 + ["right, it claims"] * 180 + ["wrong"] * 420)
    rows = exported()
    review(rows)
    found = calibration()
    counts = {text: sum(row["final_answer"] == text for row in rows) for text in ("right, it claims", "wrong")}
    accuracy, corrected = found["accuracy"]["success"], found["corrected_success_rate"]
    assert (accuracy["n"], accuracy["sensitivity"]["value"], accuracy["standing"]) == (60, 1, "better_than_chance")
    assert accuracy["specificity"]["value"] == counts["wrong"] / sum(counts.values())
    assert corrected["low"] < 0.4 < corrected["high"] < 0.58
    assert len(found["disagreements"]) == counts["right, it claims"]
    assert "Corrected for the judge's bias" in remarks()
    assert "passed by the judge, failed by reviewers" in fourfold_cli("review", "agreement", "v1").flat

    for number in range(400, 450):
        save_review("v1", f"t{number}", 0, "ben", {"task_success": False})
    assert (calibration()["corrected_success_rate"], calibration()["accuracy"]) == (corrected, found["accuracy"])


def test_a_judge_that_passes_everything_is_called_no_better_than_chance():
    judge_with(lenient, ["right", "wrong"] * 30)
    review(exported("--size", "30"))
    assert calibration()["accuracy"]["success"]["kappa"] == 0
    assert remarks().startswith("The judge is no better than chance")


def test_a_good_judge_with_few_reviews_is_not_called_that():
    judge_with(fair, ["right", "wrong"])
    review(exported())
    assert calibration()["accuracy"]["success"]["standing"] == "too_few_reviews"
    assert "no better" not in remarks()


def test_trials_on_which_reviewers_tie_stay_in_the_sample():
    judge_with(fair, ["right", "wrong"] * 20)
    rows = exported("--size", "20")
    review(rows)
    assert imported([row | {"task_success": True} for row in rows], "--reviewer", "ben").code == 0
    corrected = calibration()["corrected_success_rate"]
    assert (corrected["n"], corrected["value"]) == (20, 0.5)


def test_failed_checks_are_no_credit_to_the_judge():
    judge_with(lenient, ["right", "right?", "wrong", "wrong"] * 10, success_criteria=[CRITERION, {"contains": "right"}])
    review(exported())
    found = calibration()
    assert (found["accuracy"]["success"]["n"], found["accuracy"]["success"]["specificity"]["value"]) == (20, 0)
    assert found["corrected_success_rate"]["value"] == 0.25


def test_doubtful_trials_and_rows_picked_from_a_sample_correct_nothing():
    judge_with(lenient, ["right"] * 90 + ["wrong"] * 10)
    review([row for row in exported("--size", "100") if row["final_answer"] == "wrong"])
    review([row | {"sample": "doubtful"} for row in exported()[:20] if row["final_answer"] == "right"])
    found = calibration()
    assert (found["corrected_success_rate"], found["accuracy"]["success"]["random"]) == (None, False)
    assert "not corrected" in remarks()


def test_the_corrected_interval_covers_the_truth_when_the_queue_draws_60_of_1000():
    rng, covered, rounds = random.Random(0), 0, 300
    keys = [(f"t{task}", trial) for task in range(250) for trial in range(4)]
    for seed in range(rounds):
        rate = rng.choice((0.3, 0.5, 0.8))
        chances = {f"t{task}": rng.betavariate(3 * rate, 3 * (1 - rate)) for task in range(250)}
        truth = {key: rng.random() < chances[key[0]] for key in keys}
        sample = set(unbroken_sample(keys, seed, set(random_sample(keys, seed, 60))))
        assert len(sample) == 60
        pairs = [(truth[key] or rng.random() < 0.3, truth[key] if key in sample else None) for key in keys]
        estimate = corrected_rate([pairs[start : start + 4] for start in range(0, 1000, 4)])
        covered += estimate.low <= rate <= estimate.high
    assert covered / rounds >= 0.92, covered / rounds


def test_criteria_that_the_project_adds_to_a_bare_task_are_calibrated():
    store(["right", "wrong"] * 10, success_criteria=[])
    write("t.yaml", [{"task_id": f"t{n}", "user_request": "Do it", "success_criteria": [CRITERION]} for n in range(20)])
    with judge_server(fair, tasks="t.yaml"):
        assert fourfold_cli("judge", "v1").code == 0
    review(exported())
    found = calibration()
    assert (found["accuracy"]["success"]["agreed"], found["corrected_success_rate"]["value"]) == (20, 0.5)
