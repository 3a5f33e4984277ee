"""How a verb talks to its caller while it works."""

import warnings
from collections.abc import Callable

from msgspec import Struct

from fourfold.formats.base import Notify


def warn(message: str) -> None:
    warnings.warn(message, stacklevel=2)


class Listener(Struct, frozen=True):
    """Receives what a verb has to say. By default, notices are Python warnings and progress is not reported."""

    notice: Notify = warn
    progress: Callable[[int, int], None] | None = None
    """Called with how much is done, and how much there is (0 if that is not known)."""
    confirm: Callable[[str], bool] | None = None
    """Asked whether to go on despite a danger. Without it the answer is no."""


DEFAULT_LISTENER = Listener()
