"""The judge and the reviewers in a terminal, and what a scorecard says of the judge."""

from fourfold.grading.calibration import COMPARED, Accuracy, Alpha, Calibration, PairedVerdict
from fourfold.grading.judge_pass import PassSummary
from fourfold.grading.questions import OVERALL, RATINGS
from fourfold.grading.reports import PROBLEMS, Agreement, JudgeReport
from fourfold.model.estimate import JudgeEstimate
from fourfold.model.language import Phrase, phrase, tr
from fourfold.model.text import shorten
from fourfold.stats.calibration import RateEstimate
from fourfold.views.figures import figure, listed, percent, span
from fourfold.views.page import Page, pad
from fourfold.views.scorecard import Origin

_MAX_DISAGREEMENTS = 5
_LABELS = {question.key: question.label for question in (OVERALL, *RATINGS)} | {
    "success": phrase("Outcome of a trial"),
    "task_success": phrase("Outcome of a trial"),
    "criterion": phrase("Prose criteria"),
    "forbidden_action": phrase("Forbidden actions"),
    "rule": phrase("Prose rules"),
    "approval": phrase("Inferred approvals"),
    "refusal": phrase("Inferred refusals"),
}


def estimate_text(planned: JudgeEstimate) -> str:
    cost = tr("at an unknown price")
    if planned.cost_usd is not None:
        cost = tr("about {cost}", cost=figure(planned.cost_usd, "usd"))
    return tr(
        "Judging takes {n:,} [request|requests] to {judge}: about {tokens:,} tokens, {cost}.",
        n=planned.requests,
        judge=planned.judge,
        tokens=planned.input_tokens + planned.output_tokens,
        cost=cost,
    )


def pass_warnings(done: PassSummary, run_id: str) -> list[str]:
    said = [tr("The judge's endpoint said: {error}", error=done.error)] if done.error else []
    if done.ending == "spending_cap":
        said.append(tr("Judging stopped at the spending cap. To go on: fourfold judge {run}", run=run_id))
    elif done.ending:
        said.append(tr("Judging stopped, as the endpoint kept failing. To go on: fourfold judge {run}", run=run_id))
    return said


def judge_phrases(report: JudgeReport) -> list[Phrase]:
    """What a scorecard says about the judge. What most changes the reading of the figures comes first."""
    return [*(_trust_remarks(report) if report.judges else ()), *_work_remarks(report)]


def _work_remarks(report: JudgeReport) -> list[Phrase]:
    said, spent = [], report.spending
    if report.judges:
        cost = phrase("Its cost is not known.")
        if not spent.unpriced and spent.requests:
            cost = phrase("Judging cost {cost}, apart from the agent's cost.", cost=figure(spent.cost_usd, "usd"))
        elif not spent.requests:
            cost = phrase("Its verdicts were cached or imported.")
        said.append(
            phrase(
                "The judge {judge} decided {decided:,} of {asked:,} questions on {n:,} [trial|trials]. {cost}",
                judge=", ".join(report.judges),
                decided=report.decided,
                asked=report.decided + report.cannot_tell,
                n=report.trials,
                cost=cost,
            )
        )
    for problem, n in report.problems.items():
        said.append(phrase("The judge left {n:,} [trial|trials] undecided: {cause}.", n=n, cause=PROBLEMS[problem]))
    return said


def _trust_remarks(report: JudgeReport) -> list[Phrase]:
    calibration = report.calibration
    said = [remark for entry in calibration.accuracy.items() if (remark := _standing(*entry, calibration))]
    if len(report.judges) > 1:
        mixed = phrase(
            "The verdicts come from several judges ({judges}). "
            "To have today's judge decide the rest: fourfold judge {run}",
            judges=", ".join(report.judges),
            run=report.run_id,
        )
        said.insert(0, mixed)
    if corrected := calibration.corrected:
        said.append(
            phrase(
                "Corrected for the judge's bias, success is {rate} (95% interval {interval}), "
                "from {n:,} randomly drawn, reviewed [trial|trials].",
                rate=percent(corrected.value),
                interval=span(corrected.low, corrected.high, "rate"),
                n=calibration.sampled,
            )
        )
    elif report.topics.isdisjoint(COMPARED):
        said.append(phrase("The judge's verdicts on approvals, refusals and plans are not checked against reviewers."))
    elif not calibration.accuracy:
        said.append(
            phrase(
                "The judge has not been checked against reviewers. To draw a sample: "
                "fourfold review export {run} -o sheet.xlsx",
                run=report.run_id,
            )
        )
    elif calibration.decides_success:
        said.append(
            phrase("Success is not corrected for the judge's bias. That takes a random sample, reviewed from the top.")
        )
    return said


