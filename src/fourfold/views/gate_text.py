"""Gates and test cases in words, for every view."""

from fourfold.analysis.gate import GateResult, Measurement
from fourfold.analysis.requirement import Requirement
from fourfold.analysis.task_results import TaskResult
from fourfold.model.language import tr
from fourfold.views.figures import figure, listed


def status_word(passed: bool) -> str:
    return tr("pass") if passed else tr("FAIL")


def gates_title(gates: list[GateResult]) -> str:
    return tr("Requirements: {met} of {n} met", met=sum(gate.passed for gate in gates), n=len(gates))


def gate_text(gate: GateResult) -> str:
    """What the run came to, against one requirement."""
    if gate.closest is None:
        return listed([_reading_text(gate.requirement, reading) for reading in gate.failures])
    closest = _reading_text(gate.requirement, gate.closest)
    return closest if gate.closest.group is None else tr("the closest is {reading}", reading=closest)


def _reading_text(requirement: Requirement, reading: Measurement) -> str:
    if reading.value is None:
        text = str(reading.gap)
    else:
        text = figure(reading.value, requirement.metric.unit)
        if text == figure(requirement.limit, requirement.metric.unit) and not requirement.allows(reading.value):
            text = text if reading.value == requirement.limit else f"{reading.value:.10g}"
        if reading.unknown:
            text = tr("{value} with {n:,} unknown counted against it", value=text, n=reading.unknown)
    return text if reading.group is None else f"{reading.group} ({text})"


def task_lines(result: TaskResult) -> list[str]:
    """Why a task is not a passing test: a summary, then a line for each of a few trials."""
    if not result.trials:
        return [tr("This task has no trial.")]
    if result.failed:
        lines = [
            tr(
                "{failed:,} of {n:,} [trial|trials] failed, had a safety violation or broke a budget.",
                failed=result.failed,
                n=result.trials,
            )
        ]
    else:
        lines = [
            tr("{unknown:,} of {n:,} [trial|trials] could not be decided.", unknown=result.unknown, n=result.trials)
        ]
    for unknown, trial, why in result.examples:
        reason = why or (tr("outcome unknown") if unknown else tr("failed"))
        lines.append(tr("Trial {trial}: {reason}", trial=trial, reason=reason))
    return lines
