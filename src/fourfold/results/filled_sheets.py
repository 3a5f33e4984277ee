"""Reading a review sheet that has been filled in, and finding the stored trial that each row is about."""

from pathlib import Path

from msgspec import Struct

from fourfold.formats.io.decoding import read_bytes
from fourfold.formats.tables.rows import TableRow, open_tables
from fourfold.grading.questions import Question, record_mark, sheet_questions
from fourfold.grading.sheet_rows import LAYOUT, answer_fields
from fourfold.model.errors import InputError, suggest
from fourfold.model.language import tr
from fourfold.model.patterns import quote
from fourfold.model.trial import Trial
from fourfold.project.listener import Listener
from fourfold.results.reviews import reviewer_name
from fourfold.results.scorer import Scorer
from fourfold.store.runs import StoredRun, TrialKey


def holds_answers(path: Path, scorer: Scorer) -> bool:
    try:
        return any(map(answer_fields, read_rows(path, scorer, Listener(notice=lambda _: None))))
    except InputError:
        return False


def read_rows(path: Path, scorer: Scorer, listener: Listener) -> list[TableRow]:
    tables = open_tables(read_bytes(path), str(path), LAYOUT, scorer.project.settings.columns, listener.notice)
    rows: list[TableRow] = []
    for table in tables:
        rows += table.rows(lambda _: None)
        read = {index for indexes in table.indexes.values() for index in indexes}
        if unread := [quote(header) for index, header in enumerate(table.headers) if header and index not in read]:
            listener.notice(
                tr(
                    "{place}: columns that were not read: {unread}.",
                    place=table.sheet.place(),
                    unread=", ".join(unread[:20]),
                )
            )
    return rows


class ReviewedTrial(Struct, frozen=True):
    """A stored trial, and the questions that its sheet asks."""

    run: StoredRun
    row: int
    record: str
    questions: list[Question]


def reviewer_of(row: TableRow, otherwise: str | None) -> str:
    name = row.cells.get("reviewer") or otherwise
    if name is None:
        raise InputError(
            tr("this row names no reviewer. Fill in `reviewer`, or pass --reviewer NAME."), row.place(("reviewer",))
        )
    try:
        return reviewer_name(name)
    except InputError as error:
        raise error.at(row.place(("reviewer",))) from None


class RowMatcher:
    """Finds the stored trial that a row is about."""

    def __init__(self, runs: list[StoredRun], scorer: Scorer) -> None:
        self._runs = runs
        self._numbers: dict[str, set[int]] = {}
        for task_id, number in (key for run in runs for key in run.trial_keys()):
            self._numbers.setdefault(task_id, set()).add(number)
        self._scorer = scorer
        self._found: dict[TrialKey, list[ReviewedTrial]] = {}

    def has_task(self, row: TableRow) -> bool:
        return self._task_id(row) in self._numbers

    def _task_id(self, row: TableRow) -> str:
        written = row.cells.get("task_id", "")
        return written if written in self._numbers else row.value("task_id") or ""

    def of(self, row: TableRow) -> ReviewedTrial:
        key = self._key(row)
        if key not in self._found:
            self._found[key] = [self._target(run, *found) for run in self._runs for found in run.rows([key])]
        record, run_id = row.value("record"), row.cells.get("run_id")
        fitting = [t for t in self._found[key] if record in (None, t.record) and run_id in (None, t.run.info.run_id)]
        if not fitting and record is None:
            raise InputError(
                tr("this row is about the run {run_id}. Import it there, or clear this column.", run_id=quote(run_id)),
                row.place(("run_id",)),
            )
        if not fitting:
            raise InputError(
                tr(
                    "this row was made from another run's trial, or the trial has been run again since. Name the "
                    "right run (and --against, if the sheet mixes two), or remove the row."
                ),
                row.place(("record",)),
            )
        if len(fitting) > 1:
            raise InputError(
                tr("both runs have this trial, and the row has no `record` or `run_id` to say which."), row.place()
            )
        return fitting[0]

    def _key(self, row: TableRow) -> TrialKey:
        task_id, number = self._task_id(row), row.value("trial")
        if not task_id:
            raise InputError(
                tr("this row has answers but no task_id. Fill it in, or remove the row."), row.place(("task_id",))
            )
        numbers = self._numbers.get(task_id)
        if numbers is None:
            raise InputError(
                tr(
                    "the run has no task {task_id}. {advice}",
                    task_id=quote(task_id),
                    advice=suggest(task_id, self._numbers),
                ),
                row.place(("task_id",)),
            )
        if number is None and len(numbers) == 1:
            return task_id, min(numbers)
        if number not in numbers:
            problem = (
                tr("has several trials, so say which") if number is None else tr("has no trial {number}", number=number)
            )
            choices = suggest("", map(str, sorted(numbers)))
            raise InputError(
                tr("the task {task_id} {problem}. {choices}", task_id=quote(task_id), problem=problem, choices=choices),
                row.place(("trial",)),
            )
        return task_id, number

    def _target(self, run: StoredRun, row: int, trial: Trial) -> ReviewedTrial:
        scored = self._scorer.score(trial)
        return ReviewedTrial(
            run, row, record_mark(trial), sheet_questions(scored.trial, scored.toolbox, self._scorer.scoring)
        )
