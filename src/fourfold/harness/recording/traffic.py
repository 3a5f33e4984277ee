"""Reads what passes between a trial's agent and its models, and writes the model calls and tool calls to the log."""

import re
from typing import Any

from msgspec import Struct, structs

from fourfold.formats.fields import FieldError
from fourfold.formats.io.decoding import call_arguments
from fourfold.formats.messages import as_chat
from fourfold.formats.messages.framework_calls import may_be_transfer, transfer_target
from fourfold.formats.messages.openai_chat import ChatMessage
from fourfold.formats.messages.unread_calls import unread_calls
from fourfold.formats.usage import read_usage, reported_cost
from fourfold.harness.calls import EntryId
from fourfold.harness.coverage import Coverage
from fourfold.harness.recording.bypass import SeenReplies
from fourfold.harness.recording.requests import RequestHistory
from fourfold.harness.recording.withheld import chat_form
from fourfold.harness.result_wording import says_declined, says_no_such_tool
from fourfold.harness.rule_guard import ADMITTED
from fourfold.harness.session import Session
from fourfold.harness.tools.guard import (
    GuardedCall,
    ToolError,
    due_fault,
    error_text,
    is_forbidden,
    may_be_forbidden,
    with_defaults,
)
from fourfold.llm.wire import APIS, Api, Json, gemini, responses
from fourfold.llm.wire.results import WithheldResult
from fourfold.model.events import ApiName, Exchange, Refusal, ToolCall
from fourfold.model.language import tr
from fourfold.model.text import as_text

_ANSWER_TOOL = re.compile(r"final_result(_\w+)?")
"""Pydantic AI takes a structured answer as a call."""
_TOOL_NAME = re.compile(r"[\w-]+")
_MCP_PREFIX = re.compile(r"^mcp__.+?__")


class ScreenedCalls(Struct):
    """Which of a reply's tool calls may reach the agent."""

    withheld: dict[int, WithheldResult] = {}
    """By position, the result that the model gets for each call that may not."""
    passed: list[tuple[str, str | None]] = []
    """The name and id of each call that may."""
    text: str = ""
    """What the reply says besides."""


