"""Frameworks' message objects as JSON values, without importing the frameworks."""

from typing import Any

import msgspec

from fourfold.model.text import clean_text


def plain(value: Any) -> Any:
    """Any object as a JSON value. What JSON cannot hold becomes text."""
    try:
        return msgspec.json.decode(_encode(value))
    except (TypeError, ValueError, OverflowError):
        # One value that JSON cannot hold, such as a dict with tuples for keys, must not cost the rest.
        if isinstance(value, list | tuple):
            return [plain(element) for element in value]
        fields = value if isinstance(value, dict) else getattr(value, "__dict__", None)
        if fields is None:
            return clean_text(str(value))
        return {str(name): plain(element) for name, element in fields.items()}


def _fields(value: Any) -> Any:
    return value.model_dump() if hasattr(value, "model_dump") and not isinstance(value, type) else str(value)


_encode = msgspec.json.Encoder(enc_hook=_fields).encode
