"""fourfold replay"""

from typing import Annotated

from cyclopts import Parameter

import fourfold
from fourfold.cli.options import (
    CommandOption,
    JsonOption,
    LangOption,
    RulesOption,
    SourceArgument,
    ToolsOption,
    UrlOption,
)
from fourfold.cli.terminal import listening, print_result, stdout_kept_clean
from fourfold.model.language import tr
from fourfold.views.replay import replay_page


def replay(
    source: SourceArgument,
    /,
    task_id: Annotated[str | None, Parameter(help="Replay only this task.")] = None,
    *,
    trial: Annotated[int | None, Parameter(help="Replay only the trial with this number.")] = None,
    live_from: Annotated[int | None, Parameter(help="From this step on, use the real model and tools.")] = None,
    agent: Annotated[str | None, Parameter(help="MODULE:FUNCTION. Default: the run's, or fourfold.yaml's.")] = None,
    command: CommandOption = None,
    url: UrlOption = None,
    tools: ToolsOption = None,
    rules: RulesOption = None,
    concurrency: Annotated[int | None, Parameter(help="Trials at once.")] = None,
    yes: Annotated[
        bool, Parameter(name=["--yes", "-y"], help="Go on even if that really runs tools or reaches services.")
    ] = False,
    as_json: JsonOption = False,
    lang: LangOption = None,
) -> int:
    """Run today's agent against a recorded run, and show where it differs."""
    with stdout_kept_clean(), listening(tr("Replaying")) as listener:
        result = fourfold.replay(
            source,
            task_id,
            trial=trial,
            live_from=live_from,
            agent=agent,
            command=command,
            url=url,
            tools=tools,
            rules=rules,
            concurrency=concurrency,
            unguarded=yes,
            listener=listener,
        )
    print_result(result, replay_page, as_json)
    return 0 if result.identical else 1
