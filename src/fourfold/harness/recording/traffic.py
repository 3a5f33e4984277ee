"""Reads what passes between a trial's agent and its models, and writes the model calls and tool calls to the log."""

import re
from collections.abc import Iterable
from typing import Any

from msgspec import UNSET, Struct, structs

from fourfold.formats.fields import FieldError
from fourfold.formats.io.decoding import call_arguments
from fourfold.formats.messages import as_chat
from fourfold.formats.messages.framework_calls import may_be_transfer, transfer_target
from fourfold.formats.messages.openai_chat import ChatMessage
from fourfold.formats.usage import read_usage
from fourfold.harness.calls import EntryId
from fourfold.harness.coverage import Coverage
from fourfold.harness.recording.requests import RequestHistory
from fourfold.harness.result_wording import says_declined, says_no_such_tool
from fourfold.harness.session import Session
from fourfold.harness.tools.guard import GuardedCall, ToolError, due_fault, error_text, is_forbidden, with_defaults
from fourfold.llm.wire import responses
from fourfold.model.events import ApiName, Exchange, Refusal, ToolCall
from fourfold.model.text import as_text

_ANSWER_TOOL = re.compile(r"final_result(_\w+)?")
"""Pydantic AI takes a structured answer as a call."""
_MCP_PREFIX = re.compile(r"^mcp__.+?__")


class ScreenedCalls(Struct):
    """Which of a reply's tool calls may reach the agent."""

    withheld: dict[str | None, str] = {}
    """By id, the result that the model gets for each call that may not."""
    any_passed: bool = False


