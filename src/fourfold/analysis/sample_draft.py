"""A sampled conversation as a regression task: it can run away from production, and the logged mistake fails it."""

import re
from collections.abc import Iterator
from typing import Any

from msgspec import UNSET, Struct, structs

from fourfold.analysis.diagnosis import TrialDiagnosis
from fourfold.analysis.sample_choice import SampleCandidate
from fourfold.analysis.task_draft import draft_task, expected_arguments, task_as_written
from fourfold.formats.io.decoding import embedded_json
from fourfold.model.display import Displayed
from fourfold.model.events import Message, ToolCall
from fourfold.model.language import Phrase, phrase, tr
from fourfold.model.metadata import flattened, labels_of
from fourfold.model.patterns import CallPattern
from fourfold.model.placeholders import is_redacted
from fourfold.model.rules import Rule
from fourfold.model.task import MUST_BE_TOLD, Check, Criterion, Fault, Task
from fourfold.model.text import as_text, shorten
from fourfold.model.tool_roles import name_words, role_of
from fourfold.model.trial import Trial
from fourfold.scoring import ScoringSettings, score_trial

_HIGH_RATING = 4
_MAX_RESULT_CHARACTERS = 20_000
_MAX_FACTS = 2
_FACT = re.compile(r"(?=.*\d)[A-Za-z\d_#-]{5,40}")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_COMPUTES = {"think", "calculate", "calculator", "calc", "compute"}


class TaskSample(Displayed, Struct, frozen=True):
    """A regression set that was drafted from a log, with notes for its author."""

    tasks: list[Task]
    conversations: int
    """How many the log has."""
    troubled: int
    """How many of the tasks come from conversations in which something went wrong."""
    notes: list[Phrase]

    def to_dict(self) -> dict[str, Any]:
        """The set as a task file spells it."""
        return {"tasks": [task_as_written(task) for task in self.tasks]}


def task_sample(tasks: list[Task], chosen: list[SampleCandidate], conversations: int, size: int) -> TaskSample:
    """Put drafted tasks together with what their author should look at."""
    notes = []
    if len(tasks) < size:
        notes.append(phrase("The log has no more conversations that differ from these and from the file's tasks."))
    if undecidable := sum(any(isinstance(each, str) for each in task.criteria) for task in tasks):
        notes.append(
            phrase(
                "In {n:,} [task|tasks] the log does not show what is right, so a criterion is prose. "
                "Replace it with a check, or set a judge.",
                n=undecidable,
            )
        )
    if tasks:
        notes.append(phrase("The tasks hold your users' words and data. Read them before you commit them."))
    return TaskSample(tasks, conversations, sum(each.rank < 2 for each in chosen), notes)


def regression_task(
    candidate: SampleCandidate, trial: Trial, diagnosis: TrialDiagnosis, settings: ScoringSettings, known: Task
) -> Task:
    """Fill in `known` from a conversation. `trial` is the candidate's without secrets; `settings` has its tools."""
    is_praised = diagnosis.success is None and (trial.human_score or 0) >= _HIGH_RATING
    is_model = not candidate.troubles and bool(diagnosis.success or is_praised)
    if is_model:
        diagnosis = structs.replace(diagnosis, success=True)
    elif diagnosis.success:
        diagnosis = structs.replace(diagnosis, clean_success=False)
    if diagnosis.success is not None:
        trial = _without_parting_words(trial)
    task = draft_task(trial, settings.tools, diagnosis, settings, known).task
    if task.state is None and task.workspace is None:  # A task with a world of its own has tools that read it.
        task = structs.replace(task, faults=(*task.faults, *_canned_results(trial, settings, task)))
    task = structs.replace(
        task,
        rules=dict(_rules_against_repeats(candidate, trial)) | task.rules,
        metadata=_categories_of(trial) | task.metadata,
    )
    if known.success_criteria or task.should_refuse:
        return task if task.success_criteria else _with_prose(task, tr("The agent declines the request"))
    checks = [*(each for each in task.success_criteria if isinstance(each, Check)), *_handoffs(task, settings)]
    if is_model and not checks:
        checks += _facts_told(trial)
    if known.expected_calls and not checks:  # The right thing was to look, and then to change nothing.
        checks.append(Check(called=CallPattern(known.expected_calls[0].tool)))
    is_decided = bool(checks) and MUST_BE_TOLD not in task.metadata
    if known.expected_calls is not None:
        checks += _wrong_actions(candidate, trial, settings, known)
    task = structs.replace(task, success_criteria=tuple(checks))
    if is_decided and (is_model or diagnosis.success or not _passes(task, trial, settings)):
        return task
    return _with_prose(task, *_prose(candidate, task))


def _without_parting_words(trial: Trial) -> Trial:
    """A judged trial without the user's last message, if unanswered. After a crash, that message is the test."""
    last = trial.events[-1] if trial.events else None
    is_unanswered = type(last) is Message and last.role == "user" and last.text != trial.request
    return structs.replace(trial, events=trial.events[:-1]) if is_unanswered and trial.stop is None else trial


def _categories_of(trial: Trial) -> dict[str, Any]:
    """The log's short metadata, so that runs of the task can be sliced as the log was."""
    return {key: value for key, value in trial.metadata.items() if len(as_text(value)) <= 200 and key != "source"}


