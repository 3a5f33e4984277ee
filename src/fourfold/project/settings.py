"""The project: the folder of the nearest `fourfold.yaml`, its settings and its store.

Paths in the settings are relative to that folder.
"""

import os
import re
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from msgspec import Meta, Struct, structs

from fourfold.analysis.comparison.gate_settings import GateSettings, parse_gate_settings
from fourfold.formats.fields import FieldError, FieldPath, as_id, as_risk, convert, is_task_text
from fourfold.formats.io.entries import read_entries
from fourfold.formats.rules import parse_rules
from fourfold.llm.endpoint import Endpoint
from fourfold.model.credentials import Redactor
from fourfold.model.errors import InputError
from fourfold.model.language import tr
from fourfold.model.metrics import own_metric
from fourfold.model.personal_data import check_pattern, find_personal_data
from fourfold.model.prices import Price
from fourfold.model.rules import NamedRules
from fourfold.model.secret_shapes import is_example, looks_random
from fourfold.model.task import RiskLevel
from fourfold.model.text import searcher
from fourfold.project.metric_settings import MetricSetting, parse_metric_settings
from fourfold.scoring import ScoringSettings

if TYPE_CHECKING:
    from fourfold.store.database import Store

SETTINGS_FILE = "fourfold.yaml"

_SECRET_VARIABLE = re.compile(r"(?i)(^|_)(API_?KEY|KEY|TOKEN|SECRET|PASSWORD|PASSWD)$")
_CREDENTIAL_VARIABLE = re.compile(r"(?i)(API_?KEY|(API|ACCESS|AUTH)_TOKEN|SECRET(_KEY)?)$")
"""Unlike SORT_KEY or PAD_TOKEN, a variable with such a name holds nothing else."""

DEFAULT_CONCURRENCY = 4

Positive = Annotated[int, Meta(ge=1)]


class ModelAgent(Endpoint, frozen=True, kw_only=True):
    """An agent with no code."""

    prompt: str | None = None
    """The file that holds its system prompt."""


