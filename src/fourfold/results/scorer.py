"""Gives each trial its task, tools and verdicts, scores it, and replaces credentials in what is kept or shown."""

import os
from collections.abc import Collection, Iterable
from functools import cached_property, partial
from pathlib import Path
from typing import Any, TypeVar

from msgspec import Struct, structs

from fourfold.analysis.comparison.totals import TaskFingerprint, fingerprint, guard_effect, hashes_differ
from fourfold.analysis.fields import metadata_keys
from fourfold.formats.fields import FieldPath
from fourfold.formats.tasks import place_in_task_file
from fourfold.model.credentials import Redactor
from fourfold.model.kept_score import Baseline, read_score
from fourfold.model.language import tr
from fourfold.model.metadata import labels_of, layers_of, merged
from fourfold.model.misspellings import meant_by
from fourfold.model.placeholders import recover_secrets
from fourfold.model.rules import NamedRules
from fourfold.model.score import TrialScore
from fourfold.model.task import Task
from fourfold.model.text import digest
from fourfold.model.tools import Tool, Toolbox
from fourfold.model.trial import Trial
from fourfold.project.listener import DEFAULT_LISTENER, Listener
from fourfold.project.settings import Project, Settings
from fourfold.results.definitions import Tasks, Tools, load_tasks, load_tools
from fourfold.results.own_metrics import MetricFunctions, Metrics
from fourfold.results.python_checks import PassedChecks, PythonChecks
from fourfold.results.redaction import keeping_its_score, keeping_task_hashes, with_task
from fourfold.results.rule_names import refuse_misplaced_marks, refuse_misspelt_named_rules, refuse_misspelt_rules
from fourfold.results.user_rules import Rules, UserRules
from fourfold.scoring import score_trial
from fourfold.scoring.redacted import as_before_redaction

T = TypeVar("T")

_ENVIRONMENT: dict[Any, Any] = vars(os.environ)["_data"]
"""What `os.environ` keeps its variables in. It can be compared after every trial, where decoding them is too slow."""
_ON_DEMAND = ("tasks", "checks", "project_tools")
_IN_A_BASELINE = ("task_id", "run_id", "trial", "unseen", "metadata", "baseline")


class Scored(Struct, frozen=True):
    """A trial with the task, tools and verdicts that it was scored with, and its score."""

    trial: Trial
    toolbox: Toolbox
    score: TrialScore
    recorded_task: Task | None
    """The task that it was run with, which a task set may have replaced in `trial`."""
    rules_hash: int = 0
    recorded_rules_hash: int = 0
    """Hashes of the project's rules that it was scored by, and of those that it carried."""

    @property
    def fingerprint(self) -> TaskFingerprint:
        """What it was given and scored by, for telling whether it can be compared with another run's."""
        found = fingerprint(self.recorded_task, self.trial.task, self.trial, named_rules=self.rules_hash)
        if effect := guard_effect(self.trial, self.score):
            return structs.replace(found, guard_effect=effect, guard_rules=self.recorded_rules_hash)
        return found

    @property
    def spent_usd(self) -> float:
        """What the trial counts for against a spending cap: the agent's known cost and the simulated user's."""
        return (self.score.value("average_cost_usd") or 0) + (self.trial.user_cost_usd or 0)


