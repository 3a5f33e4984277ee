"""fourfold schema, and fourfold completion"""

from typing import Annotated, Literal

from cyclopts import Parameter

from fourfold.api.schema import SchemaKind, file_schema
from fourfold.cli import build_app
from fourfold.cli.options import LangOption
from fourfold.cli.terminal import print_json


def schema(kind: Annotated[SchemaKind, Parameter(help="The kind of file.")], /, *, lang: LangOption = None) -> None:
    """Print a JSON Schema, for an editor to check files with."""
    print_json(file_schema(kind))


def completion(
    shell: Annotated[Literal["bash", "zsh", "fish"], Parameter(help="Your shell.")], /, *, lang: LangOption = None
) -> None:
    """Print a script that completes commands and options."""
    print(build_app().generate_completion(prog_name="fourfold", shell=shell))
