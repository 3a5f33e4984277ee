"""The pages of the web app on one run, in one file."""

import re
from collections.abc import Hashable, Mapping, Sequence
from functools import cached_property
from heapq import heappop, heappush
from math import inf
from typing import Any

from markupsafe import Markup

from fourfold.analysis.scorecard import Scorecard
from fourfold.model.language import tr
from fourfold.pages.cache import CachedRun
from fourfold.pages.runs import PAGES, Query, parse
from fourfold.pages.workspace import Workspace
from fourfold.project.listener import Listener
from fourfold.results.definitions import Tasks, Tools
from fourfold.results.own_metrics import Metrics
from fourfold.results.reader import require_one_run
from fourfold.results.run import Require
from fourfold.results.source import Source
from fourfold.results.user_rules import Rules
from fourfold.views.html.rendering import Site, View
from fourfold.views.summary import summary_of

_ROOM_BYTES = 9_800_000
"""For all pages together. With its frame the file stays under 10 MB, so that it can be mailed."""
_MOST_TRIALS_IN_FULL = 1000
_PAGES_OF_A_SELECTION = 300
"""A run with more trials gets only this many pages. Thousands would take long to write, and nobody opens them."""
_TAG_BYTES = 60
"""What the tags around a page take."""
_PAGE_BYTES = 1_000_000
_LONGEST_TEXTS = (100_000, 10_000, 1000)
"""A trial's texts are cut to the first of these lengths that keeps its page within `_PAGE_BYTES`, or to the last."""
_LONGEST_TEXT_ELSEWHERE = 10_000
_LINK_DISTANCES = {"": 0, "summary": 0.01, "scorecard": 0.1, "diagnosis": 0.1, "compare": 0.1}
"""How much further each link leads than the one above it. The tabs, which no page has led to, come first of all."""

# Quotation marks in a record's text are escaped, so these match only what a template wrote.
_OWN_ID = re.compile(r'( id="| href="#)')
_PAGE_LINK = re.compile(r' href="@(p\d+)(?:#([^"]*))?"')
_LEFT_OUT = "p0"
"""The anchor of the note that stands in for every page that was left out."""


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
    workspace = _FixedWorkspace(
        sources, tasks, tools, listener, metrics=metrics, require=require, is_served=False, rules=rules
    )
    for found in workspace.found:
        require_one_run(found, next(iter(found.values())).info.agent)
    new, *others = (workspace.run(run.info.run_id) for found in workspace.found for run in found.values())
    card = new.scorecard(workspace.scorecard_options(by))
    pages = _Pages(workspace)
    tabs = {}
    if ranked_with:
        tabs["compare"] = pages.link("compare", runs="\n".join(run.name for run in (new, *others)))
    tabs["summary"] = pages.link("summary")
    if against is not None:
        card.comparison = workspace.comparison(others[0], new)
        tabs["compare"] = pages.link("compare", run=new.name, base=others[0].name)
    tabs["scorecard"] = pages.link("scorecard", run=new.name, by=by)
    tabs |= {name: pages.link(name, run=new.name) for name in ("diagnosis", "grid", "trials")}
    summary = View("summary", tr("Summary"), {"card": card, "summary": summary_of(card), "tabs": tabs}, new)
    is_large = any(run.summary.trials > _MOST_TRIALS_IN_FULL for run in (new, *others))
    text = pages.file(new.name, tabs, summary, _PAGES_OF_A_SELECTION if is_large else inf)
    card.run_id = next(iter(workspace.found[0]))
    return card, text


class _FixedWorkspace(Workspace):
    """Keeps each run as it first read it, so that all pages agree, even on a run that is still going."""

    @cached_property
    def _read(self) -> dict[str | None, CachedRun]:
        return {}

    def run(self, name: str | None) -> CachedRun:
        if name not in self._read:
            self._read[name] = super().run(name)
        return self._read[name]


class _Pages:
    """Follows links from the main pages, in the order in which a reader is likely to.

    A page's distance is that of the page that links to it, plus how far down the link stands. Lists have their worst
    trials at the top, so those of every list come before the rest of any.
    """

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._site = workspace, Site(self.link, workspace.scorer.redactor, live=False)
        self._waiting: list[tuple[float, int, str, dict[str, Any]]] = []
        self._numbers: dict[Hashable, int] = {}
        self._distances: dict[int, float] = {}
        self._from, self._distance = "", 0.0
        """The page that is being rendered, and the distance of its latest link."""

    def link(self, name: str, /, **query: Any) -> str:
        """Ask for a page. Returns a stand-in for its address, since it may yet be left out."""
        query = {field: value for field, value in query.items() if value is not None}
        if name == "trials" and query.keys() == {"run", "task"}:
            keys = self._workspace.run(query["run"]).keys_by_task()[query["task"]]
            if len(keys) == 1:  # A list of one trial is not worth a page.
                name, query["trial"] = "trial", keys[0][1]
        number = self._numbers.setdefault((name, frozenset(query.items())), len(self._numbers) + 1)
        self._distance += _LINK_DISTANCES.get(self._from, 1)
        if self._distance < self._distances.get(number, inf):
            self._distances[number] = self._distance
            heappush(self._waiting, (self._distance, number, name, query))
        return Markup(f"@p{number}")

    def file(self, title: str, tabs: Mapping[str, str], summary: View, most_pages: float) -> str:
        """Render the pages that there is room for, as one file."""
        pages: list[tuple[str, str, Markup]] = []
        room = _ROOM_BYTES
        while self._waiting and len(pages) < most_pages:
            self._distance, number, self._from, query = heappop(self._waiting)
            if self._distance > self._distances[number]:  # A shorter way to it was found later.
                continue
            view = summary if self._from == "summary" else PAGES[self._from](self._workspace, parse(query, Query))
            body, size = self._body(f"p{number}", view, query)
            if size <= room:
                pages.append((f"p{number}", self._from, body))
                room -= size
            elif room < _PAGE_BYTES:  # Otherwise only this page is too large, and the next may fit.
                break
        kept = {anchor: body for anchor, _, body in pages}

        def address(link: re.Match[str]) -> str:
            anchor, place = link.groups()
            if anchor not in kept:
                return f' href="#{_LEFT_OUT}"'
            # A step in which the agent only called its model has no entry in the timeline.
            is_shown = place and f' id="{anchor}-{place}"' in kept[anchor]
            return f' href="#{anchor}-{place}"' if is_shown else f' href="#{anchor}"'

        return _PAGE_LINK.sub(address, self._site.file(title, tabs, pages))

    def _body(self, anchor: str, view: View, query: Mapping[str, Any]) -> tuple[Markup, int]:
        """A page and its size. Its ids start with its anchor, which sets them apart from those of other pages."""
        for longest_text in _LONGEST_TEXTS if view.template in ("trial", "pair") else [_LONGEST_TEXT_ELSEWHERE]:
            body = _OWN_ID.sub(rf"\1{anchor}-", str(self._site.body(view, query, longest_text)))
            size = len(body.encode()) + _TAG_BYTES
            if size <= _PAGE_BYTES:
                break
        return Markup(body), size
