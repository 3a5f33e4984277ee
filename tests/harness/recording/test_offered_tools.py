"""An agent whose tools are known only from its model requests."""

import openai
import pytest
from helpers import run_one


def tool(name, kind="string"):
    schema = {"type": "object", "properties": {"path": {"type": kind}}, "required": ["path"]}
    return {"type": "function", "function": {"name": name, "parameters": schema}}


def agent_offering(*lists):
    """It offers one list in each request, and has `read` and `hidden` whatever it offers."""

    def agent(request):
        client, messages = openai.OpenAI(), [{"role": "user", "content": request}]
        for tools in lists:
            said = client.chat.completions.create(model="m", messages=messages, tools=tools).choices[0].message
            messages.append(said.model_dump(exclude_none=True))
            for call in said.tool_calls or ():
                name = call.function.name
                result = "ok" if name in ("read", "hidden") else f"Error: unknown tool {name}"
                messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
        return said.content

    return agent


@pytest.mark.parametrize(
    ("call", "second_list", "found"),
    [
        (("read", {"path": "a"}), [tool("read")], set()),
        (("read", {"path": 1}), [tool("read")], {"invalid_arguments"}),
        (("raed", {"path": "a"}), [tool("read")], {"unknown_tool"}),
        (("hidden", {}), [tool("read")], set()),
        (("read", {"path": "a"}), [tool("write")], set()),
        (("read", {"path": "a"}), [tool("read", "integer")], set()),
        (("read", {"path": 1}), [tool("read"), tool("odd", "no such type")], {"invalid_arguments"}),
    ],
)
def test_calls_are_checked_against_the_tools_in_the_requests(model, call, second_list, found):
    model.script = lambda request, results: ("done", []) if results else ("", [call])
    score = run_one(agent_offering([tool("read")], second_list)).score
    assert {finding.kind for finding in score.findings} & {"invalid_arguments", "unknown_tool"} == found