class Settings(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    agent: str | ModelAgent | None = None
    command: str | tuple[str, ...] | None = None
    url: str | None = None
    tasks: str | None = None
    tools: tuple[str, ...] = ()
    """Files of definitions or canned results, and Python files or modules with `@fourfold.tool` functions."""
    rules: str | NamedRules | None = None
    """What must hold in every trial: rules by name, or a file of them."""
    trials: Positive = 1
    concurrency: Annotated[int, Meta(ge=1, le=10_000)] | None = None
    timeout: Annotated[float, Meta(gt=0)] = 300
    """Seconds for one trial."""
    max_steps: Positive = 100
    max_cost: Annotated[float, Meta(gt=0)] | None = None
    """US dollars for the whole run."""
    only: tuple[str, ...] = ()
    """Task ids or globs."""
    tags: tuple[str, ...] = ()
    risk: tuple[RiskLevel, ...] = ()
    setup: str | None = None
    teardown: str | None = None
    user_model: Endpoint | None = None
    note: str | None = None
    metrics: dict[str, MetricSetting] = {}
    """Numbers of your own, by name."""
    require: tuple[str, ...] = ()
    gate: GateSettings = GateSettings()
    judge: Endpoint | None = None
    upstreams: dict[str, str | None] = {}
    mcp_servers: tuple[str, ...] = ()
    workers: Annotated[int, Meta(ge=1, le=256)] | None = None
    cluster: str | None = None
    prices: dict[str, Price] = {}
    failure_pattern: str | None = None
    redact: tuple[str, ...] = ()
    """Personal data to replace: email, phone, card, my_number, postal_code, or regular expressions."""
    columns: dict[str, str] = {}
    """A spreadsheet's own headers, mapped to Fourfold's field names."""


_LISTS = frozenset(
    name for name, kind in Settings.__annotations__.items() if getattr(kind, "__origin__", None) is tuple
)


def parse_settings(raw: Any) -> Settings:
    """Check the settings as they were written. One that takes a list may be given one item in its place."""
    if isinstance(raw, dict):
        raw = {name: _listed(value) if name in _LISTS else value for name, value in raw.items() if value is not None}
        if isinstance(raw.get("risk"), list | tuple):
            raw["risk"] = [as_risk(level) if isinstance(level, str) else level for level in raw["risk"]]
        raw["metrics"] = parse_metric_settings(raw.get("metrics", {}))
        if not isinstance(raw.get("rules", ""), str):
            raw["rules"] = parse_rules(raw["rules"], ("rules",))
        if "gate" in raw:
            own = {name: own_metric(name, metric.better) for name, metric in raw["metrics"].items()}
            raw["gate"] = parse_gate_settings(raw["gate"], own)
    settings = convert(raw, Settings)
    if settings.failure_pattern is not None:
        try:
            searcher(settings.failure_pattern)
        except InputError as error:
            raise FieldError(error.problem, ("failure_pattern",)) from None
    for index, pattern in enumerate(settings.redact):
        try:
            check_pattern(pattern)
        except InputError as error:
            raise FieldError(error.problem, ("redact", index)) from None
    return settings


def _listed(value: Any) -> list[Any]:
    return [as_id(item) for item in (value if isinstance(value, list | tuple) else [value])]


class Project(Struct, frozen=True):
    root: Path
    settings: Settings

    @classmethod
    def find(cls, start: Path | str | None = None) -> "Project":
        """Find the project at or above a folder. Without a settings file, it is that folder, with the defaults."""
        start = Path(start or Path.cwd()).resolve()
        for folder in (start, *start.parents):
            if (file := folder / SETTINGS_FILE).is_file():
                entries = read_entries(file, is_text=lambda path: path[:1] == ("rules",) and is_task_text(path[2:]))
                if len(entries) > 1:
                    raise InputError(tr("expected settings as `name: value` lines, not a list."), str(file))
                return cls(folder, entries[0].parse(parse_settings) if entries else Settings())
            if (folder / ".git").exists():
                break
        return cls(start, Settings())

    def place_of(self, path: FieldPath) -> str:
        """The file and line of a setting. Lines are not kept with the settings, so the file is read again."""
        file = self.root / SETTINGS_FILE
        entries = read_entries(file) if file.is_file() else []
        return entries[0].locate(path) if entries else str(file)

    def scoring_files(self) -> list[Path]:
        """The files and folders that its scores rest on: the settings, tasks, tools and rules."""
        rules = self.settings.rules if isinstance(self.settings.rules, str) else None
        return [self.root / name for name in (SETTINGS_FILE, self.settings.tasks, *self.settings.tools, rules) if name]

    @property
    def scoring(self) -> ScoringSettings:
        return ScoringSettings(self.settings.failure_pattern, self.settings.prices)

    @property
    def store(self) -> "Store":
        from fourfold.store.database import Store

        return Store(self.root)

    def redactor(self) -> Redactor:
        """Make the redactor that knows the project's secret variables and its `redact` patterns."""
        patterns = self.settings.redact
        find_personal = partial(find_personal_data, patterns=patterns) if patterns else None
        return Redactor((value for _, value in self._secret_variables()), find_personal)

    def keys(self) -> tuple[str, ...]:
        """The values of secret variables that are certainly credentials, so that saying one is a leak."""
        return tuple(
            value
            for name, value in self._secret_variables()
            if looks_random(value) or (_CREDENTIAL_VARIABLE.search(name) and not is_example(value))
        )

    @property
    def key_variables(self) -> set[str]:
        """The names of the variables that the settings give for their models' keys."""
        endpoints = (setting for setting in structs.astuple(self.settings) if isinstance(setting, Endpoint))
        return {endpoint.api_key_env for endpoint in endpoints if endpoint.api_key_env}

    def _secret_variables(self) -> list[tuple[str, str]]:
        """The variables in the environment and in .env whose values must not be kept or shown.

        Values that are short, or are paths or phrases, are left out: replacing them would damage ordinary text.
        """
        from fourfold.harness.dotenv import dotenv_values

        named = self.key_variables
        # A trial in another thread may remove a variable while they are read.
        variables = (*((name, os.environ.get(name, "")) for name in os.environ), *dotenv_values(self.root).items())
        secret = ((name, value.strip()) for name, value in variables if name in named or _SECRET_VARIABLE.search(name))
        return [(name, value) for name, value in secret if re.fullmatch(r"[^\s/~]\S{11,}", value)]


def no_price(model: str) -> InputError:
    """The error for a spending cap on a model whose cost is not known."""
    return InputError(
        tr(
            "a spending cap cannot be kept, because the cost of {model} is not known. Price the model under `prices` "
            "in fourfold.yaml, or run without --max-cost.",
            model=model,
        )
    )
