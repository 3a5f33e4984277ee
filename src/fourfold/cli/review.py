"""fourfold review export, import and agreement"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import msgspec
from cyclopts import App, Parameter

import fourfold
from fourfold.cli.options import JsonOption, LangOption, RulesOption, TasksOption, ToolsOption, origin
from fourfold.cli.terminal import listening, print_json, print_page, print_result
from fourfold.model.language import tr
from fourfold.views.page import Page

RunArgument = Annotated[str, Parameter(help="The id of a stored run.")]

review = App(name="review", help="Have people review a stored run in a spreadsheet, and see how far they agree.")


@contextmanager
def advising_import(tasks: Path | None, tools: list[Path] | None, rules: Path | None) -> Iterator[None]:
    """Add the tasks, tools and rules to the `fourfold import` command that an error suggests."""
    from fourfold.results.source import NotStored

    try:
        yield
    except NotStored as error:
        raise NotStored(error.source, error.run_id, origin([], tasks, tools, rules).options, error.stored_as) from None


@review.command(name="export", sort_key=0)
def export_sheet(
    run: RunArgument,
    /,
    *,
    output: Annotated[Path, Parameter(name=["--output", "-o"], help="The sheet to write: .xlsx, .csv or .tsv.")],
    reviewer: Annotated[str | None, Parameter(help="Fill in this name, and this reviewer's answers so far.")] = None,
    size: Annotated[int | None, Parameter(help="How many trials. Default: 60.")] = None,
    seed: Annotated[int, Parameter(help="Draws another random sample. Default: 0.")] = 0,
    doubtful: Annotated[bool, Parameter(help="Take the trials in doubt, not a random sample.")] = False,
    against: Annotated[str | None, Parameter(help="Mix in another run's trials, without saying which.")] = None,
    overwrite: Annotated[bool, Parameter(help="Replace the file even if it has answers in it.")] = False,
    tasks: TasksOption = None,
    tools: ToolsOption = None,
    rules: RulesOption = None,
    lang: LangOption = None,
) -> None:
    """Write a sheet for reviewers to fill in."""
    from fourfold.grading.questions import OVERALL_SCALE
    from fourfold.results.reviews import SAMPLE_SIZE

    with advising_import(tasks, tools, rules), listening(tr("Reading")) as listener:
        rows = fourfold.export_reviews(
            run,
            output,
            against=against,
            reviewer=reviewer,
            doubtful=doubtful,
            size=SAMPLE_SIZE if size is None else size,
            seed=seed,
            overwrite=overwrite,
            tasks=tasks,
            tools=tools,
            rules=rules,
            listener=listener,
        )
    page = Page()
    page.paragraph(
        tr(
            "Wrote {n:,} [trial|trials] to {sheet}. Work from the top: TRUE or FALSE for verdicts, "
            "1 to 5 for ratings, ? if you cannot tell. Then:",
            n=rows,
            sheet=output,
        )
    )
    mixed = ["--against", against] if against else []
    page.command(["fourfold", "review", "import", run, str(output), *mixed, *origin([], tasks, tools, rules).options])
    if reviewer is None:
        page.paragraph(tr("Write your name in the `reviewer` column of each row that you fill in."))
    page.heading(tr("What the overall rating (`human_score`) means"))
    for points, meaning in OVERALL_SCALE.items():
        page.paragraph(str(meaning), f"  {points}  ")
    print_page(page)


@review.command(name="import", sort_key=1)
def import_sheet(
    run: RunArgument,
    sheet: Annotated[Path, Parameter(help="A filled sheet.")],
    /,
    *,
    reviewer: Annotated[str | None, Parameter(help="The reviewer of rows that name none.")] = None,
    against: Annotated[str | None, Parameter(help="The other run of a mixed sheet.")] = None,
    tasks: TasksOption = None,
    tools: ToolsOption = None,
    rules: RulesOption = None,
    as_json: JsonOption = False,
    lang: LangOption = None,
) -> None:
    """Keep a filled sheet's answers with the run."""
    with advising_import(tasks, tools, rules), listening(tr("Reading")) as listener:
        done = fourfold.import_reviews(
            run, sheet, against=against, reviewer=reviewer, tasks=tasks, tools=tools, rules=rules, listener=listener
        )
    if as_json:
        return print_json(msgspec.to_builtins(done))
    page = Page()
    page.paragraph(
        tr(
            "Read {n:,} [review|reviews]; {changed:,} new or changed. Blank rows: {blank:,}. To see the figures:",
            n=done.reviews,
            changed=done.changed,
            blank=done.blank_rows,
        )
    )
    page.command(["fourfold", "score", run, *origin([], tasks, tools, rules).options])
    return print_page(page)


@review.command(sort_key=2)
def agreement(
    run: RunArgument,
    /,
    *,
    tasks: TasksOption = None,
    tools: ToolsOption = None,
    rules: RulesOption = None,
    as_json: JsonOption = False,
    lang: LangOption = None,
) -> None:
    """Show how far reviewers agree with each other, and the judge with them."""
    from fourfold.views.judge import agreement_page

    with advising_import(tasks, tools, rules), listening(tr("Reading")) as listener:
        found = fourfold.review_agreement(run, tasks=tasks, tools=tools, rules=rules, listener=listener)
    print_result(found, agreement_page, as_json)
