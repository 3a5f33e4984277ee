"""The output that a guide shows is what its commands print, given only what the guide tells a reader to type."""

import re
import shlex
from pathlib import Path

import pytest
from helpers import ROOT, fourfold_cli

PAGES = ["approvals", "metrics", "records", "tasks"]
# A block belongs in a file when its paragraph ends in "as `NAME`:" or "to `NAME`:".
BLOCK = re.compile(r"(?ms)(?:(?:as|to)\s`(\S+)`:\n\n)?^```(\w+)\n(.*?)^```")


def assert_shown(shown, printed):
    """A line of three dots stands for any lines."""
    parts = [re.escape(" ".join(part.split())) for part in re.split(r"(?m)^\.\.\.$", shown)]
    assert re.fullmatch(".*".join(parts), " ".join(printed.split())), printed


@pytest.mark.parametrize("page", PAGES)
def test_a_guide_shows_real_output(page):
    checked = 0
    for name, kind, text in BLOCK.findall((ROOT / "docs" / f"{page}.md").read_text("utf-8")):
        if name:
            with Path(name).open("a", encoding="utf-8") as file:
                file.write(text)
        elif text.startswith("fourfold init"):
            for line in text.splitlines():
                assert fourfold_cli(*shlex.split(line)[1:]).code == 0
        elif kind == "console":
            command, shown = text.split("\n", 1)
            assert_shown(shown, fourfold_cli(*shlex.split(command)[2:]).out)
            checked += 1
    assert checked
