"""Scores and redacts the trials of a live run in the order that they finish. A large run does so on a second core."""

import os
import pickle
import select
import signal
import socket
import time
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import islice

import msgspec
from msgspec import structs

from fourfold.model.score import TrialScore
from fourfold.model.trial import Trial
from fourfold.results.parallel import cores_for_forking, prepare_forked_process
from fourfold.running.plan import RunPlan

_FEWEST_TRIALS, _FEWEST_AT_ONCE = 1000, 32
"""In a smaller run, scoring holds nothing up."""
_LOOK_EVERY_S = 0.003
"""How often to look whether the second process is free. The trials that finish meanwhile are sent together."""
_PATIENCE_S = 0.05
"""Once a batch has taken this long, the run waits for it, so that unstored trials do not pile up."""

_encode = msgspec.json.Encoder().encode
_decode = msgspec.json.Decoder(Trial).decode

_Result = tuple[Trial | None, TrialScore]
"""The trial to keep, or None if that is the one that was sent, and its score."""


def _score_and_redact(plan: RunPlan, trial: Trial) -> tuple[Trial, TrialScore]:
    """A trial as it may be stored, and its score."""
    scored = plan.scorer.score(trial)
    kept = plan.scorer.redacted_trial(scored)
    # What is reported now must be what the stored trial will give later.
    return kept, scored.score if kept is scored.trial else plan.scorer.rescore(kept).score


def _suits_a_second_process(plan: RunPlan) -> bool:
    is_large = len(plan.tasks) * plan.project.settings.trials >= _FEWEST_TRIALS
    is_busy = plan.config.concurrency >= _FEWEST_AT_ONCE and not plan.uses_workers
    # The user's functions must see the process that the agent ran in, and not a copy of it from before the run.
    return is_large and is_busy and not plan.scorer.calls_user_functions and cores_for_forking() > 1


class ScoringQueue:
    """Gives `deliver` each trial as it may be stored, with its score.

    That happens at once, unless the run `may_lag` and a second process scores for it. If that process ends, for
    whatever reason, its work is done here, so an error in scoring is raised here too.
    """

    def __init__(self, plan: RunPlan, deliver: Callable[[Trial, TrialScore], None], may_lag: bool) -> None:
        self._plan, self._deliver = plan, deliver
        self._trials: deque[Trial] = deque()
        self._sent = 0
        """How many of the first of them are with the second process."""
        self._sent_at = self._looked_at = 0.0
        self._process: _ScoringProcess | None = None
        if may_lag and _suits_a_second_process(plan):
            with suppress(OSError):  # The system has no room for another process.
                self._process = _ScoringProcess(plan)

    def add(self, trial: Trial) -> None:
        self._trials.append(trial)
        if self._process is None or not trial.settled:  # One that was cut short may be a reason to stop the run.
            self.flush()
        else:
            self.move_on()

    def move_on(self) -> None:
        """Deliver the last batch, if it is done, and send the next. Call this also while no trial finishes."""
        now = time.monotonic()
        if self._process and now - self._looked_at >= _LOOK_EVERY_S:
            self._looked_at = now
            if not self._sent or self._process.has_answered() or now - self._sent_at >= _PATIENCE_S:
                self._exchange(self._process)

    def flush(self) -> None:
        """Deliver every trial that has been added."""
        while self._trials:
            if self._process:
                self._exchange(self._process)
            else:
                self._deliver(*_score_and_redact(self._plan, self._trials.popleft()))

    def end_process(self) -> None:
        """Do all further work in this process, including what the second one has not handed back."""
        process, self._process = self._process, None
        if process:
            process.end()

    def _exchange(self, process: "_ScoringProcess") -> None:
        """Take the results of the last batch, and deliver them while the process works on the next."""
        try:
            results = process.receive() if self._sent else []
            if batch := list(islice(self._trials, self._sent, None)):
                process.send(batch)
        except (OSError, EOFError, pickle.UnpicklingError):
            self.end_process()
            self.flush()
            return
        self._sent, self._sent_at = len(batch), time.monotonic()
        for changed, score in results:
            trial = self._trials.popleft()
            self._deliver(changed or trial, score)


class _ScoringProcess:
    """A fork of this process that answers each batch of trials with their results. It ends when this one does.

    It is not one of `multiprocessing`, whose children an agent's code can list and wait for.
    """

    def __init__(self, plan: RunPlan) -> None:
        self._plan, self._tools = plan, plan.config.toolbox.tools
        ours, theirs = socket.socketpair()
        self._pid = os.fork()
        self._socket, other_end = (ours, theirs) if self._pid else (theirs, ours)
        other_end.close()
        self._socket.setblocking(True)  # The agent's code may have set a default timeout.
        self._incoming = self._socket.makefile("rb")
        if not self._pid:
            try:
                prepare_forked_process()
                while True:
                    self._socket.sendall(pickle.dumps([self._result(sent) for sent in pickle.load(self._incoming)]))
            finally:
                os._exit(0)

    def send(self, trials: Iterable[Trial]) -> None:
        """Send trials without the task, rules and tools that both processes know."""
        known = len(self._tools)
        bare = [structs.replace(trial, task=None, rules={}, tools=trial.tools[known:]) for trial in trials]
        self._socket.sendall(pickle.dumps(list(map(_encode, bare))))

    def _result(self, sent: bytes) -> _Result:
        plan, bare = self._plan, _decode(sent)
        task, tools = plan.scorer.tasks[bare.task_id], self._tools + bare.tools
        trial = structs.replace(bare, task=task, rules=plan.config.rules, tools=tools)
        kept, score = _score_and_redact(plan, trial)
        return None if kept is trial else kept, score

    def has_answered(self) -> bool:
        watcher = select.poll()
        watcher.register(self._socket, select.POLLIN)
        return bool(watcher.poll(0))

    def receive(self) -> list[_Result]:
        results: list[_Result] = pickle.load(self._incoming)
        return results

    def end(self) -> None:
        """Kill the process, which has nothing to save and may not be answering."""
        with self._socket, self._incoming, suppress(OSError):
            # This raises if the agent's code has already waited for it, when its id may be another process's.
            if os.waitpid(self._pid, os.WNOHANG) == (0, 0):
                os.kill(self._pid, signal.SIGKILL)
                os.waitpid(self._pid, 0)
