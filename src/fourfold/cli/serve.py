"""fourfold serve"""

from typing import Annotated

from cyclopts import Parameter

import fourfold
from fourfold.cli.options import RulesOption, TasksOption, ToolsOption
from fourfold.cli.terminal import listening
from fourfold.model.language import Language, tr


def serve(
    *sources: Annotated[str, Parameter(help="Files, folders or stored runs. Default: all stored runs.")],
    tasks: TasksOption = None,
    tools: ToolsOption = None,
    rules: RulesOption = None,
    host: Annotated[str, Parameter(help="Default: 127.0.0.1. Beyond loopback, a token is needed.")] = "127.0.0.1",
    port: Annotated[int | None, Parameter(help="Default: 4440, or any free one if that is in use.")] = None,
    lang: Annotated[Language | None, Parameter(help="The pages' language. Default: the browser's.")] = None,
) -> int:
    """Browse, compare and review runs in a local web app."""
    with listening(tr("Scoring")) as listener:
        app = fourfold.serve(
            *sources, tasks=tasks, tools=tools, rules=rules, host=host, port=port, lang=lang, listener=listener
        )
    with app:
        print(tr("Open {url} (Ctrl+C stops it)", url=app.url), flush=True)
        app.wait()
    return 0
