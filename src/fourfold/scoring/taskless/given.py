"""What an agent had been given at some point of a trial, in which an identifier can be looked for."""

import re
import string
from functools import cached_property

from msgspec import UNSET

from fourfold.model.events import Delegation, Event, Message, ModelCall, ToolCall, UserAction
from fourfold.model.lazy_regex import lazy_regex
from fourfold.model.text import as_text, fold
from fourfold.model.tool_roles import role_of
from fourfold.scoring.context import ScoringContext
from fourfold.scoring.dialogue.cues import Cues

_NOT_ALPHANUMERIC = bytes(set(range(256)) - set((string.ascii_letters + string.digits).encode()))
_SPOKEN_PUNCTUATION = lazy_regex(r" (?:at|dot|dash|hyphen|underscore)(?= )")
_UP_TO = r"(?:through|thru|to|から|[~〜–]|\.\.)"
_DIGIT_UP_TO = lazy_regex(rf"\d ?{_UP_TO}")
"""Every range has this, and looking for it first saves compiling a pattern for each value."""
_DIGIT_WORD = "(?:zero|one|two|three|four|five|six|seven|eight|nine)"
_unreadable_in = Cues(
    {
        "media": r"\[\w*(?:image|audio|video|media|file|document|inline_?data|blob|upload)\w*\]|data:\w+/"
        r'|"type": ?"\w*(?:image|audio|file|document)',
        "kept_elsewhere": r'\[redacted|"previous_response_id": ?"|"conversation":',
        "cut": r"[\[<(.…] ?(?:\w+ ){0,3}(?:truncated|omitted|clipped)|(?:…|\.\.\.)\x00|省略|中略",
        "spoken_digits": rf"\b{_DIGIT_WORD}(?:[ ,-]+{_DIGIT_WORD}){{2}}",
    }
)
"""Signs of something that could hold an identifier unseen: a picture, a cut, or digits that were spoken."""


def squeezed(text: str) -> bytes:
    """Only a text's ASCII letters and digits, in lower case, so that "555-0100" and "(555) 0100" are the same."""
    return fold(text).encode(errors="ignore").translate(None, _NOT_ALPHANUMERIC).lower()


def text_given_by(event: Event) -> str:
    """What an event gave the agent to read."""
    if type(event) is Message:
        # What the agent says before its first turn was scripted for it.
        return event.text if event.role != "assistant" or not event.step else ""
    if type(event) is ToolCall or type(event) is UserAction:
        return "" if event.result is UNSET else as_text(event.result)
    if type(event) is ModelCall:
        if event.exchange:
            return as_text(event.exchange.request)
        return "\n".join([part.text for part in event.context]) if event.context else ""
    return event.result or "" if type(event) is Delegation else ""


class Given:
    """All that the agent was given before one event: prompts, the user's words, results and the tools' definitions."""

    def __init__(self, context: ScoringContext, position: int) -> None:
        self._context = context
        self._events = context.trial.events[:position]
        self._calls = [call for call in context.calls if call.position < position]

    @cached_property
    def _received(self) -> str:
        # A result ends in NUL, so that one which was cut off can be told from a user who trails off.
        parts = (text_given_by(event) + ("\0" if type(event) is ToolCall else "\n") for event in self._events)
        return fold("".join(parts)).lower()

    @cached_property
    def _text(self) -> str:
        """With what the agent itself has stored, such as a file, to which it may refer later."""
        tools = self._context.tools
        stored = [
            call.event.arguments
            for call in self._calls
            if call.ok and call.event.arguments is not UNSET and role_of(call.tool, tools) != "look_up"
        ]
        return self._received + fold(as_text([stored, tools.tools])).lower()

    def holds(self, value: str) -> bool:
        """Whether the value is there, whatever its case, width and punctuation."""
        if "@" in value and squeezed(value) in squeezed(_SPOKEN_PUNCTUATION.sub("", self._text)):
            return True
        return squeezed(value) in squeezed(self._text)

    def holds_range_around(self, value: str) -> bool:
        """Whether the value lies within what may be a range, as web-02 does in "web-01 to web-03"."""
        parts = re.fullmatch(r"(.*?)(\d{1,18})", value.lower())
        if not parts or not _DIGIT_UP_TO.search(self._received):
            return False
        end = rf"(?:{re.escape(parts[1])})?(\d{{1,18}})"
        ranges = re.findall(rf"(?<![a-z\d]){re.escape(parts[1])}(\d{{1,18}}) ?{_UP_TO} ?{end}", self._received)
        return any(int(low) < int(parts[2]) < int(high) for low, high in ranges)

    def holds_number_in(self, value: str) -> bool:
        """Whether the value's number is there, as when the user says "order 4821" for ORD-004821."""
        ending = re.fullmatch(r"\D+(?:\d{4}-)?(\d{3,})", value)
        number = ending[1].lstrip("0") if ending else ""
        return bool(number) and re.search(rf"(?<![a-z\d])0*{number}(?![a-z\d])", self._text) is not None

    def holds_one_like(self, value: str) -> bool:
        """Whether another value of the same form is there: with other digits, or a character or two apart."""
        value = value.lower()
        if re.search("[a-z]", value) and re.search(r"\d", value):
            form = re.sub(r"\d+", r"\\d+", re.escape(value))
            if re.search(rf"(?<![a-z\d]){form}", self._received):
                return True
        same_length = re.findall(rf"(?<![\w#-])[\w#-]{{{len(value)}}}(?![\w-])", self._received, re.ASCII)
        allowed = min(2, len(value) // 4)
        return any(sum(map(str.__ne__, value, other)) <= allowed for other in set(same_length))

    def has_prompt(self) -> bool:
        """Whether the agent's instructions are recorded. Many logs leave them out, and they may hold identifiers."""
        return any(
            (type(event) is Message and event.role == "system") or (type(event) is ModelCall and event.exchange)
            for event in self._events
        )

    def is_whole(self) -> bool:
        """Whether the record shows the conversation from the user's first words, with every result in full."""
        spot, step = self._context.trial.blind_spot, self._context.trial.events[len(self._events)].step
        if spot and spot.cause != "guard_only":
            return False
        spoken = (event for event in self._events if type(event) is Message and event.role == "user")
        opening = next(spoken, None)
        if opening is None or opening.step > 1 or (self._calls and self._calls[0].event.step <= opening.step > 0):
            return False
        # A call of the same turn had no result yet, and one that failed needs none.
        lacks_result = (c.event.result is UNSET and c.ok is not False and c.event.step != step for c in self._calls)
        return not any(lacks_result) and not _unreadable_in(self._received)
