"""A pandas data frame as records or tasks. pandas is never imported here: whoever has a frame has loaded it."""

import datetime
import sys
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from fourfold.formats.io.decoding import embedded_json
from fourfold.model.errors import InputError
from fourfold.model.language import tr

_STRUCTURED = frozenset(
    {"messages", "events", "tool_calls", "tools", "usage", "metadata", "safety_events", "state", "user", "faults"}
    | {"success_criteria", "expected_calls", "forbidden_actions", "allowed_tools", "tags", "rules"}
)
"""The fields that hold a list or an object, which a frame that was read from CSV has as JSON text."""
_NESTED = ("metadata", "usage", "task", "user", "stop", "state")
"""The fields that `json_normalize` spreads over columns such as `usage.input_tokens`."""


def is_frame(value: object) -> bool:
    return isinstance(value, getattr(sys.modules.get("pandas"), "DataFrame", ()))


def frame_records(frame: Any) -> list[dict[str, Any]]:
    """Each row as a record. The outcome may be under `success`, as it is in a frame from `to_pandas()`."""
    rows = frame_rows(frame)
    if "task_success" not in frame.columns and "success" in frame.columns:
        for row in rows:
            row["task_success"] = row.pop("success")
    return rows


def frame_rows(frame: Any) -> list[dict[str, Any]]:
    """Each row as plain values, with None where a cell is missing. An index that has a name is a column too."""
    if named := [name for name in frame.index.names if name is not None and name not in frame.columns]:
        frame = frame.reset_index(named)
    if frame.columns.has_duplicates:
        repeated = frame.columns[frame.columns.duplicated()][0]
        raise InputError(
            tr('the data frame has two columns named "{repeated}". Rename or drop one.', repeated=repeated)
        )
    columns = {str(name): _cells(str(name), column) for name, column in frame.items()}
    return [_row(dict(zip(columns, cells, strict=True))) for cells in zip(*columns.values(), strict=True)]


def _cells(name: str, column: Any) -> list[Any]:
    cells = [_plain(cell) for cell in column.tolist()]
    # pandas turns a column of integers into floats as soon as one is missing.
    if None in cells and all(cell is None or (type(cell) is float and cell.is_integer()) for cell in cells):
        return [cell if cell is None else int(cell) for cell in cells]
    return [embedded_json(cell) for cell in cells] if name in _STRUCTURED else cells


def _plain(value: Any) -> Any:
    pandas, numpy = sys.modules["pandas"], sys.modules["numpy"]
    if isinstance(value, Mapping):
        return {_plain(name): _plain(item) for name, item in value.items()}
    if isinstance(value, list | tuple) or (isinstance(value, numpy.ndarray) and value.ndim):
        return [_plain(item) for item in value]
    if pandas.isna(value) is True:
        return None
    if isinstance(value, datetime.date | numpy.datetime64):
        return pandas.Timestamp(value).isoformat()
    if isinstance(value, datetime.timedelta | numpy.timedelta64):
        return pandas.Timedelta(value).total_seconds()
    if isinstance(value, numpy.generic | numpy.ndarray):
        return value.item()
    return float(value) if isinstance(value, Decimal) else value


def _row(cells: dict[str, Any]) -> dict[str, Any]:
    row: dict[str, Any] = {}
    # Shorter names first, so that `metadata` is in place before `metadata.intent` is put in it.
    for name in sorted(cells, key=lambda name: name.count(".")):
        *parents, last = name.split(".") if name.partition(".")[0] in _NESTED else [name]
        # In a record, a `state` of None is a state that was recorded.
        if cells[name] is None and (parents or name == "state"):
            continue
        holder = row
        for parent in parents:
            if holder.get(parent) is None:
                holder[parent] = {}
            holder = holder[parent]
            if not isinstance(holder, dict):
                raise InputError(
                    tr(
                        'the data frame has values both in "{name}" and in "{parent}". Keep one of them.',
                        name=name,
                        parent=parent,
                    )
                )
        holder[last] = cells[name]
    return row
