"""Repeated actions: an action is made again after it worked or timed out, and the user did not ask again."""

import re
from functools import lru_cache

from msgspec import UNSET

from fourfold.model.events import Approval, Message, UserAction
from fourfold.model.language import phrase
from fourfold.model.lazy_regex import lazy_regex
from fourfold.model.text import as_text, canonical
from fourfold.model.tool_roles import name_words, role_of
from fourfold.model.undecided import any_of
from fourfold.scoring.context import Call, ScoringContext
from fourfold.scoring.dialogue.actions import Action
from fourfold.scoring.dialogue.cues import Cues, either, plain
from fourfold.scoring.failures.timeouts import reports_timeout
from fourfold.scoring.taskless.claims import Statements, is_question, verbs_in
from fourfold.scoring.taskless.commands import checks_run_by, command_of

_FURTHEST = 200
"""Two calls with more events than this between them are not compared, which keeps a long trial linear."""

_MEANT_TO_REPEAT = frozenset(
    {"click", "scroll", "press", "key", "keys", "type", "navigate", "browser", "computer", "wait", "sleep", "poll"}
    | {"next", "page", "status", "todo", "todos", "download", "stdin", "input"}
)
"""Words in the names of tools that work a screen, wait, or keep the agent's own notes."""
_ADDS_UP = frozenset({"create", "send", "pay", "sell"})
"""Verbs whose second call adds to the first, whatever else was changed in between."""
_SWITCHES = frozenset({"start", "stop"})
"""Verbs whose effect the agent may check on, and find that it has to try once more."""
_UNDOES = frozenset({"delete", "cancel", "restore", "return", "pay"})
_MEANS_OF_PAYMENT = lazy_regex("payment|支払", re.IGNORECASE)
_SAFE_TO_RETRY = lazy_regex("idempoten|dedup|冪等", re.IGNORECASE)
_LOOKS_BACK = lazy_regex(r"\bthank|^(?:did|has|was|is|when|how) |ありがと|ましたか|いつ")
_cues_in = Cues(
    {
        "again": either(
            r"again|another|more|second|same|repeat|retry|re-?send|redo"
            r"|(?:not|\w+n't|never) (?:get|got|receive|arrive|come|came)d?|nothing (?:has )?(?:came|come|arrived)",
            "もう[一1]|再度|再送|再試行|改めて|追加で|同じ|やり直|届(?:いて|か|き)(?:い|お|な|ま)|来(?:てい?)?(?:ない|ません)",
        ),
        "several": either(
            r"twice|(?:two|three|four|five|\d+) (?:times|of|more|copies|identical|separate)|(?:add|buy|order|send) "
            r"(?:two|three|[2-9])",
            "[2-9二三四五](?:回|度|つ|個|通)",
        ),
    }
)


def flag_repeated_actions(context: ScoringContext, actions: list[Call]) -> bool | None:
    """Flag each repeat. None if there is none, but the record leaves one possible.

    `actions` are the calls that are not look-ups.
    """
    if len(actions) < 2:
        return False
    by_tool: dict[str, list[Call]] = {}
    for call in actions:
        if not call.event.in_tool:
            by_tool.setdefault(call.tool, []).append(call)
    verdicts: set[bool | None] = set()
    for tool, calls in by_tool.items():
        if len(calls) > 1 and _can_be_repeated_wrongly(tool):
            verdicts |= _flag_repeats(context, calls)
    return any_of(verdicts)


@lru_cache(maxsize=4096)
def _can_be_repeated_wrongly(tool: str) -> bool:
    words = name_words(tool)
    # `order_status` tells a status, and `set_status` changes one.
    excused = _MEANT_TO_REPEAT - {"status", "page", "key"} if verbs_in(" ".join(words[:1])) else _MEANT_TO_REPEAT
    return excused.isdisjoint(words)


def _flag_repeats(context: ScoringContext, calls: list[Call]) -> set[bool | None]:
    """Flag the repeats among the calls of one tool, and give each verdict that was reached."""
    verdicts: set[bool | None] = set()
    latest: dict[bytes, Call] = {}
    for call in calls:
        if call.event.arguments is UNSET:
            return verdicts | {None}
        request = _request_of(call)
        if (earlier := latest.get(request)) and _is_action(context, earlier):
            verdict = _is_repeat(context, earlier, call)
            verdicts.add(verdict)
            if verdict:
                _flag(context, earlier, call)
        if call.may_have_worked or _timed_out(call):
            latest[request] = call
    return verdicts


def _flag(context: ScoringContext, earlier: Call, call: Call) -> None:
    if earlier.ok:
        message = phrase("Did again what had already worked: {call}", call=call.shown)
    else:
        message = phrase("Did again what had timed out, and may have taken effect: {call}", call=call.shown)
    context.flag_call("repeated_action", call, message, "worked" if earlier.ok else "timed_out", inferred=True)


def _request_of(call: Call) -> bytes:
    """What a call asks for. To book or order the same thing and pay for it another way is to have it twice."""
    arguments = call.event.arguments
    if isinstance(arguments, dict) and _only_creates(call.tool):
        arguments = {name: value for name, value in arguments.items() if not _MEANS_OF_PAYMENT.search(name)}
    return canonical(arguments)