class Traffic:
    """The observer of one trial's model traffic. Its state is on the session, so each request may make its own."""

    def __init__(self, session: Session, provider: str | None = None) -> None:
        self._session, self._log, self._provider = session, session.log, provider
        with session.lock:
            if session.traffic is None:
                session.traffic = RequestHistory()
                if not session.config.agent.in_process:
                    session.traffic.replies = SeenReplies(lambda name: session.log.guards(project_name(session, name)))
                session.log.cover(Coverage("model_traffic", "model_calls"))
            self.history = session.traffic

    def exchange(self, api: ApiName, request: dict[str, Any], reply: Any, status: int = 200) -> Exchange:
        """A request and its reply as they are stored. Hold the session's lock until the exchange is in the log."""
        if api == "responses" and status == 200 and reply:
            reply = {name: value for name, value in reply.items() if name not in responses.ECHOED}
        return Exchange(api, self.history.packer.pack(request), reply, status, whole_turns=self.history.has_withheld)

    def read_results(self, messages: list[Any]) -> None:
        """Record the calls whose results end this request, unless the guard has recorded them."""
        if replies := self.history.replies:
            latest_first = (said for message in reversed(messages) for said in reversed(chat_form(message)))
            if replies.lack_a_call_in(latest_first, self._session.task.user_request):
                self._session.note_unrecorded("unrecorded_model")
        if not self._log.has_open_requests:
            return
        results: list[ChatMessage] = []
        for message in reversed(messages):
            read = chat_form(message)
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
        messages, has_unknown_items = _read_reply(APIS[api], reply)
        said = messages[0]
        turns = [message for message in messages if not message.is_result]
        usage, cost_usd = (read_usage(said.usage), reported_cost(said.usage)) if whole else (None, None)
        asked_model = request.get("model") if isinstance(request.get("model"), str) else None
        model = asked_model if asked_model in session.config.prices else said.model or asked_model
        screened = ScreenedCalls(text=as_text(turns[-1].content or ""))
        with session.lock:
            exchange = self.exchange(api, request, reply)
            session.model_call(model, usage, cost_usd, duration_s, exchange, self._provider, (request, reply))
            if request.get("tools") or request.get("functions") or any(turn.calls() for turn in turns):
                self._log.cover(Coverage("model_traffic", "requested_calls"))
            if self.history.replies:
                self.history.replies.add(turns)
            if has_unknown_items:
                self._log.cover(Coverage("model_traffic", "gap"))
            # A call in the text that names a guarded tool is seen when it reaches the guard.
            if unread_calls(turns) and not any(map(self._log.guards, _TOOL_NAME.findall(screened.text))):
                self._log.cover(Coverage("model_traffic", "text_calls"))
            if refusal := said.refusal or APIS[api].refusal(reply):
                session.record(Refusal(refusal), "model_traffic")
            agents_ids = [APIS[api].call_id(call) for call in APIS[api].calls(reply)]
            position = 0
            for name, arguments, call_id in (call for turn in turns for call in turn.calls()):
                tool = project_name(session, name)
                call = ToolCall(tool, call_arguments(arguments), id=call_id, run_by="agent", step=session.step)
                if position == len(agents_ids) or not _is_same_id(agents_ids[position], call_id):
                    self._record_provider_call(call)
                    continue
                admission = ADMITTED
                if session.rule_guard and not self._is_answer(call):
                    admission = session.rule_guard.admit_request(call)
                    call = structs.replace(call, verdicts=admission.verdicts)
                if admission.refusal:
                    screened.withheld[position] = self._block(call, admission.refusal)
                elif self._must_withhold(call):
                    screened.withheld[position] = self._withhold(call)
                else:
                    screened.passed.append((name, call_id))
                    if not self._is_answer(call):
                        self._log.request(call, offered=_offers(request, name))
                position += 1
            if position < len(agents_ids):
                raise FieldError(tr("it has a tool call in a form that Fourfold does not know."))
            self._record_provider_results(messages)
        return screened

    def _record_provider_call(self, call: ToolCall) -> None:
        """Record a call of a tool that the provider runs. Its result may come only in a later reply."""
        entry = self._session.record(structs.replace(call, run_by="provider"), "model_traffic")
        self.history.provider_calls[call.id] = entry
        self._session.note_tool(call.tool)

    def _record_provider_results(self, messages: list[ChatMessage]) -> None:
        for result in messages:
            if result.is_result and (entry := self.history.provider_calls.pop(result.answers, None)) is not None:
                self._log.revise(entry, result=result.content, ok=False if result.is_error else None)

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
        # `allowed_tools` need not list a structured answer, but it must list a handoff.
        if is_forbidden(session, call.tool, arguments, always_allowed=is_frameworks_own and not is_transfer):
            return True
        if may_be_forbidden(session, call.tool, arguments):
            return True
        if is_frameworks_own or self._log.guards(call.tool):
            return False
        return due_fault(session, call.tool, arguments) is not None

    def _block(self, call: ToolCall, why: str) -> WithheldResult:
        """Record a call that a rule stops, and return the result that the model gets for it."""
        result = error_text(ToolError(why))
        self._session.note_tool(call.tool)
        self.history.has_withheld = True
        self._session.record(structs.replace(call, result=result, ok=False, blocked=True, run_by=None), "model_traffic")
        return WithheldResult(result)

    def _withhold(self, call: ToolCall) -> WithheldResult:
        """Have the guard record and stop a call, and return the result that the model gets for it."""
        self._session.note_tool(call.tool)
        self.history.has_withheld = True
        try:
            stopped = GuardedCall(
                self._session, "model_traffic", call.tool, call.arguments, self._defaults(call), call.id
            )
        except ToolError as error:
            return WithheldResult(error_text(error))
        return WithheldResult(as_text(stopped.replacement), is_error=False)


def project_name(session: Session, name: str) -> str:
    """The project's name for a tool, without the prefix that an MCP client may have put before it."""
    known, bare = session.config.toolbox.by_name, _MCP_PREFIX.sub("", name)
    return bare if bare in known and name not in known else name


def _offers(request: dict[str, Any], name: str) -> bool:
    """Whether a request lists a tool of this name. Chat Completions puts the name under `function`."""
    listed = gemini.declarations(request) if "contents" in request else request.get("tools")
    for tool in listed or request.get("functions") or ():
        definition = tool.get("function", tool) if isinstance(tool, dict) else None
        if isinstance(definition, dict) and definition.get("name") == name:
            return True
    return False


def _is_same_id(on_the_wire: Any, as_read: str | None) -> bool:
    """Whether two ids agree. Reading turns a number into text, and an empty id into None."""
    return ("" if on_the_wire is None else str(on_the_wire)) == (as_read or "")


def _read_reply(api: Api, reply: Json) -> tuple[list[ChatMessage], bool]:
    """A reply as chat messages, and whether it has items of an unknown kind that may hold calls."""
    try:
        messages, is_partial = as_chat([reply]), False
    except FieldError:
        known = [item for item in api.items(reply) if chat_form(api.with_items(reply, [item]))]
        messages, is_partial = as_chat([api.with_items(reply, known)]), len(known) < len(api.items(reply))
    if not messages or messages[0].is_result:
        messages.insert(0, ChatMessage("assistant"))
    return messages, is_partial or any(message.unread_calls for message in messages)
