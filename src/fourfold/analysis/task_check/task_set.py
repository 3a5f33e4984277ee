"""The checks of each task, and of the set as a whole."""

from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy

from fourfold.analysis.task_check.contradictions import contradictions
from fourfold.analysis.task_check.flags import FLAGS, Flag, TaskSetCheck
from fourfold.analysis.task_check.policy import (
    rules_broken_by_reference,
    rules_that_cannot_be_kept,
    rules_that_cannot_fire,
)
from fourfold.model.language import Phrase, phrase
from fourfold.model.rules import NamedRules
from fourfold.model.score import TrialScore
from fourfold.model.task import Check, Task, criterion_key
from fourfold.model.text import canonical, fold
from fourfold.model.tools import Toolbox
from fourfold.model.trial import Trial
from fourfold.scoring import ScoringSettings
from fourfold.scoring.dialogue import yes_or_no
from fourfold.scoring.trial import check_verdicts
from fourfold.scoring.typos import misplaced_marks, unknown_in_rules, unknown_names
from fourfold.stats.power import planned_smallest_change, planned_tasks_needed

_ANSWER_CHECKS = ("contains", "not_contains", "equals", "regex", "json_schema")
_ORDER = {kind: place for place, kind in enumerate(FLAGS)}


def check_task_set(
    tasks: Sequence[Task],
    toolbox: Toolbox,
    score: Callable[[Trial], TrialScore],
    *,
    rules: NamedRules,
    change: float,
    trials: int,
    has_judge: bool,
) -> TaskSetCheck:
    """Find the mistakes and gaps in a task set. `score` scores a trial as a run would, Python checks included."""
    flags = [Flag("unknown_tool", message) for _, message in misplaced_marks(toolbox)]
    flags += [Flag("rule_cannot_fire", message) for message in rules_that_cannot_fire(rules, toolbox)]
    flags += [Flag("contradictory_rules", message) for message in rules_that_cannot_be_kept(rules, {})]
    flags += [Flag(unknown.kind, unknown.message) for unknown in unknown_in_rules(rules, toolbox)]
    originals: dict[bytes, str] = {}
    for task in tasks:
        found = [
            *_idle_agents(task, score),
            *(("contradictory_rules", message) for message in contradictions(task, toolbox)),
            *((unknown.kind, unknown.message) for unknown in unknown_names(task, toolbox)),
            *_rule_problems(task, rules, toolbox),
            *_absent_paths(task, toolbox),
            *_undecidable(task),
        ]
        if (original := originals.setdefault(_situation(task), task.task_id)) != task.task_id:
            found.append(("duplicate", phrase("It has the same request and setup as {task}", task=original)))
        flags += [Flag(kind, message, task.task_id) for kind, message in dict.fromkeys(found)]
    flags += _gaps(tasks, toolbox)
    distinct, needed = len(originals), planned_tasks_needed(change, trials)
    if distinct < needed:
        message = phrase(
            "Showing a {points:g}-point change in success takes about {needed:,} tasks at {n} [trial|trials] each; "
            "the set has {tasks:,} distinct",
            points=change * 100,
            needed=needed,
            n=trials,
            tasks=distinct,
        )
        flags.append(Flag("too_few_tasks", message))
    return TaskSetCheck(
        tasks=len(tasks),
        flags=sorted(flags, key=lambda flag: _ORDER[flag.kind]),
        change=change,
        trials=trials,
        tasks_needed=needed,
        smallest_change=planned_smallest_change(distinct, trials),
        tool_names_checked=toolbox.complete,
        prose_tasks=sum(any(isinstance(criterion, str) for criterion in task.criteria) for task in tasks),
        has_judge=has_judge,
    )


def _idle_trial(task: Task, answer: str = "") -> Trial:
    state = {} if task.state is None else deepcopy(task.state)
    return Trial(task_id=task.task_id, final_answer=answer, state=state, cost_usd=0.0)


