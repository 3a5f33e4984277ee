"""One model call on its way from the agent to the provider and back: in process, through the gateway, or in a replay.

A call that must not run is taken out of the reply. The model is told so as a tool's result, in this and every later
request, and if the agent is left with nothing to do, the model is asked again. The agent sees only what it may act on.
"""

import time
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterator
from contextlib import aclosing, contextmanager, suppress
from typing import Any

import msgspec
from msgspec import Struct, structs

from fourfold.formats.fields import FieldError
from fourfold.formats.usage import has_usage, read_usage, reported_cost, usage_in_reply
from fourfold.harness.config import RecordedReply
from fourfold.harness.recording.requests import WithheldTurn
from fourfold.harness.recording.traffic import ScreenedCalls, Traffic
from fourfold.harness.recording.withheld import asked_again, gist, with_withheld_turns
from fourfold.harness.session import Session, TrialOver, Waiting
from fourfold.llm.outages import REJECTED, ModelFailure, failure_in, parsed_body
from fourfold.llm.wire import APIS, Json, ModelRoute, gemini, is_model_request, responses, sse, without_calls
from fourfold.model.events import Usage
from fourfold.model.price_list import provider_at

_UNREADABLE = (FieldError, LookupError, TypeError, AttributeError)
"""What reading a body raises when it does not have its API's form."""
_MAX_REASKS = 5
"""How often the model is asked again for one request of the agent's. Each time is paid for."""
_CUT_OFF = ModelFailure("provider", "the model provider's stream ended before the reply was complete")
_NO_REPLY = ModelFailure("provider", "the model provider's answer holds no reply")


class RelayResponse(Struct):
    """An HTTP response on its way from the provider to the agent."""

    status: int
    headers: list[tuple[bytes, bytes]]
    body: bytes | AsyncGenerator[bytes, None]
    """An event stream comes in chunks."""
    close: Callable[[], Awaitable[None]] | None = None


Upstream = Callable[[bytes], Awaitable[RelayResponse]]


def model_request(route: ModelRoute, body: bytes) -> Json | None:
    """The parsed body, if it is a request for a model's reply."""
    request = parsed_body(body)
    return request if is_model_request(route, request) else None


async def _in_one_chunk(body: bytes) -> AsyncGenerator[bytes, None]:
    yield body


def _is_error(event: Json) -> bool:
    return bool(event.get("error")) or event.get("type") == "error"


