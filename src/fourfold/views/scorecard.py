"""The scorecard in a terminal."""

from collections.abc import Iterable, Sequence

from msgspec import Struct
from rich.cells import cell_len

from fourfold.analysis.gate import GateResult
from fourfold.analysis.scorecard import Estimate, Scorecard
from fourfold.analysis.tally import FindingGroup
from fourfold.model.language import Phrase, tr
from fourfold.model.metrics import LAYERS, METRICS, NO_OCCASION, NOT_RATED, RULE_METRIC, Metric, find_metric
from fourfold.model.run import ENDINGS
from fourfold.model.score import KINDS
from fourfold.views.figures import basis_text, interval_text, listed, percent, size_text, slice_name, value_text
from fourfold.views.gate_text import gate_text, gates_title, status_word
from fourfold.views.page import WIDTH, Page, clip, pad

HEADLINES = [metric for metric in METRICS.values() if metric.headline]
_MAX_FINDINGS = 5
_MAX_NOTES = 4
_INTERVAL_WIDTH = 17
_INFERRED_MARK = "†"


class Origin(Struct, frozen=True):
    """How a command named its input, so that a view can print another command on the same input."""

    sources: Sequence[str] = ()
    options: Sequence[str] = ()

    def show(self, task_id: str, trial: int | None) -> list[str]:
        """The words of the command that shows one trial."""
        task = ["--task-id=" + task_id] if task_id.startswith("-") else [task_id]
        first, *others = self.sources or ["SOURCE"]
        also = [word for source in others for word in ("--also", source)]
        return ["fourfold", "show", first, *task, "--trial", str(trial or 0), *also, *self.options]


def scorecard_page(card: Scorecard, origin: Origin) -> Page:
    page = Page()
    name = card.run_id or listed(list(origin.sources), 2)
    page.paragraph(f"{name}: {size_text(card.trials, card.tasks)}", style="bold")
    if card.run and card.run.info.note:
        page.paragraph(card.run.info.note, style="dim")
    if card.partial:
        page.paragraph(unfinished(card), style="yellow")
        if card.run and card.run.status == "partial" and not card.run.info.imported:
            add_resume_command(page, card.run.info.run_id, [card])
    page.gap()
    only_rated = card["human_score"].n > 0 and not card["success_rate"].n
    if only_rated:
        _ratings(page, card["human_score"], card.trials)
    else:
        _headlines(page, card)
    _layers(page, card, with_unmeasured=not only_rated)
    if card.slices:
        _slices(page, card)
    _findings(page, card, origin)
    page.gap()
    for remark in remarks(card):
        page.paragraph(remark, ("! ", "yellow"))
    if only_rated and origin.sources:
        page.heading(tr("To see what to improve"))
        page.command(["fourfold", "diagnose", *origin.sources, *origin.options])
    elif advice := unmeasured_advice(card):
        page.paragraph(advice, style="dim")
    add_gates(page, card.gates)
    return page


def add_resume_command(page: Page, name: str, cards: list[Scorecard]) -> None:
    """Show how to finish these partial runs. Under the cap that stopped one, resuming would run nothing."""
    capped = any(card.run and card.run.info.ending == "spending_cap" for card in cards)
    advice = tr("To go on, raise the cap. It counts what was already spent:") if capped else tr("To go on:")
    page.line(("  " + advice, "dim"))
    page.command(["fourfold", "run", "--resume", "--id", name, *(["--max-cost", "DOLLARS"] if capped else [])])


def unfinished(card: Scorecard) -> str:
    """A sentence on how far a partial run got, and why it stopped."""
    run = card.run
    if (run is None or run.info.imported) and card.planned_by_partial_run and card.trials >= card.planned:
        return tr(
            "Partial: these records come from a run of {planned:,} trials that was not finished.",
            planned=card.planned_by_partial_run,
        )
    if run is None or run.status == "complete":
        return tr("Stopped early: {n:,} of {planned:,} trials, in random order.", n=card.trials, planned=card.planned)
    size = {"n": run.settled, "planned": run.info.planned}
    if run.running:
        return tr("Still running: {n:,} of {planned:,} trials so far.", **size)
    if run.info.imported:
        return tr("Partial: the import was cut short.")
    reason = ENDINGS[run.info.ending]
    if run.info.ending == "verdict":
        return tr("Stopped early: {n:,} of {planned:,} trials, because {reason}.", reason=reason, **size)
    return tr("Partial: {n:,} of {planned:,} trials, because {reason}.", reason=reason, **size)


def add_gates(page: Page, gates: list[GateResult]) -> None:
    if gates:
        page.heading(gates_title(gates))
    for gate in gates:
        lead = (pad(f"  {status_word(gate.passed)}", 10), "green" if gate.passed else "bold red")
        page.paragraph(f"{gate.requirement.text}: {gate_text(gate)}", lead)


def metric_label(metric: Metric, estimate: Estimate) -> str:
    """A metric's name, with a mark if its value is inferred. `remarks` explains the mark."""
    return f"{metric.label}{_INFERRED_MARK if estimate.inferred else ''}"


