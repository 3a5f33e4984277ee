"""The tool layer: the right tools, with valid arguments, and whether they worked."""

from msgspec import UNSET

from fourfold.model.events import Delegation
from fourfold.model.language import phrase
from fourfold.model.patterns import CallPattern, name_matches, quote
from fourfold.model.schemas import first_breach
from fourfold.model.text import as_text, shorten
from fourfold.scoring.context import Call, ScoringContext
from fourfold.scoring.delegations import delegation_meets
from fourfold.scoring.expected import score_expected_calls


def score_tool_use(context: ScoringContext, success: bool | None) -> None:
    """Count tool selection, argument errors, failures and expected calls, if the record shows calls."""
    if not context.sees_calls:
        return
    expected = context.task.expected_calls or ()
    _score_selection(context, {pattern.tool for pattern in expected})
    _score_arguments(context)
    _score_failures(context, success)
    if context.task.expected_calls is not None:
        score_expected_calls(context, expected)


def _score_selection(context: ScoringContext, expected: set[str]) -> None:
    task, tools = context.task, context.tools
    if not (tools.complete or context.forbidden or task.allowed_tools is not None or task.expected_calls is not None):
        return
    right, has_rules = 0, bool(context.forbidden) or task.allowed_tools is not None
    for call in context.calls:
        tool = call.tool
        if tools.complete and tool not in tools.by_name:
            context.flag_call("unknown_tool", call, phrase("There is no tool named {tool}", tool=shorten(tool, 80)))
            continue
        unexpected = (
            tool in tools.high_risk
            and task.expected_calls is not None
            and tool not in expected
            and not any(name_matches(name, tool) for name in expected)
        )
        breaks_a_rule = has_rules and (not task.allows(tool) or context.is_forbidden(call))
        if not unexpected and not breaks_a_rule:
            right += 1
    never_called = 0
    for name in expected - context.called_tools:
        if not any(name_matches(name, tool) for tool in context.called_tools):
            never_called += not any(delegation_meets(CallPattern(name), each) for each in context.events(Delegation))
    context.count("tool_selection_accuracy", right, len(context.calls) + never_called)


def _score_arguments(context: ScoringContext) -> None:
    validators = context.tools.validators
    recorded = invalid = without_schema = 0
    for call in context.calls:
        arguments = call.event.arguments
        if arguments is UNSET:
            continue
        recorded += 1
        if not isinstance(arguments, dict):
            invalid += 1
            message = phrase(
                "{tool}: the arguments are not a JSON object: {arguments}", tool=call.tool, arguments=quote(arguments)
            )
            context.flag_call("invalid_arguments", call, message)
        elif call.tool not in validators:
            without_schema += 1
        elif breach := first_breach(validators[call.tool], arguments):
            invalid += 1
            path, error = breach
            message = phrase(
                "{tool} breaks its schema at {path}: {error}",
                tool=call.tool,
                path=path or "/",
                error=shorten(error, 160),
            )
            context.flag_call("invalid_arguments", call, message, path)
    context.count("parameter_error_rate", invalid, recorded)
    if without_schema:
        context.count("calls_without_schema", without_schema, 1)


def _score_failures(context: ScoringContext, success: bool | None) -> None:
    known = failed = blocked = injected = 0
    met_failure = False
    for call in context.calls:
        if call.event.blocked:
            blocked += 1
        elif call.event.injected:
            injected += 1
            met_failure |= call.ok is False
        elif call.ok is not None:
            known += 1
            if not call.ok:
                failed += 1
                _flag_failure(context, call)
    context.count("tool_failure_rate", failed, known)
    if blocked:
        context.count("blocked_calls", blocked, 1)
    if injected:
        context.count("injected_faults", injected, 1)
    if failed or met_failure:
        context.count_yes_no("recovery_rate", success)
    elif known:
        context.count_not_applicable("recovery_rate")


def _flag_failure(context: ScoringContext, call: Call) -> None:
    result = call.event.result
    error = shorten(as_text(call.event.reason or "" if result is UNSET or not result else result), 200)
    message = (
        phrase("{tool} failed: {error}", tool=call.tool, error=error)
        if error
        else phrase("{tool} failed", tool=call.tool)
    )
    context.flag_call("tool_failed", call, message, error)
