"""Which field a header stands for."""

import re
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

from msgspec import Struct

from fourfold.model.errors import InputError, closest
from fourfold.model.language import Phrase, current_language, tr
from fourfold.model.patterns import quote
from fourfold.model.text import fold

_NOT_OF_A_NAME = re.compile(r"[\W_ーの]+")
_DIGITS = re.compile(r"\d+")
_HINT = re.compile(r"\(.*\)|\n.*", re.DOTALL)


class Column(Struct, frozen=True):
    """How one field of a table is headed and read."""

    read: Callable[[str], Any]
    """From a filled cell to the field's value, or None for unknown. It raises InputError."""
    names: str = ""
    """Other headers for the field, between commas. Of two in one sheet, the earlier is taken."""
    numbered: bool = False
    """Whether it may go on in further columns, as in `success_criteria 2`. Their cells are joined as lines."""
    numeric: bool = False
    usual: str = ""
    """For one of the few columns that most sheets have, the Japanese header that messages recommend."""


class Layout:
    """The columns of one kind of table. It must have a field from each group in `needs`."""

    def __init__(self, kind: Phrase, columns: Mapping[str, Column], *needs: tuple[str, ...]) -> None:
        self.kind, self.columns, self.needs = kind, columns, needs

    @cached_property
    def by_key(self) -> dict[str, tuple[str, int, str]]:
        """The field, the rank among its names, and the spelling of every known header."""
        return {
            key_of(name): (field, rank, name)
            for field, column in reversed(list(self.columns.items()))
            for rank, name in reversed(list(enumerate([field, *filter(None, column.names.split(", "))])))
        }

    def header_for(self, field: str) -> str:
        """The header to recommend for a field, in the current language."""
        return (current_language() == "ja" and self.columns[field].usual) or field


def key_of(header: str) -> str:
    """A header without its case, width, spacing and punctuation. ユーザ is ユーザー, and 合格の条件 is 合格条件."""
    return _NOT_OF_A_NAME.sub("", fold(header[:200]).lower())


def bare_key(header: str) -> str:
    """The key without what stands in brackets, or on a second line."""
    return key_of(_HINT.sub("", fold(header[:200])))


class HeaderMatcher:
    """Matches headers to the fields of a layout, following the project's `columns` setting."""

    def __init__(self, layout: Layout, mapping: Mapping[str, str]) -> None:
        self.layout = layout
        self._mapped = {key_of(header) or header: field for header, field in mapping.items()}

    def match(self, header: str) -> tuple[str, int, int] | None:
        """The field, how direct a name for it this is (lower wins), and the column's number within the field."""
        key, known, columns = key_of(header), self.layout.by_key, self.layout.columns
        if (target := self._mapped.get(key or header)) is not None:
            found = known.get(key_of(target))
            if found is None or found[0] == "metadata":
                return None
            return found[0], -1, list(self._mapped).index(key or header) if columns[found[0]].numbered else 1
        if found := known.get(key):
            return found[0], found[1], 1
        stem = key.rstrip("0123456789")
        if (found := known.get(stem)) and columns[found[0]].numbered:
            return found[0], found[1], int(key[len(stem) :])
        # What stands in brackets is a hint to whoever fills the sheet in, except after a number, where it is a unit.
        if (found := known.get(bare_key(header))) and not columns[found[0]].numeric:
            return found[0], 100 + found[1], 1
        return None

    def fields(self, cells: list[str]) -> set[str]:
        return {found[0] for cell in cells if cell and (found := self.match(cell))}

    def is_own(self, header: str) -> bool:
        """Whether the user has said that this column is their own data."""
        return header.startswith("metadata.") or self._mapped.get(key_of(header) or header) == "metadata"

    def refuse_near_miss(self, header: str, present: set[str]) -> None:
        """Refuse a header that looks like a misspelt field.

        A misspelt `forbidden_actions` that became metadata would switch a rule off.
        """
        key, known = key_of(header), self.layout.by_key
        target = self._mapped.get(key or header)
        if target is not None:
            if near := closest(target, self.layout.columns, cutoff=0.8):
                raise InputError(
                    tr(
                        '`columns` maps this to the unknown field {target}. Did you mean "{near}"?',
                        target=quote(target),
                        near=near,
                    )
                )
            return
        # 点数(100点満点) is another scale, and no misspelling of 点数(5点満点).
        names = (name for name in known if len(name) > 3 and _DIGITS.findall(name) in ([], _DIGITS.findall(key)))
        near = closest(key, names, cutoff=0.8 if key.isascii() else 0.75)
        if near is None:
            return
        field, rank, spelling = known[near]
        is_longer_name = near in key and len(key) > len(near) + 1
        if (is_longer_name and (field in present or len(near) <= 5)) or (rank and field in present):
            return
        raise InputError(
            tr(
                'unknown column {header}. Did you mean "{spelling}"? If it is your own data, put `columns: '
                "{{{header}: metadata}}` in fourfold.yaml.",
                header=quote(header),
                spelling=spelling,
            )
        )
