"""The rules that the user gives, with their Python functions. A function that only a record names is never loaded."""

import inspect
import os
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from typing import Any
from zlib import crc32

from msgspec import structs

from fourfold.formats.fields import FieldError, FieldPath
from fourfold.formats.rules import parse_rules, rules_entry
from fourfold.model.credentials import Redactor
from fourfold.model.errors import InputError
from fourfold.model.events import ToolCall
from fourfold.model.language import tr
from fourfold.model.placeholders import placeholder, recover_secrets
from fourfold.model.rules import NamedRules, Rule, RuleFunction
from fourfold.model.text import as_text, canonical
from fourfold.model.tools import Toolbox
from fourfold.model.trial import Trial
from fourfold.model.verdict import Verdict, Verdicts
from fourfold.project.settings import Project
from fourfold.project.trial_functions import load_function, reference_to, takes_arguments
from fourfold.results.python_checks import answer_of
from fourfold.scoring.context import ScoringContext
from fourfold.scoring.rules.book import rulebook
from fourfold.scoring.rules.rulings import RecordedTrialRules
from fourfold.scoring.settings import ScoringSettings

Rules = str | os.PathLike[str] | Mapping[str, Any]
"""A file of rules, or the rules themselves by name."""
PassedFunctions = dict[str, Callable[..., Any]]
"""The functions that were passed in themselves, by the name of their rule."""


def with_rule_functions_named(rules: Any) -> tuple[Any, PassedFunctions]:
    """Rules from Python with a "module:function" in place of each function, and those functions."""
    if not isinstance(rules, Mapping):
        return rules, {}
    written, functions = dict(rules), {}
    for name, rule in rules.items():
        keys = {"python": rule} if callable(rule) else rule
        if isinstance(keys, Mapping) and callable(keys.get("python")):
            functions[name] = keys["python"]
            written[name] = {**keys, "python": reference_to(keys["python"])}
    return written, functions


