"""Rules as people write them, in a file of their own, in the settings or in a task."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from fourfold.formats.fields import FieldError, FieldPath, as_flag, convert, is_task_text
from fourfold.formats.io.entries import FileEntry, read_entries
from fourfold.model.errors import InputError, suggest
from fourfold.model.language import tr
from fourfold.model.patterns import MATCHERS, check_matchers, check_pattern, is_matcher, quote
from fourfold.model.rules import PATTERN_KEYS, NamedRules, Rule
from fourfold.model.text import as_text

_SUBJECTS = ("when", "never", "says", "never_says")
_CONDITIONS = ("after", "not_after", "at_most", "python")
_ALLOWED_CONDITIONS = {"when": _CONDITIONS, "says": ("after", "not_after"), "never": (), "never_says": ()}
_WORDS = re.compile(r"[^\s,({]+\s[^,({]*")
"""Several words. Lists and calls that are written as text have messages of their own."""
_EXAMPLE = "one_refund: {when: refund, at_most: 1}"


def rules_entry(path: Path) -> FileEntry:
    """The mapping of rules in a file: the whole file, or what stands under its key `rules`."""
    entries = read_entries(path, is_text=is_task_text)
    if len(entries) != 1 or not entries[0].value:
        raise InputError(tr("expected rules by name, as in `{example}`.", example=_EXAMPLE), str(path))
    entry = entries[0]
    is_wrapped = isinstance(entry.value, dict) and isinstance(entry.value.get("rules"), dict)
    return entry.inside("rules") if is_wrapped else entry


def parse_rules(raw: Any, at: FieldPath = ()) -> NamedRules:
    """Read and check a mapping of names to rules."""
    if not isinstance(raw, Mapping):
        raise FieldError(
            tr("expected rules by name, as in `{example}`, but found {raw}.", example=_EXAMPLE, raw=quote(raw, 40)), at
        )
    for name in raw:
        if not isinstance(name, str) or not re.fullmatch(r"[\w.-]+", name):
            problem = tr('{name} cannot name a rule. Use letters, digits, "_", "-" and ".".', name=quote(name))
            raise FieldError(problem, (*at, name), names_itself=True)
    return {name: _parse_rule(rule, (*at, name)) for name, rule in raw.items()}


def are_rules(raw: Any) -> bool:
    """Whether a log's field named `rules` holds Fourfold's, and not something of the logger's own."""
    keys = {*_SUBJECTS, "python"}
    return isinstance(raw, dict) and any(isinstance(rule, dict) and keys & rule.keys() for rule in raw.values())


def _parse_rule(raw: Any, at: FieldPath) -> Rule | str:
    if isinstance(raw, str) and raw.strip():
        if re.fullmatch(r"[\w.]+:\w+", raw, re.ASCII):
            raise FieldError(tr('this would be read as prose. Write {{python: "{raw}"}}.', raw=raw), at)
        if key_as_text := re.match(rf"({'|'.join(_SUBJECTS)}|python)\s*[:\uff1a]", raw):
            raise FieldError(
                tr(
                    'this would be read as prose. Write "{key}: " with a plain colon and space.',
                    key=key_as_text[1],
                ),
                at,
            )
        return raw.strip()
    if not raw or not isinstance(raw, Mapping | Rule):
        raise FieldError(
            tr("a rule is a sentence, or keys such as {{when: refund, at_most: 1}}. Write one of them."), at
        )
    rule = raw if isinstance(raw, Rule) else convert(_spelt_out(raw, at), Rule, at)
    _check_keys(rule, at)
    key: FieldPath = ()
    try:
        for key, pattern in rule.patterns():  # noqa: B007 - the error names the key
            check_pattern(pattern)
        if rule.text is not None:
            key = ("says" if rule.says else "never_says",)
            _check_text(rule.text)
    except InputError as error:
        raise FieldError(error.problem, (*at, *key)) from None
    return rule


def _spelt_out(raw: Mapping[str, Any], at: FieldPath) -> dict[str, Any]:
    """The rule with its shorthands written in full."""
    rule = dict(raw)
    for key, value in raw.items():
        if value in (None, "", [], {}) and key in Rule.__struct_fields__:
            raise FieldError(tr("this is empty. Fill it in or remove it."), (*at, key))
        items = value if isinstance(value, list | tuple) else [value]
        if key in PATTERN_KEYS:
            if words := next((item for item in items if isinstance(item, str) and _WORDS.fullmatch(item)), None):
                problem = tr(
                    "{words} is not a tool's name. Write {{shell: ...}} for a command, the whole rule as a sentence "
                    "for prose, or {{tool: ...}} for a name that has spaces.",
                    words=quote(words),
                )
                raise FieldError(problem, (*at, key))
            rule[key] = [{"tool": item} if isinstance(item, str) else item for item in items]
        elif key == "same":
            rule[key] = items
        elif key in ("says", "never_says") and type(value) in (str, int, float):
            rule[key] = {"contains": as_text(value)}
        elif key == "block":
            rule[key] = as_flag(value)
    return rule


def _check_keys(rule: Rule, at: FieldPath) -> None:
    """Refuse keys that do not go together, since one of them would have no effect."""
    subjects = [key for key in _SUBJECTS if getattr(rule, key)]
    conditions = [key for key in _CONDITIONS if getattr(rule, key) not in (None, ())]
    if len(subjects) > 1:
        raise FieldError(
            tr(
                "`{one}` and `{other}` cannot share a rule. Make it two rules.",
                one=subjects[0],
                other=subjects[1],
            ),
            at,
        )
    if not subjects and conditions != ["python"]:
        raise FieldError(tr("say what the rule is about, with `when`, `never`, `says` or `never_says`."), at)
    for subject in subjects:
        allowed = _ALLOWED_CONDITIONS[subject]
        if stray := [key for key in conditions if key not in allowed]:
            raise FieldError(
                tr("this cannot go with `{subject}`. Remove it, or use it with `when`.", subject=subject),
                (*at, stray[0]),
            )
        if allowed and not conditions:
            ban = "never" if subject == "when" else "never_says"
            raise FieldError(
                tr(
                    "`{subject}` needs one of {allowed}. For a ban, write `{ban}`.",
                    subject=subject,
                    allowed=", ".join(allowed),
                    ban=ban,
                ),
                at,
            )
    if rule.same and (not rule.when or conditions == ["python"]):
        problem = tr("this needs `when`, and one of after, not_after and at_most. Add them, or remove it.")
        raise FieldError(problem, (*at, "same"))
    for (key, index), pattern in rule.patterns():
        if "," in pattern.tool:
            raise FieldError(
                tr("{tool} is not one name. Write a list, as in [a, b].", tool=quote(pattern.tool)), (*at, key, index)
            )


def _check_text(matcher: dict[str, Any]) -> None:
    check_matchers(matcher)
    if not is_matcher(matcher):
        unknown = next(name for name in matcher if name not in MATCHERS)
        raise InputError(
            tr('there is no matcher "{unknown}". {advice}', unknown=unknown, advice=suggest(unknown, MATCHERS))
        )
    if any(type(matcher.get(bound)) in (int, float) for bound in ("gt", "gte", "lt", "lte")):
        raise InputError(tr("a message is text, and meets no bound on a number. Use `contains` or `regex`."))
    if "" in (matcher.get("contains"), matcher.get("regex")):
        raise InputError(tr("every message contains the empty text. Put quotes around text that starts with #."))