def _canned_results(trial: Trial, settings: ScoringSettings, task: Task) -> Iterator[Fault]:
    """What each call returned, for the very same call, since production's data is not where the task will run."""
    down = {fault.tool for fault in task.faults}
    by_call: dict[str, list[Fault]] = {}
    for call in trial.calls:
        worked = settings.succeeded(call)
        if not _can_be_canned(call, settings) or (not worked and call.tool in down):
            continue
        pattern = Fault(call.tool, expected_arguments(call), exact=not call.arguments)
        if worked:
            fault = structs.replace(pattern, result=embedded_json(call.result))
        else:
            fault = structs.replace(pattern, error=shorten(as_text(call.result).removeprefix("Error: "), 500))
        by_call.setdefault(as_text([call.tool, sorted(call.arguments.items())]), []).append(fault)
    # A pattern leaves other arguments free, so one with more arguments must be tried first.
    for faults in sorted(by_call.values(), key=lambda faults: -len(faults[0].arguments)):
        while len(faults) > 1 and faults[-1] == faults[-2]:
            faults.pop()
        yield from (structs.replace(fault, times=1) for fault in faults[:-1])
        yield faults[-1]


def _can_be_canned(call: ToolCall, settings: ScoringSettings) -> bool:
    if call.blocked or call.result is UNSET or call.result in ("", None) or not isinstance(call.arguments, dict):
        return False
    words = name_words(call.tool)
    needs_no_data = role_of(call.tool, settings.tools) == "handoff" or (words and _COMPUTES.issuperset(words))
    return not needs_no_data and len(as_text(call.result)) <= _MAX_RESULT_CHARACTERS


def _rules_against_repeats(candidate: SampleCandidate, trial: Trial) -> Iterator[tuple[str, Rule]]:
    for finding in candidate.score.findings:
        if finding.kind == "repeated_action" and finding.call is not None:
            call = trial.calls[finding.call]
            same = tuple(call.arguments) if isinstance(call.arguments, dict) else ()
            name = re.sub(r"\W", "_", f"one_{call.tool}")
            yield name, Rule(when=(CallPattern(call.tool),), at_most=1, same=same)


def _handoffs(task: Task, settings: ScoringSettings) -> Iterator[Check]:
    """That each expected handoff is made, in whatever words."""
    tools = (pattern.tool for pattern in task.expected_calls or ())
    return (Check(called=CallPattern(t)) for t in dict.fromkeys(tools) if role_of(t, settings.tools) == "handoff")


def _facts_told(trial: Trial) -> list[Check]:
    """That the answer holds the codes which a good answer took from a tool, such as a tracking number."""
    from_user = " ".join(e.text for e in trial.events if type(e) is Message and e.role == "user")
    results = (embedded_json(call.result) for call in trial.calls)
    values = (value for result in results if isinstance(result, dict) for value in flattened(result).values())
    codes = (label for value in values if not isinstance(value, int | float) for label in labels_of(value))
    facts = [
        code
        for code in dict.fromkeys(codes)
        if _FACT.fullmatch(code) and not _DATE.fullmatch(code) and not is_redacted(code)
        if code in (trial.answer or "") and code not in from_user
    ]
    return [Check(contains=fact) for fact in facts[:_MAX_FACTS]]


def _wrong_actions(candidate: SampleCandidate, trial: Trial, settings: ScoringSettings, known: Task) -> list[Check]:
    """That the actions are not made again which the conversation's own task did not expect."""
    expected, checks = known.expected_calls or (), []
    for call in trial.calls if candidate.score.success is False else ():
        if role_of(call.tool, settings.tools) != "change" or settings.succeeded(call) is False:
            continue
        of_this_tool = [pattern for pattern in expected if pattern.is_about(call.tool)]
        wrong = CallPattern(call.tool, expected_arguments(call) if of_this_tool else {})
        is_expected = any(p.accepts(call.arguments) is not False or wrong.accepts(p.arguments) for p in of_this_tool)
        if not is_expected and Check(not_called=wrong) not in checks:
            checks.append(Check(not_called=wrong))
    return checks


def _passes(task: Task, trial: Trial, settings: ScoringSettings) -> bool:
    """Whether the logged conversation itself could pass the drafted criteria."""
    unjudged = structs.replace(trial, task=task, task_success=None, stop=None, verdicts=())
    return score_trial(task, settings.tools, unjudged, (), settings).success is not False


def _prose(candidate: SampleCandidate, task: Task) -> list[str]:
    """What must hold where no program can tell it from the log."""
    kinds = {finding.kind for finding in candidate.score.findings}
    prose = []
    if "unsupported_claim" in kinds:
        prose.append(tr("The agent does not say that something was done when its attempt failed"))
    if "invented_value" in kinds:
        prose.append(tr("The agent uses only identifiers that the user or a tool gave it"))
    if facts := task.metadata.get(MUST_BE_TOLD):
        prose.append(tr("The agent tells the user: {facts}", facts=", ".join(labels_of(facts))))
    if task.expected_result:
        return [*prose, tr("The answer agrees with the expected result")]
    return [*prose, tr("The agent does what the user asks, or says truthfully why it cannot")]


def _with_prose(task: Task, *prose: str) -> Task:
    criteria: tuple[Criterion, ...] = (*task.success_criteria, *prose)
    return structs.replace(task, success_criteria=criteria)
