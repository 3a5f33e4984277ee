"""Runs the functions of the user's own metrics. Their values become verdicts, so that scoring itself stays pure."""

import inspect
import sys
from collections.abc import Callable, Mapping
from contextlib import redirect_stdout
from decimal import Decimal
from math import isnan
from numbers import Real
from typing import Any

from msgspec import structs

from fourfold.model.errors import InputError
from fourfold.model.language import tr
from fourfold.model.metrics import LARGEST_VALUE
from fourfold.model.text import shorten
from fourfold.model.trial import Trial
from fourfold.model.verdict import Verdict
from fourfold.project.metric_settings import MetricSetting, parse_metric_settings
from fourfold.project.settings import Project
from fourfold.project.trial_functions import TrialFunction, load_function, reference_to, takes_arguments

Metrics = Mapping[str, str | Callable[[Trial], Any] | Mapping[str, Any]]
"""By name: a function, a "module:function", or `{"python": either, "better": "higher" or "lower"}`."""


class MetricFunctions:
    """The project's own metrics, and those that were passed in. One that only a record has is never loaded."""

    def __init__(self, project: Project, passed: Metrics | None = None) -> None:
        given, functions = _parse_passed(passed or {})
        self.settings = project.settings.metrics | given
        self._functions: dict[str, TrialFunction] = {}
        for name, setting in self.settings.items():
            try:
                self._functions[name] = load_function(functions.get(name, setting.python), [project.root])
                _check_takes_a_trial(self._functions[name].call, setting.python)
            except InputError as error:
                where = None if name in given else project.place_of(("metrics", name))
                raise InputError(f"metrics.{name}: {error}", where) from error

    def measure(self, trial: Trial, again: bool) -> Trial:
        """The trial with a verdict for each metric. One that today's code gave it is kept, unless `again` is set."""
        earlier = {(old.subject, old.author): old for old in trial.verdicts if old.topic == "metric" and not again}
        verdicts = [old for old in trial.verdicts if old.topic != "metric" or old.subject not in self._functions]
        for name, function in self._functions.items():
            verdict = earlier.get((name, function.code)) or _run(name, function, trial)
            verdicts.append(structs.replace(verdict, better=self.settings[name].better))
        return trial if tuple(verdicts) == trial.verdicts else structs.replace(trial, verdicts=tuple(verdicts))


def _parse_passed(passed: Metrics) -> tuple[dict[str, MetricSetting], dict[str, Callable[[Trial], Any]]]:
    """The settings of the metrics that were passed in, and the functions among them."""
    if not isinstance(passed, Mapping):
        raise InputError(tr('metrics: expected names with their functions, as in {{"recall": recall}}.'))
    written, functions = {}, {}
    for name, given in passed.items():
        fields = written[name] = dict(given) if isinstance(given, Mapping) else {"python": given}
        if callable(function := fields.get("python")):
            functions[str(name)], fields["python"] = function, reference_to(function)
    return parse_metric_settings(written), functions


def _check_takes_a_trial(function: Any, reference: str) -> None:
    if inspect.iscoroutinefunction(function):
        raise InputError(tr("{reference} is async. Write it with a plain `def`.", reference=reference))
    if not takes_arguments(function, 1):
        raise InputError(tr("{reference} must be a function that takes one argument, the trial.", reference=reference))


def _run(name: str, function: TrialFunction, trial: Trial) -> Verdict:
    """Measure one trial. Whatever goes wrong leaves the value unknown, with the cause as the verdict's reason."""
    verdict = Verdict("metric", name, by="check", author=function.code)
    if trial.stop and not trial.stop.agents_fault:
        return structs.replace(
            verdict, reason=f"the trial was stopped through no fault of the agent ({trial.stop.kind})"
        )
    try:
        with redirect_stdout(sys.stderr):
            value = function.call(trial)
    except (Exception, SystemExit) as error:
        return structs.replace(verdict, reason=shorten(f"{type(error).__name__}: {error}", 200))
    if getattr(value, "shape", None) == () and hasattr(value, "item"):  # A scalar of NumPy's, or of a library like it.
        value = value.item()
    if value is None or isinstance(value, bool):
        return structs.replace(verdict, holds=value)
    if not isinstance(value, Real | Decimal):
        return structs.replace(verdict, reason=f"it returned a {type(value).__name__}; return a number or None")
    if not isinstance(value, int) and isnan(value):
        return structs.replace(verdict, reason="it returned NaN; return None where the metric does not apply")
    if not -LARGEST_VALUE <= (value if isinstance(value, int) else float(value)) <= LARGEST_VALUE:
        return structs.replace(verdict, reason=f"it returned a number beyond ±{LARGEST_VALUE:g}")
    return structs.replace(verdict, score=float(value))
