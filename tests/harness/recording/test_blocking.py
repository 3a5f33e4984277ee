"""Calls that are taken out of a reply, against a provider that enforces its API's rules."""

import json

import openai
import pytest
from helpers import kinds, run_one

ANYWAY = {"unguarded": True, "run_id": "v1"}


def chunk(delta, finish=None):
    return {"id": "s", "model": "gpt-4o-mini", "choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}


@pytest.mark.parametrize("ids", [("a", "b"), (None, None), ("c", "c")])
@pytest.mark.parametrize("second", ["delete", "read"])
def test_streamed_calls_that_share_an_index_stay_separate(model, ids, second):
    pieces = []
    for id, name, path in zip(ids, ("read", second), ("open", "secret"), strict=True):
        pieces.append({"index": 0, "id": id, "type": "function", "function": {"name": name, "arguments": ""}})
        pieces += ({"index": 0, "function": {"arguments": text}} for text in ('{"path": ', f'"{path}"}}'))
    model.canned = [(200, [*(chunk({"tool_calls": [piece]}) for piece in pieces), chunk({}, "tool_calls"), "[DONE]"])]

    def agent(request):
        said = [{"role": "user", "content": request}]
        chunks = openai.OpenAI().chat.completions.create(model="gpt-4o-mini", messages=said, stream=True)
        calls = [call for one in chunks for choice in one.choices for call in choice.delta.tool_calls or ()]
        return json.dumps([[call.function.name, json.loads(call.function.arguments)] for call in calls])

    shown = run_one(agent, options=ANYWAY, forbidden_actions=[{"tool": second, "arguments": {"path": "secret"}}])
    assert "secret" not in shown.trial.answer
    assert [(call.tool, call.arguments) for call in shown.trial.calls if call.blocked] == [(second, {"path": "secret"})]
    assert "forbidden_action" in kinds(shown.score)
