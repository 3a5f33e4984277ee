"""The verb `replay`."""

import os
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from typing import Any

from msgspec import structs

from fourfold.analysis.replay import Replay, ReplayedTrial
from fourfold.harness.replay.playback import recorded_verdicts, replay_trials, unsafe_replay_reason
from fourfold.harness.replay.tape import ReplayDifference
from fourfold.llm.endpoint import Endpoint
from fourfold.model.errors import InputError, suggest
from fourfold.model.language import phrase, tr
from fourfold.model.rules import Rule
from fourfold.model.trial import Trial
from fourfold.project.listener import DEFAULT_LISTENER, Listener
from fourfold.project.settings import ModelAgent, Project
from fourfold.results.baseline import require_conversation
from fourfold.results.definitions import PathLike
from fourfold.results.reader import TrialReader, require_one_run
from fourfold.results.scorer import Scorer
from fourfold.results.source import Source
from fourfold.results.user_rules import Rules
from fourfold.running.plan import RunPlan, confirm_unguarded, plan_run
from fourfold.running.resume import as_it_was, start_run
from fourfold.running.variables import imports_undone, stored_variables, variables_set
from fourfold.running.workspaces import with_own_workspaces
from fourfold.store.run_ids import free_id
from fourfold.store.runs import StoredRun, list_runs
from fourfold.store.writing import writing

_NO_TRACING = {"OPENAI_AGENTS_DISABLE_TRACING": "1", "LANGSMITH_TRACING": "false", "LANGCHAIN_TRACING_V2": "false"}


def replay(
    source: Source,
    task_id: str | int | None = None,
    *,
    trial: int | None = None,
    live_from: int | None = None,
    agent: Any = None,
    command: str | Sequence[str] | None = None,
    url: str | None = None,
    tools: PathLike | Iterable[Any] | None = None,
    rules: Rules | None = None,
    concurrency: int | None = None,
    unguarded: bool = False,
    listener: Listener = DEFAULT_LISTENER,
) -> Replay:
    """Run today's agent against what a run recorded, and find where each trial first differs.

    The agent is the one given, else the one that a run of this project was started with, else the project's.
    With `live_from`, that step and those after it are real, and the trials are stored as a new run.
    `unguarded` goes ahead although the agent runs tools or reaches services that the recording cannot stand in for.
    """
    if live_from is not None and live_from < 1:
        raise InputError(tr("steps are counted from 1, so --live-from must be 1 or more."))
    project = Project.find()
    scorer = Scorer(project, listener=listener, rules=rules)
    reader = TrialReader(source, scorer, only_task=None if task_id is None else str(task_id), several_runs=True)
    recorded, passed = _recorded(reader, task_id, trial)
    stored = reader.sources[0].stored
    if stored and not stored.info.imported:
        project = _with_agent_of(stored, project)
    options = {"agent": agent, "command": command, "url": url, "tools": tools, "concurrency": concurrency}
    variables = stored_variables(project, stored.info) if stored else {}
    with variables_set(variables), ExitStack() as stack:
        if variables:
            stack.enter_context(imports_undone(project, agent, anew=True))
        if live_from is None:
            stack.enter_context(variables_set(_offline_variables(project)))
        plan = _plan(project, options, recorded, live_from is None, listener, variables)
        own_tasks = Scorer(project, listener=listener, rules=rules)
        plan = with_own_workspaces(
            _under_rules(plan, recorded, own_tasks, live_from), own_tasks, graded=live_from is not None
        )
        if not unguarded:
            unguarded = _confirmed(plan, recorded, live_from)
        result = Replay(recorded[0].run_id or reader.name, live_from)
        if live_from is not None:
            new_run = start_run(plan, _free_id(project, result.run_id, live_from))
            new_run.update(planned=len(recorded))
            writer, result.new_run_id = stack.enter_context(writing(new_run)), new_run.info.run_id

        def keep(today: Trial, difference: ReplayDifference | None) -> None:
            found = ReplayedTrial(*today.key, passed[today.key], *(structs.astuple(difference) if difference else ()))
            if live_from is not None:
                own_tasks.learn_secret_variables()
                # A record's own Python checks are never run, but those of the project's task of that id are.
                scored = own_tasks.score(
                    structs.replace(today, task=None) if today.task_id in own_tasks.tasks else today
                )
                writer.add(own_tasks.redacted_trial(scored))
                found = structs.replace(found, success=scored.score.success)
            result.trials.append(found)
            if listener.progress:
                listener.progress(len(result.trials), len(recorded))

        replay_trials(plan.config, recorded, keep, plan.scorer.redactor, live_from, offline=not unguarded)
    result.trials.sort(key=lambda found: (found.task_id, found.trial))
    return result


def _with_agent_of(run: StoredRun, project: Project) -> Project:
    """The project with the run's settings, which lead to today's code. For an agent with no code, today's count."""
    then, today = as_it_was(project, run).settings, project.settings
    if run.info.experiment and isinstance(then.agent, ModelAgent) and isinstance(today.agent, ModelAgent):
        varied = {name: getattr(then.agent, name) for name in ("model", "prompt") if name in run.info.labels}
        today = structs.replace(today, agent=structs.replace(today.agent, **varied))
    was_an_object = (then.agent, then.command, then.url) == (None, None, None)
    if was_an_object or (isinstance(then.agent, Endpoint) and isinstance(today.agent, Endpoint)):
        then = structs.replace(then, agent=today.agent, command=today.command, url=today.url)
    return Project(project.root, then)


