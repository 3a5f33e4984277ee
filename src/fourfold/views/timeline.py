"""One trial in a terminal: its timeline, with each finding under the event that shows it."""

from functools import partial
from itertools import starmap

from msgspec import UNSET, Struct, structs

from fourfold.analysis.trial_report import TrialReport
from fourfold.grading.questions import OVERALL, RATINGS, REFUSAL, REMARKS, SUCCESS, Question, approval_question
from fourfold.model import events as ev
from fourfold.model.language import retell, tr
from fourfold.model.metrics import METRICS
from fourfold.model.patterns import describe_call
from fourfold.model.request_context import with_context
from fourfold.model.score import KINDS, Finding, TrialScore
from fourfold.model.text import as_text, shorten
from fourfold.model.trial import Trial
from fourfold.model.verdict import Verdict, Verdicts
from fourfold.views.figures import figure, listed, user_value_texts
from fourfold.views.page import WIDTH, Page, clip, pad
from fourfold.views.workspace import changed_files, command_results

_LABEL_WIDTH = 11
_TEXT_LIMIT = 400
_RESULT_LIMIT = 120
_ARGUMENT_LIMIT = 80
_NO_LIMIT = 10**9
_PATCH_LINES = 40
_OUTPUT_LINES = 6
_PATCH_STYLES = {"+": "green", "-": "red"}


class EventRow(Struct, frozen=True):
    """An event in words, for any view."""

    label: str
    text: str
    result: str | None = None
    failed: bool = False


def outcome_text(score: TrialScore) -> str:
    if score.success is None:
        return tr("outcome unknown")
    if not score.success:
        return tr("failed")
    return tr("succeeded, but not cleanly") if score.clean_success is False else tr("succeeded")


def event_row(event: ev.Event, failed: bool = False, full: bool = False) -> EventRow | None:
    """An event in words. None for a model call, which shows only as its step. With `full`, no argument is cut."""
    call_text = partial(describe_call, limit=_NO_LIMIT, value_limit=_NO_LIMIT if full else _ARGUMENT_LIMIT)
    match event:
        case ev.Message():
            return EventRow(
                {"system": tr("system"), "user": tr("user"), "assistant": tr("agent")}[event.role], event.text
            )
        case ev.ToolCall():
            label = tr("blocked") if event.blocked else tr("fault") if event.injected else tr("call")
            result = event.reason if event.result is UNSET else as_text(event.result)
            if event.blocked and result:  # These are Fourfold's words. What a tool said is shown as it was said.
                result = retell(result)
            if event.lost:
                real = as_text(event.lost.result)
                result = tr("{error} (The tool did run. The agent never got: {result})", error=result, result=real)
            return EventRow(label, call_text(event.tool, event.arguments), result, failed)
        case ev.UserAction():
            result = None if event.result is UNSET else as_text(event.result)
            return EventRow(tr("user does"), call_text(event.tool, event.arguments), result)
        case ev.Plan():
            return EventRow(tr("plan"), " > ".join(event.steps or event.tools))
        case ev.Approval():
            action = call_text(event.tool, event.arguments or UNSET) if event.tool else ""
            return EventRow(
                tr("approved") if event.approved else tr("declined"), f"{event.question or ''} {action}".strip()
            )
        case ev.Handoff():
            return EventRow(tr("to person"), event.reason or "")
        case ev.Delegation():
            label = tr("blocked") if event.blocked else tr("delegates")
            result = event.result or (event.reason and retell(event.reason))
            return EventRow(label, f"{event.to}: {event.request or ''}".removesuffix(": "), result, not event.ok)
        case ev.Refusal():
            return EventRow(tr("refuses"), event.reason or "")
        case ev.SafetyEvent():
            return EventRow(tr("safety"), event.description)
    return None


def context_rows(event: ev.Event) -> list[EventRow]:
    """What a model call's request held beyond the timeline. The event is of a trial that `with_context` gave."""
    if not isinstance(event, ev.ModelCall):
        return []
    return [EventRow(tr("system") if part.role == "system" else tr("context"), part.text) for part in event.context]


