"""fourfold init"""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import fourfold
from fourfold.cli.terminal import print_page
from fourfold.model.language import Language
from fourfold.views.init import init_page


def init(
    folder: Annotated[Path, Parameter(name="DIR", help="Where to write it. Default: here.")] = Path(),
    /,
    *,
    lang: Annotated[
        Language | None, Parameter(help="The language of its tasks and notes. Default: the locale's.")
    ] = None,
) -> None:
    """Write a small project that runs at once, to point at your own agent."""
    fourfold.init(folder, lang=lang)
    print_page(init_page(folder, lang))
