"""English and Japanese.

Text is written in English where it is used. `locale/ja/*.toml` maps each English template to its translation.
"""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct

Language = Literal["en", "ja"]

_language: ContextVar[Language] = ContextVar("language", default="en")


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
    """Translate into `language` inside the block. None means the locale's."""
    token = _language.set(language or locale_language())
    try:
        yield
    finally:
        _language.reset(token)


@cache
def catalog(language: Language) -> Mapping[str, str]:
    """Load the translations of a language, keyed by their English template."""
    if language == "en":
        return {}
    import tomllib

    files = sorted((Path(__file__).parent / "locale" / language).glob("*.toml"))
    return {key: text for file in files for key, text in tomllib.loads(file.read_text("utf-8")).items()}


def tr(template: str, /, **values: object) -> str:
    """Translate a template and fill it in. `{n} [trial|trials]` picks its English form by `n`."""
    text = catalog(_language.get()).get(template, template)
    if "|" in text:
        import re

        text = re.sub(r"\[([^\[\]|]*)\|([^\[\]|]*)\]", r"\1" if values.get("n") == 1 else r"\2", text)
    return text.format_map(values)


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
