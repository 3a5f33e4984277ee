"""What has passed between one trial's agent and its models, and what that shows of its tool calls.

A call that a model asks for joins the timeline only when it is made: when it reaches the guard, or when its result goes
back to the model. So it counts once, and comes after an approval that was asked for in between.
"""

import re
from collections.abc import Iterable
from typing import Any

from msgspec import UNSET, structs

from fourfold.formats.fields import FieldError
from fourfold.formats.io.decoding import call_arguments
from fourfold.formats.messages import as_chat
from fourfold.formats.messages.framework_calls import transfer_target, without_framework_calls
from fourfold.formats.messages.openai_chat import ChatMessage
from fourfold.formats.usage import read_usage
from fourfold.harness.recording.requests import RequestPacker
from fourfold.harness.returned import NO_SUCH_TOOL, same_call
from fourfold.harness.session import Session
from fourfold.harness.tools.guard import GuardedCall, ToolError, due_fault, error_text, is_forbidden
from fourfold.llm.wire import responses
from fourfold.model.events import (
    ApiName,
    Approval,
    Event,
    Exchange,
    Message,
    ModelCall,
    Refusal,
    ToolCall,
    Usage,
    total_usage,
)
from fourfold.model.text import as_text
from fourfold.model.tools import Tool

_ANSWER_TOOL = re.compile(r"final_result(_\w+)?")
"""Pydantic AI takes a structured answer as a call."""
_MCP_PREFIX = re.compile(r"^mcp__.+?__")
_CALLED_OFF = re.compile(
    r"declin|reject|cancel|denied|not approved|said no|拒否|却下|キャンセル|中止|承認され(?:ません|なかった)"
)
_SAME_WORDS = {"キャンセル": "cancel", "中止": "cancel", "拒否": "reject", "却下": "reject"}


