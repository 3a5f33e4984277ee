"""A table of tasks."""

from collections.abc import Iterator, Mapping

from fourfold.formats.base import Notify
from fourfold.formats.io.entries import FileEntry
from fourfold.formats.tables.columns import RECORD_LAYOUT, RESULTS, TASK_LAYOUT
from fourfold.formats.tables.headers import HeaderMatcher
from fourfold.formats.tables.rows import Table, open_tables


def task_entries(data: bytes, name: str, columns: Mapping[str, str], notify: Notify) -> Iterator[FileEntry]:
    """The tasks of a CSV, TSV or xlsx file, still to be parsed."""

    def has_no_results(table: Table) -> bool:
        """Whether a sheet is not one of results, which may repeat the request of each task."""
        return HeaderMatcher(RECORD_LAYOUT, columns).fields(table.headers).isdisjoint(RESULTS)

    for table in open_tables(data, name, TASK_LAYOUT, columns, notify, has_no_results):
        for row in table.rows(notify):
            if "user_request" in row.cells or not row.is_summary:
                yield FileEntry(row.values(), row.place)
