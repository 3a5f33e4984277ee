"""Redacts a trial so that it keeps its score, and fits a task to a trial that was redacted."""

from msgspec import structs

from fourfold.model.credentials import Redactor
from fourfold.model.events import ToolCall
from fourfold.model.kept_score import Redaction
from fourfold.model.placeholders import is_redacted, placeholder, recover_secrets
from fourfold.model.score import TrialScore
from fourfold.model.task import Task, criterion_key
from fourfold.model.text import as_text
from fourfold.model.tools import Toolbox
from fourfold.model.trial import Trial
from fourfold.model.verdict import Verdict
from fourfold.scoring.redacted import with_both_scores
from fourfold.scoring.rules.score import verdicts_before_redaction
from fourfold.scoring.settings import ScoringSettings
from fourfold.scoring.trial import check_verdicts, score_trial


def keeping_its_score(
    original: Trial,
    redacted: Trial,
    score: TrialScore,
    toolbox: Toolbox,
    settings: ScoringSettings,
) -> Trial:
    """The redacted trial, with what it needs in order to score as the original does. `score` has been redacted."""
    leak = next((finding for finding in score.findings if finding.kind == "credential_leak"), None)
    task_hashes = original.redaction.task_hashes if original.redaction else None
    redaction = Redaction(leaked=leak is not None, leak_event=leak.event if leak else None, task_hashes=task_hashes)
    succeeded = settings.with_tools(toolbox).succeeded
    events = tuple(
        structs.replace(new, ok=succeeded(old))
        if old is not new and type(old) is ToolCall and type(new) is ToolCall and succeeded(old) != succeeded(new)
        else new
        for old, new in zip(original.events, redacted.events, strict=True)
    )
    redacted = structs.replace(redacted, events=events, redaction=redaction)
    redacted = structs.replace(redacted, verdicts=_verdicts(original, redacted, toolbox, settings))
    new_score = score_trial(redacted.task, Toolbox(redacted.tools), redacted, redacted.verdicts, settings)
    if rulings := tuple(verdicts_before_redaction(redacted, score, new_score)):
        redacted = structs.replace(redacted, verdicts=(*redacted.verdicts, *rulings))
        new_score = score_trial(redacted.task, Toolbox(redacted.tools), redacted, redacted.verdicts, settings)
    return structs.replace(redacted, redaction=with_both_scores(redaction, score, new_score))


def _verdicts(original: Trial, redacted: Trial, toolbox: Toolbox, settings: ScoringSettings) -> tuple[Verdict, ...]:
    """The trial's verdicts under the keys of its redacted task, and the answers of checks that redaction changes.

    Kept one by one, those answers still hold when the task is edited elsewhere.
    """
    if original.task is None or redacted.task is None:
        return redacted.verdicts
    before, after = ((*task.success_criteria, *task.forbidden_actions) for task in (original.task, redacted.task))
    keys = {criterion_key(old): criterion_key(new) for old, new in zip(before, after, strict=True)}

    def new_subject(verdict: Verdict) -> str | None:
        # The subject of a forbidden call is its index and its pattern's key.
        index, _, key = verdict.subject.partition(" ")
        return keys.get(verdict.subject) or (f"{index} {keys[key]}" if key in keys else None)

    kept = [
        structs.replace(new, subject=new_subject(old) or new.subject)
        for old, new in zip(original.verdicts, redacted.verdicts, strict=True)
    ]
    answered = {verdict.subject for verdict in kept if verdict.by == "check"}
    answers = [
        structs.replace(answer, subject=subject)
        for answer in check_verdicts(original.task, toolbox, original, settings)
        if (subject := new_subject(answer)) and subject not in answered
    ]
    return (*answers, *kept)


def with_task(trial: Trial, task: Task, redactor: Redactor, task_secrets: frozenset[str]) -> Trial:
    """A trial with the task that it is to be scored by. A secret in the task meets a redacted trial as its placeholder.

    `task_secrets` are those that are recognised in the task alone.
    """
    if trial.redaction is None and not (task_secrets and is_redacted(as_text(trial.events))):
        return structs.replace(trial, task=task)
    recovered = set(recover_secrets(trial.task, task))
    restored = Redactor(recovered).restore(trial.task)
    if task in (restored, trial.task) or trial.task == redactor.knowing(recovered).redact(task):
        return trial
    recorded = as_text(trial)
    replaced = [secret for secret in recovered | task_secrets | redactor.secrets if placeholder(secret) in recorded]
    # The scores that the trial carries were given under its own task.
    redaction = trial.redaction and structs.replace(trial.redaction, original_score=None, redacted_score=None)
    trial = structs.replace(trial, task=Redactor(replaced, recognises=False).replace(task), redaction=redaction)
    return keeping_task_hashes(trial, redactor.redact(task))


def keeping_task_hashes(trial: Trial, task: Task | None) -> Trial:
    """The redacted trial with the hashes of its task, if it revealed more secrets in that and so changed it.

    `task` is redacted by itself, as a trial that reveals nothing has it.
    """
    from fourfold.analysis.comparison.totals import short_hashes

    if trial.redaction is None or task is None:
        return trial
    hashes = None if trial.task == task else short_hashes(task)
    return structs.replace(trial, redaction=structs.replace(trial.redaction, task_hashes=hashes))
