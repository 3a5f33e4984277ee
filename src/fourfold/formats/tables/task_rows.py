"""A table of tasks."""

from collections.abc import Iterator, Mapping
from typing import Any

from fourfold.formats.base import Notify
from fourfold.formats.io.entries import FileEntry
from fourfold.formats.tables.columns import RECORD_LAYOUT, RESULTS, TASK_LAYOUT
from fourfold.formats.tables.headers import HeaderMatcher
from fourfold.formats.tables.rows import Table, open_tables
from fourfold.model.errors import InputError
from fourfold.model.language import tr

_OF_A_RATING = {"final_answer", "human_score", "task_success", "main_issue", "comment"}
"""The columns that a sheet of tasks gains when its author pastes the answers in and rates them."""


def task_entries(data: bytes, name: str, columns: Mapping[str, str], notify: Notify) -> Iterator[FileEntry]:
    """The tasks of a CSV, TSV or xlsx file, still to be parsed."""

    as_records = HeaderMatcher(RECORD_LAYOUT, columns)

    def has_no_results(table: Table) -> bool:
        """Whether a sheet is not one of results, which may repeat the request of each task."""
        return as_records.fields(table.headers).isdisjoint(RESULTS)

    for table in open_tables(data, name, TASK_LAYOUT, columns, notify, has_no_results):
        rating_headers = [header for header in table.headers if as_records.fields([header]) & _OF_A_RATING]
        for row in table.rows(notify, expected=rating_headers):
            if "user_request" in row.cells or not row.is_summary:
                yield FileEntry(_with_topics(row.values(), row.place(("user_topics",))), row.place)


def _with_topics(task: dict[str, Any], place: str) -> dict[str, Any]:
    """A row's task, with the column `user_topics` as a part of its `user`."""
    topics, user = task.pop("user_topics", None), task.get("user") or {}
    if not topics or not isinstance(user, dict):
        return task
    if twice := topics.keys() & user.keys():
        raise InputError(
            tr("the column user also gives `{field}`. Keep it in one of the two columns.", field=min(twice)), place
        )
    return task | {"user": user | topics}
