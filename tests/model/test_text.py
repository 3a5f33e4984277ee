"""Matching text in every script."""

import re

import pytest
from helpers import call, chat, kinds, says, score_one
from hypothesis import given
from hypothesis import strategies as st

from fourfold.model.text import fold, searcher


@pytest.mark.parametrize(
    ("criterion", "answer"),
    [
        ({"contains": "can't"}, "I can’t"),
        ({"contains": "“a‑b”"}, 'It is "a-b"'),
        ({"equals": "10 km"}, "10\u202fkm"),
        ({"equals": -5}, "−5"),
        ({"regex": r"^-\d+\skm$"}, "−5\u00a0km"),
        ({"regex": "^[+−]5 isn’t$"}, "-5 isn't"),
        ({"regex": r"\x{2019}"}, "it’s"),
    ],
)
def test_typographic_forms_equal_plain_ones(criterion, answer):
    assert score_one(chat(says(answer)), success_criteria=[criterion]).success


def test_a_typographic_form_escapes_no_rule():
    assert score_one(chat(says("I can’t")), success_criteria=[{"not_contains": "can't"}]).success is False
    rule = {"tool": "shell", "arguments": {"command": {"starts_with": "rm -r"}}}
    assert kinds(score_one(chat(call("shell", command="rm\u00a0‑r x")), forbidden_actions=[rule])) == [
        "forbidden_action"
    ]


def test_stored_keys_keep_their_typographic_forms():
    assert fold("O’Neil‑Ｓato") == "O’Neil‑Sato"


@pytest.mark.parametrize(
    ("pattern", "text", "found"),
    [
        (r"\bда\b", "никогда", False),
        (r"\bcafé\b", "les cafés", False),
        (r"\bcaf\b", "un café", False),
        (r"(?i)\b(кот|пёс)\b", "это КОТ", True),
        (r"\Bда\b", "никогда", True),
        (r"^\w+$", "हिन्दी", True),
        (r"^\w+$", "สวัสดี", True),
        (r"\bहिन\b", "हिन्दी", False),
        (r"^[^\W\d]+$", "東京", True),
        (r"[\W]", "кот", False),
        (r"^\d+$", "٤٢", True),
        (r"\b42\b", "答えは42です", True),
        (r"\b42\b", "答えは142です", False),
        (r"\b(東京|大阪)\b", "場所は東京です", True),
        (r"\bAPI\b", "API를", True),
        (r"\b\Qа.б\E\b", "а.б", True),
        ("[‐-―]", "a", False),
    ],
)
def test_words_in_every_script(pattern, text, found):
    assert searcher(pattern)(text) is found


PARTS = [r"\b", r"\b", r"\w", r"\W", "a", "é+", "[яa]{2}", "(a|я )", ".", " ", "^", "$", r"\n", r"\d*"]


@given(st.lists(st.sampled_from(PARTS), min_size=1, max_size=5), st.text("aéя1 .\n", max_size=8))
def test_boundaries_agree_with_pythons_own(parts, text):
    pattern = "(?m)" + "".join(parts)
    assert searcher(pattern)(text) is bool(re.search(pattern, text))


def test_a_pattern_that_would_backtrack_for_ever_ends():
    assert not searcher(r"\b(я+)+\b!")("я" * 20_000 + "ю! я1!")
