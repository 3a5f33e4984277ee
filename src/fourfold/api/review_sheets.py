"""The verbs `review export` and `review import`."""

from pathlib import Path

from msgspec import Struct

from fourfold.api.review import SAMPLE_SIZE, queue_of, reviewer_name, runs_to_review, sheet_of
from fourfold.api.runs import Run
from fourfold.api.secrets import environment_secrets
from fourfold.formats.io.decoding import read_bytes
from fourfold.formats.tables.rows import TableRow, open_tables
from fourfold.formats.tables.writing import WRITERS
from fourfold.grading.questions import Question, record_mark, sheet_questions
from fourfold.grading.sheet_rows import LAYOUT, SheetRow, answer_fields, question_in, sheet_table
from fourfold.model.credentials import redact
from fourfold.model.errors import InputError, suggest
from fourfold.model.patterns import quote
from fourfold.model.trial import Trial
from fourfold.model.verdict import Verdict
from fourfold.project.listener import DEFAULT_LISTENER, Listener
from fourfold.project.settings import Project
from fourfold.results.output import output_file
from fourfold.results.scorer import PathLike, Scorer, Tasks, Tools
from fourfold.store.reviews import NewReview, add_reviews
from fourfold.store.runs import StoredRun, TrialKey
from fourfold.views.review_cells import context_cells


class ImportedReviews(Struct, frozen=True):
    reviews: int
    """The sheet's: one for each trial and reviewer with an answer."""
    changed: int
    blank_rows: int


def export_reviews(
    run: Run,
    output: PathLike,
    *,
    against: Run | None = None,
    reviewer: str | None = None,
    doubtful: bool = False,
    size: int = SAMPLE_SIZE,
    seed: int = 0,
    overwrite: bool = False,
    tasks: Tasks | None = None,
    tools: Tools | None = None,
    listener: Listener = DEFAULT_LISTENER,
) -> int:
    """Write the review queue as a sheet to fill in, with `reviewer`'s answers so far. Returns how many rows it has."""
    scorer = Scorer(Project.find(), tasks, tools, listener)
    runs = runs_to_review(scorer.project, run, against)
    write = WRITERS.get(Path(output).suffix.lower())
    if write is None:
        raise InputError(f"cannot tell the format from this name. End it with {', '.join(WRITERS)}.", str(output))
    name = None if reviewer is None else reviewer_name(reviewer)
    queue = queue_of(runs, scorer, name, None if doubtful else seed, size)
    if not queue:
        raise InputError("no trial is in doubt. Leave out --doubtful." if doubtful else "no trial has finished.")
    if not overwrite and Path(output).is_file() and _holds_answers(Path(output), scorer):
        raise InputError("this sheet has answers in it. Write to another file, or pass --overwrite.", str(output))
    rows = {}
    for stored in runs:
        items = {(item.task_id, item.trial): item for item in queue if item.run_id == stored.info.run_id}
        for _, trial in stored.rows(items):
            item, sheet = items[trial.task_id, trial.trial or 0], sheet_of(trial, scorer, name, against is None)
            context = context_cells(sheet.trial)
            rows[item] = SheetRow(
                item.task_id, item.trial, item.seed, sheet.record, context, sheet.questions, sheet.answers
            )
    with output_file(output, [tasks]) as file:
        write(*sheet_table([rows[item] for item in queue if item in rows], name), file)
    return len(rows)


def _holds_answers(path: Path, scorer: Scorer) -> bool:
    try:
        return any(map(answer_fields, _rows(path, scorer, Listener(notice=lambda _: None))))
    except InputError:
        return False


def _rows(path: Path, scorer: Scorer, listener: Listener) -> list[TableRow]:
    tables = open_tables(read_bytes(path), str(path), LAYOUT, scorer.project.settings.columns, listener.notice)
    rows: list[TableRow] = []
    for table in tables:
        rows += table.rows(lambda _: None)
        read = {index for indexes in table.indexes.values() for index in indexes}
        if unread := [quote(header) for index, header in enumerate(table.headers) if header and index not in read]:
            listener.notice(f"{table.sheet.place()}: columns that were not read: {', '.join(unread[:20])}.")
    return rows


class _Target(Struct, frozen=True):
    run: StoredRun
    row: int
    record: str
    questions: list[Question]