def _standing(topic: str, accuracy: Accuracy, calibration: Calibration) -> Phrase | None:
    """A sentence on the judge's accuracy. The first topic always has one, and another only if it is worse."""
    first_topic, first = next(iter(calibration.accuracy.items()))
    values = {"topic": _LABELS[topic], "agreed": accuracy.agreed, "n": accuracy.figures.trials}
    if accuracy.standing == "no_better_than_chance" and (topic == first_topic or first.standing != accuracy.standing):
        return phrase(
            "The judge is no better than chance ({topic}: it agreed with reviewers on {agreed:,} of {n:,}). "
            "Do not rely on the figures that it decided.",
            **values,
        )
    if topic != first_topic:
        return None
    if accuracy.standing == "too_few_reviews":
        return phrase(
            "The judge agreed with reviewers on {agreed:,} of {n:,} ({topic}). "
            "More reviewed passes and failures are needed to tell it from chance.",
            **values,
        )
    return phrase("The judge agreed with reviewers on {agreed:,} of {n:,} ({topic}).", **values)


def judge_page(report: JudgeReport) -> Page:
    page, done = Page(), report.this_pass
    if done and (done.judged or done.failed or done.ending or report.judges):
        title = tr(
            "{run}: {judged:,} newly judged ({cached:,} from the cache), {n:,} [request|requests]",
            run=report.run_id,
            judged=done.judged,
            cached=done.cached,
            n=done.requests,
        )
        page.paragraph(title, style="bold")
        for warning in pass_warnings(done, report.run_id):
            page.paragraph(warning, ("! ", "yellow"))
    elif done:
        page.paragraph(
            tr("{run} has nothing for a judge to decide. --sheet has it rate every trial.", run=report.run_id)
        )
    for remark in _work_remarks(report):
        page.paragraph(str(remark))
    if report.ratings:
        page.heading(tr("The judge's sheet, kept apart from reviewers' scores"))
        for name, mean in report.ratings.items():
            against = report.calibration.ratings.get(name)
            versus = tr("alpha with reviewers {alpha}", alpha=_two_places(against.alpha)) if against else ""
            page.line(pad(f"  {_LABELS[name]}", 27), (f"{mean:.1f}", "bold"), (f"  {versus}", "dim"))
    _accuracy_table(page, report.calibration)
    page.gap()
    for remark in _trust_remarks(report) if report.judges else ():
        page.paragraph(str(remark), ("! ", "yellow"))
    _disagreements(page, report)
    return page


def _accuracy_table(page: Page, calibration: Calibration) -> None:
    if not calibration.accuracy:
        return

    def row(cells: list[str]) -> list[str]:
        return [pad(cell, width) for cell, width in zip(cells, (22, 12, 7, 19, 19), strict=True)]

    page.gap()
    title, *heads = row(accuracy_heads())
    page.line((title, "bold"), *((head, "dim") for head in heads))
    for label, *cells in accuracy_rows(calibration):
        page.line(*row([f"  {label}", *cells]))
    for note in accuracy_notes(calibration):
        page.paragraph(note, "  ", "dim")


def accuracy_heads() -> list[str]:
    return [tr("Against reviewers"), tr("agreed"), "kappa", tr("sensitivity"), tr("specificity")]


def accuracy_rows(calibration: Calibration) -> list[list[str]]:
    return [[str(_LABELS[topic]), *_accuracy_cells(accuracy)] for topic, accuracy in calibration.accuracy.items()]


