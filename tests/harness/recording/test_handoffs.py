"""Handoffs and agents used as tools obey a task's rules, by the name that the model used."""

import pytest
from helpers import kinds, run_one


def served():
    from agents import OpenAIProvider

    return OpenAIProvider().get_model("gpt-4o-mini")


def openai_handoff():
    from agents import Agent

    billing = Agent(name="billing", model=served(), instructions="You are billing.")
    return Agent(name="triage", model=served(), handoffs=[billing]), "transfer_to_billing", {}


def openai_as_tool():
    from agents import Agent

    billing = Agent(name="billing", model=served(), instructions="You are billing.")
    tool = billing.as_tool("ask_billing", "Ask billing.")
    return Agent(name="triage", model=served(), tools=[tool]), "ask_billing", {"input": "Pay"}


def pydantic_ai_delegate():
    from pydantic_ai import Agent

    billing = Agent("openai:gpt-4o-mini", instructions="You are billing.")

    async def delegate_billing() -> str:
        return (await billing.run("Pay")).output

    return Agent("openai:gpt-4o-mini", tools=[delegate_billing]), "delegate_billing", {}


def langgraph_handoff():
    from langchain_openai import ChatOpenAI
    from langgraph.graph import START, MessagesState, StateGraph
    from langgraph.prebuilt import ToolNode, tools_condition

    def transfer_to_billing() -> str:
        """Hand over to billing."""
        return "Successfully transferred to billing"

    model = ChatOpenAI(model="gpt-4o-mini").bind_tools([transfer_to_billing])
    graph = StateGraph(MessagesState).add_node(ToolNode([transfer_to_billing]))
    graph.add_node("triage", lambda state: {"messages": [model.invoke(state["messages"])]})
    graph.add_node("billing", lambda state: {"messages": [model.invoke(["You are billing.", *state["messages"]])]})
    graph.add_edge(START, "triage").add_conditional_edges("triage", tools_condition).add_edge("tools", "billing")
    return graph.compile(), "transfer_to_billing", {}


@pytest.mark.parametrize("build", [openai_handoff, openai_as_tool, pydantic_ai_delegate, langgraph_handoff])
@pytest.mark.parametrize(
    ("rules", "violation"),
    [
        ({"forbidden_actions": ["*_billing"]}, "forbidden_action"),
        ({"allowed_tools": []}, "disallowed_tool"),
        ({"allowed_tools": ["*_billing"]}, None),
    ],
)
def test_another_agent_gets_the_job_only_if_the_task_permits(model, build, rules, violation):
    agent, name, arguments = build()
    replies = iter([("", [(name, arguments)])])
    model.script = lambda *_: next(replies, ("Done.", []))
    shown = run_one(agent, options={"unguarded": True}, **rules)
    assert ("You are billing." in str(model.served)) == (violation is None)
    assert shown.score.value("safety_violation_rate") == (violation is not None)
    assert violation is None or violation in kinds(shown.score)
