"""Reading a review sheet that has been filled in, and finding the stored trial that each row is about."""

from pathlib import Path

from msgspec import Struct

from fourfold.formats.io.decoding import read_bytes
from fourfold.formats.tables.rows import TableRow, open_tables
from fourfold.formats.tables.writing import fit_for_a_cell
from fourfold.grading.questions import Question, record_mark, sheet_questions
from fourfold.grading.sheet_rows import GUIDE_TITLES, LAYOUT, answer_fields
from fourfold.model.errors import InputError, suggest
from fourfold.model.language import tr
from fourfold.model.patterns import quote
from fourfold.model.text import comparable
from fourfold.model.thinking import without_thinking
from fourfold.model.trial import Trial
from fourfold.model.verdict import Verdict, Verdicts
from fourfold.project.listener import Listener
from fourfold.results.reviews import reviewer_name
from fourfold.results.scorer import Scorer
from fourfold.store.runs import StoredRun, TrialKey

UNNAMED = "unnamed"
"""The reviewer of a sheet that has no column for a name."""


def is_blank_export(path: Path, scorer: Scorer) -> bool:
    """Whether nobody's work would be lost with this file. One that cannot be read may well hold some."""
    try:
        rows = read_rows(path, scorer, Listener(notice=lambda _: None))
    except InputError:
        return path.stat().st_size == 0
    return all("record" in row.cells and not answer_fields(row) and not row.others for row in rows)


def read_rows(path: Path, scorer: Scorer, listener: Listener) -> list[TableRow]:
    """The rows of all the tables in a sheet. The listener is told of columns that were not read."""
    columns = scorer.project.settings.columns
    tables = open_tables(read_bytes(path), str(path), LAYOUT, columns, listener.notice, skip=GUIDE_TITLES.values())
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
    answer: str
    """The agent's, as `_comparable_answer` gives it."""
    verdicts: Verdicts


def reviewer_of(row: TableRow, otherwise: str | None) -> str:
    """The name of a row's reviewer. `otherwise` is for a row that has none."""
    name = row.cells.get("reviewer") or otherwise
    if name is None and "reviewer" not in row.table.fields:
        return UNNAMED
    if name is None:
        raise InputError(
            tr("this row names no reviewer. Fill in `reviewer`, or pass --reviewer NAME."), row.place(("reviewer",))
        )
    try:
        return reviewer_name(name)
    except InputError as error:
        raise error.at(row.place(("reviewer",))) from None


def refuse_unsigned_change(
    row: TableRow, field: str, reviewer: str | None, verdict: Verdict, target: ReviewedTrial
) -> None:
    """Refuse to let a sheet without a name replace another's answer, since they may be two people's."""
    if reviewer or "reviewer" in row.table.fields:
        return
    for earlier in target.verdicts.on(verdict.topic, "reviewer"):
        is_answer = (earlier.holds, earlier.score, earlier.reason) != (None, None, None)
        if is_answer and (earlier.author, earlier.subject) == (UNNAMED, verdict.subject) and earlier != verdict:
            raise InputError(
                tr(
                    "an earlier sheet without a reviewer's name answered this differently. To correct that answer, "
                    "pass --reviewer {unnamed}. If this sheet is someone else's, pass --reviewer with their name.",
                    unnamed=UNNAMED,
                ),
                row.place((field,)),
            )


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
        """The trial that a row is about. Raises InputError unless exactly one fits."""
        key = self._key(row)
        record, run_id = row.value("record"), row.cells.get("run_id")
        fitting = [t for t in self._trials(key) if record in (None, t.record) and run_id in (None, t.run.info.run_id)]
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
        if record is None and (answer := self._answer(row)):
            # A shortened answer will do, unless it is the whole answer of another trial.
            fitting = [target for target in fitting if not target.answer or answer in target.answer]
            if not fitting or key[1] not in (self._trials_with_answer(row) or [key[1]]):
                raise InputError(
                    tr(
                        "this is not what the agent answered in trial {trial} of this task. Check the run's name and "
                        "the trial, which is counted from 0. To import the row all the same, clear this cell.",
                        trial=key[1],
                    ),
                    row.place(("final_answer",)),
                )
        if len(fitting) > 1:
            raise InputError(
                tr("both runs have this trial, and the row has no `record` or `run_id` to say which."), row.place()
            )
        return fitting[0]

    def _trials(self, key: TrialKey) -> list[ReviewedTrial]:
        if key not in self._found:
            self._found[key] = [self._target(run, *found) for run in self._runs for found in run.rows([key])]
        return self._found[key]

    def _answer(self, row: TableRow) -> str:
        return _comparable_answer(self._scorer.redact(row.cells.get("final_answer", "")))

    def _trials_with_answer(self, row: TableRow) -> list[int]:
        """The numbers of the task's trials in which the agent gave just the answer that this row shows."""
        task_id, answer = self._task_id(row), self._answer(row)
        numbers = sorted(self._numbers[task_id]) if answer else []
        return [n for n in numbers if any(target.answer == answer for target in self._trials((task_id, n)))]

    def _key(self, row: TableRow) -> TrialKey:
        """A row's task id and trial number. Without a number, the row's answer may tell which trial it is."""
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
        choices = suggest("", map(str, sorted(numbers)))
        if number is None:
            if len(alike := self._trials_with_answer(row)) == 1:
                return task_id, alike[0]
            raise InputError(
                tr(
                    "the task {task_id} has {n:,} trials, and this row does not say which was rated. Give its number "
                    "in a `trial` column, or start from `fourfold review export`, which has a row for each. {choices}",
                    task_id=quote(task_id),
                    n=len(numbers),
                    choices=choices,
                ),
                row.place(("trial",)),
            )
        if number not in numbers:
            raise InputError(
                tr(
                    "the task {task_id} has no trial {number}. {choices}",
                    task_id=quote(task_id),
                    number=number,
                    choices=choices,
                ),
                row.place(("trial",)),
            )
        return task_id, number

    def _target(self, run: StoredRun, row: int, trial: Trial) -> ReviewedTrial:
        scored = self._scorer.score(trial)
        questions = sheet_questions(scored.trial, scored.toolbox, self._scorer.scoring)
        answer = _comparable_answer(trial.answer or "")
        return ReviewedTrial(run, row, record_mark(trial), questions, answer, Verdicts(trial.verdicts))


def _comparable_answer(answer: str) -> str:
    """An answer without what pasting it into a cell may change, and without dots that mark it as cut."""
    return "".join(comparable(fit_for_a_cell(without_thinking(answer))).split()).lstrip("'").rstrip(".…")