def import_reviews(
    run: Run,
    sheet: PathLike,
    *,
    against: Run | None = None,
    reviewer: str | None = None,
    tasks: Tasks | None = None,
    tools: Tools | None = None,
    listener: Listener = DEFAULT_LISTENER,
) -> ImportedReviews:
    """Keep a filled sheet's answers: all of them, or on a bad cell, none. `reviewer` is for rows that name none."""
    scorer = Scorer(Project.find(), tasks, tools, listener)
    runs = runs_to_review(scorer.project, run, against)
    rows = _rows(Path(sheet), scorer, listener)
    filled = [row for row in rows if answer_fields(row)]
    targets = _Targets(runs, scorer)
    filled = [row for row in filled if targets.has_task(row) or not row.is_summary]
    if not filled:
        raise InputError("no row has an answer yet. Fill in `task_success`, or a rating from 1 to 5.", str(sheet))

    secrets = environment_secrets(scorer.project)
    given: dict[tuple[int, int, str, str], tuple[Verdict, TableRow]] = {}
    reviews = []
    for row in filled:
        target, name, verdicts = targets.of(row), _reviewer(row, reviewer), []
        for field in answer_fields(row):
            question = question_in(row, field, target.questions)
            try:
                verdict = redact(question.verdict(row.value(field), name), secrets)
            except InputError as error:
                raise error.at(row.place((field,))) from None
            first, where = given.setdefault((target.run.key, target.row, name, question.key), (verdict, row))
            if first != verdict:
                raise InputError(
                    f"{name} answers this differently for the same trial in row {where.number}. Keep one answer.",
                    row.place((field,)),
                )
            verdicts.append(verdict)
        reviews.append(NewReview(target.run.key, target.row, name, tuple(verdicts), row.value("sample")))
    count = len({key[:3] for key in given})
    return ImportedReviews(
        count, min(count, add_reviews(runs[0].store, reviews)), sum(not answer_fields(r) for r in rows)
    )


def _reviewer(row: TableRow, otherwise: str | None) -> str:
    name = row.cells.get("reviewer") or otherwise
    if name is None:
        raise InputError(
            "this row names no reviewer. Fill in `reviewer`, or pass --reviewer NAME.", row.place(("reviewer",))
        )
    try:
        return reviewer_name(name)
    except InputError as error:
        raise error.at(row.place(("reviewer",))) from None


class _Targets:
    """Finds the stored trial that a row is about."""

    def __init__(self, runs: list[StoredRun], scorer: Scorer) -> None:
        self._runs = runs
        self._numbers: dict[str, set[int]] = {}
        for task_id, number in (key for run in runs for key in run.trial_keys()):
            self._numbers.setdefault(task_id, set()).add(number)
        self._scorer = scorer
        self._found: dict[TrialKey, list[_Target]] = {}

    def has_task(self, row: TableRow) -> bool:
        return self._task_id(row) in self._numbers

    def _task_id(self, row: TableRow) -> str:
        written = row.cells.get("task_id", "")
        return written if written in self._numbers else row.value("task_id") or ""

    def of(self, row: TableRow) -> _Target:
        key = self._key(row)
        if key not in self._found:
            self._found[key] = [self._target(run, *found) for run in self._runs for found in run.rows([key])]
        record, run_id = row.value("record"), row.cells.get("run_id")
        fitting = [t for t in self._found[key] if record in (None, t.record) and run_id in (None, t.run.info.run_id)]
        if not fitting and record is None:
            raise InputError(
                f"this row is about the run {quote(run_id)}. Import it there, or clear this column.",
                row.place(("run_id",)),
            )
        if not fitting:
            raise InputError(
                "this row was made from another run's trial, or the trial has been run again since. Name the right "
                "run (and --against, if the sheet mixes two), or remove the row.",
                row.place(("record",)),
            )
        if len(fitting) > 1:
            raise InputError(
                "both runs have this trial, and the row has no `record` or `run_id` to say which.", row.place()
            )
        return fitting[0]

    def _key(self, row: TableRow) -> TrialKey:
        task_id, number = self._task_id(row), row.value("trial")
        if not task_id:
            raise InputError(
                "this row has answers but no task_id. Fill it in, or remove the row.", row.place(("task_id",))
            )
        numbers = self._numbers.get(task_id)
        if numbers is None:
            raise InputError(
                f"the run has no task {quote(task_id)}. {suggest(task_id, self._numbers)}", row.place(("task_id",))
            )
        if number is None and len(numbers) == 1:
            return task_id, min(numbers)
        if number not in numbers:
            problem = "has several trials, so say which" if number is None else f"has no trial {number}"
            choices = suggest("", map(str, sorted(numbers)))
            raise InputError(f"the task {quote(task_id)} {problem}. {choices}", row.place(("trial",)))
        return task_id, number

    def _target(self, run: StoredRun, row: int, trial: Trial) -> _Target:
        scored = self._scorer.score(trial)
        return _Target(run, row, record_mark(trial), sheet_questions(scored.trial, scored.toolbox, self._scorer.rules))
