"""The verb `demo`."""

import os
import tempfile
from contextlib import chdir
from pathlib import Path

from fourfold.analysis.demo import Demo
from fourfold.api.compare import compare
from fourfold.api.diagnose import diagnose
from fourfold.api.init import init
from fourfold.api.run import run
from fourfold.api.show import show
from fourfold.model.errors import InputError
from fourfold.model.language import Language, tr
from fourfold.project.listener import DEFAULT_LISTENER, Listener
from fourfold.project.user_code import fresh_package
from fourfold.views.demo import demo_page

_PACKAGE = "study_agent"


def demo(
    folder: str | os.PathLike[str] | None = None, *, lang: Language | None = None, listener: Listener = DEFAULT_LISTENER
) -> Demo:
    """Run both versions of the bundled agent, compare them, and diagnose the second.

    The example and its runs are left as a project in `folder`, which must be new or empty: by default, a new
    temporary one. That is the process's working folder until this returns.
    """
    root = Path(folder if folder is not None else tempfile.mkdtemp(prefix="fourfold-demo-")).absolute()
    if root.is_dir() and any(root.iterdir()):
        raise InputError(tr("this folder is not empty. Name a new one, or none for a temporary folder."), str(root))
    init(root, lang=lang)
    # The caller may have imported another copy of the example, or import one later. Each must get its own.
    with chdir(root), fresh_package(_PACKAGE):
        base, new = (run(f"{_PACKAGE}.{name}:agent", run_id=name, listener=listener) for name in ("v1", "v2"))
        return Demo(
            folder=root,
            base=base,
            new=new,
            trial=show("v1", "delete_approved", listener=listener),
            comparison=compare("v1", "v2", listener=listener),
            diagnosis=diagnose("v2", listener=listener),
            render=demo_page,
        )
