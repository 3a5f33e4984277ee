"""A Harbor trial: the verifier's verdict in result.json, with the ATIF trajectory beside it."""

from collections.abc import Iterable, Iterator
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
from fourfold.formats.stops import stop_of
from fourfold.model.trial import Stop, Trial


class _Verdict(Struct):
    rewards: dict[str, float | None] | None = None


class _Exception(Struct):
    exception_type: str
    exception_message: str = ""


class _Result(Struct):
    task_name: str
    verifier_result: _Verdict | None = None
    exception_info: _Exception | None = None


class _Segment(Struct):
    steps: list[Any]
    continued_trajectory_ref: str | None = None


def recognises(first: Any) -> bool:
    return isinstance(first, dict) and first.keys() >= {"trial_name", "task_name", "task_checksum"}


def read(items: Iterable[Item], notify: Notify) -> Iterator[Found]:
    return each_item(items, _trial)


def _trial(value: Any, place: Location) -> Trial:
    result, path = convert(value, _Result), Path(place.file).absolute()
    in_job = path.name == "result.json"
    rewards = (result.verifier_result and result.verifier_result.rewards) or {}
    reward = next(iter(rewards.values())) if len(rewards) == 1 else rewards.get("reward")
    return structs.replace(
        read_trajectory(_trajectory(path.parent / "agent") if in_job else {"steps": []}),
        task_id=result.task_name,
        run_id=path.parent.parent.name if in_job else None,
        task_success=bool(reward) if reward in (0, 1) else None,
        stop=None if reward else _stop(result.exception_info, was_verified=reward is not None),
        metadata={"rewards": rewards},
    )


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
    if raised.exception_type.startswith(("Api", "AgentAuthentication", "NetworkConnection")):
        return Stop("provider", error)
    return stop_of(error) if was_verified else Stop("harness", error)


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


FORMAT = LogFormat("Harbor jobs", items=ItemReader(recognises, read), companions=_companions)
