"""One live trial from start to end: set-up, the conversation between the user and the agent, grading, and tear-down.

`TrialRunner` drives these steps. What happens in them is recorded through the trial's `Session`.
"""

import asyncio
import time
import traceback
from collections.abc import Callable
from contextvars import Context
from math import inf
from pathlib import Path
from types import AsyncGeneratorType, GeneratorType
from typing import TYPE_CHECKING, Any

import msgspec

from fourfold.formats.messages import read_returned
from fourfold.formats.messages.timeline import MessageTimeline
from fourfold.harness.context import NoTrial, Unguarded, current_session
from fourfold.harness.coverage import Coverage
from fourfold.harness.current import RunningTrial
from fourfold.harness.loop import call_user_code
from fourfold.harness.session import Session, TrialOver, Waiting
from fourfold.harness.values import describe_error, snapshot
from fourfold.llm.outages import is_outage
from fourfold.model.events import Event, Message
from fourfold.model.text import clean_text
from fourfold.model.trial import Stop, StopKind, Trial

if TYPE_CHECKING:
    from fourfold.harness.workspace.copy import WorkspaceCopy

_OWN_CODE = str(Path(__file__).parent)
_RETURNED_CALLS = Coverage("returned_messages", "reported_calls")
_AGENT_ENDS_S = 1.0
"""How long grading waits for an agent that was cancelled, so that its processes no longer write to the workspace."""


class TrialRunner:
    """Drives a session on a loop. `report` is called once, when the session is over and has been torn down.

    It does not wait for the agent, which may never return: the session's ending is what moves it on.
    """

    def __init__(self, session: Session, report: Callable[["TrialRunner"], None]) -> None:
        self.session, self._report = session, report
        self.loop = session.loop
        """Where the trial is wound up. The engine changes it if another trial blocks the session's loop for good."""
        self.deadline = time.monotonic() + session.config.timeout_s
        self.interrupted = False
        """The agent raised KeyboardInterrupt, which stops the run as Ctrl-C does."""
        self.agent_returned = False
        self.tearing_down = False
        self._task: asyncio.Task[None] | None = None
        self._reported = False
        self._workspace: WorkspaceCopy | None = None
        self._workspace_is_ready = False
        self._grading: asyncio.Task[None] | None = None
        self._dropped = False
        session.on_over = lambda: self.loop.call_soon_threadsafe(self.wind_up)

    def start(self) -> None:
        """Begin the trial. Call this on the loop."""
        if not self.session.over:
            self._task = self._spawn(self._run(), self.session)

    def wind_up(self) -> None:
        """Cancel the agent if it is still going, tear down, and report. Call on the loop once the session is over."""
        if self._task and not self.agent_returned:
            self._task.get_loop().call_soon_threadsafe(self._task.cancel)
        if (self.session.config.teardown is None and self._workspace is None) or self._task is None:
            self.report()
        elif not self.tearing_down:
            self.deadline = inf  # Each `run` criterion has a time limit of its own.
            self.tearing_down = True
            self._cleaner = self._spawn(self._finish(), Unguarded(self.session))

    def drop(self) -> None:
        """Leave out the grading, or stop it, because the run has been stopped. Any thread may call this."""
        self._dropped = True
        if self._grading:
            self._grading.get_loop().call_soon_threadsafe(self._grading.cancel)

    def report(self) -> None:
        """Hand the trial to the engine, unless that has been done."""
        with self.session.lock:
            reported, self._reported = self._reported, True
        if not reported:
            self.session.on_over = None
            self._report(self)

    def _spawn(self, coroutine: Any, acting: Session | Unguarded) -> "asyncio.Task[None]":
        context = Context()
        context.run(current_session.set, acting)
        return self.loop.create_task(coroutine, context=context)

    async def _run(self) -> None:
        """Set up, hold the conversation, and end the session, unless a limit has ended it first."""
        session, stop = self.session, None
        try:
            if session.config.setup or session.task.task_id in session.config.workspaces:
                await self._set_up()
            session.started = time.monotonic()
            await self._take_turns()
        except TrialOver:
            pass
        except BaseException as error:
            if session.over:
                return
            self.interrupted = isinstance(error, KeyboardInterrupt)
            stop = _stop_for(session, error)
        self.agent_returned = not session.over
        if self.agent_returned:
            session.on_over = None
            session.end(stop)
            self.wind_up()

    async def _take_turns(self) -> None:
        """Give the agent what the user says, until the user has no more to say."""
        session = self.session
        agent = session.config.agent.start(session)
        request: str | None = session.task.user_request
        while request is not None:
            session.begin_turn(request)
            returned = await call_user_code(agent.reply, request)
            if type(returned) in (GeneratorType, AsyncGeneratorType):
                returned = await _joined(returned)
            answer = _record_answer(session, returned)
            if session.outage:  # The answer is an apology for the provider's failure.
                session.abort("provider", session.outage)
                session.require_open()
            request = await self._follow_up(answer)

    async def _follow_up(self, answer: str) -> str | None:
        """The user's next message, if there is one."""
        script = self.session.task.user
        if script is None:
            return None
        from fourfold.harness.user import user_of

        user = user_of(self.session)
        # A model plays a persona, so that reply is waited for in a thread.
        reply: str | None = await call_user_code(user.follow_up, answer) if script.persona else user.follow_up(answer)
        return reply

    async def _set_up(self) -> None:
        """Copy the workspace, and then call the set-up hook. Neither takes from the agent's time."""
        session = self.session
        session.waiting = Waiting("harness", time.monotonic())
        token = current_session.set(Unguarded(session))
        if session.task.task_id in session.config.workspaces:
            await self._copy_workspace()
        if session.config.setup:
            await self._call_set_up_hook(session.config.setup)
        current_session.reset(token)
        self.deadline = time.monotonic() + session.config.timeout_s
        session.waiting, self._workspace_is_ready = None, self._workspace is not None

    async def _copy_workspace(self) -> None:
        from fourfold.harness.reaper import Reaper
        from fourfold.harness.workspace.copy import SourceChanged, WorkspaceCopy

        session, config = self.session, self.session.config
        self.deadline = inf
        self._workspace = WorkspaceCopy(config.workspaces[session.task.task_id], config.services.get(Reaper))
        session.workspace = self._workspace.folder
        try:
            await asyncio.to_thread(self._workspace.fill)
        except SourceChanged as error:
            session.end(Stop("harness", str(error), wrong_settings=True))
        session.require_open()

    async def _call_set_up_hook(self, setup: Callable[..., Any]) -> None:
        session = self.session
        self.deadline = time.monotonic() + session.config.timeout_s
        state = await call_user_code(setup, RunningTrial(session))
        if state is not None:
            session.state = state
        if (initial := snapshot(session.state)) != session.task.state:
            session.initial_state = initial
        if self._workspace:
            await asyncio.to_thread(self._workspace.accept_set_up)

    async def _finish(self) -> None:
        """Grade the workspace, call the tear-down hook, remove the workspace, and report."""
        if self._workspace and self._workspace_is_ready:
            self._grading = asyncio.create_task(self._grade(self._workspace))
            await asyncio.wait([self._grading])
        if self.session.config.teardown:
            await self._tear_down(self.session.config.teardown)
        if self._workspace:
            self.deadline = inf
            await asyncio.to_thread(self._workspace.remove)
        self.report()

    async def _grade(self, workspace: "WorkspaceCopy") -> None:
        from fourfold.harness.workspace.grading import grade

        if self._task and self._task.get_loop() is self.loop:
            await asyncio.wait([self._task], timeout=_AGENT_ENDS_S)
        if not self._dropped:
            await grade(self.session, workspace)

    async def _tear_down(self, teardown: Callable[..., Any]) -> None:
        self.deadline = time.monotonic() + self.session.config.timeout_s
        try:
            state = await call_user_code(teardown, RunningTrial(self.session))
            if state is not None:
                self.session.final_state = snapshot(state)
        except BaseException as error:
            self.teardown_failed(describe_error(error), _traceback(error))

    def teardown_failed(self, reason: str, details: str | None = None) -> None:
        """Make the outcome unknown, unless the agent had failed: the final state may have been the hook's to give."""
        if not self._reported:
            self.session.stop = self.session.stop or Stop("harness", f"tear-down failed: {reason}", details)