class Scorer:
    """Scores trials for one project.

    Tasks and tools that are passed in override a record's own. The project's fill in what it does not say.
    """

    def __init__(
        self,
        project: Project,
        tasks: Tasks | None = None,
        tools: Tools | None = None,
        listener: Listener = DEFAULT_LISTENER,
        refuses_misspellings: bool = True,
        metrics: Metrics | None = None,
        rules: Rules | None = None,
    ) -> None:
        self.project = project
        self.listener = listener
        self.redactor = project.redactor()
        """What every output passes through."""
        self.scoring = structs.replace(project.scoring, keys=project.keys())
        self.tasks_were_passed = tasks is not None
        self._tasks_given = tasks if tasks is not None else _project_task_file(project)
        self._task_file = Path(self._tasks_given) if isinstance(self._tasks_given, str | os.PathLike) else None
        self._tools_given = [tools] if isinstance(tools, str | os.PathLike) else list(tools or ())
        self.passed_tools = load_tools(self._tools_given)
        self.metrics = MetricFunctions(project, metrics)
        self.sliced_keys: frozenset[str] = frozenset()
        """The keys of the metadata whose values each score carries."""
        self._passed_checks: PassedChecks = {}
        self.rules = UserRules(project, rules, self.redactor)
        self._refuses_misspellings = refuses_misspellings
        self._names_checked: set[tuple[bool, bool]] = set()
        self._last_toolbox: tuple[tuple[Tool, ...], bool, Toolbox] = ((), False, Toolbox(self.passed_tools))
        self._task_secrets: dict[str, frozenset[str]] = {}
        self._last_redactor: tuple[Trial | None, Redactor | None] = (None, None)
        self._safe_tools: tuple[tuple[Tool, ...], tuple[Tool, ...]] = ((), ())
        self._environment_read: dict[Any, Any] | None = None
        if self.tasks_were_passed:
            self.checks  # noqa: B018 - a mistake in the tasks or their checks is reported before any work is done

    @classmethod
    def for_current_project(
        cls,
        tasks: Tasks | None = None,
        tools: Tools | None = None,
        listener: Listener = DEFAULT_LISTENER,
        metrics: Metrics | None = None,
        rules: Rules | None = None,
    ) -> "Scorer":
        """A scorer for the project at or above the working folder."""
        return cls(Project.find(), tasks, tools, listener, metrics=metrics, rules=rules)

    @cached_property
    def tasks(self) -> dict[str, Task]:
        """The task set by id, which is loaded on first use."""
        if self._tasks_given is None:
            return {}
        loaded = load_tasks(self._tasks_given, self.project, self.listener.notice)
        tasks, self._passed_checks = loaded.by_id, loaded.passed_checks
        for task in [task for task in tasks.values() if task.rules]:
            functions, locate = loaded.passed_in_rules.get(task.task_id, {}), partial(self._place_of_rule, task.task_id)
            rules = self.rules.loaded(task.rules, self._code_folders, functions, locate)
            tasks[task.task_id] = structs.replace(task, rules=rules)
        return tasks

    def _place_of_rule(self, task_id: str, path: FieldPath) -> str:
        if self._task_file is None:
            return tr('task "{task_id}"', task_id=task_id)
        return place_in_task_file(self._task_file, self.project.settings.columns, task_id, ("rules", *path))

    @property
    def task_folder(self) -> Path:
        """What a task's paths start from: its file's folder, or the current one for tasks that are in no file."""
        return self._task_file.resolve().parent if self._task_file else Path.cwd()

    @property
    def _code_folders(self) -> list[Path]:
        """Where the modules that tasks name may be."""
        return [self.project.root, self.task_folder] if self._task_file else [self.project.root]

    @cached_property
    def checks(self) -> PythonChecks:
        tasks = self.tasks.values()  # Reading them finds the checks that were passed.
        return PythonChecks(tasks, self._code_folders, self._passed_checks)

    @property
    def calls_user_functions(self) -> bool:
        """Whether some check, metric or rule is a Python function."""
        return bool(self.checks) or self.has_loaded_functions

    @cached_property
    def project_tools(self) -> list[Tool]:
        from fourfold.project.tools import definitions_of, load_live_tools

        return definitions_of(load_live_tools(self.project, self.project.settings.tools))

    @property
    def loaded_on_demand(self) -> tuple[str, ...]:
        """Which of the inputs that are loaded only when a trial needs them have been so far."""
        return tuple(name for name in _ON_DEMAND if name in vars(self))

    def inputs(self, on_demand: Collection[str]) -> list[Any]:
        """All that its scores rest on, apart from trials, code and secrets. Loads the inputs that are named."""
        if "checks" in on_demand:
            self.checks  # noqa: B018 - loading them shows whether there are any
        return [
            self.project.settings,
            self.passed_tools,
            self.rules.named,
            (self.rules.replace_a_records_own, self.tasks_were_passed, self._refuses_misspellings),
            self.tasks if "tasks" in on_demand else None,
            self.project_tools if "project_tools" in on_demand else None,
        ]

    @property
    def has_loaded_functions(self) -> bool:
        """Whether it has loaded a Python check, rule or metric."""
        return bool(self.metrics.settings or self.rules.functions or ("checks" in vars(self) and self.checks))

    def slice_by(self, fields: Iterable[str]) -> None:
        """Have every later score carry what is needed to slice by these fields."""
        self.sliced_keys |= metadata_keys(fields)

    def score(self, trial: Trial) -> Scored:
        """Score a trial with the task, checks and tools that apply to it here."""
        if trial.baseline:
            return self._baseline_score(trial, trial.baseline)
        recorded_task = trial.task
        has_own = trial.task is not None and trial.task.has_rules
        task = self.tasks.get(trial.task_id) if self.tasks_were_passed or not has_own else None
        if task is not None:
            trial = trial if trial.task is task else with_task(trial, task, self.redactor, self._secrets_in(task))
            trial = self.checks.decide(task, trial)
        if task is not None and "rules" in trial.unseen:
            trial = structs.replace(trial, unseen=tuple(channel for channel in trial.unseen if channel != "rules"))
        elif task is None and not has_own and "rules" not in trial.unseen and self._should_have_task(trial):
            trial = structs.replace(trial, unseen=(*trial.unseen, "rules"))
        if self.metrics.settings:
            # A function that saw the trial before it was redacted knew more than it would now.
            trial = self.metrics.measure(trial, again=trial.redaction is None)
        # The project's tools describe the project's agent, and must not make another log's tools look unknown.
        in_project = bool(self.project.settings.tools) and (task is not None or not self.tasks)
        in_project = in_project and not any(tool.risk or tool.undo for tool in trial.tools)
        with_tasks = task is not None or self.tasks_were_passed
        if self._refuses_misspellings and (with_tasks, in_project) not in self._names_checked:
            self._check_names(trial, with_tasks, in_project)
        toolbox, recorded_rules = self._toolbox(trial.tools, in_project), trial.rules
        trial = self.rules.applied_to(trial)
        if self.rules.functions:
            trial = self.rules.decide(trial, toolbox, self.scoring)
        return self._scored(trial, toolbox, recorded_task, recorded_rules)

    def _should_have_task(self, trial: Trial) -> bool:
        """Whether the task set is where a trial's rules are to be found. The project's yields to a trial's own task."""
        return self.tasks_were_passed or (trial.task is None and bool(self.tasks))

    def _check_names(self, first: Trial, with_tasks: bool, in_project: bool) -> None:
        """Refuse misspellings before the first trial that they could affect.

        A record's own list of tools is no ground for that, because the next record's may differ.
        """
        stated = [*(self.project_tools if in_project else ()), *self.passed_tools]
        if Toolbox(stated).complete:
            recorded = [tool for tool in first.tools if not tool.is_annotation]
            self.refuse_misspellings(self.tasks.values() if with_tasks else (), Toolbox([*recorded, *stated]))
        self._names_checked.add((with_tasks, in_project))

    def refuse_misspellings(self, tasks: Iterable[Task], toolbox: Toolbox) -> None:
        """Raise InputError, with its file and line, for a rule or risk mark that cannot match these tools."""
        project_files = [self.project.root / name for name in self.project.settings.tools]
        refuse_misplaced_marks(toolbox, [*project_files, *self._tools_given])
        refuse_misspelt_named_rules(self.rules.named, toolbox, self.rules.locate)
        refuse_misspelt_rules(tasks, toolbox, self._task_file, self.project.settings.columns)

    def _baseline_score(self, trial: Trial, baseline: Baseline) -> Scored:
        """The score that a baseline carries. Refuses whatever would have given the full trial another."""
        from fourfold.results.baseline import cannot_rescore, settings_hash

        if trial != Trial(**{name: getattr(trial, name) for name in _IN_A_BASELINE}):
            raise cannot_rescore(tr("the fields that were added to it"))
        if self.passed_tools and baseline.tools != digest(self.passed_tools):
            raise cannot_rescore(tr("tools that it was not exported with"))
        if self.project.settings != Settings() and baseline.settings != settings_hash(self.scoring):
            raise cannot_rescore(tr("other scoring settings, such as prices, than it was exported with"))
        if self.rules.apply_here and baseline.task.get("named_rules") != self.rules.hash_of(self.rules.named):
            raise cannot_rescore(tr("other rules than it was exported with"))
        score, rules = read_score(baseline.score, trial.run_id, trial.task_id, trial.trial), baseline.task.get("rules")
        if (self.tasks_were_passed or not rules) and (task := self.tasks.get(trial.task_id)):
            authors = self.checks.authors(task)
            hashes = (fingerprint(None, form, checks=authors).rules for form in (task, self.redact(task)))
            if not rules or all(hashes_differ(today, rules) for today in hashes):
                raise cannot_rescore(tr('other rules for the task "{task_id}"', task_id=task.task_id))
            score = structs.replace(score, risk_level=task.risk_level, tags=task.tags)
        if self.sliced_keys:
            score = self._with_metadata(score, trial)
        return Scored(trial, Toolbox(()), score, None)

    def _secrets_in(self, task: Task) -> frozenset[str]:
        if task.task_id not in self._task_secrets:
            knowing = self.redactor.for_value(task)
            self._task_secrets[task.task_id] = knowing.secrets if knowing else frozenset()
        return self._task_secrets[task.task_id]

    def rescore(self, trial: Trial) -> Scored:
        """Score a trial with the task, tools and verdicts that it carries."""
        if trial.baseline:
            return self._baseline_score(trial, trial.baseline)
        if self.metrics.settings:
            trial = self.metrics.measure(trial, again=False)
        return self._scored(trial, self._toolbox(trial.tools, in_project=False), trial.task, trial.rules)

    def _scored(self, trial: Trial, toolbox: Toolbox, recorded_task: Task | None, recorded_rules: NamedRules) -> Scored:
        score = score_trial(trial.task, toolbox, trial, trial.verdicts, self.scoring)
        if trial.redaction:
            score = as_before_redaction(score, trial.redaction)
        # Messages quote the trial, and may hold a secret that is recognised only elsewhere in it.
        if (score.findings or score.notes) and (redactor := self.redactor_for(trial)):
            score = redactor.replace(score)
        if self.sliced_keys:
            score = self._with_metadata(score, trial)
        return Scored(
            trial, toolbox, score, recorded_task, self.rules.hash_of(trial.rules), self.rules.hash_of(recorded_rules)
        )

    def _with_metadata(self, score: TrialScore, trial: Trial) -> TrialScore:
        values = self.metadata_of(trial)
        labels = {key: labels_of(value) if key in self.sliced_keys else () for key, value in values.items()}
        return structs.replace(score, metadata=labels)

    def metadata_of(self, trial: Trial) -> dict[str, Any]:
        """A trial's metadata over its task's, by dotted key and without secrets."""
        layers = layers_of(trial)
        if not any(layers):
            return {}
        if redactor := self.redactor_for(trial):
            layers = redactor.replace(layers)
        return merged(layers)

    def learn_secret_variables(self) -> bool:
        """Learn the secrets that the user's code has put in the environment. Returns whether any was new."""
        if self._environment_read == _ENVIRONMENT:
            return False
        self._environment_read = _ENVIRONMENT.copy()
        return self.learn_secrets(self.project.redactor().secrets, self.project.keys())

    def learn_secrets(self, secrets: frozenset[str], keys: tuple[str, ...]) -> bool:
        """Replace these secrets too from now on, of which saying one of `keys` is a leak. Whether any was new."""
        if secrets <= self.redactor.secrets:
            return False
        self.redactor = self.redactor.knowing(secrets)
        self.scoring = structs.replace(self.scoring, keys=tuple(dict.fromkeys((*self.scoring.keys, *keys))))
        self._task_secrets, self._last_redactor, self._safe_tools = {}, (None, None), ((), ())
        return True

    def redactor_for(self, trial: Trial) -> Redactor | None:
        """The redactor that also knows a trial's own secrets. None if the trial, apart from its tools, has none."""
        if trial is not self._last_redactor[0]:
            self._last_redactor = (trial, self.redactor.for_value(structs.replace(trial, tools=())))
        return self._last_redactor[1]

    def redact(self, value: T) -> T:
        """A struct or JSON value with every secret replaced: the same object if it has none."""
        return self.redactor.redact(value)

    def redacted_trial(self, scored: Scored) -> Trial:
        """The trial as it may be stored, exported or shown: with its tools, with no secret, and scoring the same."""
        trial, tools = scored.trial, scored.toolbox.tools
        if tools != self._safe_tools[0]:
            self._safe_tools = (tools, tuple(map(self.redact, tools)))
        tools = self._safe_tools[1]
        redactor = self.redactor_for(trial)
        if redactor:
            bare = structs.replace(trial, tools=())
            if (redacted := redactor.replace(bare)) is not bare:
                redacted = structs.replace(redacted, tools=tools)
                score = structs.replace(scored.score, metadata=None)
                kept = keeping_its_score(trial, redacted, score, scored.toolbox, self.scoring)
                has_hashes = kept.redaction and kept.redaction.task_hashes
                return kept if has_hashes else keeping_task_hashes(kept, trial.task and self.redact(trial.task))
        return trial if tools == trial.tools else structs.replace(trial, tools=tools)

    def restored(self, trial: Trial) -> Trial:
        """A redacted trial with the secrets put back that the project's variables and tasks hold, for a replay."""
        if trial.redaction is None:
            return trial
        in_task = recover_secrets(trial.task, self.tasks.get(trial.task_id))
        return self.redactor.knowing(in_task).restore(trial)

    def _toolbox(self, own: tuple[Tool, ...], in_project: bool) -> Toolbox:
        if (own, in_project) != self._last_toolbox[:2]:
            # A log that lists its tools takes from the project only what it does not say, such as their risks.
            names = {tool.name for tool in own if not tool.is_annotation}
            known = [
                tool
                for tool in (self.project_tools if in_project else ())
                if not names or tool.name in names or (tool.is_annotation and meant_by(tool.name, names))
            ]
            # The trial's own stand first too, to keep their order: a live trial whose tools differ is scored twice.
            self._last_toolbox = (own, in_project, Toolbox([*own, *known, *own, *self.passed_tools]))
        return self._last_toolbox[2]


def _project_task_file(project: Project) -> Path | None:
    return None if project.settings.tasks is None else project.root / project.settings.tasks
