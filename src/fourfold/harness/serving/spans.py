"""An OTLP/HTTP receiver. What an agent's spans show is merged into its trial, as messages that it returns are."""

import zlib

from msgspec import structs
from starlette.requests import Request
from starlette.responses import Response

from fourfold.harness.coverage import Coverage
from fourfold.harness.session import Session
from fourfold.model.errors import InputError
from fourfold.model.events import Event, Message, ModelCall

_MAX_BYTES = 64 << 20


async def receive_spans(session: Session, request: Request) -> Response:
    """Keep the spans of one export until the agent's turn ends."""
    from fourfold.formats.traces.otlp import read_body

    kind = "application/json" if "json" in request.headers.get("content-type", "") else "application/x-protobuf"
    body = await request.body()
    try:
        if request.headers.get("content-encoding") in ("gzip", "deflate"):
            body = zlib.decompressobj(zlib.MAX_WBITS | 32).decompress(body, _MAX_BYTES + 1)
        if len(body) > _MAX_BYTES:
            return Response(status_code=413)
        if not request.url.path.endswith("/metrics"):
            spans = list(read_body(body, kind))
            with session.lock:
                session.received_spans += spans
    except (InputError, zlib.error) as error:
        return Response(str(error), 400, media_type="text/plain")
    return Response(b"{}" if "json" in kind else b"", media_type=kind)


def record_spans(session: Session) -> None:
    """Add the spans that came during the turn to the log. Call this when the agent has ended the turn."""
    with session.lock:
        received, session.received_spans = session.received_spans, []
    if not received:
        return
    from fourfold.formats.base import Location, NoTrials
    from fourfold.formats.traces.assembly import read_trials

    try:
        trials = [
            trial for trial, _ in read_trials(((item, Location("spans")) for item in received), "spans", lambda _: None)
        ]
    except NoTrials:
        return
    reported: list[Event] = []
    for trial in trials:
        before = max((event.step for event in reported), default=0)
        reported += (structs.replace(e, step=e.step + before) for e in trial.events if type(e) is not Message)
        if trial.usage and not any(type(event) is ModelCall and event.usage for event in trial.events):
            step = reported[-1].step if reported else 1
            reported.append(ModelCall(trial.model, trial.usage, trial.cost_usd, step=step))
    shows_calls = any("calls" not in trial.unseen for trial in trials)
    session.record_report("spans", reported, by_framework=shows_calls)
    session.log.cover(Coverage("spans", "reported_calls" if shows_calls else "model_calls"))
