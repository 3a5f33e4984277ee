"""From a view to HTML. Every value that a template writes passes the redactor, and is then escaped."""

import sys
from base64 import b64encode
from collections.abc import Callable, Mapping, Sequence
from functools import cache, lru_cache
from hashlib import sha256
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined, pass_context
from jinja2.runtime import Context
from markupsafe import Markup
from msgspec import Struct

from fourfold.analysis import browsing
from fourfold.analysis.diagnosis.advice import LEVERS
from fourfold.analysis.diagnosis.tally import UNEXPLAINED
from fourfold.analysis.fields import UNSTATED
from fourfold.analysis.key_figures import KEY_METRICS
from fourfold.model.credentials import Redactor
from fourfold.model.language import current_language, tr
from fourfold.model.metrics import LAYERS, METRICS, REVIEW_DIMENSIONS
from fourfold.model.score import KINDS
from fourfold.model.task import criterion_key
from fourfold.model.text import as_text, digest, shorten
from fourfold.model.trial import STOP_REASONS
from fourfold.views import (
    comparison_text,
    diagnosis_text,
    explanation,
    figures,
    gate_text,
    judge,
    ranking_text,
    runs,
    scorecard,
)
from fourfold.views.html import plots
from fourfold.views.html.scatter import scatter
from fourfold.views.html.timeline import readable
from fourfold.views.page import safe
from fourfold.views.timeline import call_of, outcome_text, verdict_label

ASSETS = Path(__file__).parent / "assets"
_TEXTS_REMEMBERED = 1000


class View(Struct, frozen=True):
    """A page before it is rendered: its template, title and values."""

    template: str
    title: str
    values: Mapping[str, Any]
    run: Any = None
    """The run that the page is about, if it may be named."""
    unfinished: Sequence[str] = ()
    """A sentence on each of its runs that is not finished."""
    follows: bool = False
    """Whether the browser is to keep it up to date."""


def alias(run_id: str) -> str:
    """A name for a run that does not reveal it to a reviewer."""
    return digest(run_id)[:10]


class Site:
    """Renders views as pages of the web app, or together as one file."""

    def __init__(self, link: Callable[..., str], redactor: Redactor, live: bool = True) -> None:
        """`link(page, **query)` gives a page's address. Only a `live` site has forms and review."""
        redact = lru_cache(_TEXTS_REMEMBERED)(redactor.redact)  # A page repeats its labels in every row.
        self._shared = {"link": link, "redact": redact, "live": live, "lang": current_language()}

    def body(self, view: View, query: Mapping[str, Any], longest_text: int = sys.maxsize) -> Markup:
        """Render a view without the frame around it. A text of over `longest_text` characters loses its middle."""
        values = {"run": view.run, "title": view.title, "query": dict(query), "longest_text": longest_text}
        return Markup(self._render(view.template, unfinished=view.unfinished, **values, **view.values))

    def page(self, name: str, view: View, query: Mapping[str, Any], theme: str) -> str:
        """Render a view as a whole page of the web app.

        Its links name what the address left to a default: the view's run, and the fields in its value `place`.
        """
        whole = dict(query) | ({"run": view.run.name} if view.run else {}) | view.values.get("place", {})
        return self._render("app", name=name, view=view, query=whole, theme=theme, body=self.body(view, whole))

    def file(self, title: str, tabs: Mapping[str, str], pages: Sequence[tuple[str, str, Markup]]) -> str:
        """Render a report in one file.

        `pages` are anchors with their page's name and body. The first is shown when the file is opened.
        """
        style = "".join((ASSETS / name).read_text("utf-8") for name in ("base.css", "pages.css", "report.css"))
        allowed = b64encode(sha256(style.encode()).digest()).decode()
        return self._render("file", title=title, tabs=tabs, pages=pages, style=Markup(style), allowed=allowed)

    def _render(self, template: str, /, **values: Any) -> str:
        return _environment().get_template(f"{template}.html").render(self._shared | values)


@pass_context
def _as_text(context: Context, value: object) -> object:
    if isinstance(value, Markup | int | float):
        return value
    text = "" if value is None else context["redact"](str(value))
    if len(text) > (longest := context.get("longest_text", sys.maxsize)):
        gap = tr("[… {n:,} characters were cut here, to keep the report small …]", n=len(text) - longest)
        text = f"{text[: longest // 2]}\n\n{gap}\n\n{text[-longest // 2 :]}"
    return text if text.isprintable() else "\n".join(safe(line.expandtabs(4)) for line in text.splitlines())


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_as_text,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    helpers = (tr, alias, as_text, digest, shorten, readable, call_of, verdict_label, criterion_key, outcome_text)
    environment.globals.update(
        {helper.__name__: helper for helper in helpers},
        browsing=browsing,
        comparison_text=comparison_text,
        diagnosis_text=diagnosis_text,
        explanation_text=explanation,
        figures=figures,
        gate_text=gate_text,
        judge_text=judge,
        plots=plots,
        ranking_text=ranking_text,
        runs_text=runs,
        scatter=scatter,
        scorecard_text=scorecard,
        KEY_METRICS=KEY_METRICS,
        KINDS=KINDS,
        LAYERS=LAYERS,
        LEVERS=LEVERS,
        METRICS=METRICS,
        REVIEW_DIMENSIONS=REVIEW_DIMENSIONS,
        STOP_REASONS=STOP_REASONS,
        UNEXPLAINED=UNEXPLAINED,
        UNSTATED=UNSTATED,
    )
    return environment
