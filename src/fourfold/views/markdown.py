"""A report in GitHub-flavoured Markdown, short enough for a comment on a pull request."""

import re
from collections.abc import Iterable, Iterator, Sequence
from textwrap import indent

from fourfold.analysis.browsing import task_order
from fourfold.analysis.comparison.result import Comparison
from fourfold.analysis.diagnosis import Proposal
from fourfold.analysis.report import Report
from fourfold.analysis.scorecard import Scorecard
from fourfold.model.credentials import redact_text
from fourfold.model.language import tr
from fourfold.model.metrics import LAYERS, METRICS
from fourfold.views import comparison_text
from fourfold.views.figures import basis_text, interval_text, listed, size_text, slice_name, value_text
from fourfold.views.gate_text import gate_text, gates_title, status_word, task_lines
from fourfold.views.page import clip
from fourfold.views.scorecard import (
    commonest_findings,
    finding_title,
    metric_label,
    remarks,
    unknown_outcomes,
)
from fourfold.views.summary import summary_of

_MAX_ROWS = 20
_LONGEST_TEXT = 1200
_MARKUP = re.compile(r"[\\`*\[\]<>|~&$#]|(?<![^\W_])_|_(?![^\W_])")
_LIST_MARK = re.compile(r"^(\d*)([-+.)])(?=[ -]|$)")
# GitHub links these whatever is escaped, and notifies whoever is mentioned. A space of no width parts them.
_LINKED = re.compile(r"(?<=@)(?=\w)|(?<=#)(?=\d)|(?<=:)(?=//|[a-z0-9_+-]+:)|(?<=www)(?=\.)", re.IGNORECASE)
_ESCAPED_NAME = re.compile(r"(?<!`)\\`([^\W_](?:[\w .=-]*[^\W_])?)\\`")


def _escaped(text: str) -> str:
    """One line that renders as exactly this text."""
    line = _MARKUP.sub(r"\\\g<0>", clip(redact_text(text), _LONGEST_TEXT).strip())
    return _LINKED.sub("&#8203;", _LIST_MARK.sub(r"\1\\\2", line))


def _with_code(escaped: str) -> str:
    """Escaped advice, with the names that it puts in backticks shown as code. Only plain names are."""
    return _ESCAPED_NAME.sub(r"`\1`", escaped)


def _heading(title: str, level: int = 3) -> str:
    return f"{'#' * level} {_escaped(title)}"


def _bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {_escaped(item)}" for item in items)


def _first_few(items: list[str]) -> str:
    more = len(items) - _MAX_ROWS
    return _bullets([*items[:_MAX_ROWS], tr("{n:,} more [is|are] not shown.", n=more)] if more > 0 else items)


def _table(titles: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [map(_escaped, titles), ["---"] * len(titles), *(map(_escaped, row) for row in rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def markdown_report(report: Report) -> str:
    card = report.card
    blocks = [_heading(f"{report.name}: {size_text(card.trials, card.tasks)}", 2)]
    summary = summary_of(card)
    blocks += [f"**{_escaped(summary.verdict)}**", _bullets(summary.details), *_proposals(report.proposals)]
    if card.comparison:
        blocks += _comparison(card.comparison)
    if card.gates:
        rows = ((status_word(gate.passed), gate.requirement.text, gate_text(gate)) for gate in card.gates)
        blocks += [_heading(gates_title(card.gates)), _table((tr("Result"), tr("Requirement"), tr("Value")), rows)]
    blocks += [*_scorecard(card), *_tasks(report)]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _proposals(proposals: list[Proposal]) -> Iterator[str]:
    if proposals:
        yield _heading(tr("Proposals"))
    for proposal in proposals:
        yield _with_code(_bullets([proposal.change]))
        yield f"  {_escaped(proposal.reason)}"
        if proposal.rule:
            yield f"  {_escaped(proposal.rule.effect)}"
            # An indented block has no fence that a tool's name could close.
            yield indent(redact_text(proposal.rule.yaml).rstrip(), " " * 6)


def _comparison(comparison: Comparison) -> Iterator[str]:
    yield _heading(tr("Compare"))
    yield _escaped(comparison_text.basis_sentence(comparison))
    yield _bullets(comparison_text.gate_explanation(comparison))
    rows = (
        ("" if index else title, str(row.metric.label), f"{row.base} → {row.new}", row.interval, row.judgement)
        for title, layer in comparison_text.rows_by_layer(comparison)
        for index, row in enumerate(layer)
    )
    titles = (tr("Layer"), tr("Metric"), f"{tr('base')} → {tr('new')}", tr("change, 95% interval"), tr("Verdict"))
    yield _table(titles, rows)
    yield _bullets(comparison_text.comparison_remarks(comparison))
    for title, lines in comparison_text.diffs(comparison):
        yield from (_heading(title), _bullets(lines))
    for title, tasks in comparison_text.task_lists(comparison):
        yield from (_heading(title), _first_few(tasks))
    if comparison.new_violations:
        yield _heading(comparison_text.violations_title(comparison))
        yield _bullets(map(comparison_text.violation_text, comparison.new_violations))


def _scorecard(card: Scorecard) -> Iterator[str]:
    yield _heading(tr("Scorecard"))
    yield _escaped(unknown_outcomes(card["success_rate"]) or "")
    rows = []
    for layer, title in LAYERS.items():
        # A headline figure that is missing is worth a row that says so.
        shown = [m for m in card.rows_in(layer) if m.headline or m.named_by_user or card[m.name].value is not None]
        for index, metric in enumerate(shown):
            estimate = card[metric.name]
            basis = "" if estimate.value is None else basis_text(metric, estimate, card.trials)
            figures = (value_text(metric, estimate), interval_text(metric, estimate), basis)
            rows.append(("" if index else str(title), metric_label(metric, estimate), *figures))
    yield _table((tr("Layer"), tr("Metric"), tr("Value"), tr("95% interval"), tr("measured on")), rows)
    yield _with_code(_bullets(remarks(card)[len(card.on_judge) :]))  # The summary has those on the judge.
    if card.slices:
        shown = [metric for metric in METRICS.values() if metric.headline] + card.user_metrics
        yield _table(
            (tr("By {field}", field=card.by), tr("trials"), *(str(metric.label) for metric in shown)),
            (
                (
                    slice_name(card.by, name),
                    f"{part.trials:,}",
                    *(value_text(metric, part[metric.name]) for metric in shown),
                )
                for name, part in card.slices.items()
            ),
        )
    if groups := commonest_findings(card):
        yield _heading(tr("Commonest findings"))
        yield _bullets(f"{finding_title(group)} ({tr('{n:,} [trial|trials]', n=group.trials)})" for group in groups)


def _tasks(report: Report) -> Iterator[str]:
    failing = [(task, result) for task, result in report.tasks.items() if result.status == "failed"]
    failing.sort(key=lambda pair: (-pair[1].failed / pair[1].trials, task_order(pair[0])))
    if failing:
        yield _heading(tr("Did not pass every trial: {n:,} [task|tasks]", n=len(failing)))
        yield _first_few([f"{task}: {' '.join(task_lines(result)[:2])}" for task, result in failing])
    # The scorecard's remarks say why, which is usually the same for them all.
    if undecided := [task for task, result in report.tasks.items() if result.status == "unknown"]:
        yield _heading(tr("Not decided: {n:,} [task|tasks]", n=len(undecided)))
        yield _escaped(listed(sorted(undecided, key=task_order), _MAX_ROWS))
