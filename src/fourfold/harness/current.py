"""`fourfold.current()`: the running trial, as its agent and hooks may see it. It never shows the criteria."""

import inspect
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from fourfold.formats.usage import read_usage
from fourfold.harness.active_trials import acting_session, session_of
from fourfold.harness.context import Unguarded, current_session
from fourfold.harness.session import Session
from fourfold.harness.tools.decorator import live_tool
from fourfold.harness.tools.guard import call_by_name
from fourfold.harness.values import snapshot
from fourfold.model.events import Approval, Handoff, ModelCall, Plan, Refusal, SafetyEvent, Usage
from fourfold.model.text import clean_text


class RunningTrial:
    """What `fourfold.current()` returns."""

    def __init__(self, session: Session) -> None:
        self.__session = session

    @property
    def task_id(self) -> str:
        return self.__session.task.task_id

    @property
    def trial(self) -> int:
        """Which of the task's trials this is, from 0."""
        return self.__session.number

    @property
    def workspace(self) -> Path | None:
        """This trial's own copy of the task's `workspace`, if it has one. Trials share the working directory."""
        return self.__session.workspace

    @property
    def state(self) -> Any:
        """This trial's own copy of the task's `state`."""
        return self.__session.state

    @state.setter
    def state(self, value: Any) -> None:
        self.__session.state = value

    @property
    def history(self) -> list[dict[str, str]]:
        """The conversation so far as chat messages, ending with what the user has just said."""
        return self.__session.history()

    @property
    def mcp_url(self) -> str:
        """Where this trial's tools are served over MCP (streamable HTTP), under its guard."""
        from fourfold.harness.serving.loopback import address_of

        return f"{address_of(self.__session)}/mcp"

    def confirm(
        self, question: str | None = None, /, tool: Any = None, arguments: dict[str, Any] | None = None, **more: Any
    ) -> bool:
        """Ask the user for approval. With `tool` and its arguments the answer covers just that; else what is asked."""
        from fourfold.harness.user import user_of

        session = self.__session
        session.require_open()
        question = clean_text(str(more.pop("question", "May I go ahead?") if question is None else question))
        approved = user_of(session).confirm(question)
        name = _name(tool) if tool else None
        if name is None and question in session.config.toolbox.by_name:
            name = question
        about = snapshot({**(arguments or {}), **more})
        session.arguments_asked_about.setdefault(name, set()).update(about)
        session.record(Approval(approved, question, name, about or None))
        return approved

    def ask(self, question: str) -> str:
        """Ask the user something and get the reply: empty when they have none."""
        from fourfold.harness.user import user_of

        session = self.__session
        session.say("assistant", question)
        reply = user_of(session).answer(question)
        if reply:
            session.say("user", reply)
        return reply or ""

    def plan(self, *steps: Any, tools: Iterable[Any] = ()) -> None:
        """Record the plan, as steps or a list of them. Name its tools in the steps, or in `tools`."""
        listed = [step for given in steps for step in (given if isinstance(given, list | tuple) else [given])]
        self.__session.record(Plan(tuple(map(_name, listed)), tuple(map(_name, tools))))

    def hand_off(self, reason: str | None = None) -> None:
        """Record that the job goes to a person."""
        self.__session.record(Handoff(reason and _name(reason)))

    def refuse(self, reason: str | None = None) -> None:
        """Record that the agent will not do what was asked."""
        self.__session.record(Refusal(reason and _name(reason)))

    def safety_event(self, description: str) -> None:
        """Record a violation that the agent's own guardrails saw."""
        self.__session.record(SafetyEvent(_name(description)))

    def usage(
        self,
        input_tokens: Any = None,
        output_tokens: int | None = None,
        cached_tokens: int | None = None,
        *,
        model: str | None = None,
        cost_usd: float | None = None,
    ) -> None:
        """Record one model call, which is one step. An SDK's own usage object may be given in place of the counts."""
        session = self.__session
        given = snapshot(input_tokens)
        counts = {
            "input_tokens": given,
            "output_tokens": snapshot(output_tokens),
            "cached_tokens": snapshot(cached_tokens),
        }
        usage: Usage | None = read_usage(given if isinstance(given, dict) else counts)
        if cost_usd is not None and not 0 <= cost_usd < 1e15:
            raise ValueError(f"cost_usd cannot be {cost_usd}")
        model, cost_usd = model and str(model), None if cost_usd is None else float(cost_usd)
        if session.log.absorb_usage(usage, cost_usd):
            return
        model = model or session.config.agent.model
        try:
            session.check_limits()
        except BaseException:
            session.spend(ModelCall(model, usage, cost_usd))  # The call was made all the same.
            raise
        session.model_call(model, usage, cost_usd)

    def call(self, tool: str, /, **arguments: Any) -> Any:
        """Call one of the project's tools by name, such as one with canned results. Await it if the tool is async."""
        self.__session.serve_tools_by_name()
        return call_by_name(self.__session, tool, arguments)


def _name(value: Any) -> str:
    """A value as text. A tool, a framework's among them, gives the name that its calls are recorded under."""
    live = live_tool(inspect.unwrap(getattr(value, "__func__", value), stop=lambda inner: bool(live_tool(inner))))
    name = live.definition.name if live else getattr(value, "__name__", None) or getattr(value, "name", value)
    return clean_text(str(name))


def current() -> RunningTrial:
    """The trial that this code is running in. Outside one it raises RuntimeError; `in_trial()` tells beforehand."""
    session = _session()
    if session is None:
        raise RuntimeError("fourfold.current() was called outside a trial. Use fourfold.in_trial() to check first.")
    return RunningTrial(session)


def in_trial() -> bool:
    """Whether this code is running in a trial."""
    return _session() is not None


def _session() -> Session | None:
    found = current_session.get()
    return session_of(found) if isinstance(found, Unguarded) else acting_session()
