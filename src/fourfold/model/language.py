"""English and Japanese.

Text is written in English where it is used. `locale/ja/*.toml` maps each English template to its translation.
Those of errors and help are in `locale/ja/seldom/`, which is read only when one is needed, to keep start-up quick.

What is stored in a record, sent to an agent or said by a library is always English. `locale/ja/quoted/*.toml` holds
the templates of such messages, so that `retell` can translate one when it is shown. In a translation, `{field!t}`
asks for that.
"""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct

Language = Literal["en", "ja"]

_language: ContextVar[Language] = ContextVar("language", default="en")
_LONGEST_KNOWN_MESSAGE = 1000
"""An agent's own errors are compared with the templates too, and a very long one would be slow to match."""


def locale_language() -> Language:
    """The language that the environment asks for, in gettext's order of variables."""
    import locale

    names = (os.environ.get(variable) for variable in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"))
    name = next(filter(None, names), None) or locale.getlocale()[0] or ""
    return "ja" if name.lower().startswith(("ja_", "ja.", "ja:", "japanese")) or name == "ja" else "en"


def current_language() -> Language:
    return _language.get()


@contextmanager
def use_language(language: Language | None) -> Iterator[None]:
    """Write errors, warnings and reports in `language` inside the block. None means the locale's."""
    token = _language.set(language or locale_language())
    try:
        yield
    finally:
        _language.reset(token)


@cache
def catalog(language: Language, folder: str = "") -> Mapping[str, str]:
    """Load the translations of a language, keyed by their English template."""
    if language == "en":
        return {}
    import tomllib

    files = sorted((Path(__file__).parent / "locale" / language / folder).glob("*.toml"))
    return {key: text for file in files for key, text in tomllib.loads(file.read_text("utf-8")).items()}


def translation(template: str) -> str:
    """A template in the language in use, or as it is if it has no translation."""
    language = _language.get()
    if language == "en":
        return template
    return catalog(language).get(template) or catalog(language, "seldom").get(template, template)


def tr(template: str, /, **values: object) -> str:
    """Translate a template and fill it in. `{n} [trial|trials]` picks its English form by `n`."""
    return _fill(translation(template), values)


def _fill(text: str, values: Mapping[str, object]) -> str:
    if "!t}" in text:
        values = {name: retell(str(value)) if f"{{{name}!t}}" in text else value for name, value in values.items()}
        text = text.replace("!t}", "}")
    if "|" in text:
        text = re.sub(r"\[([^\[\]|]*)\|([^\[\]|]*)\]", r"\1" if values.get("n") == 1 else r"\2", text)
    return text.format_map(values)


def retell(message: str) -> str:
    """Translate a message that is already filled in, if its template is known. Any other is left as it is."""
    for template, text in catalog(_language.get(), "quoted").items():
        if (values := values_in(message, template)) is not None:
            return _fill(text, values)
    return message


def values_in(message: str, template: str) -> dict[str, str] | None:
    """The values that make a template into this message, or None if none do. `{n}` stands for digits only."""
    parts = _split(template)
    if len(message) > _LONGEST_KNOWN_MESSAGE or not all(words in message for words in parts[::2]):
        return None
    fields = [r"(?P<n>\d+)" if name == "n" else f"(?P<{name}>.*?)" for name in parts[1::2]]
    pattern = "".join(re.escape(words) + field for words, field in zip(parts[::2], [*fields, ""], strict=True))
    found = re.fullmatch(pattern, message, re.DOTALL)
    return found.groupdict() if found else None


@cache
def _split(template: str) -> list[str]:
    """A template's fixed words and the names of its fields, in turn."""
    return re.split(r"\{(\w+)\}", template)


class Phrase(Struct, frozen=True, array_like=True, gc=False):
    """A sentence that is translated when it is shown, so that results do not depend on the language."""

    template: str
    values: dict[str, Any] = {}

    def __str__(self) -> str:
        return tr(self.template, **self.values)

    def __hash__(self) -> int:
        return hash(self.template)


def phrase(template: str, /, **values: object) -> Phrase:
    """Make a `Phrase`, which is translated later, when it is shown."""
    return Phrase(template, values)
