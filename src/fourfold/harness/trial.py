"""One trial from set-up to tear-down."""

import asyncio
import time
import traceback
from collections.abc import Callable
from contextvars import Context
from pathlib import Path
from types import AsyncGeneratorType, GeneratorType
from typing import Any

from fourfold.harness.context import NoTrial, Unguarded, current_session
from fourfold.harness.current import RunningTrial
from fourfold.harness.loop import call_user_code
from fourfold.harness.returned import record_answer
from fourfold.harness.session import Session, TrialOver
from fourfold.harness.values import describe_error, snapshot
from fourfold.llm.outages import is_outage
from fourfold.model.text import clean_text
from fourfold.model.trial import Stop

_OWN_CODE = str(Path(__file__).parent)


class TrialRunner:
    """Drives a session on a loop. `report` is called once, when the session is over and has been torn down.

    It does not wait for the agent, which may never return: the session's ending is what moves it on.
    """

    def __init__(
        self, session: Session, loop: asyncio.AbstractEventLoop, report: Callable[["TrialRunner"], None]
    ) -> None:
        self.session, self.loop, self._report = session, loop, report
        self.deadline = time.monotonic() + session.config.timeout_s
        self.interrupted = False
        """The agent raised KeyboardInterrupt, which stops the run as Ctrl-C does."""
        self.agent_returned = False
        self.tearing_down = False
        self._task: asyncio.Task[None] | None = None
        self._reported = False
        session.memory[asyncio.AbstractEventLoop] = loop
        session.on_over = lambda: self.loop.call_soon_threadsafe(self.wind_up)

    def start(self) -> None:
        """Call on the loop."""
        if not self.session.over:
            self._task = self._spawn(self._converse(), self.session)

    def wind_up(self) -> None:
        """Call on the loop, once the session is over."""
        if self._task and not self.agent_returned:
            self._task.get_loop().call_soon_threadsafe(self._task.cancel)
        if self.session.config.teardown is None or self._task is None:
            self.report()
        elif not self.tearing_down:
            self.tearing_down = True
            self.deadline = time.monotonic() + self.session.config.timeout_s
            self._cleaner = self._spawn(self._tear_down(self.session.config.teardown), Unguarded(self.session))

    def report(self) -> None:
        with self.session.lock:
            reported, self._reported = self._reported, True
        if not reported:
            self.session.on_over = None
            self._report(self)

    def _spawn(self, coroutine: Any, acting: Session | Unguarded) -> "asyncio.Task[None]":
        context = Context()
        context.run(current_session.set, acting)
        return self.loop.create_task(coroutine, context=context)

    async def _converse(self) -> None:
        session, stop = self.session, None
        try:
            if session.config.setup:
                await self._set_up(session.config.setup)
            session.started = time.monotonic()
            await self._take_turns()
        except TrialOver:
            pass
        except BaseException as error:
            if session.over:
                return
            self.interrupted = isinstance(error, KeyboardInterrupt)
            in_setup = session.waiting is not None and session.waiting[0] == "harness"
            kind: Any = "provider" if session.outage or is_outage(error) else "crash"
            kind = "harness" if in_setup or isinstance(error, NoTrial) else kind
            stop = Stop(kind, ("set-up failed: " if in_setup else "") + describe_error(error), _traceback(error))
        self.agent_returned = not session.over
        if self.agent_returned:
            session.on_over = None
            session.end(stop)
            self.wind_up()

    async def _take_turns(self) -> None:
        session = self.session
        request: str | None = session.task.user_request
        while request is not None:
            session.say("user", request)
            turn_start = len(session.events) - 1
            returned = await call_user_code(session.config.agent.reply, request)
            if type(returned) in (GeneratorType, AsyncGeneratorType):
                returned = await _joined(returned)
            answer = record_answer(session, returned, turn_start)
            if session.traffic and session.traffic.outage:  # The answer is an apology for the provider's failure.
                session.abort("provider", session.traffic.outage)
                session.require_open()
            request = await self._follow_up(answer) if session.task.user else None

    async def _follow_up(self, answer: str) -> str | None:
        from fourfold.harness.user import SimulatedUser

        user = SimulatedUser.of(self.session)
        played = self.session.task.user and self.session.task.user.persona
        reply: str | None = await call_user_code(user.follow_up, answer) if played else user.follow_up(answer)
        return reply

    async def _set_up(self, setup: Callable[..., Any]) -> None:
        session = self.session
        session.waiting = ("harness", time.monotonic())
        token = current_session.set(Unguarded(session))
        state = await call_user_code(setup, RunningTrial(session))
        current_session.reset(token)
        if state is not None:
            session.state = state
        if (initial := snapshot(session.state)) != session.task.state:
            session.initial_state = initial
        session.waiting = None
        self.deadline = time.monotonic() + session.config.timeout_s

    async def _tear_down(self, teardown: Callable[..., Any]) -> None:
        try:
            state = await call_user_code(teardown, RunningTrial(self.session))
            if state is not None:
                self.session.final_state = snapshot(state)
        except BaseException as error:
            self.teardown_failed(describe_error(error), _traceback(error))
        self.report()

    def teardown_failed(self, reason: str, details: str | None = None) -> None:
        """The final state may have been the hook's to give, so the outcome is unknown unless the agent had failed."""
        if not self._reported:
            self.session.stop = self.session.stop or Stop("harness", f"tear-down failed: {reason}", details)


async def _joined(stream: Any) -> Any:
    """An agent may yield its answer in pieces of text, or its messages one by one."""
    pieces = await call_user_code(list, stream) if type(stream) is GeneratorType else [piece async for piece in stream]
    return "".join(pieces) if all(isinstance(piece, str) for piece in pieces) else pieces


def _traceback(error: BaseException) -> str:
    """Without the harness's own frames."""
    details = traceback.TracebackException.from_exception(error, limit=-50)
    details.stack[:] = [frame for frame in details.stack if not frame.filename.startswith(_OWN_CODE)]
    return clean_text("".join(details.format()))