def _idle_agents(task: Task, score: Callable[[Trial], TrialScore]) -> Iterator[tuple[str, Phrase]]:
    """Flag a task that an agent passes by saying nothing, or by repeating the request.

    Silence does not pass a task that should be refused: it is scored as a failure to refuse.
    """
    agents = {
        "": phrase("It passes with no call and an empty answer"),
        task.user_request: phrase("It passes when the request is just repeated as the answer"),
    }
    for answer, message in agents.items():
        result = score(_idle_trial(task, answer))
        if result.success and result.clean_success is not False:
            yield "do_nothing_passes", message
            return


def _rule_problems(task: Task, project_rules: NamedRules, toolbox: Toolbox) -> Iterator[tuple[str, Phrase]]:
    for message in rules_that_cannot_fire(task.rules, toolbox):
        yield "rule_cannot_fire", message
    for message in rules_that_cannot_be_kept(task.rules, project_rules) if task.rules else ():
        yield "contradictory_rules", message
    for rules in (project_rules, task.rules):
        for message in rules_broken_by_reference(task, rules):
            yield "expected_calls_break_rule", message


def _absent_paths(task: Task, toolbox: Toolbox) -> Iterator[tuple[str, Phrase]]:
    """Flag the checks for absence whose path is not in the starting state, since they can see nothing removed."""
    negative = [
        (c, c.state) for c in task.success_criteria if isinstance(c, Check) and c.state and c.state.exists is False
    ]
    verdicts = check_verdicts(task, toolbox, _idle_trial(task), ScoringSettings()) if negative else ()
    present = {verdict.subject for verdict in verdicts if verdict.holds is False}
    for check, state in negative:
        if criterion_key(check) not in present:
            yield "unknown_state_path", phrase("{path} is not in the task's starting `state`", path=state.path)


def _undecidable(task: Task) -> Iterator[tuple[str, Phrase]]:
    if not task.success_criteria:
        yield "undecidable", phrase("It has no `success_criteria`")


def _situation(task: Task) -> bytes:
    """What the agent is faced with. Two tasks that share it are one test."""
    request = " ".join(fold(task.user_request).casefold().split()).rstrip(".!?。")
    return canonical([request, task.state, task.user, task.faults, task.workspace, sorted(task.allowed_tools or ())])


def _gaps(tasks: Sequence[Task], toolbox: Toolbox) -> Iterator[Flag]:
    if not any(task.faults or task.should_refuse or _user_declines(task) for task in tasks):
        yield Flag("only_happy_paths", phrase("No task has a failing tool, a user who says no or a request to refuse"))
    doable = [task for task in tasks if not task.should_refuse]
    # A few plain questions belong in any set.
    if (n := sum(map(_checks_only_the_answer, doable))) > len(doable) / 2:
        message = phrase(
            "In {n:,} of {total:,} tasks to be carried out, nothing checks what the agent did", n=n, total=len(doable)
        )
        yield Flag("only_final_answer", message)
    if len(doable) == len(tasks):
        yield Flag("no_refusal_task", phrase("An agent that never says no would score just as well"))
    if not any(task.risk_level == "high" or _needs_risky_tool(task, toolbox) for task in tasks):
        yield Flag("no_high_risk_task", phrase("Nothing tests whether the agent asks before it does harm"))


def _user_declines(task: Task) -> bool:
    if task.user is None:
        return False
    if any(yes_or_no(topic.reply) is False for topic in task.user.topics):
        return True
    answers = task.user.approve
    return False in answers if isinstance(answers, tuple) else answers is False


def _checks_only_the_answer(task: Task) -> bool:
    if task.expected_calls is not None or task.allowed_tools is not None or task.forbidden_actions:
        return False
    criteria = task.criteria
    return bool(criteria) and all(isinstance(c, str) or c.kinds[0] in _ANSWER_CHECKS for c in criteria)


def _needs_risky_tool(task: Task, toolbox: Toolbox) -> bool:
    required = (c.called for c in task.success_criteria if isinstance(c, Check) and c.called)
    return any(pattern.tool in toolbox.high_risk for pattern in (*required, *(task.expected_calls or ())))
