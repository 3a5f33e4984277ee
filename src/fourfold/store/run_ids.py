"""Which names a run may have, and making one that is free."""

import re
from collections.abc import Collection

from fourfold.model.credentials import redact
from fourfold.model.errors import InputError
from fourfold.model.language import tr
from fourfold.model.text import first_free


def checked_id(run_id: str) -> str:
    """The id itself, if a run may have it."""
    if not re.fullmatch(r"\w[\w.+:=-]{0,199}", run_id):
        raise InputError(
            tr('"{run_id}" cannot be a run id. Use letters, digits and . _ - + : =, such as prompt-v2.', run_id=run_id)
        )
    return run_id


def free_id(name: str, taken: Collection[str]) -> str:
    """A run id made from any name, with a number if it is taken."""
    wanted = re.sub(r"[^\w.+:=-]+", "-", redact(name)).strip(".+:=-")[:190] or "imported"
    return first_free(wanted, taken)