class UserRules:
    """The project's rules, or those that were passed in their place, and the functions of the tasks' own rules."""

    def __init__(self, project: Project, passed: Rules | None, redactor: Redactor) -> None:
        self._redactor, self.replace_a_records_own = redactor, passed is not None
        self.functions: dict[str, RuleFunction] = {}
        """By the key of their rule."""
        self.loaded_from: list[tuple[Rule, list[str] | None]] = []
        """Each Python rule with the folders that it was loaded from. None if its function was passed in itself."""
        self._hashed: tuple[NamedRules | None, int] = (None, 0)
        self.locate: Callable[[FieldPath], str | None] = lambda _: None
        """The file and line of a part of the rules."""
        setting, folders = project.settings.rules, [project.root]
        given = project.root / setting if passed is None and isinstance(setting, str) else passed
        functions: PassedFunctions = {}
        if isinstance(given, str | os.PathLike):
            entry = rules_entry(Path(given))
            rules, self.locate = entry.parse(parse_rules), entry.locate
            folders.insert(0, Path(given).resolve().parent)
        elif given is not None:
            written, functions = with_rule_functions_named(given)
            rules = parse_rules(written, ("rules",))
        else:
            rules = setting if isinstance(setting, dict) else {}
            self.locate = lambda path: project.place_of(("rules", *path))
        self.named = self.loaded(rules, folders, functions, self.locate)

    @property
    def apply_here(self) -> bool:
        """Whether the user has a say on a trial's rules. If not, it keeps those that it carries."""
        return bool(self.named) or self.replace_a_records_own

    def loaded(
        self,
        rules: NamedRules,
        folders: Sequence[Path],
        passed: PassedFunctions,
        locate: Callable[[FieldPath], str | None],
    ) -> NamedRules:
        """Load the functions that rules of the user's own name, and return the rules with the hash of that code."""
        loaded = dict(rules)
        for name, rule in rules.items():
            if isinstance(rule, Rule) and rule.python:
                try:
                    loaded[name] = self.load(rule, folders, passed.get(name))
                except InputError as error:
                    where = error.where or locate((name, "python"))
                    raise InputError(FieldError(error.problem, (name, "python")).problem, where) from error
        return loaded

    def load(self, rule: Rule, folders: Sequence[Path], passed: Callable[..., Any] | None = None) -> Rule:
        """Load one rule's function, and return the rule with the hash of its code."""
        reference = rule.python or ""
        if passed is None and not re.fullmatch(r"\w+(\.\w+)*:\w+", reference):
            raise InputError(
                tr(
                    '"{reference}" should name a module and a function, as in "policy:within_total".',
                    reference=reference,
                )
            )
        function = load_function(passed or reference, folders)
        parameters = ("call", "trial") if rule.when else ("trial",)
        if inspect.iscoroutinefunction(function.call) or not takes_arguments(function.call, len(parameters)):
            raise InputError(
                tr(
                    "{reference} must be a plain function that takes ({parameters}). Change its definition.",
                    reference=reference,
                    parameters=", ".join(parameters),
                )
            )
        rule = structs.replace(rule, code=function.code)
        if rule.key not in self.functions:
            self.functions[rule.key] = partial(_verdict, rule, function.call)
            self.loaded_from.append((rule, None if passed else [str(folder) for folder in folders]))
        return rule

    def applied_to(self, trial: Trial) -> Trial:
        """The trial with the rules that apply to it here.

        Rules that were passed replace those that it carries. The project's replace those of the same name.
        """
        rules = self.named
        if rules and trial.redaction:
            rules = {name: self._as_redacted(rule, trial.rules.get(name), trial) for name, rule in rules.items()}
        if trial.rules and not self.replace_a_records_own:
            rules = trial.rules | rules
        return trial if rules == trial.rules else structs.replace(trial, rules=rules)

    def _as_redacted(self, rule: Rule | str, carried: Rule | str | None, trial: Trial) -> Rule | str:
        """A rule as it meets a redacted trial: with the placeholder for each secret that the trial has one for."""
        if rule == carried:
            return rule
        redactor = self._redactor.knowing(recover_secrets(carried, rule))
        if carried is not None and carried == redactor.redact(rule):
            return carried
        knowing = redactor.for_value(rule)
        if knowing is None:
            return rule
        recorded = as_text(trial.events)
        replaced = [secret for secret in knowing.secrets if placeholder(secret) in recorded]
        return Redactor(replaced, recognises=False).replace(rule)

    def hash_of(self, rules: NamedRules) -> int:
        """A hash that is the same before and after redaction, and never 0."""
        if not rules:
            return 1
        if rules != self._hashed[0]:
            self._hashed = (rules, crc32(canonical(self._redactor.redact(rules))) or 1)
        return self._hashed[1]

    def decide(self, trial: Trial, toolbox: Toolbox, settings: ScoringSettings) -> Trial:
        """The trial with the verdicts of its Python rules, in place of those that they gave before."""
        book = rulebook(trial.rules, trial.task)
        if not any(entry.rule.key in self.functions for entry in book.entries):
            return trial
        # A function that saw the trial before it was redacted knew more than it would now.
        kept = {old.subject for old in trial.verdicts if old.topic == "rule"} if trial.redaction else ()
        verdicts: dict[str, Verdict] = {}

        def ask(rule: Rule, call: ToolCall | None = None, position: int | None = None) -> Verdict | None:
            function, subject = self.functions.get(rule.key), rule.subject(position)
            if function is None or subject in kept:
                return None
            with redirect_stdout(sys.stderr):
                verdict = function(_whole(trial)) if position is None else function(call, _before(trial, position))
            verdicts[subject] = structs.replace(verdict, subject=subject)
            return verdicts[subject]

        for entry in book.on_trial:
            ask(entry.rule)
        if any(entry.rule.python for entry in book.on_calls):
            RecordedTrialRules(ScoringContext(trial.task, toolbox, trial, Verdicts(), settings), book, ask).rulings()
        others = [old for old in trial.verdicts if old.by != "check" or old.subject not in verdicts]
        return structs.replace(trial, verdicts=(*others, *verdicts.values()))


class _TrialWithoutCalls(Trial, frozen=True, kw_only=True):
    """A trial whose record cannot show calls. A rule that reads them is undecided, and does not find none."""

    @property
    def calls(self) -> list[ToolCall]:
        raise LookupError("the record does not show the calls")


def _whole(trial: Trial) -> Trial:
    """The finished trial, as a rule's function gets it."""
    return _TrialWithoutCalls(**structs.asdict(trial)) if "calls" in trial.unseen and not trial.calls else trial


def _before(trial: Trial, position: int) -> Trial:
    """The trial as it stood before an event, with nothing that tells how it went on."""
    return Trial(
        task_id=trial.task_id,
        trial=trial.trial,
        events=trial.events[:position],
        unseen=trial.unseen,
        initial_state=trial.initial_state,
        task=trial.task,
        tools=trial.tools,
        metadata=trial.metadata,
    )


def _verdict(rule: Rule, function: Callable[..., Any], *arguments: Any) -> Verdict:
    holds, reason = answer_of(partial(function, *arguments), rule.python or "")
    return Verdict("rule", rule.key, holds, by="check", reason=reason)
