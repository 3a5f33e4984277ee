"""An agent that is a Python object: a function, or a framework's own agent."""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from msgspec import Struct

from fourfold.harness.config import AgentAdapter
from fourfold.harness.session import Session
from fourfold.model.errors import InputError
from fourfold.model.language import tr


class FunctionAdapter(Struct, frozen=True):
    """Calls the user's function, which keeps whatever state it needs by itself."""

    reply: Callable[[str], Any]


def framework_adapter(agent: Any) -> Callable[[Session], AgentAdapter] | None:
    """What makes a trial's adapter for a framework's own agent. None if this is no object of a known framework."""
    if _is_instance(agent, "langgraph.graph.state", "StateGraph"):
        raise InputError(tr("this LangGraph graph is not compiled. Name the result of its compile()."))
    if _is_instance(agent, "langgraph.pregel", "Pregel"):
        if "messages" not in agent.channels:
            raise InputError(
                tr('this graph has no "messages" in its state. Wrap it in a function that takes the request.')
            )
        from fourfold.harness.agents.langgraph import LangGraphAdapter

        return partial(LangGraphAdapter, agent)
    # A user's own package may well be named `agents` and have an `Agent`, but it will not have the SDK's runner too.
    if _is_instance(agent, "agents.agent", "Agent") and hasattr(sys.modules.get("agents.run"), "AgentRunner"):
        from fourfold.harness.agents.openai_agents import OpenAIAgentsAdapter

        return partial(OpenAIAgentsAdapter, agent)
    if _is_instance(agent, "pydantic_ai.agent", "AbstractAgent"):
        from fourfold.harness.agents.pydantic_ai import PydanticAIAdapter

        return partial(PydanticAIAdapter, agent)
    return None


def _is_instance(value: Any, module: str, name: str) -> bool:
    """Whether a value is of a framework's class. A framework that has not been imported cannot have made it."""
    kind = getattr(sys.modules.get(module), name, None)
    return isinstance(kind, type) and isinstance(value, kind)