def _headlines(page: Page, card: Scorecard) -> None:
    width = (WIDTH - 2) // len(HEADLINES) + 1
    labels = [metric_label(metric, card[metric.name]) for metric in HEADLINES]
    page.line("  ", *(pad(label, width) for label in labels[:-1]), labels[-1])
    styles = ["dim" if card[metric.name].value is None else "bold cyan" for metric in HEADLINES]
    values = [value_text(metric, card[metric.name]) for metric in HEADLINES]
    page.line("  ", *zip([*(pad(value, width) for value in values[:-1]), values[-1]], styles, strict=True))
    if caveat := unknown_outcomes(card["success_rate"]):
        page.paragraph(caveat, "  ", "yellow")


def _ratings(page: Page, rating: Estimate, trials: int) -> None:
    """The headline of a run that people have rated, and in which no outcome is known."""
    mean = value_text(METRICS["human_score"], rating)
    said = tr(
        "Rated {mean} out of 5 on average, over {rated:,} of {n:,} [trial|trials].", mean=mean, rated=rating.n, n=trials
    )
    page.paragraph(said, "  ", "bold cyan")
    page.paragraph(
        tr("A rating is no pass or fail, so success is not measured. Only what is measured is listed."), "  "
    )


def unknown_outcomes(success: Estimate) -> str | None:
    """A sentence on the range of success when only some outcomes are known, else None."""
    if not success.range or not success.n:
        return None
    return tr(
        "{n:,} of {total:,} trials scored. Success is {low} if all the others failed, {high} if they all passed.",
        n=success.n,
        total=success.n + success.unknown,
        low=percent(success.range[0]),
        high=percent(success.range[1]),
    )


def _layers(page: Page, card: Scorecard, with_unmeasured: bool) -> None:
    page.gap()
    width = _interval_width((m, card[m.name]) for layer in LAYERS for m in card.rows_in(layer))
    columns: tuple[str, ...] = (pad("", 12), pad(tr("95% interval"), width), tr("measured on"))
    for layer, title in LAYERS.items():
        rows = [(m, card[m.name]) for m in card.rows_in(layer) if m.named_by_user or card[m.name].value is not None]
        if not rows and not with_unmeasured:
            continue
        page.line(
            (pad(str(title), 27), "bold"),
            ("".join(columns) if rows else pad(tr("not measured"), 10, right=True), "dim"),
        )
        columns = () if rows else columns
        for metric, estimate in rows:
            _row(page, str(metric.label), metric, estimate, card.trials, width)
        if layer == "outcome":
            _repeats(page, card)


def is_alarming(metric: Metric, estimate: Estimate) -> bool:
    """Whether a figure counts violations, and there are some."""
    return bool(estimate.count) and (metric.name == "safety_violation_rate" or metric.name.startswith(RULE_METRIC))


def label_cell(page: Page, label: str, width: int) -> str:
    """A row's first cell. A label that does not fit is written whole on a line above, and the cell is blank."""
    if clip(label, width - 2) == label:
        return pad(f"  {label}", width)
    page.paragraph(label, "  ")
    return pad("", width)


def _interval_width(rows: Iterable[tuple[Metric, Estimate]]) -> int:
    """The width of a table's column of intervals, which grows to hold the longest."""
    return max([_INTERVAL_WIDTH, *(cell_len(interval_text(*row)) + 1 for row in rows)])


def _row(page: Page, title: str, metric: Metric, estimate: Estimate, trials: int, interval_width: int) -> None:
    interval = pad(interval_text(metric, estimate), interval_width)
    label = label_cell(page, title, 27)
    value = pad(value_text(metric, estimate), 10, right=True)
    if estimate.value is None:
        page.line(label, (value, "dim"))
        return
    page.line(
        label,
        (value, "bold red" if is_alarming(metric, estimate) else "bold"),
        # The longest names fill their column, so the mark follows the value.
        pad(_INFERRED_MARK if estimate.inferred else "", 2),
        (clip(interval + basis_text(metric, estimate, trials, WIDTH - 39 - interval_width), WIDTH - 39), "dim"),
    )


def repeat_rows(card: Scorecard) -> list[tuple[str, str, list[Metric]]]:
    """pass^K and pass@K, each as its sign, its label and its figures that can be shown."""
    rows = []
    for sign, label in (("^", tr("all K tries pass")), ("@", tr("any of K passes"))):
        # Figures on fewer tasks than the others would not be comparable, and could even rise with K.
        names = [name for name, e in card.metrics.items() if name.startswith(f"pass{sign}") and e.n == card.tasks]
        if len(names) > 1 and not card["success_rate"].unknown:
            rows.append((sign, label, [metric for name in names if (metric := find_metric(name))]))
    return rows


def _repeats(page: Page, card: Scorecard) -> None:
    for sign, label, metrics in repeat_rows(card):
        shown = metrics if len(metrics) <= 4 else [*metrics[:2], metrics[3], metrics[-1]]
        values = (f"{metric.name[4:]} {value_text(metric, card[metric.name])}" for metric in shown)
        page.line(pad(f"  pass{sign}K, {label}", 29), "  ".join(pad(value, 9) for value in values))


