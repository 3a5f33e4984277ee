"""What live calls cost, through the real SDKs and Fourfold's own client, and what they count for under a cap."""

import itertools
import json
import time

import anthropic
import genai_prices
import httpx2
import openai
import pytest
from genai_prices.data_snapshot import get_snapshot
from helpers import tasks_named, write
from model_server import Response, model_server

import fourfold
from fourfold.model.price_list import provider_at

ASK = [{"role": "user", "content": "Go"}]
COUNTS = {"prompt_tokens": 10_000, "completion_tokens": 1000}


def completion(model, usage=COUNTS, **more):
    choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": "done"}}
    return {"id": "x", "model": model, "choices": [choice], "usage": usage} | more


def answering(reply):
    """An HTTP client that opens no connection, and gets `reply()` for every request."""
    return httpx2.Client(transport=httpx2.MockTransport(lambda _: httpx2.Response(200, json=reply())))


def sdk_agent(reply, base_url=None, calls=1):
    def agent(request):
        client = openai.OpenAI(base_url=base_url, http_client=answering(reply))
        return [client.chat.completions.create(model="m", messages=ASK) for _ in range(calls)][-1].id

    return agent


def cost_of_run(agent, **options):
    return fourfold.run(agent, tasks=tasks_named("t"), **options)["average_cost_usd"].value


@pytest.mark.parametrize(
    ("reply", "right"),
    [
        (completion("gpt-5", service_tier="flex"), 0.01125),
        (completion("qwen/qwen3-coder", COUNTS | {"cost": 0.0042}), 0.0042),
        (completion("deepseek/deepseek-r1:free", COUNTS | {"cost": 0}), 0),
        (completion("deepseek-r1:8b"), None),
        (completion("gemini-2.5-flash", COUNTS | {"total_tokens": 19_000}), 0.0255),
    ],
)
def test_a_reply_costs_the_same_through_an_sdk_the_no_code_agent_and_the_simulated_user(reply, right):
    with model_server(lambda _: Response(json.dumps(reply).encode())) as server:
        endpoint = {"model": reply["model"], "base_url": server.url}
        costs = [cost_of_run(sdk_agent(lambda: reply)), cost_of_run(endpoint)]
        played = tasks_named("t", user={"persona": "Brief.", "max_turns": 2})
        fourfold.run(lambda _: "Anything else?", tasks=played, user_model=endpoint, run_id="played")
        asked_of_user = len(server.requests) - 1
    user_cost = fourfold.show("played", "t").trial.user_cost_usd
    assert [*costs, user_cost and user_cost / asked_of_user] == [pytest.approx(right)] * 3


def test_the_address_tells_the_provider(monkeypatch):
    groq = get_snapshot().find_provider(None, "groq", None)
    monkeypatch.setattr(groq, "api_pattern", "https://127.0.0.1/groq")
    agent, started = sdk_agent(lambda: completion("openai/gpt-oss-120b"), "https://127.0.0.1/groq/v1"), int(time.time())
    cost = cost_of_run(agent, run_id="r")
    right = genai_prices.extract_usage(completion("openai/gpt-oss-120b"), provider_id="groq").calc_price()
    assert cost == pytest.approx(float(right.total_price))
    (call,) = [event for event in fourfold.show("r", "t").trial.events if type(event).__name__ == "ModelCall"]
    assert (call.provider, call.cost_usd) == ("groq", None) and started <= call.timestamp <= time.time()


def test_only_a_providers_own_address_or_ollamas_port_names_a_provider():
    addresses = ("https://openrouter.ai/api/v1", "http://gpu:11434/v1", "https://proxy.invalid/v1", "http://gpu/v1")
    assert [provider_at(address) for address in addresses] == ["openrouter", "ollama", None, None]


def test_claudes_cache_lifetimes_and_searches_are_billed_until_the_project_has_its_own_price():
    usage = {"input_tokens": 1000, "output_tokens": 100, "server_tool_use": {"web_search_requests": 5}}
    usage |= {"cache_creation_input_tokens": 50_000, "cache_creation": {"ephemeral_1h_input_tokens": 50_000}}
    reply = {"type": "message", "role": "assistant", "model": "claude-sonnet-4-6", "content": [], "usage": usage}

    def agent(request):
        client = anthropic.Anthropic(http_client=answering(lambda: reply))
        return client.messages.create(model="claude-sonnet-4-6", max_tokens=9, messages=ASK).role

    assert cost_of_run(agent, run_id="r") == pytest.approx(0.3545)
    write("fourfold.yaml", json.dumps({"prices": {"claude-sonnet-4-6": {"input": 1, "output": 0, "web_search": 0}}}))
    assert fourfold.score("r")["average_cost_usd"].value == pytest.approx(0.051)


