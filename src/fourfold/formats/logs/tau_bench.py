"""Result files of tau-bench: a list of {task_id, trial, reward, info, traj}."""

from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import Struct

from fourfold.formats.base import (
    Found,
    Item,
    ItemReader,
    Location,
    LogFormat,
    Notify,
    each_item,
    run_name,
)
from fourfold.formats.fields import convert
from fourfold.formats.io.decoding import call_arguments
from fourfold.formats.messages import read_messages
from fourfold.formats.stops import stop_of
from fourfold.model.events import Amount, Count
from fourfold.model.language import phrase
from fourfold.model.patterns import CallPattern, literal
from fourfold.model.task import MUST_BE_TOLD, Task
from fourfold.model.tools import Tool
from fourfold.model.trial import NOTHING_SEEN, TRANSCRIPT, Stop, Trial

HANDOFF = Tool("transfer_to_human_agents", handoff=True)
"""Every domain of both benchmarks hands over to a person through this tool."""


class _Action(Struct):
    name: str
    kwargs: dict[str, Any] = {}


class _Task(Struct):
    instruction: str = ""
    actions: list[_Action] = []
    outputs: list[str] = []


class _Info(Struct):
    task: _Task | None = None
    user_cost: Amount | None = None
    reward_info: Any = ()
    error: str | None = None
    traceback: str | None = None


class _Result(Struct):
    task_id: int | str
    reward: float | None
    traj: list[dict[str, Any]]
    info: _Info
    trial: Count | None = None


def recognises(first: Any) -> bool:
    return isinstance(first, dict) and {"traj", "reward"} <= first.keys()


def read(items: Iterable[Item], notify: Notify) -> Iterator[Found]:
    return each_item(items, _trial)


def is_full_reward(reward: float | None) -> bool | None:
    return None if reward is None else abs(reward - 1) <= 1e-6


def expected_call(name: str, arguments: dict[str, Any], exact: bool = True) -> CallPattern:
    return CallPattern(name, {key: literal(value) for key, value in arguments.items()}, exact)


def to_be_told(facts: list[str] | None) -> dict[str, Any]:
    """A task's metadata, which holds what the user had to be told."""
    return {MUST_BE_TOLD: facts} if facts else {}


def _trial(value: Any, place: Location) -> Trial:
    result = convert(value, _Result)
    task_id, info = str(result.task_id), result.info
    task = None
    if info.task:
        expected = tuple(expected_call(a.name, a.kwargs) for a in info.task.actions if a.name != "respond")
        task = Task(task_id, info.task.instruction, expected_calls=expected, metadata=to_be_told(info.task.outputs))
    return Trial(
        task_id=task_id,
        run_id=run_name(place),
        trial=result.trial,
        events=read_messages(_with_text_actions(result.traj)),
        unseen=TRANSCRIPT if result.traj else NOTHING_SEEN,
        task_success=is_full_reward(result.reward),
        user_cost_usd=info.user_cost,
        stop=_stop(info, result.reward),
        task=task,
        tools=(HANDOFF,),
    )


def _stop(info: _Info, reward: float | None) -> Stop | None:
    if info.error is not None:
        return stop_of(info.error, info.traceback)
    # The reward is worked out only when the conversation ends, so without it the agent ran out of turns.
    return Stop("step_limit", "max_num_steps") if info.reward_info is None and not reward else None


def _with_text_actions(messages: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The messages, with calls that were written as text turned into tool calls.

    The act and react strategies write "Action: {name, arguments}" as text, and get "API output: ..." as the user.
    """
    if any(message.get("tool_calls") for message in messages):
        return messages
    rewritten = []
    for message in messages:
        text = message.get("content")
        if isinstance(text, str) and message.get("role") == "user" and text.startswith("API output: "):
            message = {"role": "tool", "content": text.removeprefix("API output: ")}
        elif isinstance(text, str) and message.get("role") == "assistant":
            action = call_arguments(text.split("Action:")[-1])
            if isinstance(action, dict) and action.keys() >= {"name", "arguments"}:
                if action["name"] != "respond":
                    message = {"role": "assistant", "tool_calls": [action]}
                elif isinstance(action["arguments"], dict):
                    message = {"role": "assistant", "content": action["arguments"].get("content")}
        rewritten.append(message)
    return rewritten


FORMAT = LogFormat(phrase("tau-bench results"), items=ItemReader(recognises, read))
