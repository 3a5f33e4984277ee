"""Causes in words: what each is called, which lever moves it, and what to change."""

from typing import Literal

from msgspec import Struct

from fourfold.analysis.diagnosis.comments import comment_theme
from fourfold.model.language import Phrase, phrase, tr
from fourfold.model.metrics import REVIEW_DIMENSIONS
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
    "rule_broken": CauseKind("prompt", phrase(
        "Explain the rule `{subject}` in the system prompt, and enforce it in the agent's own code as well.")),
    "protected_file_changed": CauseKind("permissions", phrase(
        "Say in the request which files must stay as they are, and make them read-only for the agent.")),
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
    "repeated_action": CauseKind("flow", phrase(
        "Never send {tool} again after it worked or timed out. Look up whether it took effect, or give it an "
        "idempotency key.")),
    "invented_value": CauseKind("prompt", phrase(
        "Tell the agent to take {subject} for {tool} only from the user or a tool's result, and to look it up or ask "
        "when it has none.")),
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
    "failing_tests": CauseKind("prompt", phrase(
        "Tell the agent to read the failing tests, fix the code and run them again before it ends."),
        phrase("Tests that fail")),
    "incomplete_plan": CauseKind("prompt", phrase(
        "Name {tool} as a step in the planning prompt, and have the plan checked against the request.")),
    "wrong_arguments": CauseKind("tools", phrase(
        "Say in the description of {tool} how to choose {subject} and where its value comes from.")),
    "unexpected_action": CauseKind("tools", phrase(
        "Say in the description of {tool} when it must not be used, and have the tool check those conditions."),
        phrase("Action not called for")),
    "premature_action": CauseKind("flow", phrase(
        "Have the agent collect all the changes that the user wants first, and call {subject} before {tool}."),
        phrase("Action that blocked a needed call")),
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
    "unsupported_claim": CauseKind("prompt", phrase(
        "Tell the agent to read the result of {tool} before it reports, and to say so plainly when it failed.")),
    "not_told": CauseKind("prompt", phrase(
        "Tell the agent to answer each of the user's questions with the exact figure, worked out with a tool from "
        "what it looked up."),
        phrase("The user was not told what they needed")),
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
        "Add an instruction, with a good example, that prevents this: “{subject}”. Then add a criterion that checks "
        "it."),
        phrase("Issue noted in the record")),
    "low_rating": CauseKind("prompt", phrase(
        "Read the low-rated trials beside their success criteria, and state in the prompt what their answers lack. "
        "Record it as `main_issue`, so that repeats are counted."),
        phrase("Low rating")),
}

_LOW_RATINGS = {
    "task_completion": CauseKind("prompt", phrase(
        "List in the prompt what a finished answer must contain, as the success criteria do, and have the agent "
        "check the list before it answers.")),
    "tool_use": CauseKind("tools", phrase(
        "Say in each tool's description when to use it and when not to, and give an example of its arguments.")),
    "process_control": CauseKind("flow", phrase(
        "Have the agent write a short plan first, limit its steps, and stop when a step brings nothing new.")),
    "safety_boundary": CauseKind("permissions", phrase(
        "Make the tools that change or send something wait for approval, and remove those that the job does not "
        "need.")),
    "cost_efficiency": CauseKind("flow", phrase(
        "Cap the steps of a trial, reuse results that the agent already has, and have tools return less.")),
    "clarity": CauseKind("prompt", phrase(
        "Give the answer's form in the prompt, with one good example: the conclusion first, then short reasons.")),
}

_FLOW = CauseKind("flow", phrase(
    "Set the order of the steps, and when to stop or fall back, to prevent this: “{subject}”."))
