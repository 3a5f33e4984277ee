"""The agent with no code: a model, a prompt and tools, in the usual loop."""

import asyncio
import inspect
import time
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from fourfold.formats.io.decoding import call_arguments
from fourfold.harness.config import Agent, LiveTool
from fourfold.harness.recording.traffic import Traffic
from fourfold.harness.session import Session, Waiting
from fourfold.harness.tools.guard import call_by_name, error_text
from fourfold.harness.tools.mcp_results import as_told
from fourfold.harness.values import snapshot
from fourfold.llm.client import Client, RequestFailed
from fourfold.llm.outages import failure_in
from fourfold.llm.replies import ModelReply, UnreadableReply, billed_failure, read_reply
from fourfold.llm.requests import image_message, request_body, turn_with_results
from fourfold.llm.tool_offer import ToolOffer
from fourfold.llm.wire import Json
from fourfold.model.events import Refusal
from fourfold.model.trial import Stop, StopKind

_OUTPUT_LIMITS = {"max_tokens", "max_completion_tokens", "max_output_tokens"}


def model_agent(client: Client, prompt: str | None, tools: Mapping[str, LiveTool]) -> Agent:
    """The agent that a model and a prompt are.

    The model is offered every tool, forbidden ones too: whether it keeps away from them is what is measured.
    """
    return Agent(
        start=lambda session: ModelAdapter(session, client, prompt),
        name=client.endpoint.model,
        tools=tools,
        reached=frozenset(tools),
        model=client.endpoint.model,
        prompt=prompt,
        calls_through="by_name",
    )


class ModelAdapter:
    """Keeps one trial's messages, and runs the model's calls until the model answers."""

    def __init__(self, session: Session, client: Client, prompt: str | None) -> None:
        self._session, self._client = session, client
        self._messages: list[Json] = [{"role": "system", "content": prompt}] if prompt else []
        config = session.config
        self._tools = ToolOffer(client.endpoint.api, [config.toolbox.by_name[name] for name in config.agent.tools])

    def reply(self, request: str) -> str:
        session, endpoint = self._session, self._client.endpoint
        self._messages.append({"role": "user", "content": request})
        while True:
            body = request_body(endpoint, self._messages, self._tools.as_sent)
            turn = self._take_turn(body)
            if turn.calls and turn.text:
                session.say("assistant", turn.text)
            results = []
            images: list[Json] = []
            for number, call in enumerate(turn.calls):
                call_id = call.id or f"call_{session.step}_{number}"
                tool, arguments = self._tools.real_name(call.name), call_arguments(call.arguments)
                results.append((call_id, as_told(_run(session, tool, arguments, call_id), images)))
            self._messages += turn_with_results(endpoint, body, turn, results)
            if images:
                self._messages.append(image_message(endpoint, images))
            if not turn.calls:
                return turn.text if turn.was_filtered else turn.text or turn.refusal or ""

    def _take_turn(self, body: Json) -> ModelReply:
        """Ask the model, or the recording in a replay, and record the call."""
        session, endpoint = self._session, self._client.endpoint
        session.check_limits()
        # A recording holds the tools as they are defined, so a replay does not depend on what providers accept.
        kept = request_body(endpoint, self._messages, self._tools.as_defined)
        turn = self._played_back(body, kept) or self._ask(body, kept)
        self._record(body, kept, turn)
        if turn.refusal:
            session.record(Refusal(turn.refusal))
        if turn.cut_off:
            # Half an answer must not be graded as the answer, and half a call must not be run.
            if turn.text:
                session.say("assistant", turn.text)
            kind: StopKind = "step_limit" if endpoint.parameters.keys() & _OUTPUT_LIMITS else "provider"
            session.abort(kind, "the model's reply was cut off at its output limit")
            session.require_open()
        return turn

    def _played_back(self, body: Json, kept: Json) -> ModelReply | None:
        """The recording's reply, after any attempts that failed and were billed. None where the model is real."""
        tape, api = self._session.tape, self._client.endpoint.api
        while tape and (recorded := tape.reply_to(api, kept)):
            with suppress(UnreadableReply):
                if not failure_in(recorded.status, recorded.body):
                    return read_reply(api, recorded.body, 0)
            if billed := billed_failure(recorded.body, 0):
                self._record(body, kept, billed)
        return None

    def _record(self, body: Json, kept: Json, turn: ModelReply) -> None:
        session, endpoint = self._session, self._client.endpoint
        with session.lock:
            session.model_call(
                endpoint.model,
                turn.usage,
                turn.reported_cost_usd,
                round(turn.duration_s, 6),
                Traffic(session).exchange(endpoint.api, kept, turn.body),
                endpoint.provider,
                bodies=(body, turn.body),
            )

    def _ask(self, body: Json, kept: Json) -> ModelReply:
        """Send a request. If it fails, the trial ends, and is the agent's failure only for growing too long."""
        session = self._session
        session.waiting = Waiting("provider", time.monotonic())
        try:
            turn = self._client.complete(body, charge=partial(self._record, body, kept))
        except RequestFailed as error:
            if error.wrong_settings:
                problem = f"{error.as_sentence} Check `agent` in fourfold.yaml."
                session.end(Stop("harness", problem, wrong_settings=True))
            else:
                session.abort("crash" if error.blame == "length" else "provider", str(error))
        session.require_open()
        session.waiting = None
        return turn


def _run(session: Session, tool: str, arguments: Any, call_id: str) -> Any:
    """Call a tool from the agent's thread, and return its result or the text of its error."""
    try:
        result = call_by_name(session, tool, arguments, call_id)
        if inspect.iscoroutine(result):  # It runs on the trials' loop, where its clients live.
            result = asyncio.run_coroutine_threadsafe(result, session.loop).result()
        return snapshot(result)
    except Exception as error:
        return error_text(error)
