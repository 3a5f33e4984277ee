"""An agent of Pydantic AI."""

from importlib import import_module
from typing import Any

from fourfold.harness.agents.approvals import ask_approval
from fourfold.harness.session import Session

_DECLINED = "The user declined this call."


class PydanticAIAdapter:
    """Keeps one trial's conversation, and asks the user about each deferred call."""

    def __init__(self, agent: Any, session: Session) -> None:
        self._agent, self._session = agent, session
        self._history: list[Any] | None = None

    async def reply(self, request: str) -> Any:
        library, session = import_module("pydantic_ai"), self._session
        result = await self._agent.run(request, message_history=self._history)
        while isinstance(result.output, library.DeferredToolRequests) and result.output.approvals:
            from_tool = bool(session.log.take_paused())
            answers = {}
            for call in result.output.approvals:
                approved = await ask_approval(
                    session, tool=call.tool_name, arguments=call.args, call_id=call.tool_call_id, from_tool=from_tool
                )
                answers[call.tool_call_id] = approved or library.ToolDenied(_DECLINED)
            decided = library.DeferredToolResults(approvals=answers)
            result = await self._agent.run(message_history=result.all_messages(), deferred_tool_results=decided)
        self._history = result.all_messages()
        return result
