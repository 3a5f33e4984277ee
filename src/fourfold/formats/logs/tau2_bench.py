"""Result files of tau2-bench: one object with info, tasks and simulations."""

from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import Struct, field, structs

from fourfold.formats.base import (
    BACKGROUND,
    Found,
    Item,
    ItemReader,
    Location,
    LogFormat,
    Notify,
    each_item,
    run_name,
    unread_note,
)
from fourfold.formats.fields import convert
from fourfold.formats.logs.tau_bench import HANDOFF, expected_call, is_full_reward, to_be_told
from fourfold.formats.messages import read_messages
from fourfold.formats.messages.timeline import CALLS_UNSEEN, MessageTimeline
from fourfold.formats.tools import parse_tools
from fourfold.model.errors import InputError
from fourfold.model.events import Amount, Count, Message
from fourfold.model.language import phrase, tr
from fourfold.model.patterns import CallPattern
from fourfold.model.task import Task
from fourfold.model.text import as_text
from fourfold.model.tools import Tool
from fourfold.model.trial import NOTHING_SEEN, TRANSCRIPT, Stop, StopKind, Trial

_STOPS: dict[str | None, StopKind] = {
    "max_steps": "step_limit",
    "too_many_errors": "step_limit",
    "context_window_exceeded": "step_limit",
    "timeout": "timeout",
    "agent_error": "crash",
    "user_error": "user",
    "infrastructure_error": "provider",
    "unexpected_error": "harness",
}


class _Action(Struct):
    name: str
    arguments: dict[str, Any] = {}
    requestor: str = "assistant"
    compare_args: list[str] | None = None


class _Criteria(Struct):
    actions: list[_Action] | None = None
    communicate_info: list[str] | None = None


class _Scenario(Struct):
    instructions: dict[str, Any] | str = ""
    persona: Any = None


class _Task(Struct):
    id: str | int
    user_scenario: _Scenario = field(default_factory=_Scenario)
    evaluation_criteria: _Criteria | None = None


class _ActionCheck(Struct):
    action: _Action


class _CommunicateCheck(Struct):
    info: str


class _Reward(Struct):
    reward: float | None = None
    action_checks: list[_ActionCheck] | None = None
    communicate_checks: list[_CommunicateCheck] | None = None
    env_assertions: Any = None
    nl_assertions: Any = None
    reward_breakdown: Any = None


class _Simulation(Struct):
    task_id: str | int
    messages: list[dict[str, Any]] | None = None
    trial: Count | None = None
    reward_info: _Reward | None = None
    termination_reason: str | None = None
    duration: Amount | None = None
    agent_cost: Amount | None = None
    user_cost: Amount | None = None


class _Party(Struct):
    llm: str | None = None
    policy: Any = None
    tool_defs: dict[str, dict[str, Any]] | None = None


class _Info(Struct):
    agent_info: _Party = field(default_factory=_Party)
    environment_info: _Party = field(default_factory=_Party)


class _Results(Struct):
    simulations: list[_Simulation]
    tasks: list[_Task] = []
    info: _Info = field(default_factory=_Info)


def recognises(first: Any) -> bool:
    return isinstance(first, dict) and "simulations" in first


def read(items: Iterable[Item], notify: Notify) -> Iterator[Found]:
    for value, place in items:
        try:
            yield from _trials(convert(value, _Results), place, notify)
        except InputError as error:
            raise error.at(str(place)) from None


def _trials(results: _Results, file: Location, notify: Notify) -> Iterator[Found]:
    tasks = {str(task.id): _task(task) for task in results.tasks}
    graded = {str(sim.task_id): calls for sim in results.simulations if (calls := _graded_against(sim)) is not None}
    is_own_list = all(tasks[task_id].expected_calls == graded[task_id] for task_id in graded.keys() & tasks.keys())
    if not is_own_list:
        notify(
            tr(
                "{file}: its task list is not what its simulations were graded against. Expected calls are taken from "
                "each simulation's own action checks, and are unknown without them.",
                file=file,
            )
        )
        tasks = {}
    told = {str(sim.task_id): facts for sim in results.simulations if (facts := _checked_facts(sim))}
    for task_id in (graded.keys() | told.keys()) - tasks.keys():
        tasks[task_id] = Task(task_id, "", expected_calls=graded.get(task_id), metadata=to_be_told(told.get(task_id)))
    scenarios = {str(task.id): task.user_scenario for task in results.tasks if is_own_list}
    definitions = results.info.environment_info.tool_defs or {}
    tools = parse_tools([{"name": name, "parameters": tool.get("params")} for name, tool in definitions.items()])
    items = ((sim, Location(file.file, file.line, number)) for number, sim in enumerate(results.simulations, 1))

    def trial(simulation: _Simulation, place: Location) -> Trial:
        read = _trial(simulation, place, tasks, (*tools, HANDOFF), results.info.agent_info.llm)
        scenario, policy = scenarios.get(str(simulation.task_id)), results.info.environment_info.policy
        # Only a failure is explained, and the policy is too long to keep with every trial.
        background = _background(simulation, scenario, policy) if read.task_success is not True else None
        return structs.replace(read, metadata=read.metadata | {BACKGROUND: background}) if background else read

    return each_item(items, trial)