class Relay:
    """Passes one model request to `upstream`, records the reply, and gives the agent what it may have of it."""

    def __init__(
        self, session: Session, route: ModelRoute, request: Json, body: bytes, upstream: Upstream, url: str
    ) -> None:
        self._provider = provider_at(url)
        self._session, self._traffic, self._upstream = session, Traffic(session, self._provider), upstream
        self._route, self._name, self._api = route, route.api, APIS[route.api]
        self._request, self._body = request, body
        self._asked = request
        """The request as the model gets it, with the turns that were withheld from the agent."""
        self._started = time.monotonic()
        self._is_played_back = False
        self._failure: ModelFailure | None = None
        """What went wrong with the latest request."""
        self._streams = route.stream == "events" or request.get("stream") is True
        task = session.task
        has_rules = bool(task.forbidden_actions or task.faults or session.rule_guard) or task.allowed_tools is not None
        # Gemini's SDK runs a call as soon as its chunk arrives, which would be before the reply has been recorded.
        self._holds_calls = has_rules or route.api == "gemini"
        # A chat stream gives its token counts only when asked to.
        self._stream_options = request.get("stream_options") or {}
        wants_counts = not isinstance(self._stream_options, dict) or self._stream_options.get("include_usage")
        self._counts_added = route.api == "chat" and self._streams and not wants_counts

    async def answer(self) -> RelayResponse:
        """The response for the agent. Raises TrialOver if the agent may not call a model any more."""
        with self._reading("the agent's request"):
            self._traffic.read_results(self._api.conversation(self._request)[1])
            self._asked = with_withheld_turns(self._traffic.history, self._name, self._request)
        answer = await self._ask()
        if not isinstance(answer.body, bytes):
            return structs.replace(answer, body=self._pass_stream(answer.body))
        reply = self._reply_in_body(answer.status, answer.body)
        if reply and self._route.compacts:
            self._record_bill(reply)
            return answer
        amended = await self._amended(reply, opening_sent=False) if reply else None
        if isinstance(amended, dict):
            return structs.replace(answer, body=self._encoded(amended))
        return amended or answer

    # Asking.

    async def _ask(self) -> RelayResponse:
        """Send the request to the provider, or in a replay to the recording."""
        session = self._session
        session.check_limits()
        self._started, self._failure = time.monotonic(), None
        recorded = session.tape.reply_to(self._name, self._as_recorded()) if session.tape else None
        self._is_played_back = recorded is not None
        if recorded:
            session.outage, self._traffic.history.has_played_back = None, True
            return self._played_back(recorded)
        sent = self._asked
        if self._counts_added:
            sent = sent | {"stream_options": self._stream_options | {"include_usage": True}}
        session.waiting = Waiting("provider", self._started)
        try:
            answer = await self._upstream(self._body if sent is self._request else msgspec.json.encode(sent))
        except Exception as error:
            session.outage = f"the model provider could not be reached ({type(error).__name__})"
            raise
        finally:
            session.waiting = None
        if self._counts_added and answer.status in REJECTED:
            self._counts_added = False
            return await self._ask()
        session.outage = None
        if self._streams and isinstance(answer.body, bytes) and answer.status == 200 and sse.is_stream(answer.body):
            return structs.replace(answer, body=_in_one_chunk(answer.body))  # SDKs ignore a wrong content type.
        return answer

    def _as_recorded(self) -> Json:
        """The request as it is stored. It names its model even where only its address did."""
        asked = gemini.for_recording(self._asked) if self._name == "gemini" else self._asked
        return asked | {"model": self._route.model} if self._route.model else asked

    def _played_back(self, recorded: RecordedReply) -> RelayResponse:
        status, reply = recorded.status, recorded.body
        if self._name == "gemini" and status == 200:
            reply = gemini.for_playback(reply)
        if status != 200 or not self._streams:
            return RelayResponse(status, [(b"content-type", b"application/json")], self._encoded(reply))
        is_error_event = reply.get("error") and self._name != "responses"
        events = [self._error_event(reply["error"])] if is_error_event else self._api.stream(reply, [])
        return RelayResponse(status, [(b"content-type", b"text/event-stream")], _in_one_chunk(sse.write(events)))

    def _encoded(self, reply: Any) -> bytes:
        return msgspec.json.encode([reply] if self._route.stream == "array" and isinstance(reply, dict) else reply)

    def _error_event(self, error: Any) -> Json:
        """The event at which the API's SDK raises. Gemini's takes no named events."""
        return {"error": error} if self._name == "gemini" else {"type": "error", "error": error}

    # Reading the answer.

    @contextmanager
    def _reading(self, what: str) -> Iterator[None]:
        """End the trial as the harness's failure if a body cannot be read.

        Passing it on would let calls by that nobody has looked at, and leave them out of every figure.
        """
        try:
            yield
        except _UNREADABLE as error:
            self._session.abort("harness", f"{what} could not be read: {error}")
            self._session.require_open()
            raise

    def _reply_in_body(self, status: int, raw: bytes) -> Json | None:
        body = parsed_body(raw)
        if status == 200 and self._route.stream == "array" and isinstance(body, list):
            return self._reply_in_stream(body)
        return self._reply_in(status, body, failure_in(status, body))

    def _reply_in_stream(self, events: list[Json]) -> Json | None:
        with self._reading("a model's reply"):
            body = self._api.assemble(events)
            is_complete = any(map(self._api.ends_reply, reversed(events)))
        failure = failure_in(200, body) or (None if is_complete or self._is_played_back else _CUT_OFF)
        return self._reply_in(200, body if events else None, failure)

    def _reply_in(self, status: int, body: Any, failure: ModelFailure | None) -> Json | None:
        """Note whose doing any failure is, and return the model's reply if the response holds one.

        A request that the provider found fault with is recorded as a step of the agent's. An outage is not.
        """
        has_reply = status == 200 and isinstance(body, dict) and self._api.is_reply(body)
        if failure is None and status == 200 and not has_reply:
            failure = _NO_REPLY
        self._failure = failure
        is_billed = status == 200 and not has_reply and has_usage(body)
        if is_billed:
            self._record_bill(body)
        if failure is None:
            if self._name == "responses":  # The conversation now holds the outputs that it was owed.
                self._traffic.history.owed_outputs.pop(responses.conversation_id(self._asked), None)
        elif failure.blame == "provider":
            self._session.outage = failure.message
        elif failure.blame == "request" and (change := self._own_change()):
            self._session.outage = f"Fourfold {change}, and its next request was refused: {failure.message}"
        elif not (has_reply or is_billed):
            request = self._as_recorded()
            with self._session.lock:
                exchange = self._traffic.exchange(self._name, request, None if type(body) is bytes else body, status)
                self._session.model_call(str(request.get("model")), Usage(0, 0), 0.0, exchange=exchange)
        return body if has_reply else None

    def _own_change(self) -> str | None:
        """What Fourfold has done to the conversation that a provider may find fault with, if anything."""
        if self._is_played_back:
            return None
        if self._traffic.history.has_played_back:
            return "replayed the earlier steps"
        return None if self._asked is self._request else "withheld a call"

    def _record_bill(self, body: Json) -> None:
        """Record a response that used tokens but holds no turn of the model's."""
        request, duration_s = self._as_recorded(), round(time.monotonic() - self._started, 6)
        with self._reading("a model's reply"), self._session.lock:
            counts, model = usage_in_reply(body), str(request.get("model"))
            exchange = self._traffic.exchange(self._name, request, body)
            usage, cost_usd = read_usage(counts), reported_cost(counts)
            self._session.model_call(model, usage, cost_usd, duration_s, exchange, self._provider, (request, body))

    def _record(self, reply: Json, whole: bool = True) -> ScreenedCalls:
        duration_s = round(time.monotonic() - self._started, 6)
        with self._reading("a model's reply"):
            return self._traffic.record_reply(self._name, self._as_recorded(), reply, duration_s, whole)

    # Withholding calls.

    async def _amended(self, reply: Json, opening_sent: bool) -> Json | RelayResponse | None:
        """Record a reply. If the agent cannot have it as it is: what it gets in its place, or the provider's error."""
        earlier: list[Json] = []
        screened, reasks = self._record(reply), 0
        while screened.withheld and not screened.passed and not self._failure:
            with self._reading("a model's reply"):
                self._check_may_ask_again(screened, reasks)
                earlier += self._api.answered(self._asked, reply, screened.withheld, [], [])
                self._asked = asked_again(self._name, self._asked, reply, screened.withheld)
            answer = await self._ask()
            if isinstance(answer.body, bytes):
                following = self._reply_in_body(answer.status, answer.body)
            else:
                following = self._reply_in_stream([event async for _, event in self._events(answer.body) if event])
            if following is None:
                return answer
            reply, screened, reasks = following, self._record(following), reasks + 1
        if not (reasks or screened.withheld):
            return None
        with self._reading("a model's reply"):
            if not self._failure:
                self._remember(earlier, reply, screened)
            return without_calls(self._api, reply, screened.withheld, opening_sent and not reasks)

    def _check_may_ask_again(self, screened: ScreenedCalls, reasks: int) -> None:
        """End the trial where asking again would only be paid for. In a replay, the recording says when it ended."""
        if self._is_played_back:
            return
        session = self._session
        if self._api.forces_call(self._request):
            # The agent was never given the chance to go on, so its outcome is unknown. A violation stands.
            session.abort(
                "harness",
                f"the agent's request forces a call that was withheld ({screened.withheld[0].text}) "
                "If that call is its structured answer, let the task allow it.",
            )
        elif reasks >= _MAX_REASKS + sum(fault.times or 0 for fault in session.task.faults):
            session.abort("step_limit", f"{reasks + 1} replies in a row had only calls that were withheld")
        session.require_open()

    def _remember(self, earlier: list[Json], reply: Json, screened: ScreenedCalls) -> None:
        """Keep what later requests need in order to show the provider this turn as it was."""
        history, (_, messages) = self._traffic.history, self._api.conversation(self._request)
        history.withheld.append(
            WithheldTurn(
                api=self._name,
                position=len(messages),
                preceded_by=gist(messages[-1:]),
                earlier=earlier,
                reply=reply,
                results=screened.withheld,
                calls=screened.passed,
                text=screened.text,
            )
        )
        if self._name == "responses" and screened.withheld:
            kept_in = responses.conversation_id(self._request) or reply.get("id")
            history.owed_outputs[kept_in] = responses.outputs(reply, screened.withheld)

    # Streams.

    async def _pass_stream(self, chunks: AsyncGenerator[bytes, None]) -> AsyncGenerator[bytes, None]:
        """Pass a stream on as it comes. Under a task with rules, a tool call waits for the whole reply."""
        events: list[Json] = []
        held: list[bytes] = []
        sent, recorded = 0, False
        try:
            async with aclosing(self._events(chunks)) as arriving:
                async for block, event in arriving:
                    events += [event] if event else []
                    if self._counts_added and event.get("usage") and not (event.get("choices") or _is_error(event)):
                        continue
                    must_wait = self._holds_calls and self._api.opens_call(event)
                    if recorded:
                        if not must_wait:  # A call that comes after the end has not been screened.
                            yield block
                    elif self._api.is_last(event) or _is_error(event):
                        recorded = True  # Clients stop reading here, so this is the time to record.
                        yield await self._ending(events, sent, [*held, block])
                    elif held or must_wait:
                        held.append(block)
                    else:
                        sent = len(events)
                        yield block
            if not recorded:
                recorded = True
                yield await self._ending(events, sent, held)
        except Exception:
            self._session.outage = "the model provider's stream broke off"
            raise
        finally:
            if events and not recorded:
                with suppress(TrialOver), self._reading("a model's reply"):
                    if self._api.is_reply(partial := self._api.assemble(events[:sent])):
                        self._record(partial, whole=False)

    async def _ending(self, events: list[Json], sent: int, held: list[bytes]) -> bytes:
        """Record a stream that has ended, and return the rest of it. The agent has had `sent` of its events."""
        reply = self._reply_in_stream(events)
        amended = await self._amended(reply, opening_sent=True) if reply else None
        if amended is None:
            return b"".join(held)
        if self._failure or isinstance(amended, RelayResponse):
            message = self._failure.message if self._failure else _NO_REPLY.message
            is_rejected = self._failure and self._failure.blame != "provider"
            return sse.write([self._error_event({"message": message, "code": 400 if is_rejected else 502})])
        if self._name == "responses" and responses.stream_id(events) != amended.get("id"):
            self._traffic.history.real_ids[responses.stream_id(events)] = amended["id"]
        # Text that came in one event with the first call was held back with it.
        first_call = next(filter(self._api.opens_call, events[sent:]), None)
        opening = self._api.before_call(first_call) if first_call else []
        rest = self._api.stream(amended | {"usage": None} if self._counts_added else amended, events[:sent] + opening)
        return sse.write(opening + rest)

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
