"""The scores of a stored run's trials: from the store where they are kept there, and otherwise made and kept."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import Generic, Self, TypeVar

import msgspec
from msgspec import Struct, structs

from fourfold.analysis.comparison.totals import TrialSetup
from fourfold.formats.io.decoding import TOO_DEEP
from fourfold.model.errors import InputError
from fourfold.model.language import Phrase, current_language, use_language
from fourfold.model.run import LABELS_KEY
from fourfold.model.score import TrialScore
from fourfold.model.tools import Tool
from fourfold.model.trial import Trial
from fourfold.project.read_files import is_watching_reads
from fourfold.results.parallel import cores_for_forking, in_order
from fourfold.results.score_cache import ScoreCache
from fourfold.results.scorer import Scored, Scorer
from fourfold.results.setups import SetupReader
from fourfold.store.kept import BLOCK
from fourfold.store.memory import MemoryStore
from fourfold.store.revisions import Revision, TrialState, row_blocks, trial_states
from fourfold.store.runs import StoredRun

_ROWS_A_BLOCK = 1000
_FEWEST_BLOCKS_TO_FORK = 5
_BYTES_A_WRITE = 2_000_000
_ENCODING_ERRORS = (TypeError, ValueError, OverflowError, RecursionError, msgspec.MsgspecError)


class KeptTrial(Struct, frozen=True, array_like=True, gc=False):
    """What is kept of a trial for adding it up. A subclass may keep more, and can be read as this class."""

    score: TrialScore
    setup: TrialSetup

    @classmethod
    def of(cls, trial: Trial, scored: Scored, setup: TrialSetup, scorer: Scorer) -> Self:
        return cls(scored.score, setup)

    def phrases(self) -> list[Phrase]:
        return [*self.score.notes, *(finding.message for finding in self.score.findings)]


T = TypeVar("T", bound=KeptTrial)
V = TypeVar("V")


class _Block(Struct, Generic[T], array_like=True):
    """Trials as they are encoded. Tools and prompts are long and repeat, so each stands here once."""

    trials: list[tuple[TrialState, T, int]]
    """Each with the place of its own in `tools_and_prompts`."""
    tools_and_prompts: list[tuple[tuple[Tool, ...], str]]


class _Reading(Struct, Generic[T]):
    """What a process hands back of one block."""

    states: list[TrialState]
    trials: dict[TrialState, T]
    """Another process leaves out those that are in `encoded`, which is much quicker to pass on."""
    encoded: bytes | None
    is_new: bool
    loaded: tuple[str, ...]
    """What the scorer has loaded by now."""


class ScoreBlocks(Generic[T]):
    """Gives a run's trials as a `kind` of `KeptTrial`. With `holds`, they stay in memory once they have been read."""

    def __init__(self, run: StoredRun, scorer: Scorer, cache: ScoreCache, kind: type[T], holds: bool) -> None:
        self._run, self._scorer, self._cache, self._kind, self._holds = run, scorer, cache, kind, holds
        self._held: dict[TrialState, T] = {}
        self._setups = SetupReader(scorer)
        self._language, self._sliced_keys = current_language(), scorer.sliced_keys
        self._decode_block: Callable[[bytes], _Block[T]] = msgspec.msgpack.Decoder(_Block[kind]).decode  # type: ignore[valid-type]
        self.has_read_all = False

    def all(self, revision: Revision, may_fork: bool = True) -> Iterator[T]:
        """Every trial as it stood at a revision, in stored order."""
        blocks = row_blocks(self._run, _ROWS_A_BLOCK)
        # A database connection must not cross a fork, and a store in memory is nothing but one.
        fork = may_fork and not self._held and not isinstance(self._run.store, MemoryStore)
        fork = fork and len(blocks) >= _FEWEST_BLOCKS_TO_FORK and cores_for_forking() > 1
        # The files that the user's functions read in another process would go unnoticed.
        fork = fork and not (is_watching_reads() and self._scorer.has_loaded_functions)
        readings = in_order([partial(self._read_block, revision, rows, fork) for rows in blocks], fork)
        held: dict[TrialState, T] = {}
        unwritten: dict[str, bytes] = {}
        for done, (rows, (reading,)) in enumerate(zip(blocks, readings, strict=True), 1):
            self._scorer.inputs(reading.loaded)
            if reading.is_new and reading.encoded:
                unwritten[self._name(rows)] = reading.encoded
            if done == len(blocks) or sum(map(len, unwritten.values())) > _BYTES_A_WRITE:
                self._cache.write(unwritten)
                unwritten = {}
            found = self._decode(reading.encoded) | reading.trials if fork else reading.trials
            trials = {state: found[state] for state in reading.states}
            if self._holds:
                held |= trials
            yield from trials.values()
            if progress := self._scorer.listener.progress:
                progress(done, len(blocks))
        self._held, self.has_read_all = held, True

    def some(self, rows: list[int], revision: Revision, as_before: bool = False) -> dict[int, T] | None:
        """A few trials as they stood at a revision, by row.

        With `as_before`, they must be just what they were when last given, and the result is None if that is not sure.
        """
        states = trial_states(self._run, revision, [(row, row) for row in rows])
        found = {state: self._held[state] for state in states if state in self._held}
        if as_before and len(found) < len(states) and self._scorer.has_loaded_functions:
            return None
        found |= self._score([state for state in states if state not in found], revision)
        if self._holds:
            self._held |= found
        return {state[0]: found[state] for state in states if state in found}

    def _name(self, rows: tuple[int, int], detailed: bool | None = None) -> str:
        is_detailed = self._kind is not KeptTrial if detailed is None else detailed
        return f"{BLOCK}{rows[0]}{' in detail' if is_detailed else ''}"

    def _read_block(self, revision: Revision, rows: tuple[int, int], in_fork: bool) -> list[_Reading[T]]:
        """Find or score the trials in a range of rows."""
        states = trial_states(self._run, revision, [rows])
        held = {state: self._held[state] for state in states if state in self._held}
        if len(held) == len(states):
            return [_Reading(states, held, None, False, ())]
        known = held
        for name in dict.fromkeys([self._name(rows), self._name(rows, detailed=True)]):
            encoded = self._cache.read(name)
            kept = self._decode(encoded)
            known = kept | known
            if all(state in kept for state in states):
                return [_Reading(states, {} if in_fork else known, encoded, False, self._scorer.loaded_on_demand)]
        known |= self._score([state for state in states if state not in known], revision)
        trials = {state: known[state] for state in states if state in known}
        encoded, not_encoded = self._encode_exactly(trials) if self._cache.is_usable else (None, trials)
        return [
            _Reading(list(trials), not_encoded if in_fork else trials, encoded, True, self._scorer.loaded_on_demand)
        ]

    def _score(self, states: list[TrialState], revision: Revision) -> dict[TrialState, T]:
        scorer, by_row = self._scorer, {state[0]: state for state in states}

        def keep(trial: Trial, scored: Scored) -> T:
            return self._kind.of(trial, scored, self._setups.read(scored), scorer)

        return {by_row[row]: trial for row, trial in self.score_rows(by_row, revision, keep).items()}

    def score_rows(self, rows: Iterable[int], revision: Revision, take: Callable[[Trial, Scored], V]) -> dict[int, V]:
        """Score trials anew, and take something from each. One that has given way to another attempt is left out."""
        scorer, labels, taken = self._scorer, self._run.info.labels, {}
        # Other runs share the scorer, and may since have been sliced by more.
        sliced_keys, scorer.sliced_keys = scorer.sliced_keys, self._sliced_keys
        try:
            with use_language(self._language):
                for row, trial in self._run.rows_as_of(rows, revision.review, revision.judgment):
                    if labels:
                        trial = structs.replace(trial, metadata=trial.metadata | {LABELS_KEY: labels})
                    taken[row] = take(trial, scorer.score(trial))
        except RecursionError:
            raise InputError(TOO_DEEP, self._run.info.run_id) from None
        except InputError as error:
            raise error.at(self._run.info.run_id) from None
        finally:
            scorer.sliced_keys = sliced_keys
        return taken

    def _encode_exactly(self, trials: dict[TrialState, T]) -> tuple[bytes, dict[TrialState, T]]:
        """Encode the trials that decoding gives back unchanged. The others are returned, and scored anew each time."""
        with suppress(*_ENCODING_ERRORS):
            if self._decode(encoded := _encode(trials)) == trials:
                return encoded, {}
        exact = {}
        for state, trial in trials.items():
            with suppress(*_ENCODING_ERRORS):
                if self._decode(_encode({state: trial})) == {state: trial}:
                    exact[state] = trial
        return _encode(exact), {state: trial for state, trial in trials.items() if state not in exact}

    def _decode(self, encoded: bytes | None) -> dict[TrialState, T]:
        """The trials of a block. One that cannot be read has none."""
        trials: dict[TrialState, T] = {}
        with suppress(msgspec.DecodeError, IndexError):
            block = self._decode_block(encoded or b"")
            for state, trial, place in block.trials:
                tools, prompt = block.tools_and_prompts[place]
                if tools or prompt:
                    trial = structs.replace(trial, setup=structs.replace(trial.setup, tools=tools, prompt=prompt))
                for phrase in trial.phrases():
                    _restore_inner_phrases(phrase)
                trials[state] = trial
        return trials


def _encode(trials: Mapping[TrialState, T]) -> bytes:
    block: _Block[T] = _Block([], [])
    places: dict[tuple[int, str], int] = {}
    for state, trial in trials.items():
        tools, prompt = trial.setup.tools, trial.setup.prompt
        place = places.setdefault((id(tools), prompt), len(places))
        if place == len(block.tools_and_prompts):
            block.tools_and_prompts.append((tools, prompt))
        if tools or prompt:
            trial = structs.replace(trial, setup=structs.replace(trial.setup, tools=(), prompt=""))
        block.trials.append((state, trial, place))
    return msgspec.msgpack.encode(block)


def _restore_inner_phrases(phrase: Phrase) -> None:
    """A phrase's values have no declared type, so one that is itself a phrase is decoded as a list."""
    for name, value in phrase.values.items():
        if type(value) is list and list(map(type, value)) == [str, dict]:
            phrase.values[name] = inner = Phrase(*value)
            _restore_inner_phrases(inner)