def _record_answer(session: Session, returned: Any) -> str:
    """Record what the agent returned, which is an answer, its messages or its log, and return the answer's text."""
    if type(returned) is Trial:
        from fourfold.harness.agents.own_log import record_own_log

        answer = record_own_log(session, returned)
        session.require_open()
        return answer
    is_text = returned is None or isinstance(returned, str)
    timeline = None if is_text else MessageTimeline()
    reported = None if timeline is None else read_returned(returned, timeline)
    if reported is None:
        answer = clean_text(returned or "") if is_text else _as_json(returned)
        session.say("assistant", answer)
        return answer
    answer = session.record_report("returned_messages", reported, _is_kept_by_framework(returned, reported))
    session.log.cover(_RETURNED_CALLS)
    if timeline and timeline.unread:
        session.log.cover(Coverage("returned_messages", "partial_account"))
    return answer


def _is_kept_by_framework(returned: Any, events: tuple[Event, ...]) -> bool:
    """Whether this is a framework's conversation from the user's request on, and no list of the agent's own making."""
    messages = returned["messages"] if isinstance(returned, dict) else returned
    if isinstance(messages, list | tuple) and any(isinstance(message, dict | tuple) for message in messages):
        return False
    return any(type(event) is Message and event.role == "user" for event in events)


def _as_json(value: Any) -> str:
    try:
        return msgspec.json.encode(value.model_dump(mode="json") if hasattr(value, "model_dump") else value).decode()
    except (TypeError, ValueError, RecursionError, OverflowError):
        problem = f"the agent returned a {type(value).__name__}, which is not text, a JSON value or a list of messages"
        raise TypeError(problem) from None


def _stop_for(session: Session, error: BaseException) -> Stop:
    """The ending of a trial that raised, with the blame on the set-up, the harness, the provider or the agent."""
    if session.waiting and session.waiting.party == "harness":
        return Stop("harness", f"set-up failed: {describe_error(error)}", _traceback(error))
    kind: StopKind = "crash"
    if isinstance(error, NoTrial):
        kind = "harness"
    elif session.outage or is_outage(error):
        kind = "provider"
    cause = f" ({session.outage})" if session.outage else ""  # The agent's exception may not say what went wrong.
    return Stop(kind, describe_error(error) + cause, _traceback(error))


async def _joined(stream: Any) -> Any:
    """All that an agent yields: its answer in pieces of text, or its messages one by one."""
    pieces = await call_user_code(list, stream) if type(stream) is GeneratorType else [piece async for piece in stream]
    return "".join(pieces) if all(isinstance(piece, str) for piece in pieces) else pieces


def _traceback(error: BaseException) -> str:
    """An error's traceback as text, without the harness's own frames."""
    details = traceback.TracebackException.from_exception(error, limit=-50)
    details.stack[:] = [frame for frame in details.stack if not frame.filename.startswith(_OWN_CODE)]
    return clean_text("".join(details.format()))
