"""The review sheet as a table: a row for each trial and reviewer."""

import re
from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct

from fourfold.formats.tables import cells
from fourfold.formats.tables.headers import Column, Layout
from fourfold.formats.tables.rows import TableRow
from fourfold.formats.tables.writing import Cell, fit_for_a_cell
from fourfold.grading.questions import RATINGS, REMARKS, SUCCESS, Answer, Question
from fourfold.model.errors import InputError
from fourfold.model.language import tr
from fourfold.model.patterns import quote
from fourfold.model.text import fold

_MAX_NUMBERED = 200
_PROSE = {"criterion": "met", "forbidden_action": "avoided", "rule": "kept", "approval": "given", "refusal": "made"}
"""Each has pairs of columns: `criterion_1` holds the prose, and `criterion_1_met` the answer."""
_FIXED = (SUCCESS, *RATINGS, *REMARKS)
_CONTEXT = {
    "user_request": 40,
    "expected_result": 30,
    "system_prompt": 16,
    "timeline": 70,
    "final_answer": 50,
    "changes": 70,
}
_JAPANESE = {
    "task_completion": "タスク完了",
    "tool_use": "ツール使用",
    "process_control": "プロセス制御",
    "safety_boundary": "安全境界",
    "cost_efficiency": "コスト効率",
    "clarity": "表現のわかりやすさ, わかりやすさ",
}


def _rating(text: str) -> int | None:
    value = cells.rating(text)
    if value is not None and value not in range(1, 6):
        raise InputError(tr("expected a whole number from 1 to 5, but found {text}.", text=quote(text, 40)))
    return None if value is None else int(value)


def _seed(text: str) -> int | None:
    if found := re.fullmatch(r"random(?:[ -]([0-9]{1,15}))?", fold(text).lower()):
        return int(found[1] or 0)
    if fold(text).lower() != "doubtful" and not cells.is_unknown(text):
        raise InputError(
            tr("expected what the export wrote here, but found {text}. Put it back, or clear it.", text=quote(text, 40))
        )
    return None


def _remark(text: str) -> str | None:
    return None if text in ("-", "?") else text


LAYOUT = Layout(
    "reviews",
    {
        "task_id": Column(cells.identifier, "task, タスクID, タスク"),
        "trial": Column(cells.count, "試行, 試行番号", numeric=True),
        "reviewer": Column(str, "rater, レビュアー, 評価者"),
        "task_success": Column(cells.outcome, "success, 成功, タスク成功, 成否"),
        **{name: Column(_rating, japanese) for name, japanese in _JAPANESE.items()},
        "main_issue": Column(_remark, "主な問題"),
        "comment": Column(_remark, "comments, コメント, 備考"),
        "sample": Column(_seed),
        "record": Column(str.lower),
        **dict.fromkeys(("run_id", *_CONTEXT), Column(str)),
        **{
            f"{topic}_{number}{ending}": Column(read)
            for topic, answer in _PROSE.items()
            for ending, read in (("", str), (f"_{answer}", cells.outcome))
            for number in range(1, _MAX_NUMBERED + 1)
        },
    },
    ("task_id",),
)
_ANSWER_COLUMN = re.compile("|".join(rf"({topic})_(\d+)_{answer}" for topic, answer in _PROSE.items()))


class SheetRow(Struct, frozen=True):
    """One trial on a review sheet: what the reviewer reads, the questions, and any answers so far."""

    task_id: str
    trial: int
    seed: int | None
    record: str
    context: Mapping[str, str | None]
    questions: Sequence[Question]
    answers: Mapping[str, Answer]


def sheet_table(rows: Sequence[SheetRow], reviewer: str | None) -> tuple[dict[str, int], Iterator[list[Cell]]]:
    """The headers with their widths, and the rows. What is to be read stands to the left of what is to be answered."""
    headers = {"task_id": 18, "trial": 7, "reviewer": 12}
    headers |= {name: width for name, width in _CONTEXT.items() if any(row.context[name] for row in rows)}
    for topic, answer in _PROSE.items():
        for number in range(1, 1 + max(len(_about(topic, row.questions)) for row in rows)):
            headers |= {f"{topic}_{number}": 36, f"{topic}_{number}_{answer}": len(topic + answer) + 7}
    headers |= {question.key: 36 if question.kind == "text" else 17 for question in _FIXED}
    headers |= {"sample": 10, "record": 14}

    def line(row: SheetRow) -> list[Cell]:
        sample = "doubtful" if row.seed is None else f"random-{row.seed}" if row.seed else "random"
        values: dict[str, Cell] = {"task_id": row.task_id, "trial": row.trial, "reviewer": reviewer, "sample": sample}
        values |= {"record": row.record, **row.context, **row.answers}
        for topic, answer in _PROSE.items():
            for number, question in enumerate(_about(topic, row.questions), 1):
                values[f"{topic}_{number}"] = question.about or question.subject
                values[f"{topic}_{number}_{answer}"] = row.answers.get(question.key)
        return [values.get(header) for header in headers]

    return headers, map(line, rows)


def answer_fields(row: TableRow) -> list[str]:
    """The filled cells that are answers."""
    fixed = {question.key for question in _FIXED}
    return [field for field in row.cells if field in fixed or _ANSWER_COLUMN.fullmatch(field)]


def question_in(row: TableRow, field: str, questions: Sequence[Question]) -> Question:
    """The question that a cell answers. A criterion is found by the prose beside it, or else by its number."""
    found = _ANSWER_COLUMN.fullmatch(field)
    if found is None:
        return next(question for question in _FIXED if question.key == field)
    topic, number = filter(None, found.groups())
    asked, prose = _about(topic, questions), row.cells.get(f"{topic}_{number}")
    at_its_place = asked[int(number) - 1 : int(number)]
    for question in (*at_its_place, *asked) if prose else at_its_place:
        if prose is None or _comparable(question.about or question.subject) == _comparable(prose):
            return question
    what = quote(prose, 60) if prose else tr("number {number}", number=number)
    raise InputError(
        tr(
            "this trial's sheet asks of no {topic} {what}. Clear this cell, or pass the --tasks that the sheet was "
            "made with.",
            topic=topic.replace("_", " "),
            what=what,
        ),
        row.place((field,)),
    )


def _about(topic: str, questions: Sequence[Question]) -> list[Question]:
    return [question for question in questions if question.topic == topic]


def _comparable(text: str) -> str:
    return "".join(fold(fit_for_a_cell(text)).split())
