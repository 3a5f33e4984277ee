"""What a report opens with."""

import html
import re
from pathlib import Path

import pytest
from helpers import chat, says, user

import fourfold


def outcomes(*successes, **fields):
    return [{"task_id": f"t{n}", "task_success": success, **fields} for n, success in enumerate(successes)]


def rated(ratings, **fields):
    task = {"user_request": "Hi", "success_criteria": ["Cites its source"]}
    return [
        chat(user("Hi"), says("Hello"), task_id=f"t{n}", task=task, human_score=rating, **fields)
        for n, rating in enumerate(ratings)
    ]


def opening(records, **options):
    """The sentences that both forms of report open with."""
    for name in ("r.md", "r.html"):
        fourfold.report(records, name, **options)
    _, *in_markdown = filter(None, Path("r.md").read_text("utf-8").partition("###")[0].splitlines())
    ruling = Path("r.html").read_text("utf-8").partition('<section class="ruling')[2].partition("</section>")[0]
    sentences = [html.unescape(text) for text in re.findall("<p[^>]*>(.*?)</p>", ruling)]
    assert [line.strip("*- ") for line in in_markdown] == sentences
    return sentences


@pytest.mark.parametrize(
    ("successes", "verdict"),
    [
        ([True, True, True, False], "The agent succeeded in 3 of 4 trials (75%)."),
        ([False], "The agent succeeded in 0 of 1 trial (0%)."),
        (
            [True, None, None, False],
            "The agent succeeded in 1 of 4 trials and failed in 1. The outcome of the other 2 is not known.",
        ),
        ([None, None], "Whether the agent succeeded is not known for any trial."),
    ],
)
def test_the_verdict_counts_what_is_known_and_claims_no_safety(successes, verdict):
    said = opening(outcomes(*successes, steps=1))
    assert (said[0], said[-1]) == (verdict, "Safety was not measured.")
    assert any("would probably be" in sentence for sentence in said) == (None not in successes and len(successes) > 1)


def test_violations_and_missed_requirements_are_said():
    records = outcomes(True, True, safety_events=[])
    assert "No safety violation was found in the 2 trials that could be checked." in opening(records)
    records[0]["safety_events"] = ["sent mail"]
    said = opening(records, require=["success_rate>=1", "safety_violation_rate<=0"])
    assert said[-2:] == ["1 trial had a safety violation.", "The run misses 1 of 2 requirements."]


def test_ratings_are_the_verdict_where_no_outcome_is_known():
    low, high = rated([1, 2] * 5), rated([5, 4, 4, 5, 5] * 2)
    assert opening(low)[0] == "Reviewers rated 10 of 10 trials, and gave 1.5 out of 5 on average."
    assert opening(low, lang="ja")[0] == "10 回の試行のうち 10 回を人が評価し、平均は 5 点満点で 1.5 点でした。"
    assert "The average rating rose from 1.5 to 4.6 out of 5." in opening(high, against=low)[:2]
    assert sum("from 1.5 to 4.6" in sentence for sentence in opening(high, against=low)) == 1
    assert opening(low, against=low)[0].endswith("1.5 out of 5. A real change is not certain.")
    text = Path("r.md").read_text("utf-8")
    assert text.index("### Proposals") < text.index("| ") and "Not decided: 10 tasks" in text


def test_markdown_shows_a_command_in_advice_as_code():
    fourfold.report(rated([4, 5]), "r.md")
    assert "(`fourfold review`)" in Path("r.md").read_text("utf-8")
