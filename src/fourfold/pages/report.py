"""The pages of the web app on one run, in one file."""

from collections.abc import Iterator, Sequence
from heapq import heappop, heappush
from typing import Any

from markupsafe import Markup

from fourfold.analysis.scorecard import Scorecard
from fourfold.model.text import digest
from fourfold.pages.runs import PAGES, Query, parse
from fourfold.pages.workspace import Workspace
from fourfold.project.listener import Listener
from fourfold.results.definitions import Tasks, Tools
from fourfold.results.own_metrics import Metrics
from fourfold.results.reader import require_one_run
from fourfold.results.run import Require
from fourfold.results.source import Source
from fourfold.results.user_rules import Rules
from fourfold.views.html.rendering import Site

_ROOM_BYTES = 10_000_000
"""Pages are added until the file is this large, so that it can still be mailed."""


def html_report(
    source: Source,
    against: Source | None,
    ranked_with: Sequence[Source],
    tasks: Tasks | None,
    tools: Tools | None,
    rules: Rules | None,
    by: str | None,
    require: Require | None,
    listener: Listener,
    metrics: Metrics | None,
) -> tuple[Scorecard, str]:
    """A run's scorecard, and the text of its report."""
    sources = [source, *ranked_with] if against is None else [source, against]
    workspace = Workspace(
        sources, tasks, tools, listener, metrics=metrics, require=require, with_reviews=False, rules=rules
    )
    for found in workspace.found:
        require_one_run(found, next(iter(found.values())).info.agent)
    new, *others = (workspace.run(run.info.run_id) for found in workspace.found for run in found.values())
    card = new.scorecard(workspace.scorecard_options(by))
    pages = _Pages(workspace)
    tabs = {}
    if ranked_with:
        tabs["compare"] = pages.link("compare", runs="\n".join(run.name for run in (new, *others)))
    elif others:
        card.comparison = workspace.comparison(others[0], new)
        tabs["compare"] = pages.link("compare", run=new.name, base=others[0].name)
    tabs["scorecard"] = pages.link("scorecard", run=new.name, by=by)
    tabs |= {name: pages.link(name, run=new.name) for name in ("diagnosis", "grid", "trials")}
    text = pages.site.file(new.name, tabs, list(pages.render()), pages.left_out())
    card.run_id = next(iter(workspace.found[0]))
    return card, text


class _Pages:
    """Follows links from the main pages: first to the list behind each figure, then to trials, worst first."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self.site = workspace, Site(self.link, workspace.scorer.redactor, live=False)
        self._waiting: list[tuple[int, int, str, str, dict[str, Any]]] = []
        self._known: set[str] = set()
        self._from = ""

    def link(self, name: str, /, **query: Any) -> str:
        query = {field: value for field, value in query.items() if value is not None}
        anchor = "p" + digest([name, query])
        if anchor not in self._known:
            self._known.add(anchor)
            main = not self._from or (name == "trials" and self._from == "scorecard" and "slice" not in query)
            main = main or (self._from == "compare" and name in ("compare", "scorecard") and "page" not in query)
            rank = 0 if main else 1 if name in ("trial", "pair") else 2
            heappush(self._waiting, (rank, len(self._known), anchor, name, query))
        return f"#{anchor}"

    def render(self) -> Iterator[tuple[str, str, Markup]]:
        size = 0
        while self._waiting and size < _ROOM_BYTES:
            _, _, anchor, self._from, query = heappop(self._waiting)
            body = self.site.body(PAGES[self._from](self._workspace, parse(query, Query)), query)
            size += len(body.encode())
            yield anchor, self._from, body

    def left_out(self) -> list[str]:
        return [anchor for _, _, anchor, _, _ in self._waiting]
