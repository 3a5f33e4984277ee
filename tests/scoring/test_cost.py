"""What logged calls cost. The price library, given the same reply and provider, is the reference."""

import json
from datetime import UTC, datetime

import genai_prices
import pytest
from helpers import fourfold_cli, score_one, write

import fourfold

DATE = datetime(2026, 12, 15, 2, tzinfo=UTC)
PLAIN = {"input_tokens": 100_000, "output_tokens": 0}
HOUR = {"cache_creation_input_tokens": 100_000, "cache_creation": {"ephemeral_1h_input_tokens": 60_000}}


def called(model, usage=PLAIN, **fields):
    event = {"type": "model_call", "model": model, "usage": usage, "timestamp": DATE.timestamp()} | fields
    return {"task_id": "t", "events": [event]}


def replied(body):
    return {"task_id": "t", "messages": [{"role": "user", "content": "Go"}, body]}


def cost(record):
    return score_one(record).value("average_cost_usd")


def listed(model, provider, when=DATE, **usage):
    usage = genai_prices.Usage(**(usage or PLAIN))
    return float(genai_prices.calc_price(usage, model, provider_id=provider, genai_request_timestamp=when).total_price)


def by_modality(**counts):
    return [{"modality": modality, "tokenCount": count} for modality, count in counts.items()]


CHAT = {"prompt_tokens": 10_000, "completion_tokens": 1000}
AUDIO = {"prompt_tokens_details": {"audio_tokens": 9000}, "completion_tokens_details": {"audio_tokens": 900}}
GEMINI = {"promptTokenCount": 9000, "candidatesTokenCount": 2000, "thoughtsTokenCount": 700}
GEMINI_AUDIO = {
    "cachedContentTokenCount": 3000,
    "promptTokensDetails": by_modality(TEXT=4000, AUDIO=5000),
    "cacheTokensDetails": by_modality(TEXT=1000, AUDIO=2000),
}


@pytest.mark.parametrize(
    ("provider", "model", "usage", "context"),
    [
        ("openai", "gpt-5", CHAT | {"service_tier": "flex"}, {"service_tier": "flex"}),
        ("openai", "gpt-5", CHAT | {"service_tier": "priority"}, {"service_tier": "priority"}),
        ("openai", "gpt-5", CHAT | {"service_tier": "default"}, {"service_tier": "default"}),
        ("openai", "gpt-audio", CHAT | AUDIO, None),
        ("anthropic", "claude-sonnet-4-5", PLAIN | HOUR, None),
        ("anthropic", "claude-sonnet-4-5", PLAIN | HOUR | {"input_tokens": 150_000}, None),
        ("anthropic", "claude-sonnet-4-5", PLAIN | {"server_tool_use": {"web_search_requests": 5}}, None),
        ("anthropic", "claude-sonnet-4-5", PLAIN | HOUR | {"service_tier": "batch"}, {"processing": "batch"}),
        ("anthropic", "claude-opus-5", PLAIN | {"speed": "fast", "service_tier": "standard"}, {"speed": "fast"}),
        ("google", "gemini-2.5-pro", GEMINI | {"toolUsePromptTokenCount": 40_000, "trafficType": "ON_DEMAND"}, None),
        ("google", "gemini-2.5-flash-lite", GEMINI | GEMINI_AUDIO, None),
        ("google", "gemini-2.5-flash-image", GEMINI | {"candidatesTokensDetails": by_modality(IMAGE=1290)}, None),
        ("google", "gemini-2.5-pro", {"promptTokenCount": 50, "totalTokenCount": 50}, None),
        ("perplexity", "sonar-pro", CHAT, None),
    ],
)
def test_a_call_costs_what_the_library_makes_of_the_same_reply(provider, model, usage, context):
    body = {"model": model, "modelVersion": model, "usage": usage, "usageMetadata": usage}
    flavor = "chat" if provider == "openai" else "default"
    extracted = genai_prices.extract_usage(body, provider_id=provider, api_flavor=flavor)
    right = float(extracted.calc_price(genai_request_timestamp=DATE, price_context=context).total_price)
    assert cost(called(model, usage, provider=provider)) == pytest.approx(right)


