"""A ranking of three or more runs in a terminal."""

from rich.cells import cell_len

from fourfold.analysis.comparison.ranking_result import Ranking
from fourfold.analysis.key_figures import KEY_METRICS
from fourfold.model.language import tr
from fourfold.views import ranking_text as text
from fourfold.views.figures import interval_text, value_text
from fourfold.views.page import Page, pad
from fourfold.views.runs import labels_text

_COLOURS = {"best": "green", "tied": "dim", "doubtful": "yellow", "worse": "red", "unknown": "dim"}
_WIDEST_NAME = 20
_COLUMNS = (14, 19, 14)


def ranking_page(ranking: Ranking) -> Page:
    """Lay out a table of the runs, the most successful first, and end with the conclusion."""
    page = Page()
    page.paragraph(text.basis_sentence(ranking), style="dim")
    page.gap()
    width = min(_WIDEST_NAME, max(8, *(cell_len(run.run_id) + 4 for run in ranking.runs)))
    titles = _cells([str(metric.label) for metric in KEY_METRICS])
    page.line((pad("  " + tr("run"), width) + titles, "dim"))
    for run in ranking.by_success():
        mark, name = "* " if run.on_frontier else "  ", run.run_id
        if cell_len(mark + name) >= width:
            page.paragraph(name, (mark, "bold"), "bold")
            mark = name = ""
        values = _cells([value_text(metric, run[metric.name]) for metric in KEY_METRICS])
        standing = (str(text.STANDINGS[run.standing]), _COLOURS[run.standing])
        page.line((pad(mark + name, width), "bold"), values, standing)
        intervals = _cells([interval_text(metric, run[metric.name]) for metric in KEY_METRICS])
        if intervals.strip():
            page.line((" " * width + intervals, "dim"))
        if run.labels:
            page.paragraph(labels_text(run.labels), "    ", "dim")
    page.gap()
    for sentence in text.legend(ranking):
        page.paragraph(sentence, style="dim")
    for remark in text.ranking_remarks(ranking):
        page.paragraph(remark, ("! ", "yellow"))
    page.gap()
    page.paragraph(ranking.conclusion, style="bold")
    return page


def _cells(texts: list[str]) -> str:
    return "".join(pad(cell + " ", width) for cell, width in zip(texts, _COLUMNS, strict=True))