def accuracy_notes(calibration: Calibration) -> list[str]:
    notes = [tr("Sensitivity: reviewers' passes that it passed. Specificity: their failures that it failed.")]
    if not all(accuracy.random for accuracy in calibration.accuracy.values()):
        notes.append(tr("These reviews are not a random sample, so they may be harder than most."))
    return notes


def _accuracy_cells(accuracy: Accuracy) -> list[str]:
    found = accuracy.figures
    agreed = f"{accuracy.agreed:,}/{found.trials:,}"
    return [agreed, _two_places(found.kappa), _rate(found.sensitivity), _rate(found.specificity)]


def _rate(rate: RateEstimate | None) -> str:
    return f"{percent(rate.value, 0)} ({span(rate.low, rate.high, 'rate')})" if rate else "-"


def _two_places(value: float | None) -> str:
    return "-" if value is None else f"{value:z.2f}"


def disputed_trials(calibration: Calibration) -> list[PairedVerdict]:
    """The first disagreement between the judge and the reviewers in each trial that has one."""
    by_trial: dict[tuple[str, int], PairedVerdict] = {}
    for pair in calibration.disagreements:
        by_trial.setdefault((pair.task_id, pair.trial), pair)
    return list(by_trial.values())


def dispute_text(pair: PairedVerdict) -> str:
    passed, failed = tr("passed by the judge, failed by reviewers"), tr("failed by the judge, passed by reviewers")
    subject = f" ({shorten(pair.subject, 60)})" if pair.subject else ""
    return f"{pair.task_id} #{pair.trial}: {passed if pair.judge else failed}{subject}"


def _disagreements(page: Page, report: JudgeReport) -> None:
    pairs = disputed_trials(report.calibration)
    if not pairs:
        return
    page.heading(tr("Disagreements to read: {n:,} [trial|trials]", n=len(pairs)))
    for pair in pairs[:_MAX_DISAGREEMENTS]:
        page.paragraph(dispute_text(pair), "  ")
        if pair.reason:
            page.paragraph(shorten(pair.reason, 150), "    ", "dim")
    page.line(("  " + tr("To read the first:"), "dim"))
    page.command(Origin([report.run_id]).show(pairs[0].task_id, pairs[0].trial))


def agreement_page(agreement: Agreement) -> Page:
    page = Page()
    page.paragraph(tr("{run}: {n:,} [trial|trials] reviewed", run=agreement.run_id, n=agreement.trials), style="bold")
    if agreement.reviewers:
        page.paragraph(listed([f"{name} ({n:,})" for name, n in agreement.reviewers.items()], 12), style="dim")
    page.gap()
    if rows := agreement_rows(agreement):
        page.line((pad(tr("Between reviewers"), 27), "bold"), (pad("alpha", 8) + pad(tr("compared"), 10), "dim"))
        for label, alpha, compared, reliability in rows:
            page.line(pad(f"  {label}", 27), (pad(alpha, 8), "bold"), pad(compared, 10), (reliability, "dim"))
    else:
        page.paragraph(tr("Agreement needs two reviewers on the same trials. To make a sheet for one:"))
        page.command(["fourfold", "review", "export", agreement.run_id, "-o", "sheet.xlsx"])
    if agreement.judge:
        page.extend(judge_page(agreement.judge))
    return page


def agreement_rows(agreement: Agreement) -> list[tuple[str, str, str, str]]:
    """For each question that two people have answered: its label, alpha, the number compared, and alpha in words."""
    return [
        (str(_LABELS[name]), "-" if found.alpha is None else f"{found.alpha:z.3f}", f"{found.n:,}", _reliability(found))
        for name, found in agreement.dimensions.items()
        if found.n
    ]


def _reliability(found: Alpha) -> str:
    """An alpha in words, by Krippendorff's own thresholds."""
    if found.alpha is None:
        return tr("every answer is the same")
    if found.n < 10:
        return tr("too few to rely on")
    return tr("reliable") if found.alpha >= 0.8 else tr("tentative") if found.alpha >= 0.667 else tr("unreliable")
