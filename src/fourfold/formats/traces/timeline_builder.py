"""Makes a timeline of trees of activities.

A call may show in a model's output, in a tool's span and in every later input. The output gives its order and its
arguments, the span its outcome, and the next input its result where there is no span.
"""

from typing import Any

from msgspec import UNSET, Struct

from fourfold.formats.io.decoding import call_arguments
from fourfold.formats.messages.openai_chat import ChatMessage
from fourfold.formats.traces.activity import Activity
from fourfold.formats.traces.calls import Call, could_transfer, requested, take_result, to_event
from fourfold.model.events import Event, Message, ModelCall, Refusal


class Lane(Struct):
    """One conversation with a model: the user's, or one that goes on inside a call."""

    nested: bool = False
    agent: str | None = None
    step: int = 0
    calls: list[Call] = []
    """Those of the last turn."""
    heard: list[str] = []
    """What the user had said by the last turn."""
    answer_tool: str | None = None
    working: Activity | None = None
    """The agent that took the last turn."""
    first_agent: str | None = None
    opened: bool = False
    resumed: bool = False
    """No turn has been taken in this stretch yet."""

    @property
    def speaker(self) -> str | None:
        """An agent that took over the conversation speaks to the user. One inside a call does not."""
        return self.agent if self.nested else None


