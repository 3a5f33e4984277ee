"""An agent of the OpenAI Agents SDK."""

from importlib import import_module
from typing import Any

from fourfold.harness.agents.approvals import ask_approval
from fourfold.harness.session import Session


class OpenAIAgentsAdapter:
    """Keeps one trial's conversation. After a handoff, the new agent takes the next turn."""

    def __init__(self, agent: Any, session: Session) -> None:
        self._agent, self._session = agent, session
        self._history: list[Any] = []

    async def reply(self, request: str) -> Any:
        runner, session = import_module("agents").Runner, self._session
        max_turns = session.config.max_steps + 1  # One more than the trial's own limit, which then ends it first.
        given = [*self._history, {"role": "user", "content": request}]
        result = await runner.run(self._agent, given, max_turns=max_turns)
        while result.interruptions:
            state = result.to_state()
            for call in result.interruptions:
                if await ask_approval(session, tool=call.name, arguments=call.arguments, call_id=call.call_id):
                    state.approve(call)
                else:
                    state.reject(call)
            result = await runner.run(self._agent, state, max_turns=max_turns)
        self._agent, self._history = result.last_agent, result.to_input_list()
        # Where a tool's result ends the run, the answer is in no message.
        return result if getattr(result.new_items[-1], "type", "") == "message_output_item" else result.final_output