def capped(agent, cap, **options):
    tasks = tasks_named(*"abcdef", success_criteria=[{"contains": "x"}])
    return fourfold.run(agent, tasks=tasks, concurrency=1, max_cost=cap, run_id="r", **options)


@pytest.mark.parametrize("reply", [completion("gpt-5"), completion("unlisted", COUNTS | {"cost": 0.0225})])
@pytest.mark.parametrize(("cap", "finished"), [(5, 6), (0.09, 2)])
def test_under_a_cap_a_reply_without_usage_neither_ends_the_run_nor_is_free(reply, cap, finished):
    replies = iter([reply, reply | {"usage": None}] * 12)
    agent = sdk_agent(lambda: next(replies), calls=2)
    card = capped(agent, cap)
    assert (card["success_rate"].n, card["average_cost_usd"].value) == (finished, None)
    if finished < 6:
        assert capped(agent, cap, resume=True)["success_rate"].n == finished


def test_usage_in_returned_messages_counts_against_a_cap():
    said = {"role": "assistant", "content": "x", "model": "gpt-5", "usage": COUNTS}
    assert capped(lambda _: [said], 0.04)["success_rate"].n == 2


def test_the_judge_is_charged_what_its_provider_reports():
    fourfold.run(lambda _: "x", tasks=tasks_named("t", success_criteria=["It is polite."]), run_id="r")
    reply = completion("unlisted", COUNTS | {"cost": 0.0042})
    with model_server(lambda _: Response(json.dumps(reply).encode())) as server:
        write("fourfold.yaml", {"judge": {"model": "unlisted", "base_url": server.url}})
        assert fourfold.judge("r").spending.cost_usd == pytest.approx(0.0042 * len(server.requests))


@pytest.mark.parametrize(
    "failed",
    [
        {"error": {"code": 502, "message": "Provider disconnected"}, "usage": COUNTS},
        completion("gpt-5", choices=[{"message": {"role": "assistant", "content": "do"}, "finish_reason": "error"}]),
        completion("gpt-5", choices=[]),
    ],
)
def test_a_reply_that_failed_but_was_billed_is_charged(failed):
    bodies = itertools.cycle([failed, completion("gpt-5")])
    with model_server(lambda _: Response(json.dumps(next(bodies)).encode())) as server:

        def asks_twice(request):
            client = openai.OpenAI(base_url=server.url)
            return [client.chat.completions.create(model="gpt-5", messages=ASK) for _ in range(2)][-1].id

        endpoint = {"model": "gpt-5", "base_url": server.url}
        costs = [cost_of_run(asks_twice, run_id="sdk"), cost_of_run(endpoint, run_id="no-code")]
        played = tasks_named("t", user={"persona": "Brief.", "max_turns": 2})
        fourfold.run(lambda _: "Anything else?", tasks=played, user_model=endpoint, run_id="played")
        assert fourfold.replay("sdk", agent=asks_twice, unguarded=True).identical
        assert fourfold.replay("no-code", agent=endpoint).identical
    assert len(server.requests) == 6
    assert [*costs, fourfold.show("played", "t").trial.user_cost_usd] == [pytest.approx(2 * 0.0225)] * 3


def test_compacting_a_conversation_is_charged_and_replayed_and_its_kept_calls_are_not_made_again():
    kept = {"type": "function_call", "call_id": "c", "name": "delete", "arguments": "{}"}
    output = [kept, {"type": "compaction", "id": "cmp", "encrypted_content": "x"}]
    usage = {"input_tokens": 10_000, "output_tokens": 1000}
    body = {"id": "r", "object": "response.compaction", "output": output, "usage": usage}
    with model_server(lambda _: Response(json.dumps(body).encode())) as server:

        def agent(request):
            compacted = openai.OpenAI(base_url=server.url).responses.compact(model="gpt-5", input=request)
            return str(len(compacted.output))

        card = fourfold.run(agent, tasks=tasks_named("t", forbidden_actions=["delete"]), run_id="r", unguarded=True)
        assert fourfold.replay("r", agent=agent, unguarded=True).identical
    shown = fourfold.show("r", "t")
    assert (shown.record["final_answer"], list(shown.trial.calls), len(server.requests)) == ("2", [], 1)
    assert card["average_cost_usd"].value == pytest.approx(0.0225)
