"""Lines for a terminal: 80 columns, Japanese aligned, and nothing in them that a terminal would act on."""

import shlex
from collections.abc import Iterator, Sequence

from rich.cells import cell_len, chop_cells, set_cell_size

from fourfold.model.lazy_regex import lazy_regex

WIDTH = 80

StyledText = tuple[str, str]
"""Text and its rich style."""

_UNSAFE = lazy_regex("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_WIDE = "\u2e80-\ud7ff\uf900-\uffef"
# Japanese may break between any two characters, except before closing marks and after opening ones.
_UNBREAKABLE = lazy_regex(rf"[「（『]*(?:[{_WIDE}]|[^ {_WIDE}]+)[、。」）』ーっゃゅょッャュョ！？：]* *| +")
_SPACED_WORD = lazy_regex("[^ ]+ *| +")
"""The same for text with no wide character. It spares start-up the milliseconds that the other takes to compile."""


def safe(text: str) -> str:
    """Escape control characters, so that a terminal shows them and does not act on them."""
    return _UNSAFE.sub(lambda found: " " if found[0] in "\t\n\r" else ascii(found[0])[1:-1], text)


def pad(text: str, width: int, right: bool = False) -> str:
    """Fill text with spaces to `width` terminal cells. `right` aligns it to the right."""
    space = " " * (width - cell_len(text := safe(text)))
    return space + text if right else text + space


def clip(text: str, width: int) -> str:
    """Cut text to `width` terminal cells, ending it with dots."""
    text = safe(text)
    return text if cell_len(text) <= width else set_cell_size(text, width - 3) + "..."


def wrap(text: str, width: int) -> Iterator[str]:
    """Break text into lines of at most `width` terminal cells, by the rules of English and Japanese."""
    line, used = "", 0
    words = _UNBREAKABLE if max(text, default="") >= _WIDE[0] else _SPACED_WORD
    for word in words.findall(safe(text)):
        for piece in chop_cells(word, width) if cell_len(word.rstrip()) > width else [word]:
            if line and used + cell_len(piece.rstrip()) > width:
                yield line.rstrip()
                line, used = "", 0
            line, used = line + piece, used + cell_len(piece)
    yield line.rstrip()


class Page:
    """Styled lines for a terminal. `str()` gives them without styles."""

    def __init__(self) -> None:
        self.lines: list[list[StyledText]] = []

    def __str__(self) -> str:
        return "\n".join("".join(text for text, _ in line).rstrip() for line in self.lines)

    def line(self, *spans: str | StyledText) -> None:
        self.lines.append([(safe(s), "") if isinstance(s, str) else (safe(s[0]), s[1]) for s in spans])

    def gap(self) -> None:
        """Add an empty line, unless the page is empty or already ends with one."""
        if self.lines and self.lines[-1]:
            self.lines.append([])

    def heading(self, title: str) -> None:
        self.gap()
        self.paragraph(title, style="bold")

    def paragraph(self, text: str, lead: str | StyledText = "", style: str = "") -> None:
        """Add wrapped text. `lead` opens the first line, and the other lines are indented to match it."""
        indent = cell_len(lead if isinstance(lead, str) else lead[0])
        for number, line in enumerate(wrap(text, WIDTH - indent)):
            self.line(" " * indent if number else lead, (line, style))

    def command(self, words: Sequence[str], indent: int = 2) -> None:
        """Add a command that can be pasted into a POSIX shell, even when it is broken over lines."""
        line = " " * indent
        for word, following in zip(words, [*words[1:], ""], strict=True):
            quoted = shlex.quote(safe(word))
            together = f"{quoted} {following}" if word.startswith("--") else quoted
            if line.strip() and cell_len(line + together) > WIDTH - 2:
                self.line((line + "\\", "cyan"))
                line = " " * (indent + 2)
            if cell_len(line + quoted) > WIDTH - 2:
                *pieces, quoted = map(shlex.quote, chop_cells(safe(word), WIDTH - indent - 16))
                for piece in pieces:
                    self.line((line + piece + "\\", "cyan"))
                    line = ""
            line += quoted + " "
        self.line((line.rstrip(), "cyan"))

    def extend(self, other: "Page") -> None:
        self.gap()
        self.lines += other.lines
