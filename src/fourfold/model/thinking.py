"""A model's reasoning that stands in its text, between <think> tags."""

import re

_CODE_OR_TAG = re.compile(r"```.*?```|`[^`\n]+`|<(?P<closes>/?)(?P<name>think(?:ing)?)>", re.DOTALL | re.IGNORECASE)
_REST_OF_SENTENCE = re.compile(r" (?:tags?|tokens?|and|or|is|to)\b|[\"'”」.,)]| ?(?:タグ|と|は|を|で)")


def without_thinking(text: str) -> str:
    """The text without its reasoning. A tag in quoted code, or one that a sentence only mentions, is kept.

    A reply that was cut off lacks the closing tag. Where the chat template opens the reasoning, it lacks the other.
    """
    if "<" not in text:
        return text
    kept: list[str] = []
    start = position = 0
    while found := _CODE_OR_TAG.search(text, position):
        position = found.end()
        if not found["name"] or _is_mentioned(text, found):
            continue
        if found["closes"]:
            kept.clear()
        else:
            kept.append(text[start : found.start()])
            closing = re.compile(f"</{found['name']}>", re.IGNORECASE).search(text, position)
            position = closing.end() if closing else len(text)
        start = position
    return "".join((*kept, text[start:])).strip() if start else text


def _is_mentioned(text: str, tag: re.Match[str]) -> bool:
    opens_line = tag.start() == 0 or text[tag.start() - 1] in "\n.。"
    return not opens_line and _REST_OF_SENTENCE.match(text, tag.end()) is not None