def _slices(page: Page, card: Scorecard) -> None:
    shown = [
        METRICS[name] for name in ("success_rate", "tool_failure_rate", "safety_violation_rate", "average_cost_usd")
    ]
    titles = (tr("trials"), tr("success"), tr("interval"), tr("tool fail"), tr("unsafe"), tr("cost"))
    widths = (7, 11, 11, 11, 11, 10)
    name_width = WIDTH - sum(widths)
    page.gap()
    page.line(
        (pad(tr("By {field}", field=card.by), name_width), "bold"),
        *((pad(t, w, right=True), "dim") for t, w in zip(titles, widths, strict=True)),
    )
    for name, part in card.slices.items():
        values = ["-" if part[m.name].value is None else value_text(m, part[m.name]) for m in shown]
        cells = (f"{part.trials:,}", values[0], interval_text(shown[0], part["success_rate"]), *values[1:])
        page.line(
            label_cell(page, slice_name(card.by, name), name_width),
            *(pad(cell, width, right=True) for cell, width in zip(cells, widths, strict=True)),
        )
    # The table has no room for more columns, so each of the user's metrics gets a row for each slice.
    for metric in card.user_metrics:
        page.heading(f"{metric.label} · {tr('By {field}', field=card.by)}")
        width = _interval_width((metric, part[metric.name]) for part in card.slices.values())
        for name, part in card.slices.items():
            if part[metric.name].n or part[metric.name].unknown:
                _row(page, slice_name(card.by, name), metric, part[metric.name], part.trials, width)


def finding_title(group: FindingGroup) -> str:
    subject = f"{group.rule} ({group.tool})" if group.rule and group.tool else group.rule or group.tool
    title = f"{KINDS[group.kind].label}: {subject}" if subject else str(KINDS[group.kind].label)
    return tr("{finding} (inferred)", finding=title) if group.inferred else title


def commonest_findings(card: Scorecard, most: int = _MAX_FINDINGS) -> list[FindingGroup]:
    """The groups of findings to show. The two commonest violations are always among them."""
    violations = [group for group in card.findings if KINDS[group.kind].violation][:2]
    others = [group for group in card.findings if group not in violations][: most - len(violations)]
    return [group for group in card.findings if group in violations or group in others]


def _findings(page: Page, card: Scorecard, origin: Origin) -> None:
    groups = commonest_findings(card)
    if not groups:
        return
    page.heading(tr("Commonest findings"))
    for group in groups:
        count = pad(tr("{n:,} [trial|trials]", n=group.trials), 14, right=True)
        page.paragraph(finding_title(group), (f"{count}  ", "red" if KINDS[group.kind].violation else "yellow"))
    page.line(("  " + tr("To see the first:"), "dim"))
    page.command(origin.show(groups[0].example.task_id, groups[0].example.trial))


def remarks(card: Scorecard) -> list[str]:
    """What a reader must know to trust the figures."""
    said = [str(remark) for remark in card.on_judge]
    if any(estimate.inferred for estimate in card.metrics.values()):
        said.append(tr("{mark} Inferred from the wording of conversations, so it can be wrong.", mark=_INFERRED_MARK))
    if ids := card.unknown_task_ids:
        said.append(tr("Not in the task set, so scored without its rules: {ids}", ids=listed(ids)))
    if ids := card.tasks_without_trials:
        said.append(tr("Tasks with no trial: {ids}", ids=listed(ids)))
    said += map(str, card.notes[:_MAX_NOTES])
    if len(card.notes) > _MAX_NOTES:
        said.append(tr("{n:,} more [note is|notes are] in --json.", n=len(card.notes) - _MAX_NOTES))
    if n := card.totals["calls_without_schema"]:
        said.append(
            tr("No schema was known for {n:,} [call|calls], so parameter errors there are only broken JSON.", n=n)
        )
    if card.totals["blocked_calls"] or card.totals["injected_faults"]:
        said.append(
            tr(
                "Counted apart from tool failures: {blocked_calls:,} blocked, {injected_faults:,} injected.",
                **card.totals,
            )
        )
    return said


def unmeasured_advice(card: Scorecard) -> str | None:
    """The two things to add that would measure the most, headline figures first."""
    unsaid = (NO_OCCASION, NOT_RATED)
    missing = [m for m in METRICS.values() if card[m.name].value is None and card[m.name].reason not in unsaid]
    if not missing:
        return None
    weights: dict[Phrase, int] = {}
    for metric in missing:
        if card[metric.name].reason == metric.hint:
            weights[metric.hint] = weights.get(metric.hint, 0) + (
                100 if metric.name == "success_rate" else 10 if metric.headline else 1
            )
    hints = sorted(weights, key=lambda hint: -weights[hint])[:2]
    if not hints:
        return tr("{n} [metric is|metrics are] not measured; --json says why.", n=len(missing))
    return tr("{n} not measured. For more, {hints}.", n=len(missing), hints=tr("; ").join(map(str, hints)))
