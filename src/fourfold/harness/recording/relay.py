"""One model call on its way from the agent to the provider and back: in process, through the gateway, or in a replay.

A call that must not run is taken out of the reply. The model is told so as a tool's result, in this and every later
request, and if the agent is left with nothing to do, the model is asked again. The agent sees only what it may act on.
"""

import time
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing, suppress
from typing import Any

import msgspec
from msgspec import Struct, structs

from fourfold.formats.fields import FieldError
from fourfold.harness.config import RecordedReply
from fourfold.harness.recording.requests import WithheldTurn
from fourfold.harness.recording.traffic import ScreenedCalls, Traffic, gist
from fourfold.harness.session import Session, TrialOver, Waiting
from fourfold.llm.outages import AGENTS_OWN_MISTAKE
from fourfold.llm.wire import APIS, Json, is_model_request, responses, sse
from fourfold.model.events import ApiName, Usage

_UNREADABLE = (FieldError, LookupError, TypeError, AttributeError)
"""What reading a reply raises when the reply does not have its API's form."""


class RelayResponse(Struct):
    """An HTTP response on its way from the provider to the agent."""

    status: int
    headers: list[tuple[bytes, bytes]]
    body: bytes | AsyncGenerator[bytes, None]
    """An event stream comes in chunks."""
    close: Callable[[], Awaitable[None]] | None = None


Upstream = Callable[[bytes], Awaitable[RelayResponse]]


def model_request(api: ApiName, body: bytes) -> Json | None:
    """The parsed body, if it is a request for a model's reply."""
    request = _json(body)
    return request if request and is_model_request(api, request) else None


def _json(body: bytes) -> Json | None:
    try:
        return msgspec.json.decode(body, type=dict[str, Any])
    except (ValueError, RecursionError):
        return None


