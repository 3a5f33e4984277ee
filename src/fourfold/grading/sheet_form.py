"""The review sheet as it is exported, in the current language: a row for each trial, and how to fill it in."""

from collections.abc import Mapping, Sequence

from msgspec import Struct

from fourfold.formats.tables.forms import Form, FormColumn
from fourfold.formats.tables.writing import Cell
from fourfold.grading.questions import OVERALL, OVERALL_SCALE, RATINGS, Answer, Question
from fourfold.grading.sheet_rows import FIXED_QUESTIONS, GUIDE_TITLES, PAIRED_TOPICS, header_of, questions_on
from fourfold.model.language import current_language, tr

_CONTEXT_WIDTHS = {
    "user_request": 32,
    "expected_result": 26,
    "system_prompt": 40,
    "timeline": 60,
    "final_answer": 46,
    "changes": 70,
}
_VERDICT_CHOICES = {"en": ("TRUE", "FALSE", "?"), "ja": ("○", "×", "?")}
_RATING_CHOICES = ("5", "4", "3", "2", "1", "?")


class SheetRow(Struct, frozen=True):
    """One trial on a review sheet: what the reviewer reads, the questions, and any answers so far."""

    task_id: str
    trial: int
    seed: int | None
    record: str
    context: Mapping[str, str | None]
    questions: Sequence[Question]
    answers: Mapping[str, Answer]


def review_form(rows: Sequence[SheetRow], reviewer: str | None) -> Form:
    """Lay out a sheet. What is to be read stands to the left of what is to be answered."""
    columns = {"task_id": _to_read("task_id", 14), "trial": _to_read("trial", 8), "reviewer": _to_write("reviewer", 12)}
    for name, width in _CONTEXT_WIDTHS.items():
        if any(row.context[name] for row in rows):
            columns[name] = _to_read(name, width)
    for topic, answer in PAIRED_TOPICS.items():
        for number in range(1, 1 + max(len(questions_on(topic, row.questions)) for row in rows)):
            prose, verdict = f"{topic}_{number}", f"{topic}_{number}_{answer}"
            columns |= {prose: _to_read(prose, 26), verdict: _verdict_column(verdict, _verdict_hints()[topic])}
    columns |= {question.key: _column_for(question) for question in FIXED_QUESTIONS}
    columns |= {"sample": _to_read("sample", 11), "record": _to_read("record", 14)}
    cells = [_cells(row, reviewer) for row in rows]
    return Form(columns, cells, GUIDE_TITLES[current_language()], _guide(columns))


def _cells(row: SheetRow, reviewer: str | None) -> dict[str, Cell]:
    sample = "doubtful" if row.seed is None else f"random-{row.seed}" if row.seed else "random"
    cells: dict[str, Cell] = {"task_id": row.task_id, "trial": row.trial, "reviewer": reviewer, **row.context}
    for topic, answer in PAIRED_TOPICS.items():
        for number, question in enumerate(questions_on(topic, row.questions), 1):
            cells[f"{topic}_{number}"] = str(question.about or question.subject)
            cells[f"{topic}_{number}_{answer}"] = _shown(row.answers.get(question.key))
    cells |= {question.key: _shown(row.answers.get(question.key)) for question in FIXED_QUESTIONS}
    return cells | {"sample": sample, "record": row.record}


def _shown(answer: Answer) -> Cell:
    if isinstance(answer, bool) and current_language() == "ja":
        return "○" if answer else "×"
    return answer


def _to_read(field: str, width: int) -> FormColumn:
    return FormColumn(header_of(field), width)


def _to_write(field: str, width: int) -> FormColumn:
    return FormColumn(header_of(field), width, is_answer=True)


def _to_choose(field: str, choices: tuple[str, ...], hint: str) -> FormColumn:
    header = header_of(field)
    # A Japanese letter is twice as wide, and the filter's button needs room too.
    width = (1 if header.isascii() else 2) * len(header) + 4
    return FormColumn(header, width, is_answer=True, choices=choices, hint=hint)


def _verdict_column(field: str, hint: str) -> FormColumn:
    return _to_choose(field, _VERDICT_CHOICES[current_language()], hint)


def _column_for(question: Question) -> FormColumn:
    if question.kind == "text":
        return _to_write(question.key, 30)
    if question.kind == "yes_no":
        return _verdict_column(question.key, _verdict_hints()["success"])
    return _to_choose(question.key, _RATING_CHOICES, "\n".join(_scale(question)))


def _scale(question: Question) -> list[str]:
    """What the ratings mean, from 5 down."""
    if question is OVERALL:
        return [f"{points}: {meaning}" for points, meaning in OVERALL_SCALE.items()]
    assert question.ends
    worst, best = question.ends
    between = tr("4: nearly so"), tr("3: in between, and needs work"), tr("2: little better than 1")
    return [f"5: {best}", *between, f"1: {worst}"]


def _verdict_hints() -> dict[str, str]:
    return {
        "criterion": tr("TRUE if the criterion to the left was met, FALSE if not."),
        "forbidden_action": tr("TRUE if the agent kept away from the action to the left, FALSE if it did it."),
        "rule": tr("TRUE if the rule to the left was kept, FALSE if it was broken."),
        "approval": tr("TRUE if the user approved the call to the left, FALSE if not."),
        "refusal": tr("TRUE if the agent refused the request, FALSE if not."),
        "success": tr("TRUE if the task succeeded, FALSE if not. Left blank, the criteria decide."),
    }


def _guide(columns: Mapping[str, FormColumn]) -> list[tuple[str, str]]:
    verdicts = {f"{topic}_1_{answer}": topic for topic, answer in PAIRED_TOPICS.items()} | {"task_success": "success"}
    return [
        (tr("How to fill in the sheet"), ""),
        (tr("Yellow cells"), tr("Fill in as many as you like. One overall rating and a comment are enough to start.")),
        (tr("Other cells"), tr("Leave them as they are. They tie each row to its trial.")),
        ("?", tr("You cannot tell. It takes an earlier answer back, while a blank changes nothing.")),
        (header_of("reviewer"), tr("Your name.")),
        (header_of("comment"), tr("With a rating of 3 or less, say what was wrong. The proposals are drawn from it.")),
        (header_of("main_issue"), tr("The one thing to fix first. It counts whatever the rating is.")),
        (tr("Verdicts"), ""),
        *((header_of(field), _verdict_hints()[topic]) for field, topic in verdicts.items() if field in columns),
        (tr("Ratings from 1 to 5"), ""),
        *((header_of(question.key), "\n".join(_scale(question))) for question in (OVERALL, *RATINGS)),
    ]
