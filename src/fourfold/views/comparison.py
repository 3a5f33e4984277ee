"""A comparison in a terminal."""

from fourfold.analysis.comparison.result import Comparison
from fourfold.model.language import tr
from fourfold.views import comparison_text as text
from fourfold.views.figures import listed
from fourfold.views.page import Page, pad
from fourfold.views.scorecard import Origin, label_cell

_COLOURS = {"better": "green", "worse": "red", "mixed": "yellow"}
_DIFF_COLOURS = {"-": "red", "+": "green"}
_MAX_TASKS = 20
_MAX_LINES = 6
_SHORT_ID = 36


def comparison_page(comparison: Comparison, origin: Origin, gated: bool = False) -> Page:
    """Lay out a comparison. `origin` names the new run, and `gated` adds whether the gate passed."""
    page = Page()
    page.paragraph(text.verdict_sentence(comparison), style=f"bold {_COLOURS.get(comparison.verdict, '')}".strip())
    for callout in text.callouts(comparison):
        page.paragraph(callout)
    page.gap()
    page.paragraph(text.basis_sentence(comparison), style="dim")
    _table(page, comparison)
    for title, tasks in text.task_lists(comparison):
        page.heading(title)
        if any(len(task) > _SHORT_ID for task in tasks[:_MAX_TASKS]):
            for task in tasks[:_MAX_LINES]:
                page.paragraph(task, "  - ")
            if len(tasks) > _MAX_LINES:
                page.paragraph(tr("{n:,} more [is|are] not shown.", n=len(tasks) - _MAX_LINES), "  ", "dim")
        else:
            page.paragraph(listed(tasks, _MAX_TASKS), "  ")
    if comparison.new_violations:
        page.heading(text.violations_title(comparison))
    for violation in comparison.new_violations:
        page.paragraph(text.violation_text(violation), "  ", "red")
        page.command(origin.show(violation.example.task_id, violation.example.trial), 4)
    for title, lines in text.diffs(comparison):
        page.heading(title)
        for line in lines:
            page.paragraph(line, "  ", _DIFF_COLOURS.get(line[0], "dim"))
    page.gap()
    for remark in text.comparison_remarks(comparison):
        page.paragraph(remark, ("! ", "yellow"))
    if gated:
        page.gap()
        for sentence in text.gate_explanation(comparison):
            page.paragraph(sentence)
        colour = "yellow" if text.is_weak_pass(comparison) else "green" if comparison.passed else "red"
        page.paragraph(text.gate_sentence(comparison), style=f"bold {colour}")
    return page


def _table(page: Page, comparison: Comparison) -> None:
    page.gap()
    columns = f"{pad(tr('base'), 9, right=True)} → {pad(tr('new'), 9)}{tr('change, 95% interval')}"
    for title, rows in text.rows_by_layer(comparison):
        page.line((pad(title, 27), "bold"), (columns, "dim"))
        columns = ""
        for row in rows:
            colour = _COLOURS.get(row.verdict, "")
            page.line(
                label_cell(page, str(row.metric.label), 27),
                (f"{pad(row.base, 9, right=True)} → {pad(row.new + ' ', 9)}", colour),
                (pad(row.interval + " ", 21), "dim"),
                (row.judgement, f"bold {colour}" if colour else "dim"),
            )
