"""The verbs for looking after a task set: `check`, `task_from_trial` and `sample_tasks`."""

import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from msgspec import structs

from fourfold.analysis.diagnosis import diagnose_trial
from fourfold.analysis.sample_choice import SampleCandidate, SampleChooser
from fourfold.analysis.sample_draft import TaskSample, regression_task, task_sample
from fourfold.analysis.task_check import FLAGS, TaskSetCheck, check_task_set
from fourfold.analysis.task_draft import TaskDraft, draft_task, task_as_written
from fourfold.api.show import show
from fourfold.formats.task_appending import tasks_already_in, with_tasks_added
from fourfold.model.errors import InputError, suggest
from fourfold.model.language import phrase, tr
from fourfold.model.metadata import flattened
from fourfold.model.task import Check, Task, unnamed
from fourfold.model.text import first_free
from fourfold.model.tools import Tool, Toolbox
from fourfold.model.trial import Trial
from fourfold.project.listener import DEFAULT_LISTENER, Listener
from fourfold.project.settings import SETTINGS_FILE, Project
from fourfold.results.baseline import require_conversation
from fourfold.results.definitions import PathLike, Tasks, Tools
from fourfold.results.output import output_file
from fourfold.results.reader import TrialReader
from fourfold.results.scorer import Scorer
from fourfold.results.source import Source
from fourfold.results.user_rules import Rules

DEFAULT_CHANGE = 0.2
_SMALLEST_CHANGE = 0.001


def check(
    tasks: Tasks | None = None,
    *,
    tools: Tools | None = None,
    rules: Rules | None = None,
    change: float = DEFAULT_CHANGE,
    trials: int | None = None,
    ignore: Iterable[str] = (),
    listener: Listener = DEFAULT_LISTENER,
) -> TaskSetCheck:
    """Flag what keeps a task set, by default the project's, from telling a good agent from a bad one.

    `change` is the change in success rate that it should be able to show, at `trials` a task.
    """
    project = Project.find()
    if trials is None:
        trials = project.settings.trials
    if not _SMALLEST_CHANGE <= change <= 1:
        raise InputError(
            tr(
                "the change is a share from {smallest_change} to 1, not {change:g}. For 10 points, say 0.1.",
                smallest_change=_SMALLEST_CHANGE,
                change=change,
            )
        )
    if trials < 1:
        raise InputError(tr("the number of trials must be at least 1, not {trials}.", trials=trials))
    ignored = set(ignore)
    for kind in ignored - FLAGS.keys():
        raise InputError(tr('there is no kind of flag "{kind}". {advice}', kind=kind, advice=suggest(kind, FLAGS)))
    scorer = Scorer(project, tasks, tools, listener, refuses_misspellings=False, rules=rules)
    if not scorer.tasks:
        raise InputError(
            tr(
                "there are no tasks to check. Pass --tasks, or set `tasks` in {settings_file}.",
                settings_file=SETTINGS_FILE,
            )
        )
    listed = scorer.score(Trial(task_id=next(iter(scorer.tasks)))).toolbox.tools
    toolbox = Toolbox([*_agents_tools(project, listener), *listed])
    result = check_task_set(
        list(scorer.tasks.values()),
        toolbox,
        lambda trial: scorer.score(structs.replace(trial, tools=toolbox.tools)).score,
        rules=scorer.rules.named,
        change=change,
        trials=trials,
        has_judge=project.settings.judge is not None,
    )
    return structs.replace(result, flags=[flag for flag in result.flags if flag.kind not in ignored])


def _agents_tools(project: Project, listener: Listener) -> list[Tool]:
    """The agent's own tools, or none where it cannot start, as on a machine without its key."""
    from fourfold.project.tools import agents_tools

    try:
        return agents_tools(project)
    except InputError as error:
        listener.notice(tr("the agent's own tools are left out: {error}", error=error))
        return []


def task_from_trial(
    source: Source,
    task_id: str | int | None = None,
    *,
    trial: int | None = None,
    new_id: str | None = None,
    output: PathLike | None = None,
    tasks: Tasks | None = None,
    tools: Tools | None = None,
    rules: Rules | None = None,
    listener: Listener = DEFAULT_LISTENER,
) -> TaskDraft:
    """Make a task of a recorded trial, with every credential replaced. With `output`, add it to that task file."""
    report = show(source, task_id, trial=trial, tasks=tasks, tools=tools, rules=rules, listener=listener)
    recorded, toolbox = report.trial, Toolbox(report.trial.tools)
    scorer = Scorer.for_current_project(tasks, tools, listener, rules=rules)
    if not _request_of(recorded):
        raise InputError(tr("this trial does not show its request. Pass its task with --tasks, or record `messages`."))
    if new_id is not None and not new_id.strip():
        raise InputError(tr("the new task's id must not be empty."))
    start = _what_is_known(recorded, new_id or recorded.task_id, scorer, output)
    diagnosis = diagnose_trial(recorded, toolbox, report.score, scorer.scoring, suggests_rules=False)
    draft = draft_task(recorded, toolbox, diagnosis, scorer.scoring.with_tools(toolbox), start)
    if output is not None:
        _add_to_file(output, [draft.task], [source, tools, rules])
    return draft


