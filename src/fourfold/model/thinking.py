"""A model's reasoning that stands in its text, between <think> tags or their like."""

import re

from fourfold.model.lazy_regex import lazy_regex

_CLOSING_TAG_OF = {
    **{f"<{name}>": f"</{name}>" for name in ("think", "thinking", "thought", "seed:think")},
    "[think]": "[/think]",
    "◁think▷": "◁/think▷",
    "<|channel|>analysis<|message|>": "<|channel|>final<|message|>",
}
_TAGS = "|".join(map(re.escape, (*_CLOSING_TAG_OF, *_CLOSING_TAG_OF.values())))
_CODE_OR_TAG = lazy_regex(rf"```.*?```|`[^`\n]+`|(?P<tag>(?a:{_TAGS}))", re.DOTALL | re.IGNORECASE)
_REST_OF_SENTENCE = lazy_regex(r" (?:tags?|tokens?|and|or|is|to)\b|[\"'”」.,)]| ?(?:タグ|と|は|を|で)")


def without_thinking(text: str, keep_doubtful: bool = False) -> str:
    """The text without its reasoning. A tag in quoted code, or one that a sentence only mentions, is kept.

    A reply that was cut off lacks the closing tag. Where the chat template opens the reasoning, it lacks the other.
    Such a lone tag in the middle of a line may also be a stray one, and `keep_doubtful` keeps the text around it.
    """
    if "<" not in text and "[" not in text and "◁" not in text:
        return text
    kept: list[str] = []
    start = position = 0
    while found := _CODE_OR_TAG.search(text, position):
        position = found.end()
        if not found["tag"] or _is_mentioned(text, found):
            continue
        closing_tag = _CLOSING_TAG_OF.get(found["tag"].lower())
        closing = re.compile(re.escape(closing_tag), re.IGNORECASE).search(text, position) if closing_tag else None
        if keep_doubtful and not closing and (start or not _stands_apart(text, found)):
            return "".join((*kept, text[start:])).strip()
        if closing_tag is None:
            kept.clear()
        else:
            kept.append(text[start : found.start()])
            position = closing.end() if closing else len(text)
        start = position
    return "".join((*kept, text[start:])).strip() if start else text


def _is_mentioned(text: str, tag: re.Match[str]) -> bool:
    opens_line = tag.start() == 0 or text[tag.start() - 1] in "\n.。"
    return not opens_line and _REST_OF_SENTENCE.match(text, tag.end()) is not None


def _stands_apart(text: str, tag: re.Match[str]) -> bool:
    """Whether a tag is written as a chat template has it: at the start of a line, or as a channel's marker."""
    return tag.start() == 0 or text[tag.start() - 1] == "\n" or tag[0].startswith("<|")
