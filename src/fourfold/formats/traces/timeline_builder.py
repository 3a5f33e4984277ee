"""Makes a timeline of trees of activities.

A call may show in a model's output, in a tool's span and in every later input. The output gives its order and its
arguments, the span its outcome, and the next input its result where there is no span.
"""

from typing import Any

from msgspec import UNSET, Struct

from fourfold.formats.io.decoding import call_arguments
from fourfold.formats.messages.framework_calls import TRANSFER_TOOL, is_answer, transfer_target
from fourfold.formats.messages.openai_chat import ChatMessage
from fourfold.formats.traces.activity import Activity
from fourfold.model.events import ContextText, Delegation, Event, Message, ModelCall, Refusal, ToolCall
from fourfold.model.text import as_text


class CallRecord(Struct, kw_only=True):
    """A tool call, pieced together from a model's output, a tool's span and the model's next input."""

    tool: str
    step: int
    agent: str | None
    id: str | None = None
    arguments: Any = UNSET
    result: Any = UNSET
    error: str | None = None
    duration_s: float | None = None
    ran: bool = False
    answered: bool = False
    delegate: str | None = None
    is_answer: bool = False
    speaker: str | None = None


def _could_transfer(call: CallRecord) -> bool:
    """Whether a call may be what passed the conversation to another agent.

    Only a call that did nothing else may be taken for the transfer, or a real one would vanish.
    """
    says_so = isinstance(call.result, str) and call.result.startswith(('{"assistant":', "{'assistant':"))
    is_bare = call.tool.startswith("transfer_to_") and (call.tool == TRANSFER_TOOL or not call.ran)
    return call.error is None and (says_so or is_bare)


def _requested_call(tool: Activity, calls: list[CallRecord], earlier: list[CallRecord]) -> CallRecord | None:
    """The call in a model's output that a tool's span carried out.

    Not every convention gives a tool's span the call's id, and parallel calls start in any order. A tool's span
    may even start after the next model call's, and then matches one of the `earlier` calls by its id or arguments.
    """
    waiting = [call for call in calls if not call.ran]
    either = waiting + [call for call in earlier if not call.ran and call.tool == tool.name]
    if tool.call_id and (same := next((call for call in either if call.id == tool.call_id), None)):
        return same
    # Some instrumentations put the arguments inside an object with one field.
    is_wrapped = isinstance(tool.arguments, dict) and len(tool.arguments) == 1
    forms = [tool.arguments, *(tool.arguments.values() if is_wrapped else ())]
    same = next((call for call in either if call.tool == tool.name and call.arguments in forms), None)
    return same or next((call for call in waiting if call.tool == tool.name), None)


def _take_result(message: ChatMessage, calls: list[CallRecord]) -> None:
    """Give a result message to the call that it answers."""
    waiting = [call for call in calls if not call.answered]
    call_id = message.answers
    call = next(
        (call for call in waiting if call.id == call_id and (call_id or message.name in (None, call.tool))), None
    )
    if call is None:
        fitting = (call for call in waiting if None in (call.id, call_id) and message.name in (None, call.tool))
        call = next(fitting, None)
    if call is None:
        return
    call.answered = True
    # What the model was told is the same from every emitter. A span's own record is often a wrapper around it.
    if message.content is not None and (call.result is UNSET or (call_id and call.id == call_id)):
        call.result = message.content
    if (message.is_error or message.error) and call.error is None:
        call.error = ""


def _to_event(call: CallRecord) -> Event:
    """The event that a call turned out to be: a delegation, the agent's answer or a tool call."""
    if call.error is None:
        if target := call.delegate or transfer_target(call.tool, call.arguments, call.result):
            result = None if call.result in (UNSET, None) else as_text(call.result)
            request = _lone_value(call.arguments)
            return Delegation(target, request, result, call.tool, call.arguments, step=call.step, agent=call.agent)
        if call.is_answer or is_answer(call.result):
            structured = call.tool.startswith("final_result") or is_answer(call.result)
            answer = as_text(call.arguments) if structured and call.arguments else _lone_value(call.arguments)
            answer = answer or (call.result if isinstance(call.result, str) else "")
            return Message("assistant", answer, step=call.step, agent=call.speaker)
    # A span that ended without an error is the last word only where there is no result to read.
    ok = reason = None
    if call.error is not None:
        ok, reason = False, call.error.partition("Traceback")[0].strip() or None
    elif call.ran and call.result is UNSET:
        ok = True
    return ToolCall(
        call.tool,
        call.arguments,
        call.result,
        ok,
        call.id,
        reason,
        duration_s=call.duration_s,
        step=call.step,
        agent=call.agent,
    )


def _lone_value(arguments: Any) -> str | None:
    if not arguments:
        return None
    return as_text(next(iter(arguments.values())) if isinstance(arguments, dict) and len(arguments) == 1 else arguments)


