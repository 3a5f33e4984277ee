"""Trials of an instant async agent with three tool calls, checked for their answer and their tools."""

import sys

# pydantic-evals goes through Logfire wherever that is installed. The plain OpenTelemetry SDK is the quicker set-up.
sys.modules["logfire"] = None

from opentelemetry import trace  # noqa: E402
from opentelemetry.sdk.trace import TracerProvider  # noqa: E402
from pydantic_evals import Case, Dataset  # noqa: E402
from pydantic_evals.evaluators import Contains, ToolCorrectness  # noqa: E402

# The tool evaluator reads spans, so they must be recorded. They are sent nowhere.
trace.set_tracer_provider(TracerProvider())
span = trace.get_tracer("agent").start_as_current_span
TOOLS = ["search", "read", "write"]


async def call(tool, text):
    with span("running tool", attributes={"gen_ai.tool.name": tool, "gen_ai.operation.name": "execute_tool"}):
        return text


async def agent(request):
    with span("agent run", attributes={"gen_ai.operation.name": "invoke_agent"}):
        for tool in TOOLS:
            await call(tool, request)
    return f"done: {request}"


cases = [Case(name=f"t{number}", inputs=f"request {number}") for number in range(int(sys.argv[1]))]
dataset = Dataset(name="instant", cases=cases, evaluators=[Contains("done"), ToolCorrectness(expected_tools=TOOLS)])
report = dataset.evaluate_sync(agent, max_concurrency=int(sys.argv[2]), progress=False)
print(
    sum(all(check.value for check in case.assertions.values()) and len(case.assertions) == 2 for case in report.cases)
)
