"""JSON Schema checks that never leave the machine."""

from functools import lru_cache
from typing import TYPE_CHECKING, Any

import msgspec

from fourfold.model.errors import InputError
from fourfold.model.language import tr
from fourfold.model.placeholders import is_redacted

if TYPE_CHECKING:
    from jsonschema_rs import Validator


def validator(schema: dict[str, Any]) -> "Validator":
    """Compile a JSON Schema, with caching. Raises InputError if it is not usable."""
    return _compile(msgspec.json.encode(schema))


@lru_cache(maxsize=1024)
def _compile(schema: bytes) -> "Validator":
    import jsonschema_rs

    try:
        return jsonschema_rs.validator_for(msgspec.json.decode(schema), offline=True)
    except (ValueError, jsonschema_rs.ReferencingError) as error:
        raise InputError(tr("not a usable JSON Schema: {reason}", reason=str(error).splitlines()[0])) from None


def first_breach(checker: "Validator", value: Any) -> tuple[str, str] | None:
    """Where and how `value` breaks the schema, or None if it does not."""
    if checker.is_valid(value):
        return None
    # What stands in for a credential says nothing of whether the credential had the right form.
    errors = (e for e in checker.iter_errors(value) if not (isinstance(e.instance, str) and is_redacted(e.instance)))
    if (error := next(errors, None)) is None:
        return None
    path = list(error.instance_path)
    if missing := getattr(error.kind, "property", None):
        path.append(missing)
    return ".".join(map(str, path)), error.message
