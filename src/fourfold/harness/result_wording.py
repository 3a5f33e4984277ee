"""What the wording of a tool's result suggests about a call that did not pass the guard.

These are inferences. They are used only where no observer was in a position to know.
"""

import re
from typing import Any

from msgspec import UNSET

from fourfold.model.text import as_text

_NO_SUCH_TOOL = re.compile(r"(?i)not a valid tool|unknown tool|no (such )?tool|tool .{0,80}(not found|does not exist)")
_BAD_ARGUMENTS = re.compile(
    r"(?i)validation error|^error invoking tool|invalid json|while (parsing tool arg|running the tool)"
)
_DECLINED = re.compile(
    r"declin|reject|cancel|denied|not approved|said no|拒否|却下|キャンセル|中止|承認され(?:ません|なかった)"
)
_IN_ENGLISH = {"キャンセル": "cancel", "中止": "cancel", "拒否": "reject", "却下": "reject"}


def says_no_such_tool(result: Any) -> bool:
    """Whether a framework seems to have answered that the model made the tool up."""
    return bool(_NO_SUCH_TOOL.search(_opening(result, 200)))


def says_bad_arguments(result: Any) -> bool:
    """Whether a framework seems to have turned the call down for its arguments."""
    return bool(_BAD_ARGUMENTS.search(_opening(result, 300)))


def says_declined(tool: str, result: Any) -> bool:
    """Whether the result seems to say that the call was declined. From `cancel_order`, "cancelled" says it worked."""
    return bool(_words_of_declining(_opening(result, 200)) - _words_of_declining(tool))


def _words_of_declining(text: str) -> set[str]:
    return {_IN_ENGLISH.get(word, word) for word in _DECLINED.findall(text.lower())}


def _opening(result: Any, length: int) -> str:
    return "" if result is UNSET else as_text(result)[:length]
