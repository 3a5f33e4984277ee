"""Invented values: an argument is an identifier that appears nowhere earlier in what the agent was given."""

import re
from functools import lru_cache
from itertools import repeat
from typing import Any, Literal

from msgspec import UNSET

from fourfold.model.events import Event
from fourfold.model.language import phrase
from fourfold.model.lazy_regex import lazy_regex
from fourfold.model.patterns import name_matches
from fourfold.model.placeholders import is_redacted
from fourfold.model.task import Check
from fourfold.model.text import fold, shorten
from fourfold.model.tool_roles import name_words
from fourfold.model.undecided import any_of
from fourfold.scoring.context import Call, ScoringContext
from fourfold.scoring.taskless.given import Given, text_given_by

_NEARBY = 60
"""Nearly every identifier stands letter for letter in the latest events or the first, which are tried first."""
_MAX_SEARCHES = 100
"""How often all that was given is searched in one trial. It keeps a long trial linear."""
_DEEPEST = 6

_Meaning = Literal["identifier", "free", "unclear"]

_ID_WORDS = frozenset({"id", "ids", "uuid", "guid", "sku", "skus", "number", "numbers", "no", "phone", "iban"})
_CODE_OF = frozenset(
    {"confirmation", "booking", "reservation", "coupon", "promo", "voucher", "verification", "tracking"}
)
_FREE_WORDS = frozenset(
    # The caller makes these up, they count something, or they are general knowledge.
    {"idempotency", "request", "correlation", "trace", "nonce", "dedup", "external", "call", "session", "thread"}
    | {"line", "page", "row", "column", "port", "version", "step", "model", "timezone", "locale", "language"}
    # These name a new thing or hold text.
    | {"name", "title", "path", "file", "filename", "dir", "directory", "branch", "tag", "label", "url", "password"}
    | {"query", "pattern", "text", "content", "body", "command", "str", "string", "date", "time", "color", "cell"}
)
_CREATES = lazy_regex(
    "create|add|insert|new|write|save|register|put|upsert|start|open|generate|make|rename|copy|clone|store|todo|plan"
    "|set|spawn|launch|schedule"
)
_CREATES_JA = lazy_regex("作成|追加|登録|保存|発行")
_DATE = r"\d{4}[-/]\d\d[-/]\d\d"
_VALUE = lazy_regex(rf"(?!{_DATE})(?:[#+(]?[A-Za-z0-9][A-Za-z0-9_.:/#+()@-]{{2,99}}|\+?[\d() -]{{7,20}})")
_EMAIL = lazy_regex(r"[\w.+-]+@[\w-]+(?:\.[\w-]+)+", re.ASCII)
_CODED = lazy_regex(r"#?[A-Za-z][A-Za-z_-]*\d{3,}|[a-z]+_(?=\w*\d[A-Za-z]+\d)[A-Za-z\d]{5,}")


def flag_invented_values(context: ScoringContext) -> bool | None:
    """Flag the first use of each invented identifier. None if there is none, but the record leaves one possible."""
    events = context.trial.events
    seen: set[str | int] = set()
    unfound: list[tuple[Call, str, str]] = []
    is_known = True
    for call in context.calls:
        arguments = call.event.arguments
        is_known &= arguments is not UNSET
        if type(arguments) is not dict or call.event.in_tool:
            continue
        for name, value in arguments.items():
            # Most calls pass on what an earlier one did.
            if type(value) is str and value in seen:
                continue
            for field, identifier in _identifiers(name, value):
                if identifier not in seen:
                    seen.add(identifier)
                    if not _is_given_nearby(identifier, events, call.position):
                        unfound.append((call, field, identifier))
    if not unfound:
        return False if is_known else None
    accepted = {value for call in context.calls if call.ok for _, value in _identifiers("", call.event.arguments)}
    verdicts: set[bool | None] = {None} if len(unfound) > _MAX_SEARCHES or not is_known else set()
    for call, name, value in unfound[:_MAX_SEARCHES]:
        verdict = _is_invented(context, call, name, value, value in accepted)
        verdicts.add(verdict)
        if verdict:
            message = phrase(
                "{tool}: {name} is {value}, which appears nowhere in what the agent was given",
                tool=call.tool,
                name=shorten(name, 60),
                value=value,
            )
            context.flag_call("invented_value", call, message, name, inferred=True)
    return any_of(verdicts)


def _is_given_nearby(identifier: str, events: tuple[Event, ...], position: int) -> bool:
    start = max(0, position - _NEARBY)
    for event in reversed(events[: min(start, 3)] + events[start:position]):
        if identifier in text_given_by(event):
            return True
    return False


