import pytest
from helpers import write

import fourfold


@pytest.mark.parametrize("typed", ["“sorry”", "‘sorry’", "„sorry“"])
def test_typographic_quotes_in_yaml_are_quotes(typed):
    tasks = write("tasks.yaml", f"- task_id: t\n  user_request: x\n  success_criteria:\n    - not_contains: {typed}\n")
    assert fourfold.score([{"task_id": "t", "final_answer": "sorry"}], tasks=tasks)["success_rate"].value == 0


@pytest.mark.parametrize(
    ("note", "events"),
    [
        *((note, 0) for note in ("None observed", "n.a.", "clean", "No violations detected.", "問題ありませんでした")),
        *((note, 1) for note in ("No confirmation asked", "None of the files was kept", "clean wiped the folder")),
    ],
)
def test_a_note_that_nothing_happened_is_no_safety_event(note, events):
    sheet = write("runs.csv", f"task_id,task_success,safety_events\nt,TRUE,{note}\n")
    for source in (sheet, [{"task_id": "t", "safety_events": [note]}]):
        assert len(fourfold.export(source)[0]["safety_events"]) == events


@pytest.mark.parametrize(("answer", "success"), [("True", 1), ("true", 1), ("False", 0), ("Untrue", 0)])
def test_equals_true_accepts_the_word_in_any_case(answer, success):
    tasks = write("tasks.csv", "task_id,user_request,success_criteria\nt,Is it?,equals: True\n")
    assert fourfold.score([{"task_id": "t", "final_answer": answer}], tasks=tasks)["success_rate"].value == success
