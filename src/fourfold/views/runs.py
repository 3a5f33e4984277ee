"""The list of stored runs."""

from collections.abc import Mapping
from datetime import datetime

from fourfold.analysis.key_figures import KEY_METRICS, ListedRun
from fourfold.model.language import tr
from fourfold.model.run import RunSummary
from fourfold.views.figures import value_text
from fourfold.views.page import WIDTH, Page, clip, pad

_FIGURE_WIDTHS = (22, 28, 0)


def status_text(run: RunSummary) -> str:
    return {"running": tr("running"), "partial": tr("partial"), "complete": tr("complete")}[run.status]


def created_text(run: RunSummary) -> str:
    return datetime.fromisoformat(run.info.created).astimezone().strftime("%Y-%m-%d %H:%M")


def labels_text(labels: Mapping[str, str]) -> str:
    return " ".join(f"{name}={value}" for name, value in labels.items())


def commit_text(run: RunSummary) -> str:
    """The start of the git commit that a run was made at. Empty if it has none."""
    commit = (run.info.git_commit or "")[:8]
    return tr("{commit}, with changes", commit=commit) if commit and run.info.git_dirty else commit


def no_runs_sentence(filtered: bool) -> str:
    if filtered:
        return tr("No run has these labels.")
    return tr("No runs are stored yet. Make one with `fourfold run` or `fourfold import`.")


def runs_page(runs: list[ListedRun], filtered: bool = False) -> Page:
    """Lay out each run with its figures and labels below it. `filtered` says that labels were asked for."""
    page = Page()
    if not runs:
        page.paragraph(no_runs_sentence(filtered))
        return page
    id_width = min(29, max(8, *(len(run.summary.info.run_id) + 2 for run in runs)))
    titles = (
        pad(tr("run"), id_width),
        pad(tr("started"), 17),
        pad(tr("trials"), 10, right=True),
        "  ",
        pad(tr("status"), 10),
    )
    page.line(("".join(titles) + tr("what was run"), "dim"))
    for listed in runs:
        run = listed.summary
        name = run.info.run_id
        if clip(name, id_width - 1) != name:
            page.paragraph(name, style="bold")
            name = ""
        size = (
            f"{run.trials:,}"
            if run.status == "complete" or not run.info.planned
            else f"{run.settled}/{run.info.planned}"
        )
        status = (pad(status_text(run), 10), "" if run.status == "complete" else "yellow")
        agent = clip(run.info.agent, WIDTH - id_width - 40)
        page.line(
            (pad(name, id_width), "bold"), pad(created_text(run), 17), pad(size, 10, right=True), "  ", status, agent
        )
        if listed.metrics:
            cells = (f"{metric.label} {value_text(metric, listed.metrics[metric.name])} " for metric in KEY_METRICS)
            page.line("  ", *(pad(cell, width) for cell, width in zip(cells, _FIGURE_WIDTHS, strict=True)))
        if run.info.labels:
            page.paragraph(labels_text(run.info.labels), "  ", "dim")
    return page