@pytest.mark.parametrize(
    ("name", "provider", "known_as"),
    [
        ("us.anthropic.claude-sonnet-4-5-20250929-v1:0", None, ("us.anthropic.claude-sonnet-4-5-20250929", "aws")),
        ("bedrock/amazon.nova-pro-v1:0", None, ("amazon.nova-pro-v1:0", "aws")),
        ("amazon.nova-pro-v1:0", "aws.bedrock", ("amazon.nova-pro-v1:0", "aws")),
        ("models/gemini-2.5-flash", None, ("gemini-2.5-flash", "google")),
        ("models/gemini-2.5-flash", "gcp.gen_ai", ("gemini-2.5-flash", "google")),
        ("openai:gpt-4o", None, ("gpt-4o", "openai")),
        ("gpt-4.1", "azure.ai.openai", ("gpt-4.1", "azure")),
        ("litellm_proxy/openai/gpt-4o", None, ("gpt-4o", "openai")),
        ("openai/gpt-oss-120b", "groq", ("openai/gpt-oss-120b", "groq")),
        ("groq/openai/gpt-oss-120b", None, ("openai/gpt-oss-120b", "groq")),
        ("openrouter/deepseek/deepseek-chat-v3.1", None, ("deepseek/deepseek-chat-v3.1", "openrouter")),
        ("deepseek-v4-pro", "openai", ("deepseek-v4-pro", "deepseek")),
        ("claude-sonnet-4-5", "some-proxy", ("claude-sonnet-4-5", "anthropic")),
    ],
)
def test_the_price_is_that_of_the_provider_that_the_call_or_the_name_gives(name, provider, known_as):
    assert cost(called(name, provider=provider)) == pytest.approx(listed(*known_as))


@pytest.mark.parametrize(
    ("name", "provider"),
    [
        ("deepseek-r1:8b", None),
        ("deepseek-r1:8b", "openai"),
        ("mistral:latest", None),
        ("gpt-oss:20b", None),
        ("openai/gpt-oss-120b", None),
        ("ollama_chat/deepseek-r1", None),
        ("DeepSeek-R1-Distill-Qwen-7B", None),
        ("deepseek-r1", "ollama"),
        ("gpt-4o", "groq"),
    ],
)
def test_a_model_that_the_list_cannot_place_has_no_price(name, provider):
    assert cost(called(name, provider=provider)) is None


@pytest.mark.parametrize(
    ("model", "more"),
    [
        ("claude-sonnet-4-5", {"service_tier": "priority"}),
        ("claude-sonnet-4-6", {"inference_geo": "us"}),
        ("azure/gpt-5", {"service_tier": "flex"}),
        ("gpt-5", HOUR),
        ("gpt-5", {"output_audio_tokens": 5}),
        ("gpt-5", {"other_tool_uses": 1}),
        ("deepseek-v4-pro", {"web_searches": 1}),
    ],
)
def test_a_billed_unit_without_a_rate_leaves_the_cost_unknown_and_says_so(model, more):
    score = score_one(called(model, PLAIN | more))
    assert score.value("average_cost_usd") is None
    assert "was billed for something with no known price" in " ".join(map(str, score.notes))


def test_requests_made_beside_a_call_are_priced_on_their_own_and_survive_an_export():
    iterations = [
        {"type": "compaction", "input_tokens": 180_000, "output_tokens": 3500},
        {"type": "advisor_message", "model": "claude-opus-4-6", "input_tokens": 1000, "output_tokens": 0},
        {"type": "message"} | PLAIN,
    ]
    record = called("claude-sonnet-4-5", PLAIN | {"iterations": iterations})
    right = (280_000 * 3 + 3500 * 15 + 1000 * 5) / 1e6  # Together they would reach the rate for large requests.
    assert (cost(record), score_one(record).value("average_tokens")) == (pytest.approx(right), 284_500)
    write("log.jsonl", [record])
    assert cost(json.loads(fourfold_cli("export", "log.jsonl").out)) == pytest.approx(right)


def test_what_a_reply_bills_outside_its_usage_is_priced():
    searches = [{"type": "web_search_call", "id": kind, "action": {"type": kind}} for kind in ("search", "open_page")]
    response = {"object": "response", "model": "gpt-5", "service_tier": "flex", "output": searches, "usage": PLAIN}
    assert cost(replied(response)) == pytest.approx(0.0625 + 0.01)
    grounded = {"content": {"parts": [{"text": "Hi"}]}, "groundingMetadata": {"webSearchQueries": ["a", "b"]}}
    for model, billed in (("gemini-2.5-pro", 1), ("gemini-3.8-flash", 2)):
        body = {"modelVersion": model, "candidates": [grounded], "usageMetadata": GEMINI}
        usage = {"input_tokens": 9000, "output_tokens": 2700, "web_searches": billed}
        assert cost(replied(body)) == pytest.approx(listed(model, "google", datetime(2027, 1, 1), **usage))


