"""The agent's own objects as JSON values, copied at the moment they are recorded."""

import json
from typing import Any, get_type_hints

import msgspec

from fourfold.model.text import clean_text


def _described(value: Any) -> Any:
    dump = getattr(value, "model_dump", None)
    if callable(dump):
        return dump(mode="json")
    return value.tolist() if hasattr(value, "tolist") else str(value)


_encode = msgspec.json.Encoder(enc_hook=_described).encode
_decode = msgspec.json.Decoder().decode


def snapshot(value: Any) -> Any:
    """A copy of a value as JSON data. It never raises: what has no JSON form becomes its text."""
    if type(value) is str:
        return clean_text(value)
    try:
        return _decode(_encode(value))
    except Exception:
        try:
            return _decode(clean_text(json.dumps(value, default=_described, ensure_ascii=False, skipkeys=True)))
        except Exception:
            if type(value) is not dict:
                return f"<{type(value).__name__}>"
            return {
                str(key): snapshot(item) if isinstance(item, str | int) else f"<{type(item).__name__}>"
                for key, item in value.items()
            }


def encoded_alike(one: Any, other: Any) -> bool:
    """A quick way to know that a value still is what its snapshot was."""
    try:
        return _encode(one) == _encode(other)
    except Exception:
        return False


def as_type(value: Any, kind: Any) -> Any:
    """A JSON value as the type that an annotation names, where it can be one."""
    try:
        return kind.model_validate(value) if hasattr(kind, "model_validate") else msgspec.convert(value, kind)
    except (TypeError, msgspec.ValidationError):
        return value


def type_hints(function: Any) -> dict[str, Any]:
    """A function's annotations, or none if they cannot be resolved."""
    try:
        return get_type_hints(function)
    except (NameError, TypeError):
        return {}


def describe_error(error: BaseException) -> str:
    """An error's type and message, as one text."""
    try:
        return clean_text(f"{type(error).__name__}: {error}".removesuffix(": "))
    except Exception:
        return type(error).__name__
