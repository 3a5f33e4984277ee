"""fourfold task"""

import sys
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

import fourfold
from fourfold.analysis.sample_draft import TaskSample
from fourfold.cli.options import (
    JsonOption,
    LangOption,
    RulesOption,
    SourceArgument,
    TaskArgument,
    TasksOption,
    ToolsOption,
    TrialOption,
)
from fourfold.cli.terminal import complain, listening, print_json
from fourfold.formats.io.yaml_text import to_yaml
from fourfold.model.errors import InputError
from fourfold.model.language import tr
from fourfold.views.page import safe


def task(
    source: SourceArgument,
    /,
    task_id: TaskArgument = None,
    *,
    trial: TrialOption = None,
    sample: Annotated[
        int | None, Parameter(name="--sample", help="Draft this many varied tasks, troubled conversations first.")
    ] = None,
    new_id: Annotated[str | None, Parameter(name="--id", help="The new task's id. Default: the trial's.")] = None,
    output: Annotated[
        Path | None, Parameter(name=["--output", "-o"], help="Add to this YAML, JSON or JSONL file, or create it.")
    ] = None,
    tasks: TasksOption = None,
    tools: ToolsOption = None,
    rules: RulesOption = None,
    as_json: JsonOption = False,
    lang: LangOption = None,
) -> None:
    """Turn a recorded trial into a task, or a log into a regression set."""
    if sample is not None:
        if (task_id, trial, new_id) != (None, None, None):
            raise InputError(tr("--sample chooses the trials and their ids. Leave out the task, --trial and --id."))
        with listening(tr("Reading")) as listener:
            drafted = fourfold.sample_tasks(
                source, sample, output=output, tasks=tasks, tools=tools, rules=rules, listener=listener
            )
        _print_sample(drafted, output, as_json)
        return
    with listening(tr("Reading")) as listener:
        draft = fourfold.task_from_trial(
            source,
            task_id,
            trial=trial,
            new_id=new_id,
            output=output,
            tasks=tasks,
            tools=tools,
            rules=rules,
            listener=listener,
        )
    if as_json:
        print_json(draft.to_dict())
    elif output:
        print(safe(tr("Added {task} to {file}.", task=draft.task.task_id, file=output)))
    else:
        _print_yaml([draft.to_dict()])
    for note in draft.notes:
        complain(str(note), "note")


def _print_sample(sample: TaskSample, output: Path | None, as_json: bool) -> None:
    if as_json:
        print_json(sample.to_dict())
    elif output:
        summary = tr(
            "Drafted {n:,} [task|tasks] from {total:,} conversations into {file}. Troubled: {troubled:,}.",
            n=len(sample.tasks),
            total=sample.conversations,
            file=output,
            troubled=sample.troubled,
        )
        print(safe(summary))
    else:
        _print_yaml(sample.to_dict()["tasks"])
    for note in sample.notes:
        complain(str(note), "note")


def _print_yaml(tasks: list[dict[str, Any]]) -> None:
    # UTF-8 whatever the locale, since this is a file's content.
    sys.stdout.buffer.write(to_yaml(tasks).encode())
    sys.stdout.flush()