@pytest.mark.parametrize(
    ("model", "said", "right"),
    [
        ("qwen/qwen3-coder", {"cost": 0.0042}, 0.0042),
        ("deepseek/deepseek-r1:free", {"cost": 0}, 0),
        ("openai/gpt-5", {"cost": 0.1, "is_byok": True, "cost_details": {"upstream_inference_cost": 2}}, 2.1),
        ("sonar-pro", {"cost": {"total_cost": 0.5}}, 0.5),
        ("grok-4", {"cost_in_usd_ticks": 3 * 10**9}, 0.3),
    ],
)
def test_the_providers_own_figure_comes_first(model, said, right):
    message = {"role": "assistant", "content": "Hi", "model": model, "usage": CHAT | said}
    assert (
        cost(replied(message)) == cost({"task_id": "t", "model": model, "usage": CHAT | said}) == pytest.approx(right)
    )


@pytest.mark.parametrize(
    ("model", "dates"),
    [
        ("deepseek-v4-pro", ("2027-01-04T03:59", "2027-01-04T04:00")),
        ("gemini-3.8-flash", ("2026-12-31T23:59", "2027-01-01T00:00")),
    ],
)
def test_a_call_is_priced_by_its_own_date_and_an_undated_one_by_a_fixed_date(model, dates):
    moments = [datetime.fromisoformat(f"{date}Z") for date in dates]
    costs = [cost(called(model, timestamp=moment.timestamp())) for moment in moments]
    assert costs == pytest.approx([listed(model, None, moment) for moment in moments]) and costs[0] != costs[1]
    fixed = listed(model, None, datetime(2027, 1, 1, 12, tzinfo=UTC))
    assert cost(called(model, timestamp=None)) == cost(called(model, timestamp=1e15)) == pytest.approx(fixed)


def test_the_users_price_wins_at_any_tier_and_the_list_fills_in_searches():
    write("fourfold.yaml", "prices: {gpt-5: {input: 1, output: 0}, mine: {input: 1, output: 0, other_tool_use: 0.04}}")
    assert cost(called("gpt-5", PLAIN | {"service_tier": "scale", "web_searches": 2})) == pytest.approx(0.12)
    assert cost(called("mine", PLAIN | {"other_tool_uses": 2}, provider="ollama")) == pytest.approx(0.18)
    assert cost(called("mine", PLAIN | {"web_searches": 2})) is None


@pytest.mark.parametrize(
    ("named", "model", "known_as"),
    [
        ({"gen_ai.provider.name": "groq"}, "openai/gpt-oss-120b", "groq"),
        ({"gen_ai.provider.name": "openai", "server.address": "api.groq.com"}, "openai/gpt-oss-120b", "groq"),
        ({"gen_ai.system": "aws.bedrock"}, "us.anthropic.claude-sonnet-4-5-20250929-v1:0", "aws"),
        ({}, "deepseek-v4-pro", "deepseek"),
    ],
)
def test_a_span_of_the_real_sdk_gives_its_provider_and_date(named, model, known_as):
    from opentelemetry.sdk.trace import TracerProvider

    attributes = named | {"gen_ai.operation.name": "chat", "gen_ai.request.model": model}
    attributes |= {f"gen_ai.usage.{name}": count for name, count in PLAIN.items()}
    started = int(DATE.timestamp()) * 10**9
    span = TracerProvider().get_tracer("t").start_span("chat", attributes=attributes, start_time=started)
    span.end(started + 1)
    write("spans.json", span.to_json())
    assert fourfold.score("spans.json")["average_cost_usd"].value == pytest.approx(listed(model, known_as))


def test_a_logged_reply_gives_its_date_and_a_frameworks_message_its_provider_and_tier():
    choices = [{"message": {"role": "assistant", "content": "Hi"}}]
    body = {"model": "deepseek-v4-pro", "created": int(DATE.timestamp()), "choices": choices, "usage": PLAIN}
    assert cost(replied(body)) == pytest.approx(listed("deepseek-v4-pro", None)) != cost(replied(body | {"created": 0}))
    pydantic = {"kind": "response", "parts": [], "model_name": "deepseek-r1", "usage": PLAIN}
    assert cost(replied(pydantic)) and cost(replied(pydantic | {"provider_name": "ollama"})) is None
    about = {"model_name": "gpt-5", "service_tier": "flex"}
    langchain = {"type": "ai", "content": "Hi", "usage_metadata": PLAIN, "response_metadata": about}
    assert cost(replied(langchain)) == pytest.approx(0.0625)
