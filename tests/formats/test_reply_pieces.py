import pytest
from helpers import chat, user, write

import fourfold


def record_of(*messages):
    return fourfold.export([chat(user("Look"), messages)])[0]


def piece(id, part, sent=1000, received=50):
    usage = {"input_tokens": sent, "output_tokens": received}
    return {"id": id, "role": "assistant", "model": "claude-sonnet-4-5", "content": [part], "usage": usage}


def text(words):
    return {"type": "text", "text": words}


def use(id):
    return {"type": "tool_use", "id": id, "name": "look", "input": {"key": id}}


def result(id):
    return {"role": "user", "content": [{"type": "tool_result", "tool_use_id": id, "content": "ok"}]}


def totals(record):
    steps_of_calls = [event["step"] for event in record["events"] if event["type"] == "tool_call"]
    return record["steps"], record["usage"]["input_tokens"] + record["usage"]["output_tokens"], steps_of_calls


@pytest.mark.parametrize(
    ("parts", "answer"),
    [
        ([text("The fee is "), text("40 euros") | {"citations": [{}]}, text(".")], "The fee is 40 euros."),
        ([{"text": "東京"}, {"text": "タワー"}], "東京タワー"),
        ([text("Looking"), use("a"), text("Found")], "Looking\nFound"),
    ],
)
def test_adjacent_text_parts_join_without_a_break(parts, answer):
    assert record_of({"role": "assistant", "content": parts})["final_answer"] == answer


def test_pieces_of_one_reply_count_once():
    first = [piece("1", text("Checking."), received=1), piece("1", use("a")), piece("1", use("a")), result("a")]
    record = record_of(*first, piece("1", use("b")), result("b"), piece("2", text("Do")), piece("2", text("ne.")))
    assert (totals(record), record["final_answer"]) == ((2, 2100, [1, 1]), "Done.")


def test_a_server_may_give_all_its_replies_one_id():
    record = record_of(
        piece("1", use("a")), result("a"), piece("1", use("b"), 1100), result("b"), piece("1", text("Hi"))
    )
    assert totals(record) == (3, 3250, [1, 2])


def atif(agent, *steps, **more):
    trajectory = {"schema_version": "ATIF-v1.2", "agent": {"name": agent}, "steps": steps, **more}
    return fourfold.export(write("log.json", trajectory))[0]


def step(id, **more):
    calls = [{"tool_call_id": id, "function_name": "look", "arguments": {}}]
    observation = {"results": [{"source_call_id": id, "content": "no rule"}]}
    metrics = {"prompt_tokens": 1000, "completion_tokens": 50}
    return {"source": "agent", "tool_calls": calls, "observation": observation, "metrics": metrics} | more


@pytest.mark.parametrize(("agent", "expected"), [("claude-code", (1, 1050, [1, 1])), ("other", (2, 2100, [1, 2]))])
def test_steps_that_repeat_one_replys_usage(agent, expected):
    summed = {"total_prompt_tokens": 2000, "total_completion_tokens": 100}
    assert totals(atif(agent, step("a"), step("b"), final_metrics=summed)) == expected


@pytest.mark.parametrize("prompt", [10_002, 10_402])
def test_cached_tokens_of_a_step_count_once(prompt):
    metrics = {"prompt_tokens": prompt, "cached_tokens": 10_000, "extra": {"cache_creation_input_tokens": 400}}
    assert atif("a", step("a", metrics=metrics))["usage"]["input_tokens"] == 10_402


def test_a_steps_error_flag_fails_its_call():
    record = atif("a", step("a", extra={"tool_result_is_error": True}), step("b"))
    assert [call["ok"] for call in record["tool_calls"]] == [False, True]
