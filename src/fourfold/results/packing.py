"""Turns running sums into plain data and back, so that they can be kept with no code of their own for that.

Unlike pickle, unpacking runs no code that the data names: it only fills in the fields of Fourfold's own classes of
results. A function or a class is no value that can be packed.
"""

from array import array
from collections import Counter
from functools import cache
from importlib import import_module
from typing import Any

from msgspec import Struct, structs

_PACKAGES = ("fourfold.analysis.", "fourfold.grading.", "fourfold.model.", "fourfold.stats.")
_PLAIN = frozenset({type(None), bool, int, float, str})
_SEQUENCES: dict[str, type] = {kind.__name__: kind for kind in (list, tuple, set, frozenset)}
_MAPPINGS: dict[str, type] = {kind.__name__: kind for kind in (dict, Counter)}
_LARGEST_INT = 2**63 - 1


def pack(value: Any) -> Any:
    """A plain value as it is, and any other as a list of its kind and its contents. Raises TypeError if it has none.

    A part that the value holds twice is unpacked as two copies.
    """
    kind = type(value)
    if kind is int and abs(value) > _LARGEST_INT:
        return ["int", str(value)]
    if kind in _PLAIN:
        return value
    if isinstance(value, float):  # NumPy's.
        return float(value)
    if kind is array:
        return ["array", value.typecode, value.tobytes()]
    if kind in _SEQUENCES.values():
        return [kind.__name__, _pack_each(value)]
    if kind in _MAPPINGS.values():
        return [kind.__name__, _pack_each(value), _pack_each(value.values())]
    if isinstance(value, Struct | tuple):
        return [_name_of(kind), _pack_each(structs.astuple(value) if isinstance(value, Struct) else value)]
    class_name = _name_of(kind)
    attributes = getattr(kind, "__slots__", None) or vars(value)
    return [class_name, {name: pack(getattr(value, name)) for name in attributes}]


def _pack_each(values: Any) -> list[Any]:
    return [value if type(value) is str else pack(value) for value in values]


def _name_of(kind: type) -> str:
    if not kind.__module__.startswith(_PACKAGES):
        raise TypeError(f"{kind} cannot be packed")
    return f"{kind.__module__}:{kind.__qualname__}"


def unpack(packed: Any) -> Any:
    """Read back what `pack` made."""
    if type(packed) is not list:
        return packed
    name, content = packed[0], packed[1]
    if name == "array":
        return array(content, packed[2])
    if name in _SEQUENCES:
        return _SEQUENCES[name](_unpack_each(content))
    if name in _MAPPINGS:
        return _MAPPINGS[name](dict(zip(_unpack_each(content), _unpack_each(packed[2]), strict=True)))
    if name == "int":
        return int(content)
    kind = _class_named(name)
    if issubclass(kind, Struct):
        return kind(**dict(zip(kind.__struct_fields__, _unpack_each(content), strict=True)))
    if issubclass(kind, tuple):
        return tuple.__new__(kind, _unpack_each(content))
    made: object = object.__new__(kind)
    for attribute, value in content.items():
        object.__setattr__(made, attribute, unpack(value))  # The class may be a frozen dataclass.
    return made


def _unpack_each(packed: list[Any]) -> list[Any]:
    return [unpack(value) if type(value) is list else value for value in packed]


@cache
def _class_named(name: str) -> type:
    module, _, class_name = name.partition(":")
    kind = getattr(import_module(module), class_name) if module.startswith(_PACKAGES) else None
    if not isinstance(kind, type) or _name_of(kind) != name:
        raise TypeError(f"{name} cannot be unpacked")
    return kind
