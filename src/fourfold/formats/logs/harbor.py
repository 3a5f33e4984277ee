"""A Harbor trial: the verifier's verdict in result.json, with the agent's own log or its ATIF trajectory beside it."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from msgspec import Struct, structs

from fourfold.formats.base import (
    Found,
    Item,
    ItemReader,
    Location,
    LogFormat,
    Notify,
    each_item,
)
from fourfold.formats.fields import convert
from fourfold.formats.io.decoding import json_value
from fourfold.formats.io.streams import Input
from fourfold.formats.logs.atif import read_trajectory
from fourfold.formats.logs.harbor_agent_logs import own_trial
from fourfold.formats.stops import stop_of
from fourfold.model.events import Amount, Count, ModelCall, Usage, total_usage
from fourfold.model.language import phrase
from fourfold.model.trial import Stop, Trial

# After these errors Harbor's own policy (models/trial/error_policy.py) holds a reward to be invalid.
_PROVIDER_ERRORS = re.compile(
    r"(?:Unknown)?(?:Api|API)\w*Error|Timeout|Unsupported(?:ModelParameters|Params)Error"
    r"|(?:(?:Agent)?Authentication|NetworkConnection|RateLimit|InternalServer|ServiceUnavailable|BadRequest"
    r"|UnprocessableEntity|BudgetExceeded|PermissionDenied|(?:Model)?NotFound)Error"
)
_SET_UP_ERRORS = re.compile(
    r"(?:EnvironmentStartTimeout|AgentSetupTimeout|Healthcheck|MemoryLimitExceeded|SSHAccess|RuntimeRequest"
    r"|AddTestsDir|DownloadVerifierDir|ServiceOperationsUnsupported|VercelScope|DspyImport|MissingExtra|Regrade"
    r"|Cancelled|(?:Sandbox|GKE|Verifier|RewardFile)\w+)Error"
)


class _Verdict(Struct):
    rewards: dict[str, float | None] | None = None


class _Policy(Struct):
    has_valid_reward: bool | None = None


class _Exception(Struct):
    exception_type: str
    exception_message: str = ""
    policy: _Policy | None = None
    """Newer versions write the policy that applied, which a job may have overridden."""


class _AgentTotals(Struct):
    n_input_tokens: Count | None = None
    n_output_tokens: Count | None = None
    n_cache_tokens: Count | None = None
    cost_usd: Amount | None = None


class _Result(Struct):
    task_name: str
    agent_result: _AgentTotals | None = None
    verifier_result: _Verdict | None = None
    exception_info: _Exception | None = None


class _Segment(Struct):
    steps: list[Any]
    continued_trajectory_ref: str | None = None


def recognises(first: Any) -> bool:
    return isinstance(first, dict) and first.keys() >= {"trial_name", "task_name", "task_checksum"}


def read(items: Iterable[Item], notify: Notify) -> Iterator[Found]:
    return each_item(items, partial(_trial, notify))


def _trial(notify: Notify, value: Any, place: Location) -> Trial:
    result, path = convert(value, _Result), Path(place.file).absolute()
    in_job = path.name == "result.json"
    rewards = (result.verifier_result and result.verifier_result.rewards) or {}
    reward = next(iter(rewards.values())) if len(rewards) == 1 else rewards.get("reward")
    trial = own_trial(path.parent / "agent", notify) if in_job else None
    trial = trial or read_trajectory(_trajectory(path.parent / "agent") if in_job else {"steps": []})
    return structs.replace(
        _with_totals(trial, result.agent_result or _AgentTotals()),
        task_id=result.task_name,
        run_id=path.parent.parent.name if in_job else None,
        task_success=bool(reward) if reward in (0, 1) else None,
        stop=None if reward else _stop(result.exception_info, was_verified=reward is not None),
        metadata=trial.metadata | {"rewards": rewards},
    )


def _with_totals(trial: Trial, totals: _AgentTotals) -> Trial:
    """The trial, with the result's tokens and cost wherever its trajectory has none."""
    turns = [event for event in trial.events if type(event) is ModelCall]
    usage = Usage(totals.n_input_tokens, totals.n_output_tokens, totals.n_cache_tokens)
    if usage.total and not (trial.usage or total_usage(turns)):
        trial = structs.replace(trial, usage=usage)
    has_cost = trial.cost_usd is not None or (turns and all(turn.cost_usd is not None for turn in turns))
    # Harbor prices whatever counts the log has, placeholders too.
    has_placeholders = any(
        turn.usage and turn.usage.input_tokens and turn.usage.output_tokens is None for turn in turns
    )
    # An agent that cannot price its model reports a cost of 0.
    return trial if has_cost or has_placeholders else structs.replace(trial, cost_usd=totals.cost_usd or None)


def _trajectory(folder: Path) -> dict[str, Any]:
    """The agent's trajectory, with its continuations joined.

    An agent that summarises its history goes on in another file. Some agents write no trajectory.
    """
    whole: dict[str, Any] = {"steps": []}
    unread = {path.name: path for path in folder.glob("*.json")}
    name = "trajectory.json"
    while path := unread.pop(name, None):
        with Input(path).open() as stream:
            segment = convert(value := json_value(stream.rest()), _Segment)
        whole |= value | {"steps": whole["steps"] + segment.steps}
        name = segment.continued_trajectory_ref or ""
    return whole


def _stop(raised: _Exception | None, was_verified: bool) -> Stop | None:
    """The stop that a trial's exception stands for.

    Harbor still runs the verifier after the agent's own errors. Without its verdict, the set-up failed.
    """
    if raised is None:
        return None
    error = f"{raised.exception_type}: {raised.exception_message}"
    if raised.exception_type == "AgentTimeoutError":
        return Stop("timeout", error)
    is_valid = raised.policy.has_valid_reward if raised.policy else None
    if _PROVIDER_ERRORS.fullmatch(raised.exception_type):
        return Stop("crash" if is_valid and was_verified else "provider", error)
    if is_valid is None:
        is_valid = not _SET_UP_ERRORS.fullmatch(raised.exception_type)
    return stop_of(error) if was_verified and is_valid else Stop("harness", error)


def _companions(paths: set[Path]) -> set[Path]:
    """The files that belong to Harbor's trials and jobs, apart from each trial's result.json.

    A trial is read from that file. The job's settings and what the agent made are not logs.
    """
    results = {path for path in paths if path.name == "result.json" and _is_harbor_result(path)}
    if not results:
        return set()
    trials = {path.parent for path in results}
    of_jobs = {trial.parent / name for trial in trials for name in ("config.json", "lock.json", "result.json")}
    return (of_jobs | {path for path in paths if not trials.isdisjoint(path.parents)}) - results


def _is_harbor_result(path: Path) -> bool:
    with Input(path).open() as stream:
        return b'"task_checksum"' in stream.opening and b'"n_total_trials"' not in stream.opening


FORMAT = LogFormat(phrase("Harbor jobs"), items=ItemReader(recognises, read), companions=_companions)
