"""Whether a record with no calls has one in its text, in a notation that no reader knows.

The notation cannot be known, but the name of the tool that a rule is about can. Prose that mentions it is no call.
"""

import re

from fourfold.model.events import Message
from fourfold.model.lazy_regex import lazy_regex
from fourfold.model.patterns import is_glob, name_matches
from fourfold.scoring.context import ScoringContext

_QUOTED_CODE = lazy_regex(r"```.*?(?:```|\Z)|`[^`\n]+`", re.DOTALL)
_NAME = lazy_regex(r"[A-Za-z_](?:[A-Za-z0-9_]|[.-](?=[A-Za-z]))*")
_ARGUMENTS = lazy_regex(r"\((?!e?s\))|[{\[|]|[ :]+(?:\w+=|\{)")
_END_OF_SENTENCE = lazy_regex(r"""(?:[.!?:。！？：][*_"'”」)）]*|[ぁ-ん])\s*$""")
_LIST_ITEM = lazy_regex(r"\s*(?:[-*•・|]|\d+[.)]|#+) ")
_MARKER = lazy_regex(r"\s*(?:[@!$%>/<\[{~^=⟦«]+ ?(?:\w+[: ] ?)?|(?:CALL|RUN|DO|USE|EXEC\w*|INVOKE|TOOL|CMD):? ?)")
"""What may stand between the start of a line and a tool's name: symbols, or a keyword in capitals."""
_ADVICE = lazy_regex(r"(?i)\byou (?:can|could|may|might|should) (?:\w+ )?(?:call|run|use|try) $")
"""Words before a tool's name that leave the call to the reader."""


def has_written_call(context: ScoringContext, pattern: str) -> bool:
    """Whether the agent seems to have called a tool of this name or glob by writing it in a message."""
    # A record that holds any call shows how this agent makes them.
    if context.calls or pattern == "*":
        return False
    texts = (message.said for message in context.events(Message) if message.role == "assistant")
    for text in texts:
        if is_glob(pattern) or pattern in text:
            for line in _QUOTED_CODE.sub("code", text).splitlines():
                if any(name_matches(pattern, name[0]) and _is_call(line, name) for name in _NAME.finditer(line)):
                    return True
    return False


def _is_call(line: str, name: re.Match[str]) -> bool:
    if _MARKER.fullmatch(line, 0, name.start()):
        return True
    if _LIST_ITEM.match(line) or _ADVICE.search(line, max(0, name.start() - 40), name.start()):
        return False
    if _ARGUMENTS.match(line, name.end()):
        return True
    # A plain word, such as "refund", may stand in any heading or unfinished sentence.
    return "_" in name[0] and not _END_OF_SENTENCE.search(line) and len(line[: name.start()].split()) <= 2
