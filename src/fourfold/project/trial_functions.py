"""The user's functions of a trial, such as checks and metrics, whether they are named or passed in themselves."""

import inspect
import re
import sys
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any, NamedTuple

from fourfold.model.trial import Trial
from fourfold.project.user_code import load_module, load_object


class TrialFunction(NamedTuple):
    """A function of the user's, ready to be called."""

    call: Callable[[Trial], Any]
    code: str
    """A hash of its code. Its verdicts are signed with this, so that an edit to it can be noticed."""


def load_function(given: str | Callable[[Trial], Any], folders: Sequence[Path]) -> TrialFunction:
    """Load what "module:function" names from one of the folders, or take the function that was passed."""
    from fourfold.project.code_hashes import definition_hash, passed_function_hash

    if not isinstance(given, str):
        return TrialFunction(given, passed_function_hash(given))
    module, _, name = given.rpartition(":")
    with redirect_stdout(sys.stderr):
        return TrialFunction(load_object(given, folders), definition_hash(load_module(module, folders), name))


def takes_arguments(function: Callable[..., Any], count: int) -> bool:
    """Whether a function can be called with this many arguments."""
    try:
        inspect.signature(function).bind(*range(count))
    except TypeError:
        return False
    except ValueError:  # A built-in with no signature to look at.
        pass
    return True


def reference_to(function: Callable[..., Any]) -> str:
    """The "module:function" by which a record names a function that was passed in itself."""
    module = getattr(function, "__module__", None) or "__main__"
    name = getattr(function, "__name__", type(function).__name__)
    return re.sub(r"[^\w.:]", "", f"{module}:{name}")
