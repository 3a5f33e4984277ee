"""One recorded trial, given back piece by piece to the agent that is replaying it."""

import re
from contextlib import suppress
from typing import Any, Literal, NoReturn

from msgspec import UNSET, Struct, structs

from fourfold.harness.config import RecordedReply
from fourfold.harness.context import replay_cursor
from fourfold.harness.recording.requests import unpacked
from fourfold.harness.recording.withheld import agents_own_part
from fourfold.harness.replay.sameness import Sameness, comparable
from fourfold.harness.session import Session
from fourfold.harness.state_changes import changed
from fourfold.harness.tools.guard import ToolError
from fourfold.harness.values import as_type, snapshot, type_hints
from fourfold.llm.wire import responses
from fourfold.model.credentials import Redactor
from fourfold.model.events import ApiName, Event, ModelCall, ToolCall
from fourfold.model.text import as_text
from fourfold.model.trial import Trial

_TYPED_ERROR = re.compile(r"(\w+)(?:: (.*))?", re.DOTALL)


class ReplayDifference(Struct, frozen=True):
    step: int
    kind: Literal["model_request", "tool_call", "call_order", "dialogue", "ending", "network"]
    diff: list[str]
    """Lines that start with "-" are the recording's, and those with "+" are today's."""


class Tape:
    """The `Replayer` of one trial. With `live_from`, the steps before that one are given back and the rest are real."""

    def __init__(
        self, session: Session, recorded: Trial, redactor: Redactor, live_from: int | None, offline: bool
    ) -> None:
        self._session, self.recorded, self._live_from, self._offline = session, recorded, live_from, offline
        self.same = Sameness(recorded, redactor)
        self.difference: ReplayDifference | None = None
        self.ran_out = False
        """The agent got as far as the recorded trial had when that was stopped."""
        self._step = 0
        self._is_live = False
        turns = {p: e.exchange for p, e in enumerate(recorded.events) if type(e) is ModelCall and e.exchange}
        self._requests = dict(zip(turns, map(comparable, unpacked(turns.values())), strict=True))
        usable = {p: e for p, e in enumerate(recorded.events) if self.covers(e) and not e.in_tool}
        self._turns = {p: e for p, e in usable.items() if type(e) is ModelCall and e.exchange}
        calls = {p: e.as_run for p, e in usable.items() if type(e) is ToolCall}
        self._calls = {p: call for p, call in calls.items() if not (call.run_by or call.blocked or call.injected)}

    def covers(self, event: Event) -> bool:
        """Whether a recorded event lies in the part that is given back."""
        return self._live_from is None or event.step < self._live_from

    @property
    def goes_live(self) -> bool:
        return self._live_from is not None

    def reply_to(self, api: ApiName, request: dict[str, Any]) -> RecordedReply | None:
        """The status and body of the recorded reply. None once the replay has gone live."""
        now = comparable(snapshot(request))
        with self._session.lock:
            self._session.require_open()
            fitting = {p: t.exchange for p, t in self._turns.items() if t.exchange and t.exchange.api == api}
            position = next((p for p in fitting if self.same(self._requests[p], now)), None)
            if position is None and self._session.traffic and self._session.traffic.has_withheld:
                split = (p for p, exchange in fitting.items() if not exchange.whole_turns)
                position = next((p for p in split if self._same_but_for_turns(api, self._requests[p], now)), None)
            if position is None and self.goes_live:
                # The fix that is being tried may well be in the prompt, which every request holds.
                position = next(iter(fitting), None)
                if position is None:
                    self._is_live = True
                    return None
            if position is None:
                expected = next(iter(self._turns), None)
                then = {} if expected is None else self._requests[expected]
                self._miss("model_request", expected, then, now if then else _ending_of(now))
            self._step = max(self._step, self._turns.pop(position).step)
        exchange = fitting[position]
        echoed = {name: request.get(name, [] if name == "tools" else None) for name in responses.ECHOED}
        is_echoing = api == "responses" and exchange.status == 200
        return RecordedReply(exchange.status, echoed | exchange.reply if is_echoing else exchange.reply)

    def _same_but_for_turns(self, api: ApiName, then: dict[str, Any], now: dict[str, Any]) -> bool:
        """Compare with a request of version 0.1.0, which put withheld calls back in another form."""
        withheld = {as_text(call.result) for call in self.recorded.calls if call.blocked or call.injected}
        return self.same(agents_own_part(api, then, withheld), agents_own_part(api, now, withheld))

    def result_of(self, tool: str, arguments: Any) -> Any:
        """Gives or raises what the recorded call did. UNSET once the replay has gone live."""
        now = {"tool": tool, "arguments": arguments}
        with self._session.lock:
            position = next((p for p, call in self._calls.items() if self.same(_call(call), now)), None)
            if position is None:
                if self.goes_live and (not self._calls or self._session.step >= (self._live_from or 0)):
                    self._is_live = True
                    return UNSET
                first = next(iter(self._calls.values()), None)
                alike = (p for p, c in self._calls.items() if first and c.step == first.step and c.tool == tool)
                expected = next(alike, next(iter(self._calls), None))
                self._miss("tool_call", expected, {} if expected is None else _call(self._calls[expected]), now)
            self._check_order(position)
            call = self._calls.pop(position)
            self._step = max(self._step, call.step)
            self._redo(call, position)
        if call.result is UNSET:
            self._miss("tool_call", None, {}, now)
        if call.ok is False:
            raise _error_like(as_text(call.result).removeprefix("Error: "))
        live = self._session.config.agent.tools.get(tool)
        return as_type(snapshot(call.result), type_hints(live.function).get("return", Any) if live else Any)

    def _check_order(self, position: int) -> None:
        """End the replay if a call is out of order. Calls of one step, or of different tasks or threads, never are."""
        call = self._calls[position]
        tape, latest = replay_cursor.get() or (None, None)
        if tape is self and latest and latest.step > call.step:
            # If either was recorded more than once, another task may have taken this one's recording.
            both = (_call(call), _call(latest))
            if sum(_call(recorded) in both for recorded in self.recorded.calls) == 2:
                self._miss("call_order", position, _call(call), _call(latest))
        replay_cursor.set((self, call))

    def _redo(self, call: ToolCall, position: int) -> None:
        """Repeat what the tool's code did to the trial: its changes to the state, and what it recorded."""
        session = self._session
        for change in call.state_changes:
            session.state = changed(session.state, change)
        for event in self.recorded.events[position + 1 :]:
            if not event.in_tool:
                break
            copy = structs.replace(event, exchange=None) if type(event) is ModelCall else event
            session.record(copy)

    def check_network_access(self, host: str, port: int | None) -> None:
        """End an offline replay whose agent is about to use the network for what is no recorded model call."""
        session = self._session
        if not self._offline or (host, port) == ("127.0.0.1", session.own_port):
            return
        with session.lock:
            if not (self._is_live or (self.goes_live and not self._turns and not self._calls)):
                self._stop(ReplayDifference(max(self._step, 1), "network", [f"+{host}:{port}" if port else f"+{host}"]))

    def left_over(self) -> ReplayDifference | None:
        """The first recorded model call or tool call that the agent has not made."""
        position = min([*self._turns, *self._calls], default=None)
        if position is None:
            return None
        if call := self._calls.get(position):
            return ReplayDifference(call.step, "tool_call", self.same.diff(_call(call), "")[:-1])
        then = _ending_of(self._requests[position])
        return ReplayDifference(self._turns[position].step, "model_request", self.same.diff(then, "")[:-1])

    def _miss(self, kind: Any, expected: int | None, then: Any, now: Any) -> NoReturn:
        """End the replay at something that the recording does not hold. `expected` is the position of what it does."""
        stop = self.recorded.stop
        if stop and stop.kind != "crash" and not self._turns and not self._calls:
            self.ran_out = True
            self._session.end(stop)
        if expected is not None:
            step = self.recorded.events[expected].step
        elif kind == "tool_call" and self._requests:
            step = self._step  # A tool call belongs to the step of the model call before it.
        else:
            step = self._step + 1
        diff = self.same.diff(then, now) if then else self.same.diff("", now)[1:]
        skipped = self.left_over() if kind == "model_request" else None
        self._stop(skipped if skipped and skipped.step < step else ReplayDifference(step, kind, diff))

    def _stop(self, difference: ReplayDifference) -> NoReturn:
        if not self._session.over:
            self.difference = difference
            self._session.abort("harness", f"the replay differs from the recording at step {difference.step}")
        self._session.require_open()
        raise AssertionError("unreachable")


def _call(call: ToolCall) -> dict[str, Any]:
    return {"tool": call.tool, "arguments": None if call.arguments is UNSET else call.arguments}


def _ending_of(request: dict[str, Any]) -> dict[str, Any]:
    said = request.get("messages") or request.get("input") or request.get("contents")
    return {"model": request.get("model"), "last_message": said[-1] if said and isinstance(said, list) else said}


def _error_like(text: str) -> Exception:
    """An error with the recorded text and type, which the agent's `except` clauses catch as they did the real one."""
    found = _TYPED_ERROR.fullmatch(text)
    kinds: list[type[Exception]] = [Exception]
    for kind in kinds if found else ():
        kinds += type.__subclasses__(kind)
    base = next((kind for kind in kinds if found and kind.__name__ == found[1]), None)
    if found is None or (base is None and not found[1].endswith(("Error", "Exception"))):
        return ToolError(text)
    message = found[2] or ""
    fields = {"__str__": lambda _: message, "__init__": lambda *_: None, "message": message}
    with suppress(TypeError):
        return type(found[1], (base or Exception,), fields)(message)  # type: ignore[no-any-return]
    return type(found[1], (Exception,), fields)(message)  # type: ignore[no-any-return]
