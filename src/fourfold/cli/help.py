"""The text of --help, in the language in use.

Help is written in English, in each command's docstring and parameters, and translated only when it is printed.
"""

from typing import TYPE_CHECKING

from fourfold.cli.terminal import print_page
from fourfold.model.language import phrase, tr, translation
from fourfold.views.page import Page, pad

if TYPE_CHECKING:
    from cyclopts.help import HelpEntry, HelpPanel

_NAME_WIDTH = 22
_HEADINGS = {"Commands": phrase("Commands"), "Arguments": phrase("Arguments"), "Parameters": phrase("Options")}


class HelpPrinter:
    """Prints each part of a help page as cyclopts hands it over. Unlike cyclopts, it breaks Japanese lines well."""

    def render_usage(self, _console: object, _options: object, usage: object) -> None:
        page = Page()
        page.line((tr("Usage: {usage}", usage=str(usage).strip()), "bold"))
        print_page(page)

    def render_description(self, _console: object, _options: object, description: object) -> None:
        page = _page_after_gap()
        page.paragraph(translation(english_of(description)))
        print_page(page)

    def __call__(self, console: object, options: object, panel: "HelpPanel") -> None:
        if not panel.entries:
            return
        page = _page_after_gap()
        page.heading(str(_HEADINGS.get(str(panel.title), panel.title)))
        names = [f"  {_name(entry)}  " for entry in panel.entries]
        width = min(max(map(len, names)), _NAME_WIDTH)
        for name, entry in zip(names, panel.entries, strict=True):
            if len(name) > width:
                page.line((name, "cyan"))
                name = ""
            page.paragraph(_description(entry), (pad(name, width), "cyan"))
        print_page(page)


def _page_after_gap() -> Page:
    page = Page()
    page.lines.append([])
    return page


def _name(entry: "HelpEntry") -> str:
    """An entry as it is typed, such as `--output, -o PATH` or `--lang en|ja`."""
    names = ", ".join(entry.display_labels)
    if entry.choices and not entry.positional_label:
        return f"{names} {'|'.join(entry.choices)}"
    return f"{names} {entry.metavar}" if entry.metavar and not entry.positional_label else names


def _description(entry: "HelpEntry") -> str:
    text = translation(english_of(entry.description))
    if entry.choices and entry.positional_label:
        text = tr("{text} One of: {choices}.", text=text, choices=", ".join(entry.choices))
    return tr("{text} Required.", text=text) if entry.required else text


def english_of(description: object) -> str:
    """The text inside cyclopts' object for a description, on one line."""
    return " ".join(str(getattr(description, "primary_renderable", "")).split())