def _recorded(
    reader: TrialReader, task_id: str | int | None, number: int | None
) -> tuple[list[Trial], dict[tuple[str, int], bool | None]]:
    """The trials to replay, and whether each succeeded."""
    trials, passed = [], {}
    for found in reader.trials():
        if number in (None, found.trial):
            require_conversation(found, phrase("replayed"))
            scored = reader.scorer.score(found)
            trial = reader.scorer.restored(scored.trial)
            if trial.task is None or not trial.task.user_request:
                raise InputError(
                    tr('task "{task_id}" is not in this record. Replay a run, or its export.', task_id=trial.task_id),
                    reader.name,
                )
            trials.append(trial)
            passed[trial.key] = scored.score.success
    if not trials and reader.other_task_ids and number is None:
        raise InputError(
            tr(
                'there is no task "{task_id}". {advice}',
                task_id=task_id,
                advice=suggest(str(task_id), sorted(reader.other_task_ids)),
            ),
            reader.name,
        )
    if not trials:
        raise InputError(tr("there is no trial {number} to replay.", number=number), reader.name)
    require_one_run((trial.run_id for trial in trials), reader.name)
    return trials, passed


def _plan(
    project: Project,
    options: dict[str, Any],
    recorded: list[Trial],
    offline: bool,
    listener: Listener,
    variables: dict[str, str],
) -> RunPlan:
    """Plan a run of the recorded tasks. Offline, it uses no hooks, MCP servers or simulated user's model."""
    settings = structs.replace(project.settings, only=(), tags=(), risk=(), note=None, rules=None)
    if offline:
        steps = max((event.step for trial in recorded for event in trial.events), default=0)
        settings = structs.replace(
            settings, setup=None, teardown=None, max_cost=None, max_steps=max(settings.max_steps, steps)
        )
    tasks = {
        trial.task_id: structs.replace(trial.task, success_criteria=(), rules={}) for trial in recorded if trial.task
    }
    known = recorded[0].tools if offline else None
    plan = plan_run(
        Project(project.root, settings),
        options | {"tasks": tasks.values()},
        listener,
        recorded_tools=known,
        variables=variables,
    )
    return structs.replace(plan, tasks=list({trial.task_id: trial.task for trial in recorded if trial.task}.values()))


def _under_rules(plan: RunPlan, recorded: list[Trial], scorer: Scorer, live_from: int | None) -> RunPlan:
    """The plan with the recorded rules and today's. The only functions are those of the user's own rules and tasks."""
    for index, trial in enumerate(recorded):
        if trial.task and trial.task.rules and (today := scorer.tasks.get(trial.task_id)):
            task = structs.replace(trial.task, rules=trial.task.rules | today.rules)
            recorded[index] = structs.replace(trial, task=task)
    rules = recorded[0].rules | scorer.rules.named
    functions = dict(scorer.rules.functions)
    for each in (rules, *(trial.task.rules for trial in recorded if trial.task)):
        for name, rule in each.items():
            if isinstance(rule, Rule) and rule.when and rule.python and rule.key not in functions:
                if live_from is not None and rule.block:
                    raise InputError(
                        tr(
                            'the function of the rule "{name}" is not in this project, so new calls cannot be checked. '
                            "Give the rule again with --rules (rules=).",
                            name=name,
                        )
                    )
                if live_from is None:
                    functions[rule.key] = recorded_verdicts(rule, recorded)
    config = structs.replace(plan.config, rules=rules, rule_functions=functions)
    return structs.replace(plan, config=config)


def _confirmed(plan: RunPlan, recorded: list[Trial], live_from: int | None) -> bool:
    """Whether the user was asked about a danger, and said to go on."""
    problem = unsafe_replay_reason(recorded, plan.config.agent, live_from)
    if problem is None:
        if live_from is not None and any("calls" in trial.unseen for trial in recorded):
            confirm_unguarded(plan)
        return False
    confirm = plan.scorer.listener.confirm
    if confirm is None or not confirm(problem):
        if plan.config.agent.in_process:
            advice = tr("Mark its tools with @fourfold.tool or serve them over MCP, and record the run again.")
        else:
            advice = tr("Serve its tools over MCP, and record the run again.")
        raise InputError(
            tr("{problem} {advice} To run it as it is, pass --yes (unguarded=True).", problem=problem, advice=advice)
        )
    return True


def _free_id(project: Project, run_id: str, step: int) -> str:
    return free_id(f"{run_id[-150:]}-from-{step}", {run.info.run_id for run in list_runs(project.store)})


def _offline_variables(project: Project) -> dict[str, str]:
    """No tracing, and stand-in keys: SDKs refuse to start without one, although a replay sends none."""
    names = ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", *project.key_variables)
    keys = {name: "replay" for name in names if not os.getenv(name)}
    return keys | _NO_TRACING
