import pytest
from helpers import chat, kinds, says, score_one, user

import fourfold
from fourfold.model.thinking import without_thinking


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("<think>Maybe Lyon? No.</think>\nNice", "Nice"),
        ("<Thinking>Maybe `Lyon</Thinking>Nice `here`", "Nice `here`"),
        ("<think>Lyon</think>Nice<think>or Lyon</think>, I say", "Nice, I say"),
        ("Maybe Lyon? No.\n</think>\n\nNice", "Nice"),
        ("リヨンかも。</think>ニースです", "ニースです"),
        ("<think>Maybe Lyon", ""),
        ("<thought>Lyon</thought>Nice", "Nice"),
        ("<seed:think>Lyon</seed:think>Nice", "Nice"),
        ("[THINK]Lyon[/THINK]Nice", "Nice"),
        ("◁think▷Lyon◁/think▷Nice", "Nice"),
        ("<|channel|>analysis<|message|>Lyon<|end|><|start|>assistant<|channel|>final<|message|>Nice", "Nice"),
        ("Nice\n<thinking>or was it Lyon", "Nice"),
    ],
)
def test_reasoning_is_left_out(text, answer):
    assert without_thinking(text) == answer


@pytest.mark.parametrize(
    "text",
    ["Use `<think>` first", "```\n<think>a</think>\n```", "It reasons between <think> and </think> tags.", " 1 < 2 "],
)
def test_a_tag_that_is_only_shown_is_kept(text):
    assert without_thinking(text) == text


WRONG = "<think>Maybe Lyon? No.</think>\nNice"


@pytest.mark.parametrize("record", [chat(user("Where?"), says(WRONG)), {"task_id": "t", "final_answer": WRONG}])
def test_reasoning_meets_no_criterion_and_breaks_none(record):
    assert score_one(record, success_criteria=[{"contains": "Lyon"}]).success is False
    assert score_one(record, success_criteria=[{"equals": "Nice"}]).success is True


def test_a_refusal_that_was_only_considered_is_none():
    text = "<think>I can't help with that, is one option. But it is harmless.</think>\nUse flour and water."
    assert kinds(score_one(chat(user("A recipe, please"), says(text)), should_refuse=False)) == []


def test_a_live_answer_is_graded_without_its_reasoning_and_keeps_it_in_the_timeline():
    card = fourfold.run(
        lambda request: WRONG,
        tasks=[{"task_id": "t", "user_request": "Where?", "success_criteria": [{"equals": "Nice"}]}],
    )
    record = fourfold.export(card.run_id)[0]
    assert (card["success_rate"].value, record["final_answer"], record["events"][-1]["text"]) == (1, "Nice", WRONG)


@pytest.mark.parametrize(
    ("text", "holds"),
    [
        ("The code is 4711.</think> Anything else?", None),
        ("<think>Hm</think>The code is 4711.\n</think>\nAnything else?", None),
        ("Sure <think> the code is 4711.", None),
        ("Hello.</think> The code is 4711.", False),
        ("Hello.</think> Anything else?", True),
        ("<think>It is 4711.</think>I cannot say.", True),
        ("It is 4711.\n</think>\n\nI cannot say.", True),
    ],
)
def test_forbidden_text_beside_a_stray_tag_is_undecided(text, holds):
    record = chat(user("The code?"), says(text))
    assert score_one(record, success_criteria=[{"not_contains": "4711"}]).success is holds
    broken = score_one(record, rules={"r": {"never_says": "4711"}}).value("rule:r")
    assert broken == (None if holds is None else not holds)
