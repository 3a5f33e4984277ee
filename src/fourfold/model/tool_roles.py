"""Whether a tool only looks something up, or changes something. A stated risk decides; else its name does."""

from functools import lru_cache
from typing import Literal

from fourfold.model.lazy_regex import lazy_regex
from fourfold.model.text import fold
from fourfold.model.tools import Toolbox

Role = Literal["look_up", "change", "handoff", "unclear"]

_WORD = lazy_regex(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_LOOKS = lazy_regex(
    "get|list|search|find|read|look|lookup|fetch|query|retrieve|view|show|describe|check|inspect|browse|count|grep|glob"
    "|ls|cat|calculate|calculator|calc|compute|think"
)
_CHANGES = lazy_regex(
    "create|add|insert|update|edit|modify|change|set|write|save|delete|remove|drop|cancel|send|post|publish|submit"
    "|book|reserve|pay|charge|refund|transfer|move|rename|enable|disable|suspend|resume|deploy|upload|grant|revoke"
    "|return|exchange|replace|approve|reject|assign|upgrade|downgrade|reschedule"
)
# A Japanese name ends in its verb.
_LOOKS_JA = lazy_regex("(検索|取得|参照|照会|一覧|確認|閲覧|計算|読込|読み込み)(する)?$")
_CHANGES_JA = lazy_regex(
    "(作成|追加|登録|更新|変更|保存|削除|取消|キャンセル|送信|予約|返金|送金|移動|返品|交換)(する)?$"
)


def role_of(tool: str, toolbox: Toolbox) -> Role:
    if tool in toolbox.handoffs:
        return "handoff"
    return "change" if marked_as_change(tool, toolbox) else _role_by_name(tool)


def marked_as_change(tool: str, toolbox: Toolbox) -> bool:
    known = toolbox.by_name.get(tool)
    return known is not None and bool(known.undo or known.risk in ("medium", "high"))


def name_words(tool: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(tool)]


@lru_cache(maxsize=4096)
def _role_by_name(tool: str) -> Role:
    name = fold(tool)
    words = name_words(name)
    # The first verb decides, so that `get_refund` is a look-up. One at the end does in `book_search`.
    if _LOOKS_JA.search(name) or words[-1:] in (["search"], ["lookup"]):
        return "look_up"
    for word in words:
        if _LOOKS.fullmatch(word):
            return "look_up"
        if _CHANGES.fullmatch(word):
            return "change"
    return "change" if _CHANGES_JA.search(name) else "unclear"
