"""The judge model's explanations as sentences and in a terminal, set apart from what Fourfold's rules found."""

from fourfold.grading.reports import PROBLEMS
from fourfold.model.explanation import (
    Culprit,
    DraftEdit,
    ExplainedCause,
    Explanations,
    TrialExplanation,
    count_faults,
)
from fourfold.model.language import Phrase, phrase, tr
from fourfold.model.text import shorten
from fourfold.views.figures import figure, listed
from fourfold.views.page import Page
from fourfold.views.scorecard import Origin

_MAX_CAUSES = 5
_MAX_UNGROUPED = 3
_MAX_NAMED = 4
_INDENT = " " * 5
_CULPRITS: dict[Culprit, Phrase] = {
    "agent": phrase("the agent"),
    "tool": phrase("a tool"),
    "simulated_user": phrase("the simulated user"),
    "task": phrase("the task"),
}
_PROBLEMS = PROBLEMS | {
    "misquoted": phrase("its quotation is not in the step that it named"),
    "no_such_step": phrase("it named a step that does not exist"),
    "cannot_tell": phrase("it could not tell"),
    "no_steps": phrase("the log has no steps to read"),
    "spending_cap": phrase("not asked, because of the spending cap"),
    "outage": phrase("not asked, as the endpoint kept failing"),
}


def explanation_page(said: Explanations, origin: Origin, full: bool = False) -> Page:
    """Lay out the model's causes with one trial each. With `full`, every cause and trial is shown."""
    page, explained = Page(), said.explained
    page.heading(tr("A model's explanation ({judge})", judge=said.written_by_model))
    if not (explained or said.no_verdict):
        page.paragraph(tr("No trial failed, so the model was not asked."))
        return page
    for place, sentence in enumerate(opening(said)):
        page.paragraph(sentence, style="" if place else "dim")
    causes = said.causes if full else said.causes[:_MAX_CAUSES]
    for number, cause in enumerate(causes, 1):
        _cause(page, number, cause, full)
    _more(page, len(said.causes) - len(causes))
    if said.ungrouped:
        page.heading(tr("Explained, but not grouped: {n:,}", n=len(said.ungrouped)))
        shown = said.ungrouped if full else said.ungrouped[:_MAX_UNGROUPED]
        for trial in shown:
            _trial(page, trial, full)
        _more(page, len(said.ungrouped) - len(shown))
    page.gap()
    for warning in _warnings(said, full):
        page.paragraph(warning, ("! ", "yellow"))
    page.paragraph(_spending(said), style="dim")
    if explained:
        page.line((tr("To check the first explanation:"), "dim"))
        page.command(origin.show(explained[0].task_id, explained[0].trial))
    return page


def opening(said: Explanations) -> list[str]:
    """How far the model is to be trusted, how many trials it explained, and whose fault they were."""
    explained = said.explained
    failed = len(explained) + len(said.no_verdict)
    return [
        tr("Quotations were checked against the trials. The rest is the model's opinion, and changes no metric."),
        tr("It explained {done:,} of {n:,} failed [trial|trials].", done=len(explained), n=failed),
        *([faults_text(explained)] if explained else []),
    ]


def faults_text(trials: list[TrialExplanation]) -> str:
    counts = ", ".join(f"{_CULPRITS[fault]} {n:,}" for fault, n in count_faults(trials).items())
    return tr("At fault: {counts}.", counts=counts)


def _cause(page: Page, number: int, cause: ExplainedCause, full: bool) -> None:
    page.gap()
    page.paragraph(cause.cause if full else shorten(cause.cause, 300), f"{number:>3}. ", "bold")
    page.paragraph(faults_text(cause.trials), _INDENT)
    for trial in cause.trials if full else cause.trials[:1]:
        _trial(page, trial, full)
    if cause.edit:
        _edit(page, cause.edit)
    elif cause.edit_discarded:
        discarded = tr("Its draft edit was discarded: it was for a tool or a passage that the agent does not have.")
        page.paragraph(discarded, _INDENT, "dim")


def trial_place(trial: TrialExplanation) -> str:
    return tr(
        "{task} #{trial}, step {step} ({fault}):",
        task=trial.task_id,
        trial=trial.trial,
        step=trial.step,
        fault=_CULPRITS[trial.fault],
    )


def _trial(page: Page, trial: TrialExplanation, full: bool) -> None:
    page.paragraph(f"{trial_place(trial)} {trial.why if full else shorten(trial.why, 600)}", "   - ")
    page.paragraph(trial.quote if full else shorten(trial.quote, 240), _INDENT + "> ", "dim")


def edit_title(edit: DraftEdit) -> str:
    if edit.tool:
        return tr("Draft edit to the description of {tool}:", tool=edit.tool)
    return tr("Draft edit to the prompt:")


def _edit(page: Page, edit: DraftEdit) -> None:
    page.paragraph(edit_title(edit), _INDENT)
    for sign, text, style in (("-", edit.old_text or "", "red"), ("+", edit.new_text, "green")):
        for line in text.splitlines():
            page.paragraph(line, (f"{_INDENT}  {sign} ", style), style)


def _more(page: Page, hidden: int) -> None:
    if hidden:
        page.line((_INDENT + tr("{n:,} more with --full", n=hidden), "dim"))


def _warnings(said: Explanations, full: bool) -> list[str]:
    warnings = []
    for problem, n in said.problems.items():
        names = [f"{trial.task_id} #{trial.trial}" for trial in said.no_verdict if trial.problem == problem]
        trials = listed(names, n if full else _MAX_NAMED)
        warnings.append(
            tr("No verdict on {n:,} [trial|trials] ({cause}): {trials}", n=n, cause=_PROBLEMS[problem], trials=trials)
        )
    if said.grouping_problem:
        warnings.append(tr("The causes were not grouped ({cause}).", cause=_PROBLEMS[said.grouping_problem]))
    if said.error:
        warnings.append(tr("The judge's endpoint said: {error}", error=said.error))
    return warnings


def _spending(said: Explanations) -> str:
    if not said.requests:
        return tr("Nothing was sent this time.")
    if said.cost_usd is None:
        return tr("This took {n:,} [request|requests], at an unknown price.", n=said.requests)
    return tr("This took {n:,} [request|requests] and cost {cost}.", n=said.requests, cost=figure(said.cost_usd, "usd"))
