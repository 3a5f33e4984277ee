"""Replays many trials, and says of each where it first left its recording."""

from collections.abc import Callable, Iterable, Iterator
from itertools import zip_longest
from typing import Any, NamedTuple

import msgspec
from msgspec import UNSET, structs

from fourfold.harness.config import Agent, RunConfig
from fourfold.harness.engine import Job, run_trials
from fourfold.harness.replay.tape import ReplayDifference, Tape
from fourfold.harness.replay.user import RecordedUser
from fourfold.harness.result_wording import says_bad_arguments, says_no_such_tool
from fourfold.harness.session import Session
from fourfold.harness.values import snapshot
from fourfold.model.credentials import Redactor
from fourfold.model.events import Message, ModelCall, ToolCall
from fourfold.model.language import tr
from fourfold.model.rules import Rule, RuleFunction
from fourfold.model.text import as_text
from fourfold.model.trial import Trial
from fourfold.model.verdict import Verdict


def unsafe_replay_reason(recorded: list[Trial], agent: Agent, live_from: int | None) -> str | None:
    """Why replaying these trials with this agent could run a real tool or call a real model, if it could."""
    calls = (call for trial in recorded for call in trial.calls)
    guarded = agent.guarded or any(call.tool in agent.tools and not call.run_by for call in calls)
    problems = ((trial, _danger(trial, agent, guarded, live_from)) for trial in recorded)
    return next(
        (
            tr("in task {task_id}, {problem}.", task_id=trial.task_id, problem=problem)
            for trial, problem in problems
            if problem
        ),
        None,
    )


def _danger(trial: Trial, agent: Agent, guarded: bool, live_from: int | None) -> str | None:
    events = [e for e in trial.events if not e.in_tool and (live_from is None or e.step < live_from)]
    if agent.model:
        return None  # The agent with no code has no way round the guard.
    for call in (event for event in events if type(event) is ToolCall):
        if call.blocked or call.as_run.injected or call.run_by == "provider" or _never_ran(call, trial, agent):
            continue
        if call.run_by:
            return tr(
                "the agent runs {tool} itself, out of Fourfold's sight, so a replay would really run it", tool=call.tool
            )
        if call.tool not in agent.tools:
            return tr(
                "no guard is found on {tool} in the agent or in --tools, so a replay might really run it",
                tool=call.tool,
            )
    turns = [event for event in events if type(event) is ModelCall]
    if not agent.in_process and not all(turn.exchange for turn in turns or [ModelCall()]) and live_from != 1:
        return tr("the agent's model calls did not all pass the gateway, so a replay would really make them")
    if "calls" in trial.unseen and not guarded:
        return tr(
            "the recording does not show whether the agent runs tools, and a replay would really run any that it has"
        )
    return None


def _never_ran(call: ToolCall, trial: Trial, agent: Agent) -> bool:
    """Whether a framework turned a call down: the tool was made up, or a guarded one got bad arguments."""
    if call.tool in agent.tools:
        return agent.in_process and says_bad_arguments(call.result)
    exchanges = (event.exchange for event in trial.events if type(event) is ModelCall and event.exchange)
    offered = (piece.get("tools") for exchange in exchanges for piece in exchange.request if isinstance(piece, dict))
    return says_no_such_tool(call.result) and not any(f'"{call.tool}"' in as_text(tool) for tool in offered)


def recorded_verdicts(rule: Rule, recorded: Iterable[Trial]) -> RuleFunction:
    """Stand in for a rule's function that cannot be loaded, such as a lambda, with what it said in the recording."""
    said = {
        trial.key: [(call, verdict) for call in trial.calls for verdict in call.verdicts if verdict.subject == rule.key]
        for trial in recorded
    }

    def next_verdict(call: ToolCall, trial: Trial) -> Verdict:
        # Parallel calls may come in another order. One with other arguments is reported as a difference anyway.
        left = said[trial.key]
        same = (n for n, (old, _) in enumerate(left) if (old.tool, old.arguments) == (call.tool, call.arguments))
        return left.pop(next(same, 0))[1] if left else Verdict("rule", rule.key, by="check")

    return next_verdict


def replay_trials(
    config: RunConfig,
    recorded: Iterable[Trial],
    on_trial: Callable[[Trial, ReplayDifference | None], None],
    redactor: Redactor,
    live_from: int | None,
    offline: bool,
) -> None:
    """Replay trials, and give each to `on_trial` as it went today. `offline` keeps the agent off the network."""
    waiting: dict[tuple[str, int], Trial] = {}
    tapes: dict[tuple[str, int], Tape] = {}

    def jobs() -> Iterator[Job]:
        for trial in recorded:
            assert trial.task is not None
            waiting[trial.task_id, trial.trial or 0] = trial
            yield trial.task, trial.trial or 0

    def tape_for(session: Session) -> Tape:
        key = (session.task.task_id, session.number)
        tape = tapes[key] = Tape(session, waiting[key], redactor, live_from, offline)
        session.user = RecordedUser(session, tape)
        if config.setup is None and tape.recorded.initial_state is not UNSET:
            session.initial_state, session.state = tape.recorded.initial_state, snapshot(tape.recorded.initial_state)
        return tape

    def finish(trial: Trial) -> None:
        key = (trial.task_id, trial.trial or 0)
        del waiting[key]
        tape = tapes.pop(key)
        on_trial(trial, tape.difference if tape.goes_live else _first_difference(tape, trial))

    run_trials(structs.replace(config, tape_for=tape_for), jobs(), finish)


def _first_difference(tape: Tape, today: Trial) -> ReplayDifference | None:
    then, stop = tape.recorded, today.stop
    last_step = max((event.step for event in then.events), default=0)
    found = [tape.difference] if tape.difference else []
    stopped_early = then.stop is not None and then.stop.kind != "crash"
    if not found and not tape.ran_out:
        left_over = tape.left_over()
        endings = [f"{s.kind}: {s.message}" if s else "" for s in (then.stop, stop)]
        if not tape.same(*endings) and (stop or not left_over) and not (stopped_early and not stop):
            diff = [line for line in tape.same.diff(*endings) if len(line) > 1]
            found.append(ReplayDifference(left_over.step if left_over else last_step, "ending", diff))
        found += filter(None, [left_over])
    for old, new in zip_longest(_dialogue(then), _dialogue(today)):
        if (new is None and stop) or (old is None and stopped_early):
            break
        if not (old and new and tape.same(old.content, new.content)):
            diff = tape.same.diff(old.content if old else "", new.content if new else "")
            lines = [line for line in diff if len(line) > 1]
            found.append(ReplayDifference(old.step if old else last_step, "dialogue", lines))
            break
    return min(found, key=lambda difference: difference.step, default=None)


class _DialogueItem(NamedTuple):
    step: int
    content: dict[str, Any]


def _dialogue(trial: Trial) -> list[_DialogueItem]:
    """What the agent said and declared, each with its step. Its calls were compared as it made them."""
    shown = []
    for event in trial.events:
        if type(event) is Message and not event.in_tool:
            shown.append(_DialogueItem(event.step, {event.role: event.text}))
        elif type(event) not in (ModelCall, ToolCall) and not event.in_tool:
            fields = msgspec.json.decode(msgspec.json.encode(structs.replace(event, step=0)))
            shown.append(_DialogueItem(event.step, {fields.pop("type"): fields}))
    return shown
