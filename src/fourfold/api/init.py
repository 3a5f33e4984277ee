"""The verb `init`: a copy of the bundled example, as a project to edit."""

import os
from pathlib import Path

from fourfold.model.errors import InputError
from fourfold.model.language import Language, catalog, locale_language, tr

_EXAMPLE = Path(__file__).parent.parent / "example"
_SUFFIXES = (".py", ".yaml", ".toml", ".md")
_TRANSLATED = "ja"
"""The folder whose files take the place of the English ones."""


def init(folder: str | os.PathLike[str] = ".", *, lang: Language | None = None) -> list[Path]:
    """Write a project that runs at once, and return its files. If any of its names is taken, nothing is written.

    `lang` is the language of its tasks, notes and comments: by default, the locale's.
    """
    root, files = Path(folder), _example_files(lang or locale_language())
    if taken := sorted({name.parts[0] for name in files if os.path.lexists(root / name.parts[0])}):
        raise InputError(
            tr(
                "nothing was written, because this folder already has {taken}. Name a new folder, as in `fourfold "
                "init evals`.",
                taken=", ".join(taken),
            ),
            str(root.absolute()),
        )
    try:
        for name, content in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            with (root / name).open("xb") as file:
                file.write(content)
    except OSError as error:
        raise InputError(
            tr("cannot be written ({reason}). Name another folder.", reason=error.strerror), str(root.absolute())
        ) from None
    return [root / name for name in files]


def _example_files(lang: Language) -> dict[Path, bytes]:
    """Each file's name in the project, and its content."""
    names = sorted(file.relative_to(_EXAMPLE) for file in _EXAMPLE.rglob("*") if file.suffix in _SUFFIXES)
    return {name: _content(name, lang) for name in names if name.parts[0] != _TRANSLATED}


def _content(name: Path, lang: Language) -> bytes:
    """A file in a language. The code exists once, so its comments and docstrings are translated as it is copied."""
    translated = _EXAMPLE / lang / name
    content = (translated if translated.is_file() else _EXAMPLE / name).read_bytes()
    if name.suffix == ".py":
        for english, comment in catalog(lang, "example_code").items():
            content = content.replace(english.encode(), comment.encode())
    return content
