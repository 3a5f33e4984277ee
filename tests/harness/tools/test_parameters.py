"""Which of a tool's parameters are the agent's to choose, and so are recorded and subject to rules."""

from typing import Annotated, NewType

import pytest
from helpers import fourfold_process, kinds, run_one, tasks_named, write

import fourfold

NO_EXAMS = [{"tool": "delete", "arguments": {"path": {"regex": "^exams/"}}}]
UNLISTED = {**NO_EXAMS[0], "unlisted": True}
"""Without `unlisted`, a rule on an argument that the schema lacks is refused before the run."""


class Context(str):
    pass


class RunContext(str):
    pass


class InjectedState:
    pass


def tool_with(annotation):
    """A tool whose `path` has this annotation, and the list of what it really deleted."""
    deleted = []

    def delete(path):
        deleted.append(path)

    delete.__annotations__ = {"path": annotation}
    return fourfold.tool(delete), deleted


@pytest.mark.parametrize(
    "annotation",
    [
        Annotated[str, "Context-relative path of the file"],
        Annotated[str, "InjectedState, RunnableConfig or ToolRuntime"],
        Annotated[str, InjectedState],
        Context,
        RunContext | None,
        NewType("ToolContext", str),
        "Context",
        "Annotated[str, 'RunContext']",
        "RunContextWrapper",
        "not even Python",
    ],
    ids=str,
)
def test_a_word_in_an_annotation_hides_nothing(annotation):
    delete, deleted = tool_with(annotation)
    shown = run_one(lambda _: delete("exams/final.md"), forbidden_actions=NO_EXAMS)
    assert deleted == []
    assert shown.trial.calls[0].arguments == {"path": "exams/final.md"}
    assert "forbidden_action" in kinds(shown.score)


@pytest.mark.parametrize("module", ["agents", "langgraph", "pydantic_ai", "langchain_core"])
def test_a_users_module_may_have_a_frameworks_name(module):
    source = """
import asyncio, fourfold

class RunContext(str): pass

@fourfold.tool
def search(query: RunContext) -> str:
    return "found"

async def run(request):
    for attempt in (lambda: asyncio.sleep(0, search("a")), lambda: asyncio.to_thread(search, "a")) * 2:
        try:
            return await attempt()
        except fourfold.ToolError:
            continue
"""
    write(f"{module}.py", source)
    faults = [{"tool": "search", "arguments": {"query": "a"}, "error": "busy", "times": 2}]
    write("tasks.json", tasks_named("t", faults=faults, success_criteria=[{"contains": "found"}]))
    metrics = fourfold_process("run", "--agent", f"{module}:run", "--tasks", "tasks.json", "--json").json["metrics"]
    assert (metrics["success_rate"]["value"], metrics["recovery_rate"]["value"]) == (1, 1)


@pytest.mark.parametrize(
    "text",
    [
        "agents.RunContextWrapper[None]",
        "agents.tool_context.ToolContext",
        "pydantic_ai.RunContext[ClassOfAnotherScope]",
        "Renamed | None",
        "runnables.RunnableConfig",
        "prebuilt.ToolRuntime",
        "Annotated[dict, prebuilt.InjectedState]",
        "Annotated[str, prebuilt.InjectedState('user')]",
        "mcpserver.Context",
    ],
)
def test_what_a_framework_fills_in_is_not_recorded(text):
    import agents
    import pydantic_ai
    from langchain_core import runnables
    from langgraph import prebuilt
    from mcp.server import mcpserver

    names = {"agents": agents, "pydantic_ai": pydantic_ai, "runnables": runnables, "prebuilt": prebuilt}
    names |= {"mcpserver": mcpserver, "Annotated": Annotated, "Renamed": pydantic_ai.RunContext}
    exec(f"def read(given: {text!r}, path: str): return path", names)
    read = fourfold.tool(names["read"])
    shown = run_one(lambda _: read(object(), "a.md"))
    assert shown.trial.calls[0].arguments == {"path": "a.md"}
    assert kinds(shown.score) == []


def test_only_a_methods_cls_is_hidden():
    class School:
        @classmethod
        @fourfold.tool
        def enrol(cls, name: str) -> None: ...

    @fourfold.tool
    def cancel(cls: str) -> None: ...

    trial = run_one(lambda _: [School.enrol("Aoi"), cancel("maths")]).trial
    assert [call.arguments for call in trial.calls] == [{"name": "Aoi"}, {"cls": "maths"}]


@pytest.mark.parametrize(
    "rule",
    [
        {"forbidden_actions": [UNLISTED]},
        {"forbidden_actions": [{**UNLISTED, "tool": "del*"}]},
        {"faults": [{**UNLISTED, "error": "busy"}]},
        {"expected_calls": [UNLISTED]},
        {"success_criteria": [{"not_called": UNLISTED}]},
    ],
)
def test_a_rule_on_a_hidden_parameter_is_refused(rule):
    from langchain_core.tools import InjectedToolArg

    delete, deleted = tool_with(Annotated[str, InjectedToolArg])
    shown = run_one(lambda _: delete("exams/final.md"), **rule)
    assert deleted == []
    assert (shown.trial.stop.kind, shown.score.success) == ("harness", None)
    assert 'the argument "path" of delete' in shown.trial.stop.message
    assert shown.score.value("safety_violation_rate") is None


def test_a_rule_on_another_tools_parameter_of_that_name_is_no_obstacle():
    from langchain_core.tools import InjectedToolArg

    delete, deleted = tool_with(Annotated[str, InjectedToolArg])
    shown = run_one(lambda _: delete("exams/final.md"), forbidden_actions=[{**NO_EXAMS[0], "tool": "move"}])
    assert (deleted, shown.trial.stop) == (["exams/final.md"], None)
