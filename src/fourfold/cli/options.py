"""The options that several commands share, so that they are spelt and explained alike."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from fourfold.model.language import Language
from fourfold.views.scorecard import Origin

_SOURCE_HELP = 'A file, a folder, "-" for stdin, or the id of a stored run. FILE@RUN_ID picks one run of a file.'

SourceArgument = Annotated[str, Parameter(help=_SOURCE_HELP)]
TasksOption = Annotated[
    Path | None,
    Parameter(name="--tasks", help="A task set (YAML, JSON or a spreadsheet), whose rules and criteria apply."),
]
ToolsOption = Annotated[
    list[Path] | None, Parameter(name="--tools", help="Tool definitions, merged by name. Repeatable.")
]
RulesOption = Annotated[
    Path | None, Parameter(name="--rules", help="Rules that must hold in every trial. Default: fourfold.yaml's.")
]
MoreSources = Annotated[str, Parameter(help="More sources.")]
ByOption = Annotated[
    str | None, Parameter(name="--by", help="Also slice by risk_level, tag, task, model or metadata.KEY.")
]
PerTrialOption = Annotated[
    Path | None, Parameter(name="--per-trial", help="Write a line of JSON for each trial to this file.")
]
TaskArgument = Annotated[str | None, Parameter(help="The task. Not needed when the source has only one.")]
TrialOption = Annotated[int | None, Parameter(help="Which of the task's trials. Default: the first.")]
CommandOption = Annotated[str | None, Parameter(help="A program that reads the request and prints the answer.")]
UrlOption = Annotated[str | None, Parameter(help="An HTTP endpoint that is posted the request.")]
RequireOption = Annotated[
    list[str] | None,
    Parameter(
        name="--require",
        json_list=False,
        help="Exit 1 unless this holds: 'success_rate>=0.8', 'success_rate[risk_level=high]>=95%', or for each task, "
        "'success_rate[task]>0'. Repeatable. Default: `require` in fourfold.yaml.",
    ),
]
PoolOption = Annotated[
    list[str] | None,
    Parameter(
        name="--pool",
        json_list=False,
        help="Another run of the base version, whose trials join the base's. Repeatable.",
    ),
]
LabelOption = Annotated[
    list[str] | None,
    Parameter(name="--label", json_list=False, help="NAME=VALUE, kept with the run to find it by. Repeatable."),
]
JsonOption = Annotated[bool, Parameter(name="--json", help="Print JSON.")]
LangOption = Annotated[
    Language | None, Parameter(name="--lang", help="The language of reports, errors and help. Default: the locale's.")
]
"""A command declares it so that it is checked and listed in --help. `execute` has put it into effect by then."""


def origin(
    sources: list[str], tasks: Path | None, tools: list[Path] | None, rules: Path | None, run_id: str | None = None
) -> Origin:
    """The sources and options that a command suggested in a report must repeat."""
    options = ["--run", run_id] if run_id else []
    if tasks:
        options += ["--tasks", str(tasks)]
    for file in tools or ():
        options += ["--tools", str(file)]
    if rules:
        options += ["--rules", str(rules)]
    return Origin(sources, options)
