"""The docs' links lead somewhere, their commands parse, and their examples run."""

import re
import runpy
import shlex

import pytest
from helpers import ROOT, fourfold_process, write

import fourfold
from fourfold.cli import build_app

PAGES = [ROOT / "README.md", ROOT / "README.ja.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    return re.findall(r"(?ms)^```(\w*)\n(.*?)^```", page.read_text("utf-8"))


def commands(text):
    lines = re.findall(r"(?m)^fourfold (.*)", text.replace("\\\n", " "))
    return [shlex.split(re.split(r" (?:>>?|\|\|?|&&?) | &$", line)[0], comments=True) for line in lines]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", file.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_every_command_in_the_docs_parses():
    shown = [words for page in PAGES for kind, text in blocks(page) if kind == "sh" for words in commands(text)]
    assert len(shown) > 30
    for words in shown:
        build_app(words[0]).parse_args(words, exit_on_error=False)


def test_every_page_is_listed_in_both_readmes():
    for readme in PAGES[:2]:
        assert [page.name for page in PAGES[2:] if f"docs/{page.name}" not in readme.read_text("utf-8")] == []


def test_the_recipe_for_a_conversation_id():
    write("wrapper.py", next(text for _, text in blocks(ROOT / "docs" / "running.md") if "# wrapper.py" in text))
    write(
        "support_bot.py",
        "heard = {}\n"
        "def chat(conversation_id, message):\n"
        "    heard.setdefault(conversation_id, []).append(message)\n"
        "    return f\"[{', '.join(heard[conversation_id])}]\"",
    )
    tasks = [
        {"task_id": name, "user_request": name, "user": {"replies": ["more"]}}
        | {"success_criteria": [{"contains": f"[{name}, more]"}]}
        for name in ("first", "second")
    ]
    for _ in range(2):
        assert fourfold.run("wrapper:run", tasks=tasks, trials=3)["success_rate"].value == 1


def test_the_python_example(capsys):
    (_, script), (_, printed), (_, more) = blocks(ROOT / "docs" / "python.md")
    runpy.run_path(str(write("example.py", script + more)))
    assert capsys.readouterr().out == printed


@pytest.mark.parametrize("readme", PAGES[:2], ids=lambda page: page.name)
def test_the_readmes_walk_through(readme):
    shell = next(text for kind, text in blocks(readme) if "fourfold init" in text)
    for words in commands(shell):
        if words[0] != "serve":
            result = fourfold_process(*words)
            assert result.code == 0, result.err