class Traffic:
    """The observer of one trial's model traffic. Its state is on the session, so each request may make its own."""

    def __init__(self, session: Session) -> None:
        self._session, self._log = session, session.log
        with session.lock:
            if session.traffic is None:
                session.traffic = RequestHistory()
                session.log.cover(Coverage("model_traffic", "model_calls"))
            self.history = session.traffic

    def exchange(self, api: ApiName, request: dict[str, Any], reply: Any, status: int = 200) -> Exchange:
        """A request and its reply as they are stored. Hold the session's lock until the exchange is in the log."""
        if api == "responses" and status == 200:
            reply = {name: value for name, value in reply.items() if name not in responses.ECHOED}
        return Exchange(api, self.history.packer.pack(request), reply, status)

    def read_results(self, messages: list[Any]) -> None:
        """Record the calls whose results end this request, unless the guard has recorded them."""
        if not self._log.has_open_requests:
            return
        results: list[ChatMessage] = []
        for message in reversed(messages):
            read = _chat_form(message)
            if results and any(said.role == "assistant" for said in read):
                break
            results[:0] = (said for said in read if said.is_result)
        with self._session.lock:
            for result in results:
                if (request := self._log.request_with_id(result.answers)) is not None:
                    self._record_result(request, result)

    def _record_result(self, request: EntryId, result: ChatMessage) -> None:
        requested = self._log.close_request(request)
        ok = False if result.error or result.is_error else None
        call = structs.replace(requested.call, result=result.content, ok=ok)
        if self._was_declined(request, call):
            self._log.set_status("model_traffic", call.id, "declined")
            return
        self._session.record(call, "model_traffic")
        exists = requested.offered or not says_no_such_tool(call.result)
        if exists and not transfer_target(call.tool, call.arguments, call.result):
            self._session.note_tool(call.tool)

    def _was_declined(self, request: EntryId, call: ToolCall) -> bool:
        """Whether a call that has a result was never made. Its wording counts only where the log cannot tell."""
        status = self._log.status(call.id)
        if status in ("declined", "started"):
            return status == "declined"
        if not self._log.declined_since(request):
            return False
        return self._log.guards(call.tool) or says_declined(call.tool, call.result)

    def record_reply(
        self, api: ApiName, request: dict[str, Any], reply: dict[str, Any], duration_s: float, whole: bool = True
    ) -> ScreenedCalls:
        """Record a model call and the tool calls that it asks for, and decide which of those the agent may get."""
        session = self._session
        said, *others = as_chat([reply]) or [ChatMessage("assistant")]
        usage = read_usage(said.usage) if whole else None
        asked_model = request.get("model") if isinstance(request.get("model"), str) else None
        model = asked_model if asked_model in session.config.prices else said.model or asked_model
        provider_results = {result.answers: result for result in others if result.is_result}
        screened = ScreenedCalls()
        with session.lock:
            session.model_call(model, usage, duration_s=duration_s, exchange=self.exchange(api, request, reply))
            if request.get("tools") or request.get("functions") or said.calls():
                self._log.cover(Coverage("model_traffic", "requested_calls"))
            if said.refusal:
                session.record(Refusal(said.refusal), "model_traffic")
            for name, arguments, call_id in said.calls():
                tool = self._project_name(name)
                call = ToolCall(tool, call_arguments(arguments), id=call_id, run_by="agent", step=session.step)
                if result := provider_results.get(call_id):
                    ok = False if result.is_error else None
                    ran = structs.replace(call, result=result.content, ok=ok, run_by="provider")
                    session.record(ran, "model_traffic")
                    session.note_tool(tool)
                elif self._must_withhold(call):
                    screened.withheld[call_id] = self._withhold(call)
                else:
                    screened.any_passed = True
                    if not self._is_answer(call):
                        self._log.request(call, offered=_offers(request, name))
        return screened

    def _project_name(self, name: str) -> str:
        """The project's name for a tool, without the prefix that an MCP client may have put before it."""
        known, bare = self._session.config.toolbox.by_name, _MCP_PREFIX.sub("", name)
        return bare if bare in known and name not in known else name

    def _is_answer(self, call: ToolCall) -> bool:
        return call.tool not in self._session.config.toolbox.by_name and bool(_ANSWER_TOOL.fullmatch(call.tool))

    def _defaults(self, call: ToolCall) -> dict[str, Any]:
        live = self._session.config.agent.tools.get(call.tool)
        return dict(live.defaults) if live else {}

    def _must_withhold(self, call: ToolCall) -> bool:
        """Whether a call is forbidden, or is due a fault that no guard will give it.

        A fault waits for the guard where there is one, so that the agent's own handling of it is put to the test.
        """
        session = self._session
        arguments = with_defaults(call.arguments, self._defaults(call))
        is_transfer = call.tool not in session.config.toolbox.by_name and may_be_transfer(call.tool, arguments)
        is_frameworks_own = is_transfer or self._is_answer(call)
        if is_forbidden(session, call.tool, arguments, always_allowed=is_frameworks_own):
            return True
        if is_frameworks_own or self._log.guards(call.tool):
            return False
        return due_fault(session, call.tool, arguments) is not None

    def _withhold(self, call: ToolCall) -> str:
        """Have the guard record and stop a call, and return the result that the model gets for it."""
        self._session.note_tool(call.tool)
        try:
            stopped = GuardedCall(
                self._session, "model_traffic", call.tool, call.arguments, self._defaults(call), call.id
            )
        except ToolError as error:
            return error_text(error)
        return as_text(stopped.replacement)


def _offers(request: dict[str, Any], name: str) -> bool:
    """Whether a request lists a tool of this name. Chat Completions puts the name under `function`."""
    for tool in request.get("tools") or request.get("functions") or ():
        definition = tool.get("function", tool) if isinstance(tool, dict) else None
        if isinstance(definition, dict) and definition.get("name") == name:
            return True
    return False


def _chat_form(message: Any) -> list[ChatMessage]:
    """A message of any API as chat messages. Empty if it cannot be read, which is then the provider's to judge."""
    try:
        return as_chat([message])
    except FieldError:
        return []


def gist(messages: Iterable[Any]) -> list[tuple[Any, ...]]:
    """What stays the same when an agent sends a message again, whatever cache marks it moves."""
    read = (said for message in messages for said in _chat_form(message))
    return [(said.role, said.content, said.answers if said.is_result else UNSET) for said in read]
