"""YAML as JSON values, read the way its authors mean it.

Only `true`, `false`, `null` and plain decimal numbers are anything but text: `no`, `010` and `2024-05-20` stay as
they were typed. The library parses; its own YAML 1.1 types are not used.
"""

import re
from collections.abc import Callable
from typing import Any

import yaml

from fourfold.formats.fields import FieldPath
from fourfold.model.errors import InputError
from fourfold.model.language import tr
from fourfold.model.library_messages import in_plain_words

MAX_DEPTH = 100
MAX_VALUES_FROM_ALIASES = 1_000_000

_WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}
_NUMBER = re.compile(r"[-+]?(?:(?P<whole>0|[1-9]\d{0,99})|(?:0|[1-9]\d*)?\.\d+(?:[eE][-+]?\d\d?)?)", re.ASCII)
_TYPOGRAPHIC_QUOTES = re.compile("[“”„]([^“”]+)[”“]|‘([^‘’]+)’")
"""Word processors and input methods put these in place of the quotes that were typed."""

IsText = Callable[[FieldPath], bool]
"""Whether the scalar at a path is text whatever it looks like, so that the id 1.10 keeps its zero."""


def yaml_documents(
    text: str, file: str, is_text: IsText, from_aliases: int = MAX_VALUES_FROM_ALIASES
) -> list[tuple[Any, yaml.Node]]:
    """Each document of a text as a value, with the node that knows its lines."""
    try:
        nodes = list(yaml.compose_all(text, _Loader))
    except _TooDeep as error:
        problem = tr("nested more than {max_depth} levels deep. Flatten it.", max_depth=MAX_DEPTH)
        raise InputError(problem, f"{file}:{line_of(error.args[0], ())}") from None
    except (yaml.YAMLError, UnicodeError) as error:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or str(error).splitlines()[0]
        raise InputError(
            tr(
                "not valid YAML: {problem}. Indent with spaces, and put quotes around text that holds a colon or "
                "starts with * or {{.",
                problem=in_plain_words(problem),
            ),
            f"{file}:{mark.line + 1}" if mark else file,
        ) from None
    builder = _Builder(file, is_text, len(text) + from_aliases)
    return [(builder.build(node, ()), node) for node in nodes]


def line_of(node: yaml.Node, path: FieldPath) -> int:
    """The line of the deepest part of `path` that is there."""
    line = node.start_mark.line
    for part in path:
        if isinstance(node, yaml.MappingNode) and (pair := next((p for p in node.value if p[0].value == part), None)):
            line, node = pair[0].start_mark.line, pair[1]
        elif isinstance(node, yaml.SequenceNode) and isinstance(part, int) and part < len(node.value):
            node = node.value[part]
            line = node.start_mark.line
    return int(line) + 1


def to_yaml(value: Any) -> str:
    return yaml.safe_dump(value, allow_unicode=True, sort_keys=False, width=120)


class _TooDeep(Exception):
    """Its argument is the first node that is nested too deeply."""


class _Loader(getattr(yaml, "CBaseLoader", yaml.BaseLoader)):  # type: ignore[misc]
    """Counts the depth as the composer enters and leaves each node. The C composer recurses without a limit."""

    depth = 0

    def descend_resolver(self, parent: yaml.Node | None, index: object) -> None:
        if self.depth > MAX_DEPTH:
            raise _TooDeep(parent)
        self.depth += 1

    def ascend_resolver(self) -> None:
        self.depth -= 1

    def resolve(self, kind: type, value: object, implicit: object) -> str:
        """Give a node no tag, since `_Builder` decides what it is."""
        return ""


class _Builder:
    """Turns YAML nodes into values, within a limit on how far aliases may expand."""

    def __init__(self, file: str, is_text: IsText, budget: int) -> None:
        self.file, self.is_text, self.budget = file, is_text, budget

    def build(self, node: yaml.Node, path: FieldPath) -> Any:
        self.budget -= 1 + (len(node.value) // 64 if isinstance(node, yaml.ScalarNode) else 0)
        if self.budget < 0 or len(path) > MAX_DEPTH:
            raise self._error(node, tr("its aliases expand too far, or refer to themselves. Write the values out."))
        if isinstance(node, yaml.SequenceNode):
            return [self.build(item, (*path, index)) for index, item in enumerate(node.value)]
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, path)
        text = node.value
        if getattr(node, "style", None):
            return text
        if quoted := _TYPOGRAPHIC_QUOTES.fullmatch(text):
            return quoted[1] or quoted[2]
        if text in ("", "~", "null") or (text.lower() in _WORDS and not self.is_text(path)):
            return _WORDS[text.lower()]
        if (number := _NUMBER.fullmatch(text)) and not self.is_text(path):
            return int(text) if number["whole"] else float(text)
        return text

    def _mapping(self, node: yaml.MappingNode, path: FieldPath) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise self._error(key, tr("a key must be plain text. Put quotes around text that starts with {{."))
            if key.value in own:
                raise self._error(
                    key, tr('"{value}" is given twice. Keep one; a new list item starts with "- ".', value=key.value)
                )
            if key.value != "<<":
                own[key.value] = self.build(value, (*path, key.value))
                continue
            for source in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                if not isinstance(source, yaml.MappingNode) or source is node:
                    raise self._error(key, tr("<< merges other mappings only."))
                merged = self.build(source, path) | merged
        return merged | own

    def _error(self, node: yaml.Node, problem: str) -> InputError:
        return InputError(problem, f"{self.file}:{node.start_mark.line + 1}")