def sample_tasks(
    source: Source,
    size: int,
    *,
    output: PathLike | None = None,
    tasks: Tasks | None = None,
    tools: Tools | None = None,
    rules: Rules | None = None,
    listener: Listener = DEFAULT_LISTENER,
) -> TaskSample:
    """Draft up to `size` varied tasks from a log, troubled conversations first, with every secret replaced.

    With `output`, they are added to that task file, which need not exist, and none repeats a task that it has.
    """
    if size < 1:
        raise InputError(tr("a sample needs at least 1 task, not {size}.", size=size))
    existing = [] if output is None else tasks_already_in(Path(output))
    project = Project.find()
    own_file = project.settings.tasks and (project.root / project.settings.tasks).resolve()
    if output is not None and not existing and own_file == Path(output).resolve():
        # The project's task file is the one that is about to be written, so there is none to read yet.
        project = structs.replace(project, settings=structs.replace(project.settings, tasks=None))
    scorer = Scorer(project, tasks, tools, listener, rules=rules)
    reader, chooser = TrialReader(source, scorer, several_runs=True), SampleChooser(size)
    conversations = with_request = 0
    for trial in reader.trials():
        require_conversation(trial, phrase("sampled"))
        scored = scorer.score(trial)
        conversations += 1
        if _request_of(scored.trial):
            with_request += 1
            chooser.add(SampleCandidate(scored.trial, scored.score, flattened(trial.metadata)))
    if not with_request:
        raise InputError(
            tr("no trial shows its request. Pass the tasks with --tasks, or record `messages`."), reader.name
        )
    chosen, taken, drafted = chooser.choose(existing), {task.task_id for task in existing}, []
    for candidate in chosen:
        scored = scorer.score(candidate.trial)
        trial = scorer.redacted_trial(scored)
        known = _what_is_known(trial, first_free(trial.task_id, taken), scorer, output)
        diagnosis = diagnose_trial(trial, scored.toolbox, scored.score, scorer.scoring, suggests_rules=False)
        settings = scorer.scoring.with_tools(scored.toolbox)
        drafted.append(scorer.redact(regression_task(candidate, trial, diagnosis, settings, known)))
        taken.add(known.task_id)
    if output is not None and drafted:
        _add_to_file(output, drafted, [source, tools, rules])
    return task_sample(drafted, chosen, conversations, size)


def _request_of(trial: Trial) -> str:
    """What the user asked for. Empty if the trial does not show it."""
    request = trial.request or (trial.task.user_request if trial.task else "")
    return request if request.strip() else ""


def _what_is_known(recorded: Trial, task_id: str, scorer: Scorer, output: PathLike | None) -> Task:
    """A new task with a trial's request, and those rules of its own task that are safe to put in a task file."""
    known = recorded.task or Task("", "")
    if known.workspace is not None:
        known = _with_own_workspace(known, scorer, output)
    criteria = known.success_criteria
    if code := [c for c in criteria if isinstance(c, Check) and c.python]:
        # Once in a task file, code that only a record named would be run.
        own = scorer.tasks.get(recorded.task_id, Task("", "")).success_criteria
        criteria = tuple(c for c in criteria if c not in code or c in own)
        if criteria != known.success_criteria:
            scorer.listener.notice(
                tr("the record's `python` criteria are left out. Add them yourself if you trust them.")
            )
    return structs.replace(known, task_id=task_id, user_request=_request_of(recorded), success_criteria=criteria)


def _add_to_file(output: PathLike, tasks: list[Task], inputs: list[object]) -> None:
    content = with_tasks_added(Path(output), [task_as_written(task) for task in tasks])
    with output_file(output, inputs, keeps_content=True) as file:
        file.write(content)
        if Path(output).is_file():
            shutil.copymode(output, file.name)


def _with_own_workspace(recorded: Task, scorer: Scorer, output: PathLike | None) -> Task:
    """A recorded coding task with only the folder and the commands that the user's own task of that id has.

    Once in a task file, a folder that only a record named would be copied, and its commands would be run.
    """
    own = scorer.tasks.get(recorded.task_id, Task("", ""))
    untrusted = [command for command in recorded.commands if command not in own.commands]
    criteria = tuple(each for each in recorded.success_criteria if unnamed(each) not in untrusted)
    if untrusted or own.workspace is None:
        left_out = "`run` criteria" if own.workspace else tr("`workspace`, `protected` and `run` criteria")
        scorer.listener.notice(
            tr("the record's {left_out} are left out. Add them yourself if you trust them.", left_out=left_out)
        )
    workspace = own.workspace
    if workspace is not None and output is not None and not Path(workspace).is_absolute():
        workspace = os.path.relpath(scorer.task_folder / workspace, Path(output).resolve().parent)
    protected = recorded.protected if workspace else ()
    return structs.replace(recorded, workspace=workspace, protected=protected, success_criteria=criteria)
