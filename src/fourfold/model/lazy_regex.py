"""Regular expressions that are compiled when first used, so that start-up does not pay for all of them."""

import re
from typing import Any, cast


class LazyRegex:
    """Stands in for a compiled pattern. Each of its methods is fetched once, and then called directly."""

    def __init__(self, pattern: str, flags: int) -> None:
        self._pattern, self._flags = pattern, flags

    def __getattr__(self, name: str) -> Any:
        found = getattr(re.compile(self._pattern, self._flags), name)
        setattr(self, name, found)
        return found


def lazy_regex(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """Like `re.compile`, for a module's constant. Use its methods: the functions of `re` do not accept it."""
    return cast("re.Pattern[str]", LazyRegex(pattern, flags))
