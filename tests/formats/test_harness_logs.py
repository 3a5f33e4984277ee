import pytest
from helpers import write

import fourfold


@pytest.mark.parametrize(("value", "success"), [("C", True), ("1", True), ("I", False), (0.5, False)])
def test_an_inspect_sample_scored_correct_at_its_limit_succeeded(value, success):
    sample = {"id": 1, "scores": {"match": {"value": value}}, "limit": {"type": "message", "limit": 4}}
    (record,) = fourfold.export(write("log.json", {"eval": {"task": "t"}, "samples": [sample]}))
    assert (record["task_success"], record["metadata"]) == (success, {"limit": "message"})


def harbor_trial(name, reward, exception=None):
    result = {
        "task_name": name,
        "trial_name": f"{name}__x",
        "task_id": {"path": name},
        "task_checksum": "0",
        "verifier_result": None if reward is None else {"rewards": {"reward": reward}},
        "exception_info": exception and {"exception_type": exception, "exception_message": "stopped"},
    }
    write(f"job/{name}/result.json", result)
    write(f"job/{name}/config.json", {"task": {"path": name}})


def trajectory(tool, **more):
    step = {"source": "agent", "message": "", "tool_calls": [{"function_name": tool, "arguments": {}}]}
    return {"schema_version": "ATIF-v1.6", "steps": [step], **more}


def test_a_harbor_job_has_a_trial_for_each_result():
    harbor_trial("a", 1.0, "AgentTimeoutError")
    harbor_trial("b", 0.0)
    harbor_trial("c", None, "EnvironmentStartTimeoutError")
    harbor_trial("d", 0.0, "ApiRateLimitError")
    write("job/config.json", {"job_name": "job", "tasks": []})
    write("job/a/agent/trajectory.json", trajectory("ls", continued_trajectory_ref="trajectory.cont-1.json"))
    write("job/a/agent/trajectory.cont-1.json", trajectory("cat", continued_trajectory_ref="trajectory.json"))
    write("job/a/agent/trajectory.summarization-1-summary.json", trajectory("other"))
    write("job/a/artifacts/table.csv", "x,y\n1,2\n")
    found = [
        (record["run_id"], record["task_id"], record["task_success"], [call["tool"] for call in record["tool_calls"]])
        for record in fourfold.export("job")
    ]
    assert found == [
        ("job", "a", True, ["ls", "cat"]),
        ("job", "b", False, []),
        ("job", "c", None, []),
        ("job", "d", None, []),
    ]


@pytest.mark.parametrize(
    ("exception", "success"),
    [
        *(({"exception_type": name}, None) for name in ("UnknownApiError", "Timeout", "BudgetExceededError")),
        ({"exception_type": "VerifierTimeoutError"}, None),
        ({"exception_type": "ContextWindowExceededError"}, False),
        ({"exception_type": "OwnError", "policy": {"has_valid_reward": False}}, None),
        ({"exception_type": "BadRequestError", "policy": {"has_valid_reward": True}}, False),
    ],
)
def test_a_harbor_result_follows_the_error_policy_and_gives_its_totals(exception, success):
    result = {"task_name": "a", "trial_name": "a", "task_checksum": "0", "exception_info": exception}
    result["verifier_result"] = {"rewards": {"reward": 0}}
    result["agent_result"] = {"n_input_tokens": 1000, "n_output_tokens": 100, "cost_usd": 0.5}
    (record,) = fourfold.export(write("job/a/result.json", result))
    assert (record["task_success"], record["cost_usd"], record["usage"]["input_tokens"]) == (success, 0.5, 1000)
