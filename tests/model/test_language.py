"""All that people read has a Japanese translation with the same fields, and no translation is unused."""

import ast
import re
import string
import tomllib
from collections import Counter
from functools import cache

import pytest
from helpers import ROOT

from fourfold.cli import build_app
from fourfold.cli.help import english_of
from fourfold.model.language import retell, tr, use_language

PACKAGE = ROOT / "src" / "fourfold"
TELLS_THE_USER = {"notify", "notice", "confirm", "complain", "at"}
ENDS_A_TRIAL = {"abort", "Stop", "teardown_failed"}
IS_CODE = re.compile(r"^fourfold |: {")


@cache
def modules():
    """The nodes of each module, by its path in the package."""
    files = sorted(PACKAGE.rglob("*.py"))
    return {file.relative_to(PACKAGE).as_posix(): list(ast.walk(ast.parse(file.read_text("utf-8")))) for file in files}


def called(node):
    return isinstance(node, ast.Call) and getattr(node.func, "id", getattr(node.func, "attr", None))


@cache
def help_texts():
    found = set()

    class Collector:
        def render_usage(self, *_):
            pass

        def render_description(self, _console, _options, description):
            found.add(english_of(description))

        def __call__(self, _console, _options, panel):
            found.update(english_of(entry.description) for entry in panel.entries)

    def visit(command, words):
        app.help_print(words)
        for name in command:
            if not name.startswith("-"):
                visit(command[name], [*words, name])

    app = build_app()
    app.help_formatter = Collector()
    visit(app, [])
    return found


@cache
def templates():
    found = set(help_texts())
    for nodes in modules().values():
        calls = (node for node in nodes if called(node) in ("tr", "phrase"))
        found.update(call.args[0].value for call in calls if isinstance(call.args[0], ast.Constant))
    for file in PACKAGE.rglob("*.html"):
        found.update(text for _, text in re.findall(r"""\btr\(\s*(["'])(.+?)\1\s*[,)]""", file.read_text("utf-8")))
    return found


def error_makers():
    """InputError, its subclasses, and the functions that return one."""
    names, nodes = {"InputError"}, [node for module in modules().values() for node in module]
    for _ in range(2):
        names |= {n.name for n in nodes if isinstance(n, ast.ClassDef) and names & set(map(ast.unparse, n.bases))}
    return names | {n.name for n in nodes if isinstance(n, ast.FunctionDef) and getattr(n.returns, "id", "") in names}


def sentences(node, variables):
    """The untranslated English in an expression and the variables that it names, with a 1 for each value."""
    if isinstance(node, ast.JoinedStr | ast.Constant):
        parts = getattr(node, "values", [node])
        text = "".join(str(part.value) if isinstance(part, ast.Constant) else "1" for part in parts)
        if re.search(r"\b[a-z]{2,}[,.:]? (\S+ )?[a-z]{2,}\b|^1 [a-z]{2,}$", text):
            yield text
    elif isinstance(node, ast.Name):
        for value in variables.get(node.id, ()):
            yield from sentences(value, {})
    else:
        for child in node.keywords if called(node) in ("tr", "phrase") else ast.iter_child_nodes(node):
            yield from sentences(child, variables)


def sentences_passed_to(functions, folder=""):
    for path, nodes in modules().items():
        variables = {}
        for node in nodes:
            if isinstance(node, ast.Assign) and isinstance(node.value, ast.Constant | ast.JoinedStr | ast.IfExp):
                variables.setdefault(getattr(node.targets[0], "id", None), []).append(node.value)
        for call in (node for node in nodes if path.startswith(folder) and called(node) in functions):
            yield from ((path, text) for argument in call.args for text in sentences(argument, variables))


def translations(folders=("", "seldom")):
    files = [file for folder in folders for file in (PACKAGE / "model/locale/ja" / folder).glob("*.toml")]
    return [pair for file in files for pair in tomllib.loads(file.read_text("utf-8")).items()]


def fields(template):
    return {name for _, name, _, _ in string.Formatter().parse(template) if name}


def test_every_template_is_translated():
    assert sorted(templates() - dict(translations()).keys()) == []


def test_no_translation_is_unused():
    assert sorted(dict(translations()).keys() - templates()) == []


def test_no_template_is_translated_twice():
    assert [key for key, times in Counter(key for key, _ in translations()).items() if times > 1] == []


def test_translations_keep_their_fields():
    assert [key for key, text in translations() + translations(["quoted"]) if fields(key) != fields(text)] == []


def test_every_error_and_warning_goes_through_translation():
    found = sentences_passed_to(error_makers() | TELLS_THE_USER)
    for_people = ((path, text) for path, text in found if not path.startswith("harness/serving/"))
    assert [(path, text) for path, text in for_people if not IS_CODE.search(text)] == []


def test_every_reason_that_a_trial_is_stopped_for_can_be_retold():
    reasons = [text for _, text in sentences_passed_to(ENDS_A_TRIAL, "harness/")]
    with use_language("ja"):
        assert len(reasons) > 20 and [text for text in reasons if retell(text) == text] == []


def test_what_is_retold_from_records_is_still_written():
    strings = (node.value for nodes in modules().values() for node in nodes if isinstance(node, ast.Constant))
    words = set(re.findall(r"\w+", " ".join(text for text in strings if isinstance(text, str))))
    known = tomllib.loads((PACKAGE / "model/locale/ja/quoted/records.toml").read_text("utf-8"))
    assert [key for key in known if not words.issuperset(re.findall(r"\w+", re.sub(r"{\w+}", " ", key)))] == []


@pytest.mark.parametrize(
    ("stored", "shown"),
    [
        ("100 steps", "100 ステップ"),
        ("tear-down failed: it timed out", "後片付け (teardown) に失敗しました: 時間切れになりました"),
        ("set-up failed: KeyError: '{x!t} [a|b]'", "準備 (setup) に失敗しました: KeyError: '{x!t} [a|b]'"),
        ("ValueError: took too many steps", "ValueError: took too many steps"),
        ("the field email is required", "the field email is required"),
    ],
)
def test_only_fourfolds_own_words_in_a_record_are_translated(stored, shown):
    assert tr("The agent crashed: {error}", error=stored) == f"The agent crashed: {stored}"
    with use_language("ja"):
        assert tr("The agent crashed: {error}", error=stored) == f"エージェントが異常終了しました: {shown}"


def test_no_sentence_is_left_in_english():
    assert [key for key, text in translations() if text == key and re.search(r"[a-z]+ [a-z]+", text)] == []
