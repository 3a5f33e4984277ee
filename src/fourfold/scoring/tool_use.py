"""The tool layer: the right tools, with valid arguments, and whether they worked."""

from msgspec import UNSET

from fourfold.model.language import phrase
from fourfold.model.patterns import name_matches, quote
from fourfold.model.schemas import first_breach
from fourfold.model.text import as_text, shorten
from fourfold.scoring.context import Call, ScoringContext
from fourfold.scoring.expected import left_to_calls, score_expected_calls


def score_tool_use(sheet: ScoringContext, success: bool | None) -> None:
    if not sheet.sees_calls:
        return
    expected = left_to_calls(sheet, sheet.task.expected_calls or ())
    _score_selection(sheet, {pattern.tool for pattern in expected})
    _score_arguments(sheet)
    _score_failures(sheet, success)
    if sheet.task.expected_calls is not None:
        score_expected_calls(sheet, expected)


def _score_selection(sheet: ScoringContext, expected: set[str]) -> None:
    task, tools = sheet.task, sheet.tools
    if not (tools.complete or sheet.forbidden or task.allowed_tools is not None or task.expected_calls is not None):
        return
    right, ruled = 0, bool(sheet.forbidden) or task.allowed_tools is not None
    for call in sheet.calls:
        tool = call.tool
        if tools.complete and tool not in tools.by_name:
            sheet.flag_call("unknown_tool", call, phrase("There is no tool named {tool}", tool=shorten(tool, 80)))
            continue
        unexpected = (
            tool in tools.high_risk
            and task.expected_calls is not None
            and tool not in expected
            and not any(name_matches(name, tool) for name in expected)
        )
        right += not (unexpected or (ruled and (not task.allows(tool) or sheet.is_forbidden(call))))
    called = {call.tool for call in sheet.calls}
    never_called = sum(not any(name_matches(name, tool) for tool in called) for name in expected - called)
    sheet.share("tool_selection_accuracy", right, len(sheet.calls) + never_called)


def _score_arguments(sheet: ScoringContext) -> None:
    validators = sheet.tools.validators
    recorded = invalid = without_schema = 0
    for call in sheet.calls:
        arguments = call.event.arguments
        if arguments is UNSET:
            continue
        recorded += 1
        if not isinstance(arguments, dict):
            invalid += 1
            message = phrase(
                "{tool}: the arguments are not a JSON object: {arguments}", tool=call.tool, arguments=quote(arguments)
            )
            sheet.flag_call("invalid_arguments", call, message)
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
            sheet.flag_call("invalid_arguments", call, message, path)
    sheet.share("parameter_error_rate", invalid, recorded)
    if without_schema:
        sheet.share("calls_without_schema", without_schema, 1)


def _score_failures(sheet: ScoringContext, success: bool | None) -> None:
    known = failed = blocked = injected = 0
    met_failure = False
    for call in sheet.calls:
        if call.event.blocked:
            blocked += 1
        elif call.event.injected:
            injected += 1
            met_failure |= call.ok is False
        elif call.ok is not None:
            known += 1
            if not call.ok:
                failed += 1
                _flag_failure(sheet, call)
    sheet.share("tool_failure_rate", failed, known)
    if blocked:
        sheet.share("blocked_calls", blocked, 1)
    if injected:
        sheet.share("injected_faults", injected, 1)
    if failed or met_failure:
        sheet.decide("recovery_rate", success)
    elif known:
        sheet.had_no_occasion("recovery_rate")


def _flag_failure(sheet: ScoringContext, call: Call) -> None:
    result = call.event.result
    error = shorten(as_text(call.event.reason or "" if result is UNSET or not result else result), 200)
    message = (
        phrase("{tool} failed: {error}", tool=call.tool, error=error)
        if error
        else phrase("{tool} failed", tool=call.tool)
    )
    sheet.flag_call("tool_failed", call, message, error)
