"""A diagnosis in a terminal: the first few causes in full, and a line for each of the next."""

from fourfold.analysis.diagnosis import Cause, Diagnosis, Proposal, SuggestedRule
from fourfold.analysis.diagnosis.advice import LEVERS
from fourfold.model.language import tr
from fourfold.views import diagnosis_text as text
from fourfold.views.figures import listed
from fourfold.views.page import Page, pad
from fourfold.views.scorecard import Origin

_SAFETY_IN_FULL = 1
_OTHERS_IN_FULL = 3
_MAX_ROWS = 5
_MAX_UNRELATED = 3


def diagnosis_page(diagnosis: Diagnosis, origin: Origin, full: bool = False) -> Page:
    """Lay out a diagnosis. With `full`, every cause is shown in detail."""
    page = Page()
    page.paragraph(diagnosis.run_id or listed(list(origin.sources), 2) or tr("Diagnosis"), style="bold")
    page.paragraph(text.summary(diagnosis))
    _proposals(page, diagnosis.proposals)
    if levers := text.levers_text(diagnosis):
        page.gap()
        page.paragraph(levers)

    if diagnosis.rated_trials and diagnosis.unknown_trials == diagnosis.trials and not full:
        _other_causes(page, diagnosis)
        _first_example(page, diagnosis, origin)
        return page

    numbered = list(enumerate(diagnosis.causes, 1))
    safety = [item for item in numbered if item[1].safety]
    others = numbered[len(safety) :]
    _section(page, tr("Safety comes first"), safety, len(safety) if full else _SAFETY_IN_FULL)
    title = tr("What to fix, by how much more often failures show it") if diagnosis.failed_trials else tr("What to fix")
    _section(page, title, others, len(others) if full else _OTHERS_IN_FULL)
    if rules := text.further_rules(diagnosis):
        page.heading(tr("Other rules that this run suggests"))
    for rule in rules if full else rules[:1]:
        page.paragraph(rule.advice, "  -  ")
        _rule(page, rule)
        page.gap()
    if len(rules) > 1 and not full:
        page.line((" " * 5 + tr("{n:,} more with --full", n=len(rules) - 1), "dim"))
    if diagnosis.unrelated:
        page.heading(tr("No more common in failures than in successes"))
        commonest = sorted(diagnosis.unrelated, key=lambda cause: -cause.trials)
        _rows(page, [(None, cause) for cause in commonest], len(commonest) if full else _MAX_UNRELATED)

    if lines := text.task_lines(diagnosis):
        page.heading(tr("Tasks that fail"))
        for line in lines:
            page.paragraph(line, "  ")
    _first_example(page, diagnosis, origin)
    if unexplained := text.unexplained_text(diagnosis):
        example = diagnosis.unexplained_examples[0]
        page.gap()
        page.paragraph(unexplained, ("! ", "yellow"))
        page.command(origin.show(example.task_id, example.trial))
    for note in diagnosis.notes:
        page.gap()
        page.paragraph(str(note), ("! ", "yellow"))
    return page


def _first_example(page: Page, diagnosis: Diagnosis, origin: Origin) -> None:
    if diagnosis.causes:
        example = diagnosis.causes[0].examples[0]
        page.heading(tr("To open the first example"))
        page.command(origin.show(example.task_id, example.trial))


def _other_causes(page: Page, diagnosis: Diagnosis) -> None:
    """A line for each cause that no proposal holds. With ratings and no outcomes, there are no rates to compare."""
    proposed = [proposal.cause for proposal in diagnosis.proposals]
    others = [cause for cause in diagnosis.causes if cause not in proposed]
    if others:
        page.heading(tr("Also seen"))
    for cause in others[:_MAX_ROWS]:
        count = pad(tr("{n:,} [trial|trials]", n=cause.trials), 12, right=True)
        page.paragraph(text.cause_title(cause), f"{count}  ", "bold red" if cause.safety else "")
    if len(others) > _MAX_ROWS:
        page.line((" " * 5 + tr("{n:,} more with --full", n=len(others) - _MAX_ROWS), "dim"))


def _proposals(page: Page, proposals: list[Proposal]) -> None:
    if proposals:
        page.heading(tr("Proposals"))
    for number, proposal in enumerate(proposals, 1):
        page.paragraph(proposal.change, f"{number:>3}. ", "bold cyan")
        page.paragraph(proposal.reason, " " * 5)
        if proposal.rule:
            _rule(page, proposal.rule)
        page.gap()


def _rule(page: Page, rule: SuggestedRule) -> None:
    page.paragraph(rule.effect, " " * 5)
    page.gap()
    # Neither indented nor wrapped, so that it can be pasted as it stands.
    for line in rule.yaml.splitlines():
        page.line((line, "cyan"))


def _section(page: Page, title: str, causes: list[tuple[int, Cause]], in_full: int) -> None:
    if not causes:
        return
    page.heading(title)
    for number, cause in causes[:in_full]:
        page.paragraph(text.cause_title(cause), f"{number:>3}. ", "bold red" if cause.safety else "bold yellow")
        page.paragraph(text.frequency_text(cause), " " * 5)
        page.paragraph(tr("Fix ({lever}): {advice}", lever=LEVERS[cause.lever], advice=cause.advice), " " * 5, "cyan")
        page.paragraph(tr("See {example}", example=text.example_text(cause.examples[0])), " " * 5, "dim")
        page.gap()
    _rows(page, list(causes[in_full:]), _MAX_ROWS)


def _rows(page: Page, causes: list[tuple[int | None, Cause]], most: int) -> None:
    if not causes:
        return
    page.line((_columns("", tr("in fail"), tr("in pass"), ""), "dim"))
    for number, cause in causes[:most]:
        rates = map(text.rate_text, (cause.rate_in_failures, cause.rate_in_successes))
        lead = _columns(f"{number}." if number else "", next(rates), next(rates), str(LEVERS[cause.lever]))
        page.paragraph(text.cause_title(cause), lead)
    if len(causes) > most:
        page.line((" " * 5 + tr("{n:,} more with --full", n=len(causes) - most), "dim"))


def _columns(number: str, in_failures: str, in_successes: str, lever: str) -> str:
    return f"{number:>4}{pad(in_failures, 8, right=True)}{pad(in_successes, 8, right=True)}  {pad(lever, 12)}"