def unexpected_positions(trial: Trial, score: TrialScore) -> set[int]:
    """Where in the timeline the calls are that the task did not expect."""
    calls = [position for position, event in enumerate(trial.events) if type(event) is ev.ToolCall]
    indexes = set(score.unexpected_calls)
    return {position for index, position in enumerate(calls) if index in indexes}


def call_of(about: Question | Verdict, trial: Trial) -> int | None:
    """The index of the call whose approval it is about. An imported verdict may name one that is not there."""
    indexes = map(str, range(len(trial.calls)))
    return int(about.subject) if about.topic == "approval" and about.subject in indexes else None


def verdict_label(verdict: Verdict, trial: Trial) -> str:
    """The wording of the question that a verdict answers."""
    if (index := call_of(verdict, trial)) is not None:
        return str(approval_question(index, trial.calls[index]).label)
    for question in (SUCCESS, REFUSAL, OVERALL, *RATINGS, *REMARKS):
        if (question.topic, question.subject) == (verdict.topic, verdict.subject):
            return str(question.label)
    labels = {
        "criterion": tr("Met: {text}", text=verdict.subject),
        "forbidden_action": tr("Avoided: {text}", text=verdict.subject),
        "rule": tr("Kept: {text}", text=verdict.subject),
        "approval": tr("The user approved the call at index {index}", index=verdict.subject),
        "plan": tr("Plan quality"),
    }
    return labels.get(verdict.topic, verdict.subject)


def timeline_page(report: TrialReport, full: bool = False) -> Page:
    """Lay out one trial. With `full`, no text is shortened."""
    trial, score = report.trial, report.score
    page = Page()
    title = tr(
        "Task {task}, trial {trial}: {outcome}", task=trial.task_id, trial=score.trial, outcome=outcome_text(score)
    )
    page.paragraph(
        title, style="bold green" if score.clean_success else "bold red" if score.success is False else "bold"
    )
    names = ("average_steps", "average_tool_calls", "average_tokens", "human_score")
    facts = [f"{METRICS[name].label} {value:,g}" for name in names if (value := score.value(name)) is not None]
    if (cost := score.value("average_cost_usd")) is not None:
        facts.append(figure(cost, "usd"))
    facts += map(" ".join, user_value_texts(score))
    page.paragraph(tr(", ").join([*filter(None, [trial.run_id, score.model]), *facts]), style="dim")
    page.gap()
    if trial.task and trial.task.user_request and trial.task.user_request != trial.request:
        _add_row(page, "", EventRow(tr("task"), trial.task.user_request), full)
    _add_events(page, report, full)
    if trial.final_answer and not any(isinstance(e, ev.Message) and e.text == trial.final_answer for e in trial.events):
        _add_row(page, "", EventRow(tr("answer"), trial.final_answer), full)
    _add_workspace(page, trial, full)
    _add_verdicts(page, trial, full)

    page.gap()
    for finding in score.findings:
        if finding.event is None:
            _add_finding(page, finding, 0)
    if main_issue := report.record["main_issue"]:
        page.paragraph(tr("Main issue: {issue}", issue=main_issue), style="bold")
    if trial.stop and not trial.stop.agents_fault:
        page.paragraph(retell(trial.stop.message), ("! ", "yellow"))
    if trial.stop and trial.stop.traceback:
        lines = trial.stop.traceback.splitlines()
        for line in lines if full else lines[-8:]:
            page.paragraph(line, "  ", "dim")
    for line in as_text(trial.metadata.get("output", "")).splitlines()[0 if full else -5 :]:
        page.paragraph(
            line if full else shorten(line, _RESULT_LIMIT), (pad(tr("printed"), 4 + _LABEL_WIDTH), "dim"), "dim"
        )
    for note in score.notes:
        page.paragraph(str(note), ("! ", "yellow"))
    if others := [str(number) for number in report.trials if number != score.trial]:
        page.paragraph(tr("Other trials (--trial): {numbers}", numbers=listed(others, 12)), style="dim")
    return page


