"""The list of stored runs."""

from collections.abc import Mapping
from datetime import datetime

from fourfold.model.language import tr
from fourfold.model.run import RunSummary
from fourfold.views.page import WIDTH, Page, clip, pad


def status_text(run: RunSummary) -> str:
    return {"running": tr("running"), "partial": tr("partial"), "complete": tr("complete")}[run.status]


def created_text(run: RunSummary) -> str:
    return datetime.fromisoformat(run.info.created).astimezone().strftime("%Y-%m-%d %H:%M")


def labels_text(labels: Mapping[str, str]) -> str:
    return " ".join(f"{name}={value}" for name, value in labels.items())


def runs_page(runs: list[RunSummary]) -> Page:
    page = Page()
    if not runs:
        page.paragraph(tr("No runs are stored yet. Make one with `fourfold run` or `fourfold import`."))
        return page
    id_width = min(29, max(8, *(len(run.info.run_id) + 2 for run in runs)))
    titles = (
        pad(tr("run"), id_width),
        pad(tr("started"), 17),
        pad(tr("trials"), 10, right=True),
        "  ",
        pad(tr("status"), 10),
    )
    page.line(("".join(titles) + tr("what was run"), "dim"))
    for run in runs:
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
    return page
