"""The verbs `review export` and `review import`."""

from pathlib import Path

from msgspec import Struct

from fourfold.formats.tables.forms import write_form
from fourfold.formats.tables.rows import TableRow
from fourfold.formats.tables.writing import WRITERS
from fourfold.grading.sheet_form import SheetRow, review_form
from fourfold.grading.sheet_rows import answer_fields, question_in
from fourfold.model.display import Displayed
from fourfold.model.errors import InputError
from fourfold.model.language import Language, current_language, tr, use_language
from fourfold.model.verdict import Verdict
from fourfold.project.listener import DEFAULT_LISTENER, Listener
from fourfold.results.definitions import PathLike, Tasks, Tools
from fourfold.results.filled_sheets import RowMatcher, is_blank_export, read_rows, refuse_unsigned_change, reviewer_of
from fourfold.results.output import format_of, output_file
from fourfold.results.reviews import SAMPLE_SIZE, QueueItem, queue_of, reviewer_name, runs_to_review, sheet_of
from fourfold.results.scorer import Scorer
from fourfold.results.source import RunName
from fourfold.results.user_rules import Rules
from fourfold.store.reviews import NewReview, add_reviews
from fourfold.store.runs import StoredRun
from fourfold.views.review_cells import context_cells


class ImportedReviews(Displayed, Struct, frozen=True):
    """What the import of a review sheet found and changed."""

    reviews: int
    """The sheet's: one for each trial and reviewer with an answer."""
    changed: int
    blank_rows: int


def export_reviews(
    run: RunName,
    output: PathLike,
    *,
    against: RunName | None = None,
    reviewer: str | None = None,
    doubtful: bool = False,
    size: int = SAMPLE_SIZE,
    seed: int = 0,
    overwrite: bool = False,
    tasks: Tasks | None = None,
    tools: Tools | None = None,
    rules: Rules | None = None,
    lang: Language | None = None,
    listener: Listener = DEFAULT_LISTENER,
) -> int:
    """Write the review queue as a sheet to fill in, with `reviewer`'s answers so far. Returns how many rows it has."""
    scorer = Scorer.for_current_project(tasks, tools, listener, rules=rules)
    runs = runs_to_review(scorer.project, run, against)
    suffix = format_of(output, WRITERS)
    name = None if reviewer is None else reviewer_name(reviewer)
    queue = queue_of(runs, scorer, name, None if doubtful else seed, size)
    if not queue:
        raise InputError(
            tr("no trial is in doubt. Leave out --doubtful.") if doubtful else tr("no trial has finished.")
        )
    if not overwrite and Path(output).is_file() and not is_blank_export(Path(output), scorer):
        raise InputError(
            tr("this file has answers or other work in it. Write to another file, or pass --overwrite."), str(output)
        )
    with use_language(lang or current_language()):
        rows = _sheet_rows(runs, queue, scorer, name)
        form = review_form(rows, name)
    with output_file(output, [tasks]) as file:
        if suffix == ".xlsx":
            write_form(form, file)
        else:
            WRITERS[suffix](*form.plain_table(), file)
    return len(rows)


def _sheet_rows(runs: list[StoredRun], queue: list[QueueItem], scorer: Scorer, reviewer: str | None) -> list[SheetRow]:
    rows = {}
    for stored in runs:
        items = {(item.task_id, item.trial): item for item in queue if item.run_id == stored.info.run_id}
        for _, trial in stored.rows(items):
            item, sheet = items[trial.key], sheet_of(trial, scorer, reviewer, show_prompt=len(runs) == 1)
            context = context_cells(sheet.trial)
            rows[item] = SheetRow(
                item.task_id, item.trial, item.seed, sheet.record, context, sheet.questions, sheet.answers
            )
    return [rows[item] for item in queue if item in rows]


def import_reviews(
    run: RunName,
    sheet: PathLike,
    *,
    against: RunName | None = None,
    reviewer: str | None = None,
    tasks: Tasks | None = None,
    tools: Tools | None = None,
    rules: Rules | None = None,
    listener: Listener = DEFAULT_LISTENER,
) -> ImportedReviews:
    """Keep a filled sheet's answers: all of them, or on a bad cell, none. `reviewer` is for rows that name none."""
    scorer = Scorer.for_current_project(tasks, tools, listener, rules=rules)
    runs = runs_to_review(scorer.project, run, against)
    rows = read_rows(Path(sheet), scorer, listener)
    filled = [row for row in rows if answer_fields(row)]
    targets = RowMatcher(runs, scorer)
    filled = [row for row in filled if targets.has_task(row) or not row.is_summary]
    if not filled:
        raise InputError(tr("no row has an answer yet. Fill in `task_success`, or a rating from 1 to 5."), str(sheet))

    given: dict[tuple[int, int, str, str], tuple[Verdict, TableRow]] = {}
    reviews = []
    for row in filled:
        target, name, verdicts = targets.of(row), reviewer_of(row, reviewer), []
        for field in answer_fields(row):
            question = question_in(row, field, target.questions)
            try:
                verdict = scorer.redact(question.verdict(row.value(field), name))
            except InputError as error:
                raise error.at(row.place((field,))) from None
            first, where = given.setdefault((target.run.key, target.row, name, question.key), (verdict, row))
            if first != verdict:
                raise InputError(
                    tr(
                        "{name} answers this differently for the same trial in row {number}. Keep one answer.",
                        name=name,
                        number=where.number,
                    ),
                    row.place((field,)),
                )
            refuse_unsigned_change(row, field, reviewer, verdict, target)
            verdicts.append(verdict)
        reviews.append(NewReview(target.run.key, target.row, name, tuple(verdicts), row.value("sample")))
    count = len({key[:3] for key in given})
    return ImportedReviews(
        count, min(count, add_reviews(runs[0].store, reviews)), sum(not answer_fields(r) for r in rows)
    )
