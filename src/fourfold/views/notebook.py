"""Results as HTML for a notebook's output cell. All text is escaped, and the notebook's own theme gives the colours."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import Any

import msgspec

from fourfold.analysis.comparison.ranking_result import Ranking
from fourfold.analysis.comparison.result import Comparison
from fourfold.analysis.demo import Demo
from fourfold.analysis.diagnosis import Diagnosis
from fourfold.analysis.experiment import Experiment
from fourfold.analysis.replay import Replay
from fourfold.analysis.sample_draft import TaskSample
from fourfold.analysis.scorecard import Scorecard
from fourfold.analysis.task_check import TaskSetCheck
from fourfold.analysis.task_draft import TaskDraft
from fourfold.analysis.trial_report import TrialReport
from fourfold.formats.io.yaml_text import to_yaml
from fourfold.grading.reports import Agreement, JudgeReport
from fourfold.model.language import tr
from fourfold.model.text import as_text
from fourfold.views.comparison import comparison_page
from fourfold.views.demo import demo_page
from fourfold.views.diagnosis import diagnosis_page
from fourfold.views.judge import agreement_page, judge_page
from fourfold.views.page import Page, clip, safe
from fourfold.views.ranking import ranking_page
from fourfold.views.replay import replay_page
from fourfold.views.scorecard import Origin, scorecard_page
from fourfold.views.task_check import task_check_page
from fourfold.views.timeline import timeline_page

_MAX_LINES = 400
_MAX_ROWS = 50
_CELL_WIDTH = 300
_STYLES = {
    "bold": "font-weight:bold",
    "dim": "opacity:.65",
    "red": "color:#d9443c",
    "green": "color:#2a9550",
    "yellow": "color:#b57c00",
    "cyan": "color:#1b8fa8",
}
# Jupyter would otherwise typeset whatever stands between two dollar signs, such as two costs, as mathematics.
_NO_MATH = "tex2jax_ignore mathjax_ignore"


def result_html(result: Any) -> str:
    """The page that the command line prints for a result, or else a table of its fields."""
    if page := _page_of(result):
        body = _page_html(page)
    elif isinstance(result, TaskSample):
        rows = [(task.task_id, task.user_request, "; ".join(map(str, task.success_criteria))) for task in result.tasks]
        body = _table(("task_id", "user_request", "success_criteria"), rows) + _paragraphs(result.notes)
    elif isinstance(result, TaskDraft):
        lines = to_yaml([result.to_dict()]).splitlines()
        body = _block([escape(safe(line)) for line in lines]) + _paragraphs(result.notes)
    else:
        fields = result.to_dict() if hasattr(result, "to_dict") else msgspec.to_builtins(result, enc_hook=str)
        body = _table((type(result).__name__, ""), list(fields.items()))
    return f'<div class="fourfold {_NO_MATH}">{body}</div>'


def _page_of(result: Any) -> Page | None:
    match result:
        case Scorecard():
            origin = _origin(result.run_id if result.run else None)
            page = scorecard_page(result, origin)
            if result.comparison:
                page.extend(comparison_page(result.comparison, origin))
            return page
        case Experiment():
            page = Page()
            for card in result:
                page.extend(scorecard_page(card, _origin(card.run_id)))
            return page
        case Comparison():
            return comparison_page(result, _origin(None))
        case Ranking():
            return ranking_page(result)
        case Diagnosis():
            return diagnosis_page(result, _origin(None))
        case TrialReport():
            return timeline_page(result)
        case TaskSetCheck():
            return task_check_page(result)
        case Replay():
            return replay_page(result)
        case JudgeReport():
            return judge_page(result)
        case Agreement():
            return agreement_page(result)
        case Demo():
            return demo_page(result)
    return None


def _origin(run_id: str | None) -> Origin:
    """How the commands on a page name their source. Only a stored run's name is known here."""
    return Origin([run_id or "SOURCE"])


def _page_html(page: Page) -> str:
    return _block(["".join(_styled(text, style) for text, style in line) for line in page.lines])


def _styled(text: str, style: str) -> str:
    css = ";".join(_STYLES[word] for word in style.split() if word in _STYLES)
    return f'<span style="{css}">{escape(text)}</span>' if css else escape(text)


def _block(lines: list[str]) -> str:
    text = "\n".join(lines[:_MAX_LINES])
    return f'<pre style="line-height:1.35;overflow-x:auto">{text}</pre>{_left_out(len(lines) - _MAX_LINES)}'


def _table(headers: Sequence[str], rows: Sequence[Sequence[Any]]) -> str:
    def line(tag: str, values: Sequence[Any]) -> str:
        texts = (escape(clip(as_text(value), _CELL_WIDTH)) for value in values)
        return "<tr>" + "".join(f'<{tag} style="text-align:left">{text}</{tag}>' for text in texts) + "</tr>"

    body = "".join(line("td", row) for row in rows[:_MAX_ROWS])
    table = f"<table><thead>{line('th', headers)}</thead><tbody>{body}</tbody></table>"
    return table + _left_out(len(rows) - _MAX_ROWS)


def _left_out(count: int) -> str:
    return _paragraphs([tr("{n:,} more [line is|lines are] not shown.", n=count)] if count > 0 else [])


def _paragraphs(texts: Iterable[object]) -> str:
    return "".join(f"<p>{escape(safe(str(text)))}</p>" for text in texts)
