"""An OTLP/HTTP receiver. What an agent's spans show is merged into its trial, as messages that it returns are."""

import zlib

from msgspec import structs
from starlette.requests import Request
from starlette.responses import Response

from fourfold.harness.returned import record_told
from fourfold.harness.session import Session
from fourfold.model.errors import InputError
from fourfold.model.events import Event, Message, ModelCall

_MAX_BYTES = 64 << 20


async def receive_spans(session: Session, request: Request) -> Response:
    from fourfold.formats.traces.otlp import read_body

    kind = "application/json" if "json" in request.headers.get("content-type", "") else "application/x-protobuf"
    body = await request.body()
    try:
        if request.headers.get("content-encoding") in ("gzip", "deflate"):
            body = zlib.decompressobj(zlib.MAX_WBITS | 32).decompress(body, _MAX_BYTES + 1)
        if len(body) > _MAX_BYTES:
            return Response(status_code=413)
        if not request.url.path.endswith("/metrics"):
            session.memory.setdefault(receive_spans, []).extend(read_body(body, kind))
    except (InputError, zlib.error) as error:
        return Response(str(error), 400, media_type="text/plain")
    return Response(b"{}" if "json" in kind else b"", media_type=kind)


def record_spans(session: Session, turn_start: int) -> None:
    """Call when the agent has ended the turn that began with the user's message at `turn_start`."""
    if not (received := session.memory.pop(receive_spans, None)):
        return
    from fourfold.formats.base import Location, NoTrials
    from fourfold.formats.traces.assembly import read_trials

    try:
        trials = [
            trial for trial, _ in read_trials(((item, Location("spans")) for item in received), "spans", lambda _: None)
        ]
    except NoTrials:
        return
    told: list[Event] = []
    for trial in trials:
        before = max((event.step for event in told), default=0)
        told += (structs.replace(e, step=e.step + before) for e in trial.events if type(e) is not Message)
        if trial.usage and not any(type(event) is ModelCall and event.usage for event in trial.events):
            told.append(ModelCall(trial.model, trial.usage, trial.cost_usd, step=told[-1].step if told else 1))
    saw_calls = session.sees_calls
    for turn in told if session.traffic is None else ():
        if type(turn) is ModelCall:
            session.spend(turn.model, turn.usage, turn.cost_usd)
    record_told(session, told, turn_start)
    session.sees_calls = saw_calls or any("calls" not in trial.unseen for trial in trials)
