"""fourfold task"""

import sys
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import fourfold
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
from fourfold.model.language import tr, use_language
from fourfold.views.page import safe


def task(
    source: SourceArgument,
    /,
    task_id: TaskArgument = None,
    *,
    trial: TrialOption = None,
    new_id: Annotated[str | None, Parameter(name="--id", help="The new task's id. Default: the trial's.")] = None,
    output: Annotated[
        Path | None, Parameter(name=["--output", "-o"], help="Add the task to this YAML, JSON or JSONL task file.")
    ] = None,
    tasks: TasksOption = None,
    tools: ToolsOption = None,
    rules: RulesOption = None,
    as_json: JsonOption = False,
    lang: LangOption = None,
) -> None:
    """Turn a recorded trial into a task."""
    with use_language(lang):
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
            # UTF-8 whatever the locale, since this is a file's content.
            sys.stdout.buffer.write(to_yaml([draft.to_dict()]).encode())
            sys.stdout.flush()
        for note in draft.notes:
            complain(str(note), "note")