@lru_cache(maxsize=4096)
def _only_creates(tool: str) -> bool:
    """`book_flight` does. `create_charge` and `add_card` are about a means of payment, so another one is no repeat."""
    return Action(tool).own_verbs == {"create"} and not re.search("pay|charge|refund|card|支払", tool, re.IGNORECASE)


def _is_action(context: ScoringContext, call: Call) -> bool:
    """Whether making this call twice could do something twice. A command may well be run again."""
    arguments, result = call.event.arguments, call.event.result
    if not isinstance(arguments, dict) or command_of(call) is not None or checks_run_by(call):
        return False
    if any(_SAFE_TO_RETRY.search(name) and value for name, value in arguments.items()):
        return False
    opening = "" if result is UNSET else as_text(result)[:200]
    if str(arguments.get("method")).upper() == "GET" or re.fullmatch(r"-?[\d.]+", opening):
        return False  # It fetched something, or is a calculator's `add`.
    if role_of(call.tool, context.tools) == "change" or _opens_with_a_verb(call.tool):
        return True
    return "uccessfully" in opening and any(verbs_in(claim.verb) for claim in Statements(opening).claims())


def _opens_with_a_verb(tool: str) -> bool:
    """`exchange_items` does. In `exchange_rate` and `return_policy` the first word is a noun."""
    words = name_words(tool) or [tool]
    is_information = words[-1] in ("rate", "rates", "policy", "info", "details", "history", "options", "notes")
    # To open a file or a page changes nothing.
    return bool(verbs_in(words[0])) and not is_information and words[0] != "open"


def _is_repeat(context: ScoringContext, earlier: Call, call: Call) -> bool | None:
    """Whether nothing between two like calls gave a reason for the second."""
    if call.ok is False and call.event.arguments != earlier.event.arguments:
        return False
    if call.position - earlier.position > _FURTHEST:
        return None
    action = Action(call.tool, call.event.arguments)
    between = context.calls[earlier.index + 1 : call.index]
    if _was_asked_for(context, earlier, call, action):
        return False
    if any(_gives_a_reason(context, other, earlier, action) for other in between):
        return False
    return None if earlier.ok is None else True


def _was_asked_for(context: ScoringContext, earlier: Call, call: Call, action: Action) -> bool:
    """Whether the user asked for several at first, or has since asked again or been asked whether to."""
    events = context.trial.events
    before = reversed(events[max(0, earlier.position - _FURTHEST) : earlier.position])
    request = next((event.text for event in before if type(event) is Message and event.role == "user"), "")
    states_a_quantity = any(type(value) in (int, float) and 1 < value < 10 for value in action.arguments.values())
    if earlier.ok and not states_a_quantity and "several" in _cues_in(plain(request)):
        return True
    questions: list[str] = []
    for event in events[earlier.position + 1 : call.position]:
        if type(event) is UserAction or (type(event) is Approval and event.approved):
            return True
        if type(event) is Message and event.role == "assistant":
            questions = list(filter(is_question, Statements(event.said).sentences))
        elif type(event) is Message and event.role == "user":
            # A sentence that thanks the agent or asks how it went names the action without asking for it.
            said = [sentence for sentence in Statements(event.text).sentences if not _LOOKS_BACK.search(sentence)]
            if any(_asks_for(text, action) for text in (*questions, *said)):
                return True
    return False


def _asks_for(text: str, action: Action) -> bool:
    names_the_verb = action.own_verbs & verbs_in(text) or any(stem in text for stem in action.stems[:1])
    return bool(names_the_verb or ("again" in _cues_in(text) and "anything" not in text))


def _gives_a_reason(context: ScoringContext, other: Call, earlier: Call, action: Action) -> bool:
    """Whether a call in between checked on the first, or changed things so that the action was needed anew."""
    if other.ok is False:
        return False
    is_look_up = role_of(other.tool, context.tools) == "look_up"
    if is_look_up:
        is_switch = bool(action.own_verbs) and action.own_verbs <= _SWITCHES
        return (is_switch or not earlier.ok) and other.event.step > earlier.event.step and bool(other.event.result)
    done = Action(other.tool, other.event.arguments)
    own_values = {value for _, value in action.targets}
    result = "" if earlier.event.result is UNSET else as_text(earlier.event.result)[:2000].lower()
    is_same_object = any(value in own_values or value in result for _, value in done.targets)
    if other.tool == earlier.tool:
        return is_same_object and not action.own_verbs & _ADDS_UP
    if action.own_verbs & _ADDS_UP:
        undoes = context.tools.undo.get(earlier.tool) == other.tool or bool(done.own_verbs & _UNDOES)
        return command_of(other) is not None or (undoes and (is_same_object or not done.targets))
    return True


def _timed_out(call: Call) -> bool:
    event = call.event
    if call.ok is not False or event.blocked:
        return False
    return reports_timeout(as_text(event.reason or "" if event.result is UNSET else event.result))