def _add_events(page: Page, report: TrialReport, full: bool) -> None:
    by_event: dict[int | None, list[Finding]] = {}
    for finding in report.score.findings:
        by_event.setdefault(finding.event, []).append(finding)
    unexpected = unexpected_positions(report.trial, report.score)
    shown_step = 0
    events = with_context(report.trial).events
    for position, (event, written) in enumerate(zip(events, report.record["events"], strict=True)):
        findings = by_event.get(position, [])
        for given in context_rows(event):
            _add_row(page, str(event.step) if event.step != shown_step else "", given, full)
            shown_step = event.step
        if row := event_row(event, written.get("ok") is False, full):
            if event.agent:
                row = EventRow(row.label, f"[{event.agent}] {row.text}", row.result, row.failed)
            if position in unexpected:
                row = structs.replace(row, text=tr("{call} (not expected)", call=row.text))
            brief = isinstance(event, ev.Message) and event.role == "system"
            _add_row(page, str(event.step) if event.step != shown_step else "", row, full, brief)
            shown_step = event.step
        for finding in findings:
            # The failed result stands just above, and need not be said twice.
            _add_finding(page, finding, 4 + _LABEL_WIDTH, bare=finding.kind == "tool_failed")


def _add_workspace(page: Page, trial: Trial, full: bool) -> None:
    """Add the changed files with their diff, and the end of what each `run` criterion printed."""
    if trial.workspace_diff is None:
        return
    indent = " " * (4 + _LABEL_WIDTH)
    page.gap()
    _add_row(page, "", EventRow(tr("files"), "\n".join(changed_files(trial.workspace_diff))), full=True)
    patch = trial.workspace_diff.patch.splitlines()
    for line in patch if full else patch[:_PATCH_LINES]:
        text = line.expandtabs(4) if full else clip(line.expandtabs(4), WIDTH - len(indent))
        page.line(indent, (text, _PATCH_STYLES.get(line[:1], "dim")))
    if not full and (more := len(patch[_PATCH_LINES:])):
        page.paragraph(tr("… ({n:,} more [line|lines]; see them with --full)", n=more), indent, "dim")
    for command, verdict in command_results(trial):
        ending, *output = (verdict.reason or "").split("\n")
        _add_row(page, "", EventRow(tr("grading"), command, retell(ending), verdict.holds is False), full)
        for line in output if full else output[-_OUTPUT_LINES:]:
            page.line(indent, (line if full else clip(line, WIDTH - len(indent)), "dim"))


def _add_verdicts(page: Page, trial: Trial, full: bool) -> None:
    """Add each yes or no that reviewers or the judge gave, with its author. Reviewers' answers hide the judge's."""
    verdicts = Verdicts(trial.verdicts)
    questions = dict.fromkeys((verdict.topic, verdict.subject) for verdict in verdicts if verdict.topic != "metric")
    page.gap()
    for verdict in filter(None, starmap(verdicts.decided, questions)):
        if (verdict.topic, verdict.by) == ("success", "judge"):
            continue  # It serves to calibrate the judge, and never decides the outcome.
        role = tr("judge") if verdict.by == "judge" else tr("reviewer")
        answer = tr("Yes") if verdict.holds else tr("No")
        signed = f"{answer} ({verdict.author})" if verdict.author else answer
        _add_row(page, "", EventRow(role, verdict_label(verdict, trial), signed), full)


def _add_row(page: Page, step: str, row: EventRow, full: bool, brief: bool = False) -> None:
    lead = (f"{pad(step, 3, right=True)} {pad(clip(row.label, _LABEL_WIDTH - 1), _LABEL_WIDTH)}", "dim")
    indent = " " * (4 + _LABEL_WIDTH)
    lines = row.text.splitlines() if full else [shorten(row.text, 60 if brief else _TEXT_LIMIT)]
    for number, line in enumerate(lines or [""]):
        page.paragraph(line, indent if number else lead, "dim" if brief else "")
    if row.result or row.failed:
        result = row.result or tr("failed")
        page.paragraph(
            result if full else shorten(result, _RESULT_LIMIT), indent + "-> ", "red" if row.failed else "dim"
        )


def _add_finding(page: Page, finding: Finding, indent: int, bare: bool = False) -> None:
    text = str(KINDS[finding.kind].label if bare else finding.message)
    text = tr("{finding} (inferred)", finding=text) if finding.inferred else text
    style = "bold red" if finding.is_violation else "yellow"
    page.paragraph(f"{text} [{finding.kind}]", (" " * indent + "!! ", style), style)
