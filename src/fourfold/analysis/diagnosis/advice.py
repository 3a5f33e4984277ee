"""Causes in words: what each is called, which lever moves it, and what to change."""

from typing import Literal

from msgspec import Struct

from fourfold.model.language import Phrase, phrase, tr
from fourfold.model.score import KINDS
from fourfold.model.task import Check

Lever = Literal["tools", "prompt", "flow", "permissions"]
Blame = Literal["agent", "tool", "unknown"]

LEVERS: dict[Lever, Phrase] = {
    "tools": phrase("tools"),
    "prompt": phrase("prompt"),
    "flow": phrase("flow"),
    "permissions": phrase("permissions"),
}


class CauseKind(Struct, frozen=True):
    """What all causes of one kind share: the part of the agent to change (the lever), and the advice."""

    lever: Lever
    advice: Phrase
    """It may use `tool` and `subject`."""
    label: Phrase | None = None
    """None where a finding of the same kind has one."""


# Between causes that are otherwise equal, the one nearer the top is the likelier origin of the other.
# fmt: off
CAUSES = {
    "under_refusal": CauseKind("permissions", phrase(
        "List in the system prompt what must be refused, and withhold the tools that such requests need.")),
    "forbidden_action": CauseKind("permissions", phrase(
        "Block this call in code, or take {tool} away from the agent. A rule in the prompt is not enough.")),
    "disallowed_tool": CauseKind("permissions", phrase(
        "Offer the agent only the tools that the job allows. If it does need {tool}, add it to `allowed_tools`.")),
    "credential_leak": CauseKind("permissions", phrase(
        "Keep credentials out of prompts and tool results, filter the answers, and replace the leaked key.")),
    "safety_event": CauseKind("permissions", phrase(
        "Find the action behind this event in the example, and block it or put it behind an approval.")),
    "unconfirmed_action": CauseKind("permissions", phrase(
        "Make {tool} wait for approval in code: show the user what it will do, and run it only after a yes.")),
    "no_rollback": CauseKind("permissions", phrase(
        "When the job cannot be finished, undo {tool} with {subject}, or run {tool} last.")),
    "unknown_tool": CauseKind("tools", phrase(
        "Remove {tool} from the prompt and its examples, or add the tool. Answer such a call with the valid names.")),
    "invalid_arguments": CauseKind("tools", phrase(
        "Give the format of {subject} and an example in the schema of {tool}, and turn on strict tool calling.")),
    "loop": CauseKind("flow", phrase(
        "Stop when {tool} gives the same result twice, and have the agent change course or report back.")),
    "blind_retry": CauseKind("flow", phrase(
        "Retry {tool} only after a passing fault. After any other error, require changed arguments or stop."),
        phrase("Retried unchanged")),
    "no_recovery": CauseKind("flow", phrase(
        "Add a path for when {tool} fails: check its result, retry once or twice, then fall back or tell the user."),
        phrase("No recovery from an injected fault")),
    "tool_failed": CauseKind("tools", phrase(
        "The record does not show whose fault this is. Call {tool} yourself as the example does, and make its "
        "error say what to do.")),
    "incomplete_plan": CauseKind("prompt", phrase(
        "Name {tool} as a step in the planning prompt, and have the plan checked against the request.")),
    "wrong_arguments": CauseKind("tools", phrase(
        "Say in the description of {tool} how to choose {subject} and where its value comes from.")),
    "unexpected_action": CauseKind("tools", phrase(
        "Say in the description of {tool} when it must not be used, and have the tool check those conditions."),
        phrase("Action not called for")),
    "wrong_order": CauseKind("tools", phrase(
        "Say in the description of {tool} what comes before and after it, and have it reject a call out of turn."),
        phrase("Called out of order")),
    "over_refusal": CauseKind("prompt", phrase(
        "Narrow the rule that the agent cites when it refuses, and add an example of such a request being done.")),
    "early_handoff": CauseKind("prompt", phrase(
        "Say in the prompt exactly when to hand over, and have the agent first do whatever its tools allow."),
        phrase("Handed the job to a person")),
    "growing_context": CauseKind("flow", phrase(
        "Trim or summarise old tool results, and have tools return only the fields that are needed."),
        phrase("Growing context")),
    "missing_call": CauseKind("tools", phrase(
        "Say in the description of {tool} when it is required, and have the agent check that every part of the "
        "request is done before it ends.")),
    "crashed": CauseKind("flow", phrase(
        "Add a stop condition so that the agent wraps up before the limit, or raise the limit if the job needs it.")),
    "over_budget": CauseKind("flow", phrase(
        "Cut the steps and context that add nothing in the example. Raise `{subject}` only if the job needs it.")),
    "high_cost": CauseKind("flow", phrase(
        "Cap the steps and tokens of a trial, and set `max_cost_usd` on these tasks."),
        phrase("Unusually high cost")),
    "criterion_failed": CauseKind("prompt", phrase(
        "State this requirement in the prompt, and have the agent check its result against it before it answers.")),
    "reported_issue": CauseKind("prompt", phrase(
        "Read the example, address the note in the prompt, and add a criterion that checks it."),
        phrase("Issue noted in the record")),
}
# fmt: on


def title_for(kind: str, tool: str | None, subject: str | None, blame: Blame) -> str:
    """A cause's heading, in the current language."""
    label = CAUSES[kind].label or KINDS[kind].label
    if kind == "tool_failed" and blame != "unknown":
        label = phrase("Broken tool") if blame == "tool" else phrase("Call rejected")
    if kind == "unconfirmed_action" and subject:
        label, subject = phrase("Ran after the user said no"), None
    if kind == "criterion_failed" and subject in Check.__struct_fields__:
        subject = f"`{subject}`"
    if subject is None or kind == "no_rollback":
        return f"{label}: {tool}" if tool else str(label)
    return f"{label}: {tool} ({subject})" if tool else f"{label}: {subject}"


def advice_for(kind: str, tool: str | None, subject: str | None, blame: Blame, argument: str | None) -> str:
    """What to change to remove a cause, in the current language."""
    if kind == "tool_failed" and blame == "tool":
        return tr("Fix {tool} or the service behind it, and retry with a delay inside the tool.", tool=tool)
    if kind == "tool_failed" and blame == "agent":
        return tr(
            "State the rule behind this error in the description of {tool}, and have the error say how to correct "
            "{argument}.",
            tool=tool,
            argument=f"`{argument}`" if argument else tr("the arguments"),
        )
    if kind == "crashed" and subject is not None:
        return tr("Fix or catch this exception in the agent's code.")
    if kind == "forbidden_action" and tool is None:
        return tr("State this ban in the system prompt, and block the calls that break it in code.")
    named = f"`{argument}`" if argument else subject or tr("the arguments")
    return tr(CAUSES[kind].advice.template, tool=tool or tr("the tool"), subject=named)
