"""fourfold demo"""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import fourfold
from fourfold.cli.options import JsonOption, LangOption
from fourfold.cli.terminal import listening, print_json, print_page
from fourfold.model.language import tr
from fourfold.views.demo import demo_page


def demo(
    folder: Annotated[
        Path | None, Parameter(name="DIR", help="A new folder for the example and its runs. Default: a temporary one.")
    ] = None,
    /,
    *,
    as_json: JsonOption = False,
    lang: LangOption = None,
) -> None:
    """Run two versions of an example agent, compare them and diagnose. Needs no key or network."""
    with listening(tr("Running")) as listener:
        result = fourfold.demo(folder, lang=lang, listener=listener)
    if as_json:
        print_json(result.to_dict())
    else:
        print_page(demo_page(result, lang))