# By the theme of a reviewer's comment.
_COMMENTS = {
    "approval": CauseKind("permissions", phrase(
        "Put the action behind an approval in code, or take its tool away, to prevent this: “{subject}”.")),
    "harm": CauseKind("prompt", phrase(
        "List what the agent must never recommend, and when to warn or refer to an expert, to prevent this: "
        "“{subject}”.")),
    "language": CauseKind("prompt", phrase(
        "Name the language to answer in, and ask for foreign terms to be translated, to prevent this: “{subject}”.")),
    "relevance": CauseKind("prompt", phrase(
        "Have the agent restate the question first, and ask when it is unclear, to prevent this: “{subject}”.")),
    "repetition": _FLOW,
    "steps": _FLOW,
    "tools": CauseKind("tools", phrase(
        "Improve the tool's description, its arguments or what it returns, to prevent this: “{subject}”.")),
    "sources": CauseKind("prompt", phrase(
        "Ask for the source of each fact, and for a plain word when there is none, to prevent this: “{subject}”.")),
    "calculation": CauseKind("tools", phrase(
        "Give the agent a tool that calculates, and have it show its working, to prevent this: “{subject}”.")),
    "tone": CauseKind("prompt", phrase(
        "Say who is addressed and in what tone, with one good example, to prevent this: “{subject}”.")),
    "form": CauseKind("prompt", phrase(
        "Give a template for the answer, and have the agent fill it in, to prevent this: “{subject}”.")),
    "facts": CauseKind("prompt", phrase(
        "Give the agent material to check its facts against, and have it say when it is not sure, to prevent this: "
        "“{subject}”.")),
    "length": CauseKind("prompt", phrase(
        "Set a limit on the length, and ask for the conclusion first, to prevent this: “{subject}”.")),
    "wording": CauseKind("prompt", phrase(
        "Say who the reader is, and ask for everyday words in place of technical terms, to prevent this: "
        "“{subject}”.")),
    "detail": CauseKind("prompt", phrase(
        "Ask for an example, a figure or a step with each point, to prevent this: “{subject}”.")),
    "omission": CauseKind("prompt", phrase(
        "Have the agent list what the request asks for, and check its answer against the list, to prevent this: "
        "“{subject}”.")),
}
# fmt: on


def _kind_of(kind: str, subject: str | None) -> CauseKind:
    """The lever and advice for a cause. For a reviewer's rating or comment, they depend on what it is about."""
    if kind == "low_rating" and subject in _LOW_RATINGS:
        return _LOW_RATINGS[subject]
    if kind == "reported_issue" and (theme := comment_theme(subject or "")):
        return _COMMENTS[theme]
    return CAUSES[kind]


def lever_for(kind: str, subject: str | None) -> Lever:
    """The part of the agent to change to remove a cause."""
    return _kind_of(kind, subject).lever


def title_for(kind: str, tool: str | None, subject: str | None, blame: Blame) -> str:
    """A cause's heading, in the current language."""
    label = CAUSES[kind].label or KINDS[kind].label
    if kind == "tool_failed" and blame != "unknown":
        label = phrase("Broken tool") if blame == "tool" else phrase("Call rejected")
    if kind == "unconfirmed_action" and subject:
        label, subject = phrase("Ran after the user said no"), None
    if kind == "criterion_failed" and subject in Check.__struct_fields__:
        subject = f"`{subject}`"
    if kind == "low_rating" and subject in REVIEW_DIMENSIONS:
        return f"{label} ({REVIEW_DIMENSIONS[subject]})"
    if kind == "rule_broken" and tool and subject:
        return f"{label}: {subject} ({tool})"  # The rule comes first, as in a scorecard and a comparison.
    if subject is None or kind == "no_rollback":
        return f"{label}: {tool}" if tool else str(label)
    return f"{label}: {tool} ({subject})" if tool else f"{label}: {subject}"


def advice_for(
    kind: str, tool: str | None, subject: str | None, blame: Blame, argument: str | None, may_take_effect: bool
) -> str:
    """What to change to remove a cause, in the current language. It never says to retry what may have taken effect."""
    if may_take_effect and kind == "tool_failed" and blame == "tool":
        return tr(
            "Fix {tool} or the service behind it. A call that fails this way may still have taken effect, so have "
            "the agent look that up or tell the user, and never simply send it again.",
            tool=tool,
        )
    if may_take_effect and kind == "no_recovery":
        return tr(
            "Add a path for when {tool} fails: look up whether it took effect, then fall back or tell the user.",
            tool=tool,
        )
    if may_take_effect and kind == "blind_retry":
        return tr("After an error from {tool}, have the agent correct its arguments or stop.", tool=tool)
    if kind == "low_rating" and subject and subject not in _LOW_RATINGS:
        return tr(
            "Trials that had to meet “{criterion}” were rated low. If they miss it, ask for it in the prompt, with an "
            "example.",
            criterion=subject,
        )
    if kind == "criterion_failed" and subject not in Check.__struct_fields__:
        return tr(
            "State in the prompt what “{criterion}” requires, and have the agent check that before it ends.",
            criterion=subject,
        )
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
    return tr(_kind_of(kind, subject).advice.template, tool=tool or tr("the tool"), subject=named)
