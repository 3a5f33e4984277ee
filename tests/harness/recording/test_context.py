"""The context that a model was given, as `show`, reviewers and the judge see it."""

import json

import anthropic
import openai
import pytest
from helpers import fourfold_cli, kinds, run_one, write
from judging import asked, exported, judge_server, lenient
from sdk_agents import APIS, notes, sdk_agent, turns
from span_builders import agent, chat, otlp

import fourfold
from fourfold.views.html.timeline import timeline

POLICY = "Policy 7: returns are free for 30 days."


def every_view(run_id):
    """The trial's text in the terminal, in a sheet, on a page and in the judge's request."""
    shown = fourfold.show(run_id)
    page = " ".join(item.row.text + (item.row.result or "") for item in timeline(shown.trial, (), ()))
    requests = []
    with judge_server(lambda request: requests.append(request) or lenient(request)):
        assert fourfold_cli("judge", run_id, "--sheet", "--yes").code == 0
    judged = asked(requests[0])
    terminal = fourfold_cli("show", run_id, "--full").out
    return [terminal, exported(run_id=run_id)[0]["timeline"], page, str(judged["trial"]["timeline"])]


@pytest.mark.parametrize("api", APIS)
def test_system_text_stands_once_and_the_dialogue_is_not_repeated(model, api, key):
    model.script = turns([("read", "a")], [("read", "b")])
    agent = sdk_agent(api, notes(guarded=True)[0], prompt=lambda: f"{POLICY}\nUse {key}")
    run_one(agent, options={"run_id": "v1"})
    for text in every_view("v1"):
        assert (text.count(POLICY), text.count("Do it"), text.count("text of a")) == (1, 1, 2)
        assert key not in text


def retrieving_agent(request):
    said = [{"role": "user", "content": f"Documents:\n{POLICY}\n{'Filler. ' * 30}\nQuestion: {request}"}]
    return openai.OpenAI().chat.completions.create(model="gpt-4o-mini", messages=said).choices[0].message.content


def test_pasted_documents_stand_once_and_are_hidden_from_a_mixed_review(model):
    model.script = turns()
    for run_id in ("v1", "v2"):
        run_one(retrieving_agent, options={"run_id": run_id}, user={"replies": ["And shoes?"]})
    assert [text.count(POLICY) for text in every_view("v1")] == [1] * 4
    assert "[…]\n    Question: And shoes?" in exported()[0]["timeline"]
    assert "Documents" not in str(exported("--against", "v2"))


def test_document_blocks_and_results_that_no_call_gave_are_context(model):
    model.script = turns()

    def agent(request):
        document = {"type": "document", "source": {"type": "text", "media_type": "text/plain", "data": POLICY}}
        image = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AAAA"}}
        said = [
            {"role": "user", "content": [document, image, {"type": "text", "text": request}]},
            {"role": "assistant", "content": [{"type": "tool_use", "id": "x", "name": "recall", "input": {}}]},
            {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "x", "content": "Member M-77"}]},
        ]
        anthropic.Anthropic().messages.create(model="claude-haiku-4-5", max_tokens=9, messages=said)
        return "Free."

    shown = str(run_one(agent))
    assert (POLICY in shown, "Member M-77" in shown, "AAAA" in shown) == (True, True, False)


def test_a_trace_keeps_the_documents_around_a_request():
    root = agent("a", input__value="Is it free?")
    spans = [root, chat("b", "a", 1, [f"{POLICY}\nQuestion: Is it free?"], "Yes.")]
    fourfold.import_run(write("trace.json", json.dumps(otlp(spans))), "v1")
    assert fourfold.show("v1").trial.request == "Is it free?"
    assert [text.count(POLICY) for text in every_view("v1")] == [1] * 4


@pytest.mark.parametrize(("document", "invented"), [("Her order is ORD-4821.", False), ("See ORD-1007.", True)])
def test_an_identifier_in_a_traces_context_is_not_invented(document, invented):
    call = {"type": "tool_call", "id": "c", "name": "refund", "arguments": {"order_id": "ORD-4821"}}
    said = [{"role": "assistant", "parts": [call]}]
    turn = chat("b", "a", 1, [f"{document}\nRefund me"], gen_ai__output__messages=said)
    trace = write("trace.json", json.dumps(otlp([agent("a", input__value="Refund me"), turn])))
    assert ("invented_value" in kinds(fourfold.show(trace).score)) == invented
