"""The cache of the judge's explanations: a file for each reply, since a log that was never imported has no run."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import msgspec

from fourfold.model.events import Usage
from fourfold.store.database import Store
from fourfold.store.judgments import Judgment


class ExplanationLog:
    """The replies that one command gets, and the usable ones of earlier commands."""

    def __init__(self, store: Store, run: int | None) -> None:
        self._store, self._folder = store, store.explanations_folder(run)
        self.by_row: dict[int, Judgment] = {}
        self.costs_usd: list[float | None] = []

    def prepare(self) -> None:
        """Make the cache's folder, so that one that cannot be written is found before anything is spent."""
        with self._store.failures_as_input_errors():
            self._store.make_folder()
            self._folder.mkdir(parents=True, exist_ok=True)

    def cached(self, request: str) -> Judgment | None:
        """The earlier reply to a request. A run may have been explained as a file, before it was imported."""
        for folder in (self._folder, self._store.explanations_folder(None)):
            with suppress(OSError, msgspec.DecodeError):  # A file that was left half written is asked for again.
                answer = msgspec.json.decode((folder / f"{request}.json").read_bytes(), type=dict[str, Any])
                return Judgment(request, answer=answer)
        return None

    def add_reply(self, judgment: Judgment, usage: Usage | None, cost_usd: float | None) -> None:
        self.costs_usd.append(cost_usd)
        if not judgment.problem:
            with self._store.failures_as_input_errors():
                (self._folder / f"{judgment.request}.json").write_bytes(msgspec.json.encode(judgment.answer))

    def add(self, rows: Sequence[int], judgment: Judgment) -> None:
        self.by_row.update(dict.fromkeys(rows, judgment))