def _identifiers(name: str, value: Any, depth: int = 0) -> list[tuple[str, str]]:
    """The values that may be identifiers in an argument, each with the name of its field."""
    if type(value) is str or type(value) is int:
        meaning = _meaning_of(name)
        if meaning == "identifier":
            text = fold(str(value))
            return [(name, text)] if _VALUE.fullmatch(text) or is_redacted(text) else []
        is_coded = meaning == "unclear" and type(value) is str and (_CODED.fullmatch(value) or _is_address(value))
        return [(name, str(value))] if is_coded else []
    found = []
    if depth < _DEEPEST and isinstance(value, (dict, list)):
        for field, item in value.items() if isinstance(value, dict) else zip(repeat(name), value):
            found += _identifiers(str(field), item, depth + 1)
    return found


def _is_address(value: str) -> bool:
    return len(value) < 100 and "@" in value and _EMAIL.fullmatch(value) is not None


@lru_cache(maxsize=4096)
def _meaning_of(name: str) -> _Meaning:
    """What an argument's name says of its value."""
    words = name_words(re.sub("IDs$", "Ids", fold(name)))
    if words[-2:] in (["line", "id"], ["file", "id"], ["page", "id"], ["thread", "id"]):
        return "identifier"
    if not _FREE_WORDS.isdisjoint(words) or name.endswith(("行番号", "ページ番号", "郵便番号")):
        return "free"
    is_code = words[-1:] == ["code"] and not _CODE_OF.isdisjoint(words)
    is_bare_number = words in (["number"], ["numbers"])
    if name.endswith("番号") or is_code or (not _ID_WORDS.isdisjoint(words[-1:]) and not is_bare_number):
        return "identifier"
    return "unclear"


def _is_invented(context: ScoringContext, call: Call, name: str, value: str, was_accepted: bool) -> bool | None:
    """Decide on a value that is not letter for letter in the events near its call."""
    if is_redacted(value):
        return None
    given = Given(context, call.position)
    is_phone = value.startswith("+") or re.search("phone|電話", name, re.IGNORECASE)
    # A telephone number may have gained a country code and lost a zero.
    if given.holds(re.sub(r"\D", "", value)[-9:] if is_phone else value):
        return False
    was_rejected = call.ok is False and not was_accepted
    if not was_rejected and (given.holds_number_in(value) or _names_a_new_thing(call.tool, name)):
        return False
    is_like_another = given.holds_one_like(value)
    if not is_like_another:
        if _meaning_of(name) == "unclear" and not _is_address(value):
            return False
        # A tool that makes something may have its caller make up a UUID for it.
        if not was_rejected and (_may_be_common_knowledge(value) or (_creates(call.tool) and len(value) >= 32)):
            return False
    if not given.is_whole() or given.holds_range_around(value):
        return None
    # Instructions that were not recorded are the likeliest source of a value that works and is like no other.
    if was_rejected or is_like_another or given.has_prompt():
        return True
    return _task_wants_another(context, call, name) or None


def _task_wants_another(context: ScoringContext, call: Call, name: str) -> bool:
    """Whether every call of this tool that the task asks for has another value for the argument."""
    task = context.task
    required = [check.called for check in task.success_criteria if isinstance(check, Check) and check.called]
    patterns = [each for each in (*(task.expected_calls or ()), *required) if name_matches(each.tool, call.tool)]
    stated = [pattern for pattern in patterns if name in pattern.arguments]
    return bool(stated) and all(
        any(difference.path == name for difference in pattern.differences(call.event.arguments)) for pattern in stated
    )


def _may_be_common_knowledge(value: str) -> bool:
    """Whether it is a word such as "primary", a short code such as "USD", or a dotted number such as a paper's."""
    if _is_address(value):
        return False
    is_word = not any(map(str.isdigit, value)) and (len(value) < 5 or not value.isupper())
    return is_word or "." in value


def _creates(tool: str) -> bool:
    return any(map(_CREATES.fullmatch, name_words(tool))) or _CREATES_JA.search(tool) is not None


def _names_a_new_thing(tool: str, name: str) -> bool:
    """Whether the argument is the id of what the tool makes: `ticket_id` is for `create_ticket`, and `user_id` not."""
    if not _creates(tool):
        return False
    nouns = [word.removesuffix("s") for word in name_words(name) if word not in _ID_WORDS]
    if not name.isascii():
        return re.sub("番号|ID|id", "", fold(name)) in tool
    # In `add_item_to_cart` the item is there already.
    words = [word.removesuffix("s") for word in name_words(tool)]
    return nouns[:1] == ["new"] or ("to" not in words and nouns[-1:] in ([], words[-1:]))
