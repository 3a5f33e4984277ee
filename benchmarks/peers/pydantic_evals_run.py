"""Trials of an instant agent, checked for their answer and their tools. Run it in the folder of agent.py."""

import functools
import inspect
import json
import sys
from pathlib import Path
from types import SimpleNamespace

# pydantic-evals goes through Logfire wherever that is installed. The plain OpenTelemetry SDK is the quicker set-up.
sys.modules["logfire"] = None

from opentelemetry import trace  # noqa: E402
from opentelemetry.sdk.trace import TracerProvider  # noqa: E402
from pydantic_evals import Case, Dataset  # noqa: E402
from pydantic_evals.evaluators import Contains, ToolCorrectness  # noqa: E402

# The tool evaluator reads spans, so they must be recorded. They are sent nowhere.
trace.set_tracer_provider(TracerProvider())
span = trace.get_tracer("agent").start_as_current_span


def in_span(function, name, attributes):
    async def call_async(*arguments, **keywords):
        with span(name, attributes=attributes):
            return await function(*arguments, **keywords)

    def call(*arguments, **keywords):
        with span(name, attributes=attributes):
            return function(*arguments, **keywords)

    return functools.wraps(function)(call_async if inspect.iscoroutinefunction(function) else call)


def tool(function):
    """Stands in for `fourfold.tool`. It records the tool's name alone, which is all that the evaluator needs."""
    attributes = {"gen_ai.tool.name": function.__name__, "gen_ai.operation.name": "execute_tool"}
    return in_span(function, "running tool", attributes)


sys.modules["fourfold"] = SimpleNamespace(tool=tool)
sys.path.insert(0, "")
agent = in_span(getattr(__import__("agent"), sys.argv[1]), "agent run", {"gen_ai.operation.name": "invoke_agent"})
cases = [
    Case(name=name, inputs=request, evaluators=[ToolCorrectness(expected_tools=tools)])
    for name, request, tools in json.loads(Path("cases.json").read_bytes())
]
dataset = Dataset(name="instant", cases=cases, evaluators=[Contains("done")])
report = dataset.evaluate_sync(agent, max_concurrency=int(sys.argv[2]), progress=False)
print(
    sum(all(check.value for check in case.assertions.values()) and len(case.assertions) == 2 for case in report.cases)
)
