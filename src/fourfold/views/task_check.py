"""The check of a task set in a terminal."""

from itertools import groupby

from fourfold.analysis.task_check import FLAGS, TaskSetCheck
from fourfold.model.credentials import redact_text
from fourfold.model.language import tr
from fourfold.views.figures import listed
from fourfold.views.page import Page

_MAX_LINES = 5


def task_check_page(result: TaskSetCheck) -> Page:
    page = Page()
    page.paragraph(verdict_text(result), style="bold")
    if result.prose_tasks:
        _on_prose(page, result)
    for kind, flags in groupby(result.flags, key=lambda flag: flag.kind):
        about = FLAGS[kind]
        page.gap()
        mark = ("x ", "bold red") if about.severity == "error" else ("! ", "bold yellow")
        page.paragraph(tr("{flag} ({kind})", flag=about.label, kind=kind), mark, "bold")
        alike: dict[str, list[str]] = {}
        for flag in flags:
            alike.setdefault(redact_text(str(flag.message)), []).extend(filter(None, [flag.task_id]))
        for message, task_ids in list(alike.items())[:_MAX_LINES]:
            page.paragraph(f"{listed(task_ids, 3)}: {message}" if task_ids else message, "    ")
        if len(alike) > _MAX_LINES:
            page.paragraph(tr("{n:,} more with --json", n=len(alike) - _MAX_LINES), "    ", "dim")
        page.paragraph(str(about.advice), "  ", "cyan")
    page.gap()
    page.paragraph(power_text(result))
    if not result.tool_names_checked:
        page.paragraph(tr("Tool names were not checked. Pass the tools' definitions with --tools."), style="dim")
    return page


def _on_prose(page: Page, result: TaskSetCheck) -> None:
    """Say who will decide the prose criteria, and what to do once the agent has answered."""
    page.gap()
    counted = tr("{n:,} [task has|tasks have] criteria in prose.", n=result.prose_tasks)
    if result.has_judge:
        page.paragraph(tr("{counted} The judge decides them. After the run:", counted=counted))
        page.command(["fourfold", "judge", "RUN"])
        return
    page.paragraph(
        tr(
            "{counted} A person decides them, or a model if you set `judge`; until then their success is unknown. "
            "Run the agent, or paste its answers into your sheet and `fourfold import` it. Then rate them in:",
            counted=counted,
        )
    )
    page.command(["fourfold", "review", "export", "RUN", "-o", "review.xlsx"])


def verdict_text(result: TaskSetCheck) -> str:
    tasks = tr("{n:,} [task|tasks]", n=result.tasks)
    if not result.flags:
        return tr("{tasks}: nothing to flag.", tasks=tasks)
    faulty = len({flag.task_id for flag in result.flags if flag.task_id})
    gaps = sum(flag.task_id is None for flag in result.flags)
    if all(FLAGS[flag.kind].severity == "gap" for flag in result.flags):
        return tr("{tasks}: nothing to correct. The set can be used, and has {n} [gap|gaps].", tasks=tasks, n=gaps)
    return tr("{tasks}: {faulty:,} to correct, and {n} [gap|gaps] in the set.", tasks=tasks, faulty=faulty, n=gaps)


def power_text(result: TaskSetCheck) -> str:
    if result.smallest_change is None:
        return tr("At {n} [trial|trials] a task, this set is too small to show any change in success.", n=result.trials)
    return tr(
        "At {n} [trial|trials] a task, this set can show a change in success of about {points:.2g} points or more.",
        n=result.trials,
        points=min(99, result.smallest_change * 100),
    )