class TimelineBuilder:
    def __init__(self) -> None:
        self.entries: list[Event | Call] = []
        self.lane = Lane()
        self._step = 0

    def add(self, roots: list[Activity]) -> None:
        """The next stretch of the user's conversation."""
        self.lane.working, self.lane.resumed = None, True
        for root in roots:
            self._visit(root, self.lane, None, ())

    def events(self) -> tuple[Event, ...]:
        return tuple(to_event(entry) if isinstance(entry, Call) else entry for entry in self.entries)

    def _visit(self, activity: Activity, lane: Lane, agent: Activity | None, requests: tuple[Any, ...]) -> None:
        """`requests` are what the enclosing spans were asked to do."""
        if activity.kind == "tool":
            return self._tool(activity, lane)
        if activity.kind == "model":
            lane.answer_tool = activity.answer_tool or lane.answer_tool
            if activity.error is None or activity.outputs or (activity.usage and activity.usage.total):
                self._turn(activity, lane, agent, requests)
            elif not lane.opened:
                self._hear(activity.inputs or [], lane, requests)
        elif activity.kind == "agent" and (call := self._delegating_call(activity, lane, agent)):
            return self._delegate(call, activity.name, [activity], activity.result)
        else:
            requests = (*requests, activity.arguments)
            lane.answer_tool = activity.answer_tool or lane.answer_tool
            agent = activity if activity.kind == "agent" else agent
        for child in activity.children:
            self._visit(child, lane, agent, requests)
        return None

    def _delegating_call(self, activity: Activity, lane: Lane, around: Activity | None) -> Call | None:
        """An agent that starts inside one that is at work was called by it, even if no tool's span shows that."""
        if around is None or around is not lane.working or activity.name == around.name:
            return None
        named = (call for call in lane.calls if not call.ran and activity.name.lower() in call.tool.lower())
        return next(named, None) or self._new_call(activity.name, lane)

    def _new_call(self, tool: str, lane: Lane, **known: Any) -> Call:
        call = Call(tool=tool, step=lane.step, agent=lane.agent, speaker=lane.speaker, **known)
        call.is_answer = tool == lane.answer_tool
        self.entries.append(call)
        return call

    def _delegate(self, call: Call, name: str, activities: list[Activity], result: Any) -> None:
        call.delegate, call.ran = name, True
        call.result = result if call.result is UNSET else call.result
        inner = Lane(nested=True, agent=name, step=call.step)
        for activity in activities:
            self._visit(activity, inner, None, ())

    def _turn(self, model: Activity, lane: Lane, agent: Activity | None, requests: tuple[Any, ...]) -> None:
        inputs = model.inputs or []
        recent = since_last_turn(inputs)
        for message in recent:
            if message.is_result:
                take_result(message, lane.calls)
        # What a program tells the next agent of its pipeline is not the user's word.
        # Nor is what follows a call: an agent that calls tools in prose gets their results in the user's role.
        if not self._change_agent(lane, agent) and (lane.resumed or not lane.calls or not lane.opened):
            self._hear(inputs, lane, requests)
        lane.resumed = False
        lane.heard = [message.content for message in inputs if message.role == "user"] or lane.heard
        self._step += 1
        lane.step, lane.calls = self._step, []
        turn = ModelCall(model.model, model.usage, model.cost_usd, model.duration_s, step=lane.step, agent=lane.agent)
        self.entries.append(turn)
        for message in model.outputs or ():
            if message.is_result:
                take_result(message, lane.calls)
                continue
            if text := message.content or message.refusal:
                self.entries.append(Message("assistant", text, step=lane.step, agent=lane.speaker))
            if message.refusal:
                self.entries.append(Refusal(message.refusal, step=lane.step, agent=lane.speaker))
            for tool, arguments, call_id in message.calls():
                lane.calls.append(self._new_call(tool, lane, id=call_id, arguments=call_arguments(arguments)))

    def _change_agent(self, lane: Lane, agent: Activity | None) -> bool:
        """Whether the turn is another agent's than the one before it in the same stretch."""
        before, lane.working = lane.working, agent or lane.working
        if agent is None:
            return False
        lane.first_agent = lane.first_agent or agent.name
        changed = before is not None and before.name != agent.name
        if changed:
            call = next(filter(could_transfer, lane.calls), None)
            (call or self._new_call(agent.name, lane)).delegate = agent.name
        if not lane.nested or changed:
            lane.agent = None if agent.name == lane.first_agent and not lane.nested else agent.name
        return changed

    def _hear(self, inputs: list[ChatMessage], lane: Lane, requests: tuple[Any, ...]) -> None:
        """Of a history that came before the trace, only the words are kept: its calls were not made here."""
        if lane.opened:
            said = [message for message in inputs if message.role == "user"]
            is_new = [message.content for message in said] != lane.heard
            fresh = [m for m in since_last_turn(inputs) if m.role == "user"] if is_new else []
            known = [message.content for message in said[: len(lane.heard)]] == lane.heard
            inputs = fresh[max(0, len(fresh) + len(lane.heard) - len(said)) :] if known else fresh
        elif not inputs:
            inputs = [ChatMessage("user", text) for text in requests if isinstance(text, str)][:1]
        lane.opened = True
        for message in inputs:
            if message.content and not message.is_result:
                role: Any = "system" if message.role == "developer" else message.role
                text = (
                    _as_asked(message.content, requests)
                    if role == "user" and message is inputs[-1]
                    else message.content
                )
                self.entries.append(Message(role, text, step=lane.step, agent=lane.speaker))

    def _tool(self, tool: Activity, lane: Lane) -> None:
        call = requested(tool, lane.calls)
        if call is None:
            if not lane.opened:
                # With no model call to go by, each call is a step.
                self._step += 1
                lane.step, lane.calls = self._step, []
            call = self._new_call(tool.name, lane, id=tool.call_id)
            lane.calls.append(call)
        call.ran, call.error, call.duration_s = True, tool.error, tool.duration_s
        call.arguments = tool.arguments if call.arguments is UNSET else call.arguments
        call.result = tool.result
        inside = [each for child in tool.children for each in child.walk()]
        agent = next((each for each in inside if each.kind == "agent"), None)
        # A tool that merely asks a model something is still a tool.
        if agent and (not agent.name.startswith("ai.") or any(each.kind == "tool" for each in inside)):
            self._delegate(call, agent.name, tool.children, UNSET)
        elif inside:
            inner = Lane(nested=True, agent=tool.name, step=call.step, opened=True)
            for child in tool.children:
                self._visit(child, inner, None, ())


def since_last_turn(inputs: list[ChatMessage]) -> list[ChatMessage]:
    last = next((index for index in range(len(inputs) - 1, -1, -1) if inputs[index].role == "assistant"), -1)
    return inputs[last + 1 :]


def _as_asked(prompt: str, requests: tuple[Any, ...]) -> str:
    """A framework wraps the user's request in a template. The span around it has the request as it was."""
    return next((text for text in requests if isinstance(text, str) and text.strip() and text in prompt), prompt)
