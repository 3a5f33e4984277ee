"""Reads reviewers' comments, in English or Japanese: which issues they name, and which comments name the same one."""

import re
from collections.abc import Iterable
from functools import lru_cache

from fourfold.analysis.diagnosis.themes import BROAD_THEMES, complaint_theme
from fourfold.model.lazy_regex import lazy_regex
from fourfold.model.text import comparable, shorten

_LONGEST = 200
_ALIKE = 0.75
"""The share of their pairs of letters that two comments must have in common to be one issue."""

_SAYS_NOTHING = lazy_regex(
    "|none|no|na|ok|nothing|noissues?|noproblems?|bad|poor|meh|soso|average|notgood"
    "|(?:特に|とくに)?(?:問題|コメント)?は?(?:なし|無し|ない|ありません)(?:です)?"
    "|(?:全然|少し|ちょっと|やや)?(?:普通|ふつう|まあまあ|まずまず|微妙|いまいち|イマイチ|今ひとつ"
    "|だめ|ダメ|悪い|[よ良]くない|残念|惜しい)(?:です)?"
)
_PRAISE = lazy_regex(
    r"^(?:very |looks |mostly )?(?:good|great|fine|nice|perfect|correct|clear)(?: \w+)?\W*$"
    "|(?:[よ良い]い|[よ良]かった|できて(?:いる|います)|(?:かり|読み|見|使い)やす(?:い|かった)"
    "|丁寧|正確|正しい|合っている|完璧|十分|適切|問題は?(?:ない|なし|ありません)|悪くない)"
    r"(?:です|でした|と思う|と思います)?\W*$"
)
_WISH_OR_NEGATION = lazy_regex(
    "(?:方|ほう)が|[てで]も(?<!とても)[よ良い]い|[とばら][よ良い][いか]|もっと|もう少し|不[正十適]"
)
"""What turns a sentence that ends in praise into a complaint, as in 短いほうがよい."""
_SENTENCE_END = lazy_regex(r"(?<=[。！!\n；;])|(?<=\.)\s+")
_CONCESSION = lazy_regex(
    r"^.*(?:(?<=[いるただす])が(?![あな多])|けれども?|けど|ものの|\bbut\b)[、, ]*(?=.{2})"
    "|^(?:ただし?|でも|しかし)[、,]"
)
"""All that stands before the point of a sentence, as in "polite, but too long"."""
_CONJUNCTION = lazy_regex(r"\W*(?:だ?(?:が|けれども?|けど)|ものの|but)\W*$")


def issues_in(comment: str) -> list[str]:
    """The issues that a comment names: none if it only praises, and several if its parts have different themes."""
    sentences = [part for part in _SENTENCE_END.split(comment[: 10 * _LONGEST]) if _may_name_an_issue(part)]
    by_theme: dict[str, str] = {}
    for sentence in sentences:
        for clause in re.split("[、，]|, ", _CONCESSION.sub("", sentence)):
            if (theme := comment_theme(clause)) and theme not in BROAD_THEMES:
                by_theme.setdefault(theme, clause.strip().rstrip("。."))
    if len(by_theme) > 1:
        return [shorten(clause, _LONGEST) for clause in by_theme.values()]
    whole = " ".join(sentences).replace("。 ", "。")
    return [shorten(whole, _LONGEST)] if sentences else []


def _may_name_an_issue(sentence: str) -> bool:
    text = comparable(sentence).casefold().strip()
    is_praise = _PRAISE.search(text) and not _WISH_OR_NEGATION.search(text) and not _CONCESSION.match(text)
    return not is_praise and not _SAYS_NOTHING.fullmatch(_letters(text))


@lru_cache(maxsize=4096)
def comment_theme(comment: str) -> str | None:
    """What a comment complains of, if its words are known. In "good sources, but too long", the end counts first."""
    concession = _CONCESSION.match(comment)
    if concession is None:
        return complaint_theme(comment)
    granted, point = _CONJUNCTION.sub("", concession[0]), comment[concession.end() :]
    return complaint_theme(point) or (None if _PRAISE.search(granted.casefold()) else complaint_theme(granted))


def same_comments(comments: Iterable[str]) -> dict[str, str]:
    """For each comment, the first of the list that has its theme, or says the same in nearly the same letters."""
    first_of_theme: dict[str, str] = {}
    firsts: dict[str, set[str]] = {}
    same = {}
    for comment in comments:
        if (theme := comment_theme(comment)) and theme not in BROAD_THEMES:
            same[comment] = first_of_theme.setdefault(theme, comment)
            continue
        letters = _letters(comment)
        pairs = {letters[place : place + 2] for place in range(max(1, len(letters) - 1))}
        alike = (first for first, own in firsts.items() if 2 * len(own & pairs) >= _ALIKE * (len(own) + len(pairs)))
        same[comment] = next(alike, comment)
        if same[comment] == comment:
            firsts[comment] = pairs
    return same


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", comparable(text).casefold())
