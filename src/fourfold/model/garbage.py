"""How often Python looks for reference cycles while Fourfold works."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

OBJECTS_BETWEEN_COLLECTIONS = 50_000
"""At Python's own 700, looking for reference cycles takes a tenth of a quick run, though trials hardly make any."""


@contextmanager
def fewer_collections() -> Iterator[None]:
    """Look for cycles less often while the block lasts. A threshold that other code sets meanwhile is left alone."""
    before = gc.get_threshold()[0]
    raises_it = 0 < before < OBJECTS_BETWEEN_COLLECTIONS
    if raises_it:
        gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    try:
        yield
    finally:
        if raises_it and gc.get_threshold()[0] == OBJECTS_BETWEEN_COLLECTIONS:
            gc.set_threshold(before)