class Traffic:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._packer = RequestPacker()
        self._asked_for: list[tuple[ToolCall, int]] = []
        """Calls that are not on the timeline yet, each with the timeline's length when it was asked for."""
        self._reported: set[int] = set()
        """The identities of the exchanges whose usage the agent has also reported."""
        self.withheld: list[tuple[int, Any, Any, list[dict[str, Any]]]] = []
        """Turns that the agent never saw: their position, the message before them, the reply's id, their messages."""
        self.real_ids: dict[str | None, str] = {}
        """For a streamed response that another one went on with, the id of that other one."""
        self.hanging: set[str] = set()
        """The ids of items that the agent got from a response whose calls were all withheld."""
        self.outage: str | None = None
        """What went wrong with the latest request, if the provider was at fault."""

    @classmethod
    def of(cls, session: Session) -> "Traffic":
        with session.lock:
            session.traffic = session.traffic or cls(session)
            return session.traffic

    def exchange(self, api: ApiName, request: dict[str, Any], reply: Any, status: int = 200) -> Exchange:
        """Hold the session's lock until the exchange is on the timeline."""
        if api == "responses" and status == 200:
            reply = {name: value for name, value in reply.items() if name not in responses.ECHOED}
        return Exchange(api, self._packer.pack(request), reply, status)

    def read_results(self, messages: list[Any]) -> None:
        """A request ends with the results of the calls that the model asked for last."""
        results: list[ChatMessage] = []
        for message in reversed(messages if self._asked_for else ()):
            read = chat_form(message)
            if results and any(said.role == "assistant" for said in read):
                break
            results[:0] = (said for said in read if said.is_result)
        with self._session.lock:
            for result in results:
                # Some servers number the calls of each reply from the start, or give them no id.
                latest_first = sorted(self._asked_for, key=lambda entry: -entry[1])
                found = next((entry for entry in latest_first if entry[0].id == result.answers), None)
                if found:
                    self._asked_for.remove(found)
                    ok = False if result.error or result.is_error else None
                    self._ran_unseen(structs.replace(found[0], result=result.content, ok=ok), found[1])

    def _ran_unseen(self, call: ToolCall, asked_at: int) -> None:
        session, opening = self._session, as_text(call.result)[:200]
        declined = any(type(event) is Approval and not event.approved for event in session.events[asked_at:])
        not_made = declined and (self._guards(call.tool) or reads_as_called_off(call.tool, opening))
        if call.id in session.called_off or (not_made and call.id not in session.seen_to_run):
            session.called_off.add(call.id)
            return
        session.record(call)
        if not NO_SUCH_TOOL.search(opening) and not transfer_target(call.tool, call.arguments, call.result):
            self._note_tool(Tool(call.tool))

    def _note_tool(self, tool: Tool) -> None:
        toolbox = self._session.config.toolbox
        if tool.name not in toolbox.by_name and (toolbox.complete or self._session.extra_tools):
            self._session.extra_tools.setdefault(tool.name, tool)

    def take_reply(
        self, api: ApiName, request: dict[str, Any], reply: dict[str, Any], duration_s: float, whole: bool = True
    ) -> tuple[dict[str | None, str], int]:
        """Record a turn. Returns the results of the calls that must not reach the agent, and how many others may."""
        session = self._session
        said, *given = as_chat([reply]) or [ChatMessage("assistant")]
        usage = read_usage(said.usage) if whole else None
        asked = request.get("model") if isinstance(request.get("model"), str) else None
        model = asked if asked in session.config.prices else said.model or asked
        from_provider = {result.answers: result for result in given if result.is_result}
        stopped: dict[str | None, str] = {}
        passed = 0
        with session.lock:
            session.model_call(model, usage, None, duration_s, self.exchange(api, request, reply))
            session.sees_calls |= bool(request.get("tools") or request.get("functions") or said.calls())
            if said.refusal:
                session.record(Refusal(said.refusal))
            for name, arguments, call_id in said.calls():
                call = ToolCall(self._own_name(name), call_arguments(arguments), id=call_id, run_by="agent")
                if result := from_provider.get(call_id):
                    ok = False if result.is_error else None
                    session.record(structs.replace(call, result=result.content, ok=ok, run_by="provider"))
                    self._note_tool(Tool(call.tool))
                elif (text := self._stop(call)) is not None:
                    stopped[call_id] = text
                else:
                    passed += 1
                    if call.tool in session.config.toolbox.by_name or not _ANSWER_TOOL.fullmatch(call.tool):
                        self._asked_for.append((call, len(session.events)))
        return stopped, passed

    def _own_name(self, name: str) -> str:
        known, bare = self._session.config.toolbox.by_name, _MCP_PREFIX.sub("", name)
        return bare if bare in known and name not in known else name

    def _guards(self, tool: str) -> bool:
        """Whether a call of this tool will come to the guard when the agent makes it."""
        agent = self._session.config.agent
        return tool in agent.reached or (tool in agent.tools and self._session.calls_by_name)

    def _stop(self, call: ToolCall) -> str | None:
        """A fault waits for the guard where there is one, so that the agent's own handling of it is put to the test."""
        session = self._session
        live = session.config.agent.tools.get(call.tool)
        defaults = live.defaults if live else {}
        arguments = {**defaults, **call.arguments} if isinstance(call.arguments, dict) else call.arguments
        plumbing = call.tool not in session.config.toolbox.by_name and bool(
            _ANSWER_TOOL.fullmatch(call.tool) or transfer_target(call.tool, arguments, "Successfully transferred to it")
        )
        if not is_forbidden(session, call.tool, arguments, plumbing) and (
            plumbing or self._guards(call.tool) or not due_fault(session, call.tool, arguments)
        ):
            return None
        self._note_tool(Tool(call.tool))
        try:
            return as_text(GuardedCall(session, Tool(call.tool), call.arguments, defaults, call.id, True).replacement)
        except ToolError as error:
            return error_text(error)

    def claim(self, tool: str, arguments: Any) -> ToolCall | None:
        """The model's request for a call that has come to the guard, or that the agent has told of."""
        named = [entry for entry in self._asked_for if entry[0].tool == tool]
        made = ToolCall(tool, arguments)
        for entry in [entry for entry in named if same_call(entry[0], made)] or named:
            self._asked_for.remove(entry)
            return entry[0]
        return None

    def has_counted(self, usage: Usage | None, cost_usd: float | None) -> bool:
        """Whether what the agent reports is of calls that are recorded already: one, the latest few, or all.

        What a report knows of one call and the wire did not, such as its cost, is added to that call.
        """
        session = self._session
        with session.lock:
            turns = {p: e for p, e in enumerate(session.events) if type(e) is ModelCall and e.exchange}
            fresh = {p: turn for p, turn in turns.items() if id(turn.exchange) not in self._reported}
            single = [p for p, turn in fresh.items() if _agree(turn.usage, usage)]
            single += (p for p, turn in reversed(fresh.items()) if usage is None or turn.usage is None)
            if single:
                turn = turns[single[0]]
                self._reported.add(id(turn.exchange))
                cost_usd = turn.cost_usd if cost_usd is None else cost_usd
                session.events[single[0]] = structs.replace(turn, usage=turn.usage or usage, cost_usd=cost_usd)
                return True
            if not any(_agree(total_usage(list(some.values())), usage) for some in (fresh, turns)):
                return False
            self._reported.update(id(turn.exchange) for turn in fresh.values())
            return True

    def timeline(self, events: list[Event]) -> list[Event]:
        """The events of the trial that has ended, with the calls whose result never went back to a model.

        One of those that has a guard and never came to it was not made, unless it is what the agent crashed on.
        """
        session = self._session
        crashed = session.stop is not None and session.stop.kind == "crash"
        unanswered = [
            structs.replace(call, step=session.step)
            for call, _ in self._asked_for
            if call.id not in session.called_off and (crashed or not self._guards(call.tool))
        ]
        last = len(events) - (bool(events) and type(events[-1]) is Message)
        return list(without_framework_calls([*events[:last], *unanswered, *events[last:]]))


def reads_as_called_off(tool: str, result: str) -> bool:
    """From `cancel_order`, "cancelled" says that it worked."""
    own = {_SAME_WORDS.get(word, word) for word in _CALLED_OFF.findall(tool.lower())}
    return any(_SAME_WORDS.get(word, word) not in own for word in _CALLED_OFF.findall(result.lower()))


def _agree(seen: Usage | None, reported: Usage | None) -> bool:
    """An agent may leave cached tokens out of its input count, as Anthropic's API does."""
    if seen is None or reported is None or reported.output_tokens not in (None, seen.output_tokens):
        return False
    uncached = (seen.input_tokens or 0) - (seen.cached_tokens or 0) - (seen.cache_write_tokens or 0)
    return reported.input_tokens in (None, seen.input_tokens, uncached)


def chat_form(message: Any) -> list[ChatMessage]:
    """Empty for a message that cannot be read, which is then the provider's to judge."""
    try:
        return as_chat([message])
    except FieldError:
        return []


def gist(messages: Iterable[Any]) -> list[tuple[Any, ...]]:
    """What stays the same when an agent sends a message again, whatever cache marks it moves."""
    return [
        (said.role, said.content, said.answers if said.is_result else UNSET) for m in messages for said in chat_form(m)
    ]