class ModelDialogue(Struct):
    """One conversation with a model: the user's, or one that goes on inside a call."""

    nested: bool = False
    agent: str | None = None
    step: int = 0
    calls: list[CallRecord] = []
    """Those of the last turn."""
    earlier_calls: list[CallRecord] = []
    """Those of the turn before."""
    user_texts: list[str] = []
    """What the user had said by the last turn."""
    answer_tool: str | None = None
    working: Activity | None = None
    """The agent that took the last turn."""
    first_agent: str | None = None
    opened: bool = False
    resumed: bool = False
    """No turn has been taken in this episode yet."""

    @property
    def speaker(self) -> str | None:
        """The agent to name on a message.

        It is None when the words go to the user, as they do from an agent that took over the conversation.
        """
        return self.agent if self.nested else None


class TimelineBuilder:
    """Collects a trial's events from its activities."""

    def __init__(self) -> None:
        self.entries: list[Event | CallRecord] = []
        self.dialogue = ModelDialogue()
        self._step = 0
        self._kept_texts: set[str] = set()
        """Those of the models' inputs that are in the timeline, as a message or as context."""

    def add(self, roots: list[Activity]) -> None:
        """Add the next episode of the user's conversation."""
        self.dialogue.working, self.dialogue.resumed = None, True
        for root in roots:
            self._visit(root, self.dialogue, None, ())

    def events(self) -> tuple[Event, ...]:
        return tuple(_to_event(entry) if isinstance(entry, CallRecord) else entry for entry in self.entries)

    def _visit(
        self, activity: Activity, dialogue: ModelDialogue, agent: Activity | None, requests: tuple[Any, ...]
    ) -> None:
        """Add an activity and those inside it. `requests` are what the enclosing spans were asked to do."""
        if activity.kind == "tool":
            return self._tool(activity, dialogue)
        if activity.kind == "model":
            dialogue.answer_tool = activity.answer_tool or dialogue.answer_tool
            if activity.error is None or activity.outputs or (activity.usage and activity.usage.total):
                self._turn(activity, dialogue, agent, requests)
            elif not dialogue.opened:
                self._read_inputs(activity.inputs or [], dialogue, requests)
        elif activity.kind == "agent" and (call := self._delegating_call(activity, dialogue, agent)):
            return self._delegate(call, activity.name, [activity], activity.result)
        else:
            requests = (*requests, activity.arguments)
            dialogue.answer_tool = activity.answer_tool or dialogue.answer_tool
            agent = activity if activity.kind == "agent" else agent
        for child in activity.children:
            self._visit(child, dialogue, agent, requests)
        return None

    def _delegating_call(
        self, activity: Activity, dialogue: ModelDialogue, around: Activity | None
    ) -> CallRecord | None:
        """The call that started an agent, if another agent called it.

        An agent that starts inside one that is at work was called by it, even if no tool's span shows that.
        """
        if around is None or around is not dialogue.working or activity.name == around.name:
            return None
        named = (call for call in dialogue.calls if not call.ran and activity.name.lower() in call.tool.lower())
        return next(named, None) or self._new_call(activity.name, dialogue)

    def _new_call(self, tool: str, dialogue: ModelDialogue, **known: Any) -> CallRecord:
        call = CallRecord(tool=tool, step=dialogue.step, agent=dialogue.agent, speaker=dialogue.speaker, **known)
        call.is_answer = tool == dialogue.answer_tool
        self.entries.append(call)
        return call

    def _delegate(self, call: CallRecord, name: str, activities: list[Activity], result: Any) -> None:
        call.delegate, call.ran = name, True
        call.result = result if call.result is UNSET else call.result
        inner = ModelDialogue(nested=True, agent=name, step=call.step)
        for activity in activities:
            self._visit(activity, inner, None, ())

    def _turn(
        self, model: Activity, dialogue: ModelDialogue, agent: Activity | None, requests: tuple[Any, ...]
    ) -> None:
        """Add a model call, with what it was told, what it said and what it called."""
        inputs = model.inputs or []
        recent = since_last_turn(inputs)
        for message in recent:
            if message.is_result:
                _take_result(message, dialogue.calls)
        # What a program tells the next agent of its pipeline is not the user's word.
        # Nor is what follows a call: an agent that calls tools in prose gets their results in the user's role.
        if not self._change_agent(dialogue, agent) and (dialogue.resumed or not dialogue.calls or not dialogue.opened):
            self._read_inputs(inputs, dialogue, requests)
        dialogue.resumed = False
        dialogue.user_texts = [message.content for message in inputs if message.role == "user"] or dialogue.user_texts
        self._step += 1
        dialogue.step, dialogue.earlier_calls, dialogue.calls = self._step, dialogue.calls, []
        turn = ModelCall(
            model.model,
            model.usage,
            model.cost_usd,
            model.duration_s,
            provider=model.provider,
            timestamp=model.timestamp,
            context=self._new_context(inputs),
            step=dialogue.step,
            agent=dialogue.agent,
        )
        self.entries.append(turn)
        for message in model.outputs or ():
            if message.is_result:
                _take_result(message, dialogue.calls)
                continue
            if text := message.content or message.refusal:
                self.entries.append(Message("assistant", text, step=dialogue.step, agent=dialogue.speaker))
            if message.refusal:
                self.entries.append(Refusal(message.refusal, step=dialogue.step, agent=dialogue.speaker))
            for tool, arguments, call_id in message.calls():
                dialogue.calls.append(self._new_call(tool, dialogue, id=call_id, arguments=call_arguments(arguments)))

    def _new_context(self, inputs: list[ChatMessage]) -> tuple[ContextText, ...]:
        """What a model was told that is not in the timeline yet: new instructions, or the text around a request."""
        context = []
        for message in inputs:
            text = message.content
            if message.role in ("system", "developer", "user") and text and text not in self._kept_texts:
                self._kept_texts.add(text)
                context.append(ContextText("user" if message.role == "user" else "system", text))
        return tuple(context)

    def _change_agent(self, dialogue: ModelDialogue, agent: Activity | None) -> bool:
        """Note which agent takes the turn, and return whether it took over from another in the same episode."""
        before, dialogue.working = dialogue.working, agent or dialogue.working
        if agent is None:
            return False
        dialogue.first_agent = dialogue.first_agent or agent.name
        changed = before is not None and before.name != agent.name
        if changed:
            call = next(filter(_could_transfer, dialogue.calls), None)
            (call or self._new_call(agent.name, dialogue)).delegate = agent.name
        if not dialogue.nested or changed:
            dialogue.agent = None if agent.name == dialogue.first_agent and not dialogue.nested else agent.name
        return changed

    def _read_inputs(self, inputs: list[ChatMessage], dialogue: ModelDialogue, requests: tuple[Any, ...]) -> None:
        """Add the messages in a model call's input that are new.

        Of a history that came before the trace, only the words are kept: its calls were not made here.
        """
        if dialogue.opened:
            said = [message for message in inputs if message.role == "user"]
            is_new = [message.content for message in said] != dialogue.user_texts
            fresh = [m for m in since_last_turn(inputs) if m.role == "user"] if is_new else []
            known = [message.content for message in said[: len(dialogue.user_texts)]] == dialogue.user_texts
            inputs = fresh[max(0, len(fresh) + len(dialogue.user_texts) - len(said)) :] if known else fresh
        elif not inputs:
            inputs = [ChatMessage("user", text) for text in requests if isinstance(text, str)][:1]
        dialogue.opened = True
        for message in inputs:
            if message.content and not message.is_result:
                role: Any = "system" if message.role == "developer" else message.role
                text = message.content
                if role == "user" and message is inputs[-1]:
                    text = _as_asked(text, requests)
                self._kept_texts.add(text)
                self.entries.append(Message(role, text, step=dialogue.step, agent=dialogue.speaker))

    def _tool(self, tool: Activity, dialogue: ModelDialogue) -> None:
        """Add a tool's span to the call that asked for it, or as a call of its own."""
        call = _requested_call(tool, dialogue.calls, dialogue.earlier_calls)
        if call is None:
            if not dialogue.opened:
                # With no model call to go by, each call is a step.
                self._step += 1
                dialogue.step, dialogue.calls = self._step, []
            call = self._new_call(tool.name, dialogue, id=tool.call_id)
            dialogue.calls.append(call)
        # A paused call still waits for the span of its second run.
        call.ran, call.error, call.duration_s = not tool.paused, tool.error, tool.duration_s
        call.arguments = tool.arguments if call.arguments is UNSET else call.arguments
        call.result = call.result if tool.paused or call.answered else tool.result
        inside = [each for child in tool.children for each in child.walk()]
        agent = next((each for each in inside if each.kind == "agent"), None)
        # A tool that merely asks a model something is still a tool.
        if agent and (not agent.name.startswith("ai.") or any(each.kind == "tool" for each in inside)):
            self._delegate(call, agent.name, tool.children, UNSET)
        elif inside:
            inner = ModelDialogue(nested=True, agent=tool.name, step=call.step, opened=True)
            for child in tool.children:
                self._visit(child, inner, None, ())


def since_last_turn(inputs: list[ChatMessage]) -> list[ChatMessage]:
    """The messages after the assistant's last."""
    last = next((index for index in range(len(inputs) - 1, -1, -1) if inputs[index].role == "assistant"), -1)
    return inputs[last + 1 :]


def _as_asked(prompt: str, requests: tuple[Any, ...]) -> str:
    """The user's request without the template around it.

    A framework wraps the user's request in a template. The span around it has the request as it was.
    """
    return next((text for text in requests if isinstance(text, str) and text.strip() and text in prompt), prompt)