def _background(simulation: _Simulation, scenario: _Scenario | None, policy: Any) -> dict[str, Any]:
    """What the agent and the simulated user were told, and how a simulation was graded. Its messages hold neither."""
    reward = simulation.reward_info or _Reward()
    actions = [check.action for check in reward.action_checks or ()]
    background = {
        "policy": policy,
        "user_instructions": scenario and scenario.instructions,
        "user_persona": scenario and scenario.persona,
        "expected_user_actions": [
            {"tool": action.name, "arguments": action.arguments} for action in actions if action.requestor == "user"
        ],
        "checks_of_final_state": reward.env_assertions,
        "checks_of_conversation": reward.nl_assertions,
        "reward_by_part": reward.reward_breakdown,
    }
    return {name: value for name, value in background.items() if value}


def _graded_against(simulation: _Simulation) -> tuple[CallPattern, ...] | None:
    checks = simulation.reward_info.action_checks if simulation.reward_info else None
    return _expected_calls([check.action for check in checks]) if checks else None


def _checked_facts(simulation: _Simulation) -> list[str]:
    checks = simulation.reward_info.communicate_checks if simulation.reward_info else None
    return [check.info for check in checks or ()]


def _expected_calls(actions: list[_Action]) -> tuple[CallPattern, ...]:
    """The calls that are expected of the agent. The user has actions to take too, which are left out."""
    return tuple(_expected(action) for action in actions if action.requestor == "assistant")


def _task(task: _Task) -> Task:
    instructions = task.user_scenario.instructions
    request = instructions if isinstance(instructions, str) else as_text(instructions.get("reason_for_call") or "")
    criteria = task.evaluation_criteria or _Criteria()
    expected = None if criteria.actions is None else _expected_calls(criteria.actions)
    return Task(str(task.id), request, expected_calls=expected, metadata=to_be_told(criteria.communicate_info))


def _expected(action: _Action) -> CallPattern:
    if action.compare_args is None:
        return expected_call(action.name, action.arguments)
    compared = {name: value for name, value in action.arguments.items() if name in action.compare_args}
    return expected_call(action.name, compared, exact=False)


def _trial(
    simulation: _Simulation, place: Location, tasks: dict[str, Task], tools: tuple[Tool, ...], model: str | None
) -> Trial:
    messages = []
    for message in simulation.messages or ():  # The results of parallel calls are listed inside one message.
        messages += convert(message.get("tool_messages") or [message], list[Any])
    timeline = MessageTimeline()
    if messages and _is_scripted_greeting(messages[0]):
        timeline.events.append(Message("assistant", as_text(messages.pop(0).get("content"))))
    stop = _STOPS.get(simulation.termination_reason)
    events = read_messages(messages, timeline)
    unseen = CALLS_UNSEEN if timeline.unread else TRANSCRIPT
    return Trial(
        task_id=str(simulation.task_id),
        run_id=run_name(place),
        trial=simulation.trial,
        events=events,
        unseen=unseen if messages else NOTHING_SEEN,
        metadata=unread_note(timeline.unread),
        task_success=is_full_reward(simulation.reward_info.reward if simulation.reward_info else None),
        model=model,
        cost_usd=simulation.agent_cost,
        user_cost_usd=simulation.user_cost,
        latency_s=simulation.duration,
        stop=Stop(stop, simulation.termination_reason or "") if stop else None,
        task=tasks.get(str(simulation.task_id)),
        tools=tools,
    )


def _is_scripted_greeting(message: Any) -> bool:
    """Whether this is the fixed line that opens each conversation in the agent's name. No model wrote it."""
    return (
        isinstance(message, dict)
        and message.get("role") == "assistant"
        and not (message.get("usage") or message.get("tool_calls"))
    )


FORMAT = LogFormat(phrase("tau2-bench results"), items=ItemReader(recognises, read))
