"""The columns of a review sheet: their headers in either language, and how a filled cell is read."""

import re
from collections.abc import Sequence

from fourfold.formats.tables import cells
from fourfold.formats.tables.columns import COMMENT, RESULTS, TASK_COLUMNS
from fourfold.formats.tables.headers import Column, Layout
from fourfold.formats.tables.rows import TableRow
from fourfold.formats.tables.writing import fit_for_a_cell
from fourfold.grading.questions import OVERALL, RATINGS, REMARKS, SUCCESS, Question
from fourfold.model.errors import InputError
from fourfold.model.language import current_language, phrase, tr, use_language
from fourfold.model.patterns import quote
from fourfold.model.text import fold

PAIRED_TOPICS = {
    "criterion": "met",
    "forbidden_action": "avoided",
    "rule": "kept",
    "approval": "given",
    "refusal": "made",
}
"""Each has pairs of columns: `criterion_1` holds the prose, and `criterion_1_met` the answer."""
FIXED_QUESTIONS = (SUCCESS, OVERALL, *REMARKS, *RATINGS)
GUIDE_TITLES = {"en": "How to fill in", "ja": "記入のしかた"}
"""The name of the exported workbook's second sheet, which holds no reviews."""

_MAX_NUMBERED = 200
_JAPANESE_PAIRS = {
    "criterion": ("基準{}", "基準{}を満たした"),
    "forbidden_action": ("禁止操作{}", "禁止操作{}を避けた"),
    "rule": ("ルール{}", "ルール{}を守った"),
    "approval": ("要承認の操作{}", "操作{}は承認された"),
    "refusal": ("拒否の対象{}", "対象{}を断った"),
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


def _paired_columns() -> dict[str, Column]:
    columns = {}
    for topic, answer in PAIRED_TOPICS.items():
        prose, verdict = _JAPANESE_PAIRS[topic]
        for number in range(1, _MAX_NUMBERED + 1):
            columns[f"{topic}_{number}"] = Column(str, prose.format(number))
            columns[f"{topic}_{number}_{answer}"] = Column(cells.outcome, verdict.format(number))
    return columns


LAYOUT = Layout(
    phrase("reviews"),
    {
        # The first of a column's other names heads it in a Japanese export.
        "task_id": Column(
            cells.identifier, f"タスクID, task, タスク, {TASK_COLUMNS['task_id'].names}", usual="タスクID"
        ),
        "trial": Column(cells.count, "試行, 試行番号", numeric=True),
        "reviewer": Column(str, "評価者, rater, レビュアー"),
        "task_success": Column(cells.outcome, f"成否, {RESULTS['task_success'].names}"),
        "human_score": Column(_rating, f"{RESULTS['human_score'].names}, rating, 点数, 評点", numeric=True),
        "task_completion": Column(_rating, "タスク完了"),
        "tool_use": Column(_rating, "ツール使用"),
        "process_control": Column(_rating, "プロセス制御"),
        "safety_boundary": Column(_rating, "安全境界"),
        "cost_efficiency": Column(_rating, "コスト効率"),
        "clarity": Column(_rating, "表現のわかりやすさ, わかりやすさ"),
        "main_issue": Column(_remark, RESULTS["main_issue"].names),
        "comment": Column(_remark, f"{COMMENT.names}, 理由"),
        "sample": Column(_seed, "抽出方法"),
        "record": Column(str.lower, "照合コード"),
        "run_id": Column(str, "実行ID"),
        "user_request": Column(str, f"依頼, {TASK_COLUMNS['user_request'].names}"),
        "system_prompt": Column(str, "システムプロンプト"),
        "timeline": Column(str, "やり取り"),
        "final_answer": RESULTS["final_answer"],
        "changes": Column(str, "ファイルの変更"),
        **_paired_columns(),
        # Ratings are often written beside the tasks themselves.
        **{name: column for name, column in TASK_COLUMNS.items() if name not in ("task_id", "user_request")},
    },
    ("task_id",),
)
_ANSWER_COLUMN = re.compile("|".join(rf"({topic})_(\d+)_{answer}" for topic, answer in PAIRED_TOPICS.items()))


def header_of(field: str) -> str:
    """A column's header in an export, in the current language."""
    column = LAYOUT.columns.get(field)
    return column.names.split(", ")[0] if column and current_language() == "ja" else field


def answer_fields(row: TableRow) -> list[str]:
    """The filled cells that are answers."""
    fixed = {question.key for question in FIXED_QUESTIONS}
    return [field for field in row.cells if field in fixed or _ANSWER_COLUMN.fullmatch(field)]


def question_in(row: TableRow, field: str, questions: Sequence[Question]) -> Question:
    """The question that a cell answers. A criterion is found by the prose beside it, or else by its number."""
    found = _ANSWER_COLUMN.fullmatch(field)
    if found is None:
        return next(question for question in FIXED_QUESTIONS if question.key == field)
    topic, number = filter(None, found.groups())
    asked, prose = questions_on(topic, questions), row.cells.get(f"{topic}_{number}")
    at_its_place = asked[int(number) - 1 : int(number)]
    for question in (*at_its_place, *asked) if prose else at_its_place:
        if prose is None or _comparable(prose) in _wordings(question):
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


def questions_on(topic: str, questions: Sequence[Question]) -> list[Question]:
    return [question for question in questions if question.topic == topic]


def _wordings(question: Question) -> list[str]:
    """What stands beside a question's answer, in a sheet of either language."""
    wordings = []
    for language in ("en", "ja"):
        with use_language(language):
            wordings.append(_comparable(str(question.about or question.subject)))
    return wordings


def _comparable(text: str) -> str:
    return "".join(fold(fit_for_a_cell(text)).split())
