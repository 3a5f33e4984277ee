"""How results show themselves at a prompt and in a notebook, and how they give their trials as a data frame."""

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, ClassVar, Self

from fourfold.model.errors import InputError
from fourfold.model.language import tr

if TYPE_CHECKING:
    from pandas import DataFrame

TrialRows = Callable[[], Iterable[dict[str, Any]]]
"""Gives a row for each trial, as its values by column."""

_REPR_CHARACTERS = 160
_TEXT_CHARACTERS = 40
_NULLABLE_TYPES = {"trial": "Int64", "success": "boolean", "clean_success": "boolean", "safe": "boolean"}


class Displayed:
    """A struct with a `repr` of one line, and an HTML view."""

    __slots__ = ()
    __struct_fields__: ClassVar[tuple[str, ...]]

    html_view: ClassVar[Callable[[Any], str] | None] = None
    """The package of the verbs supplies this, because results do not depend on views."""

    def __repr__(self) -> str:
        shown = ""
        for part in self._repr_parts():
            if len(shown) + len(part) > _REPR_CHARACTERS:
                shown += "..."
                break
            shown += f"{part}, "
        return f"{type(self).__name__}({shown.removesuffix(', ')})"

    def _repr_parts(self) -> Iterator[str]:
        """Its plain values and the lengths of its lists. Whatever else it holds is left out."""
        for name in self.__struct_fields__:
            value = getattr(self, name)
            if isinstance(value, str):
                yield f"{name}={value if len(value) <= _TEXT_CHARACTERS else value[:_TEXT_CHARACTERS] + '…'!r}"
            elif isinstance(value, int | float):
                yield f"{name}={round(value, 4) if isinstance(value, float) else value}"
            elif isinstance(value, list | tuple | dict) and value:
                yield f"{name}=<{len(value)}>"

    def _repr_html_(self) -> str | None:
        return Displayed.html_view(self) if Displayed.html_view else None


class WithTrials(Displayed):
    """A result that can list its trials. They are no field of it, so it compares, copies and pickles without them."""

    __slots__ = ()

    def listing(self, *rows: TrialRows) -> Self:
        """Say where its trials are found. The struct must be declared with `dict=True`."""
        vars(self)["_rows"] = rows
        return self

    def trial_rows(self) -> Iterator[dict[str, Any]]:
        """The rows of `to_pandas()`, for a program that does not use pandas."""
        if "_rows" not in vars(self):
            raise InputError(tr("this result does not lead to its trials. Use the one that `score` or `run` returns."))
        return (row for rows in vars(self)["_rows"] for row in rows())

    def to_pandas(self) -> "DataFrame":
        """A data frame with a row for each trial. What was not measured is missing, and never 0 or False."""
        try:
            import pandas
        except ModuleNotFoundError:
            raise InputError(tr("to_pandas() needs pandas. Install it with: pip install pandas")) from None
        frame = pandas.DataFrame(list(self.trial_rows()))
        return frame.astype({name: kind for name, kind in _NULLABLE_TYPES.items() if name in frame})
