"""Every template in the source has a Japanese translation with the same fields, and no translation is unused."""

import ast
import re
import string
import tomllib
from collections import Counter

from helpers import ROOT

PACKAGE = ROOT / "src" / "fourfold"


def templates():
    found = set()
    for file in PACKAGE.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            named = isinstance(node, ast.Call) and getattr(node.func, "id", None) in ("tr", "phrase")
            if named and isinstance(node.args[0], ast.Constant):
                found.add(node.args[0].value)
    for file in PACKAGE.rglob("*.html"):
        found.update(text for _, text in re.findall(r"""\btr\(\s*(["'])(.+?)\1\s*[,)]""", file.read_text("utf-8")))
    return found


def translations():
    files = sorted((PACKAGE / "model" / "locale" / "ja").glob("*.toml"))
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
    assert [key for key, text in translations() if fields(key) != fields(text)] == []