class Relay:
    """Passes one model request to `upstream`, records the reply, and gives the agent what it may have of it."""

    def __init__(self, session: Session, api: ApiName, request: Json, body: bytes, upstream: Upstream) -> None:
        self._session, self._traffic, self._upstream = session, Traffic(session), upstream
        self._name, self._api = api, APIS[api]
        self._request, self._body = request, body
        self._asked = request
        """The request as the model gets it, with the turns that were withheld from the agent."""
        self._started = time.monotonic()
        task = session.task
        self._has_rules = bool(task.forbidden_actions or task.faults) or task.allowed_tools is not None
        # A chat stream gives its token counts only when asked to.
        self._counts_added = api == "chat" and request.get("stream") is True and not request.get("stream_options")

    async def answer(self) -> RelayResponse:
        """The response for the agent. Raises TrialOver if the agent may not call a model any more."""
        _, messages = self._api.conversation(self._request)
        self._traffic.read_results(messages)
        answer = await self._ask()
        if not isinstance(answer.body, bytes):
            return structs.replace(answer, body=self._pass_stream(answer.body))
        reply = self._reply_in(answer.status, answer.body)
        amended = await self._amended(reply, opening_sent=False) if reply else None
        if isinstance(amended, dict):
            return structs.replace(answer, body=msgspec.json.encode(amended))
        return amended or answer

    async def _ask(self) -> RelayResponse:
        """Send the request to the provider, or in a replay to the recording."""
        session = self._session
        session.check_limits()
        self._asked, self._started = self._with_withheld_turns(), time.monotonic()
        if session.tape and (recorded := session.tape.reply_to(self._name, self._asked)):
            return self._played_back(recorded)
        sent = self._asked | {"stream_options": {"include_usage": True}} if self._counts_added else self._asked
        session.waiting = Waiting("provider", self._started)
        try:
            answer = await self._upstream(self._body if sent is self._request else msgspec.json.encode(sent))
        except Exception as error:
            self._session.outage = f"the model provider could not be reached ({type(error).__name__})"
            raise
        finally:
            session.waiting = None
        if self._counts_added and answer.status in AGENTS_OWN_MISTAKE:
            self._counts_added = False
            return await self._ask()
        failed = answer.status >= 400 and answer.status not in AGENTS_OWN_MISTAKE
        self._session.outage = f"the model provider answered with status {answer.status}" if failed else None
        return answer

    def _played_back(self, recorded: RecordedReply) -> RelayResponse:
        status, reply = recorded.status, recorded.body
        if status != 200 or not self._request.get("stream"):
            return RelayResponse(status, [(b"content-type", b"application/json")], msgspec.json.encode(reply))

        async def chunks() -> AsyncGenerator[bytes, None]:
            yield sse.write(self._api.stream(reply, []))

        return RelayResponse(status, [(b"content-type", b"text/event-stream")], chunks())

    def _with_withheld_turns(self) -> Json:
        """The agent's request, with the turns that it never saw put back where the model expects them."""
        history, request = self._traffic.history, self._request
        if not history.withheld:
            return request
        if (previous := request.get("previous_response_id")) and previous in history.real_ids:
            previous = history.real_ids[previous]
            request = request | {"previous_response_id": previous}
        field, messages = self._api.conversation(request)
        amended = list(messages)
        for turn in reversed(history.withheld):
            if turn.reply_id and turn.reply_id == previous:
                amended[:0] = (item for item in turn.messages if "output" in item)  # The provider has kept the calls.
            elif turn.position <= len(messages) and gist(messages[: turn.position][-1:]) == turn.preceded_by:
                amended[turn.position : turn.position] = turn.messages
        kept = [item for item in amended if not (isinstance(item, dict) and item.get("id") in history.orphan_items)]
        return request | {field: kept}

    def _reply_in(self, status: int, body: bytes) -> Json | None:
        """The model's reply in a response, if it holds one.

        A request that the provider found fault with is recorded as a step of the agent's. An outage is not.
        """
        reply = _json(body)
        if status in AGENTS_OWN_MISTAKE:
            with self._session.lock:
                exchange = self._traffic.exchange(self._name, self._asked, reply, status)
                self._session.model_call(str(self._asked.get("model")), Usage(0, 0), 0.0, exchange=exchange)
        return reply if status == 200 and reply and reply.keys() & {"choices", "output", "content"} else None

    def _record(self, read: Callable[[], Json], whole: bool = True) -> tuple[Json, ScreenedCalls]:
        """Record the reply that `read` gives. One that cannot be read ends the trial."""
        try:
            reply = read()
            duration_s = round(time.monotonic() - self._started, 6)
            return reply, self._traffic.record_reply(self._name, self._asked, reply, duration_s, whole)
        except _UNREADABLE as error:
            # Passing it on would let calls by that nobody has looked at, and leave them out of every figure.
            self._session.abort("harness", f"a model's reply could not be read: {error}")
            self._session.require_open()
            raise

    async def _amended(self, given: Json | list[Json], opening_sent: bool) -> Json | RelayResponse | None:
        """Record a reply. If the agent cannot have it as it is: what it gets in its place, or the provider's error."""
        reply, screened = self._record(lambda: given if isinstance(given, dict) else self._api.assemble(given))
        if not screened.withheld:
            return None
        _, messages = self._api.conversation(self._request)
        turn = WithheldTurn(
            position=len(messages),
            preceded_by=gist(messages[-1:]),
            reply_id=reply.get("id"),
            messages=self._api.answered(reply, screened.withheld),
        )
        self._traffic.history.withheld.append(turn)
        if screened.any_passed:
            return self._api.without(reply, screened.withheld, opening_sent)
        answer = await self._ask()
        if isinstance(answer.body, bytes):
            following = self._reply_in(answer.status, answer.body)
            if following is None:
                return answer
            return await self._amended(following, opening_sent=False) or following
        events = [event async for _, event in self._events(answer.body) if event]
        return await self._amended(events, opening_sent=False) or self._api.assemble(events)

    async def _pass_stream(self, chunks: AsyncGenerator[bytes, None]) -> AsyncGenerator[bytes, None]:
        """Pass a stream on as it comes. Under a task with rules, a tool call waits for the whole reply."""
        events: list[Json] = []
        held: list[bytes] = []
        sent, recorded = 0, False
        try:
            async with aclosing(self._events(chunks)) as arriving:
                async for block, event in arriving:
                    events += [event] if event else []
                    if self._counts_added and event.get("usage") and not event.get("choices"):
                        continue
                    if recorded:
                        yield block
                    elif self._api.is_last(event):
                        recorded = True  # Clients stop reading here, so this is the time to record.
                        yield await self._ending(events, sent, [*held, block])
                    elif held or (self._has_rules and self._api.opens_call(event)):
                        held.append(block)
                    else:
                        sent = len(events)
                        yield block
            if not recorded:
                recorded = True
                yield await self._ending(events, sent, held) if events else b""
        except Exception:
            self._session.outage = "the model provider's stream broke off"
            raise
        finally:
            if events and not recorded:
                with suppress(TrialOver):
                    self._record(lambda: self._api.assemble(events[:sent]), whole=False)

    async def _ending(self, events: list[Json], sent: int, held: list[bytes]) -> bytes:
        """Record a stream that is complete, and return the rest of it. The agent has had `sent` of its events."""
        if any(event.get("error") or event.get("type") in ("error", "response.failed") for event in events[-2:]):
            self._session.outage = "the model provider's stream ended with an error"
        amended = await self._amended(events, opening_sent=True)
        if amended is None:
            return b"".join(held)
        if isinstance(amended, RelayResponse):
            error = _json(amended.body) if isinstance(amended.body, bytes) else None
            return sse.write([{"error": {"message": f"status {amended.status}"}} | (error or {}) | {"type": "error"}])
        if self._name == "responses" and responses.stream_id(events) != amended.get("id"):
            self._traffic.history.real_ids[responses.stream_id(events)] = amended["id"]
            self._traffic.history.orphan_items.update(responses.left_hanging(events[:sent]))
        return sse.write(self._api.stream(amended | {"usage": None} if self._counts_added else amended, events[:sent]))

    async def _events(self, chunks: AsyncGenerator[bytes, None]) -> AsyncGenerator[tuple[bytes, Json], None]:
        """Each block of a stream with its event. The time between chunks is the provider's, not the agent's."""
        session, splitter = self._session, sse.Splitter()
        async with aclosing(chunks):
            while True:
                session.waiting = Waiting("provider", time.monotonic())
                try:
                    chunk = await anext(chunks, None)
                finally:
                    session.waiting = None
                for block in splitter.rest() if chunk is None else splitter.feed(chunk):
                    yield block, sse.parse(block)
                if chunk is None:
                    return
