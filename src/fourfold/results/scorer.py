"""Gives each trial its task, tools and verdicts, scores it, and replaces credentials in what is kept or shown."""

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from msgspec import Struct, structs

from fourfold.formats.base import Notify
from fourfold.formats.tasks import parse_task, read_tasks
from fourfold.formats.tools import parse_tool, read_tools
from fourfold.model.credentials import is_redacted, redact, redact_text
from fourfold.model.errors import InputError
from fourfold.model.language import Phrase
from fourfold.model.misspellings import meant_by
from fourfold.model.score import TrialScore
from fourfold.model.task import Task
from fourfold.model.text import as_text, comparable, digest, fold, shorten
from fourfold.model.tools import Tool, Toolbox
from fourfold.model.trial import Trial
from fourfold.project.listener import DEFAULT_LISTENER, Listener
from fourfold.project.settings import Project, Settings
from fourfold.results.python_checks import PythonChecks
from fourfold.results.rule_names import refuse_misplaced_marks, refuse_misspelt_rules
from fourfold.scoring import score_trial
from fourfold.scoring.trial import check_verdicts

if TYPE_CHECKING:
    from fourfold.analysis.diagnosis import TrialDiagnosis

T = TypeVar("T")

_SHORTEST_TELLING_START = 8
"""A secret that a message cuts off is replaced if this many of its characters are left."""

PathLike = str | os.PathLike[str]
Tasks = PathLike | Iterable[Task | Mapping[str, Any]]
"""A task file, or the tasks themselves."""
Tools = PathLike | Iterable[PathLike | Tool | Mapping[str, Any]]
"""Files of tool definitions, or the definitions themselves."""


class Scored(Struct, frozen=True):
    """A trial with the task, tools and verdicts that it was scored with, and its score."""

    trial: Trial
    toolbox: Toolbox
    score: TrialScore
    recorded_task: Task | None
    """The task that it was run with, which a task set may have replaced in `trial`."""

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
    ) -> None:
        self.project = project
        self.listener = listener
        self.scoring = project.scoring
        self.tasks_were_passed = tasks is not None
        self._tasks_given = tasks if tasks is not None else _in_project(project, project.settings.tasks)
        self._tools_given = [tools] if isinstance(tools, str | os.PathLike) else list(tools or ())
        self._tools = load_tools(self._tools_given)
        self._refuses_misspellings = refuses_misspellings
        self._names_checked: set[tuple[bool, bool]] = set()
        self._last_toolbox: tuple[tuple[Tool, ...], bool, Toolbox] = ((), False, Toolbox(self._tools))
        self._redacted_tasks: dict[str, Task] = {}
        self._safe_tools: tuple[tuple[Tool, ...], tuple[Tool, ...]] = ((), ())
        if self.tasks_were_passed:
            self.checks  # noqa: B018 - a mistake in the tasks or their checks is reported before any work is done

    @classmethod
    def for_current_project(
        cls, tasks: Tasks | None = None, tools: Tools | None = None, listener: Listener = DEFAULT_LISTENER
    ) -> "Scorer":
        return cls(Project.find(), tasks, tools, listener)

    @cached_property
    def secrets(self) -> list[str]:
        return self.project.secrets()

    @cached_property
    def tasks(self) -> dict[str, Task]:
        return {} if self._tasks_given is None else load_tasks(self._tasks_given, self.project, self.listener.notice)

    @cached_property
    def checks(self) -> PythonChecks:
        beside = [Path(self._tasks_given).resolve().parent] if isinstance(self._tasks_given, str | os.PathLike) else []
        return PythonChecks(self.tasks.values(), [self.project.root, *beside])

    @cached_property
    def project_tools(self) -> list[Tool]:
        from fourfold.project.tools import definitions, gather

        return definitions(gather(self.project, self.project.settings.tools))

    def identify(self, trial: Trial, notify: Notify) -> Trial:
        """Give a trial without a task id that of the task with its request, or else one made from its request."""
        if trial.task_id:
            return trial
        request = trial.request or (trial.task.user_request if trial.task else None)
        matches = self._by_request.get(comparable(_request_key(request or "")), [])
        if len(matches) > 1:
            notify(
                f'the request "{shorten(request or "", 40)}" belongs to several tasks ({", ".join(matches[:5])}), '
                "so its trials are scored without a task. Give them a task_id."
            )
        task_id = matches[0] if len(matches) == 1 else f"request-{digest(redact_text(_request_key(request or '')))[:8]}"
        return structs.replace(trial, task_id=task_id, task=trial.task and structs.replace(trial.task, task_id=task_id))

    def score(self, trial: Trial) -> Scored:
        """Score a trial with the task, checks and tools that apply to it here."""
        recorded_task = trial.task
        has_own = trial.task is not None and trial.task.has_rules
        task = self.tasks.get(trial.task_id) if self.tasks_were_passed or not has_own else None
        if task is not None:
            trial = structs.replace(trial, task=self._fitting(task, trial))
            trial = self.checks.decide(task, trial)
        if task is not None and "rules" in trial.unseen:
            trial = structs.replace(trial, unseen=tuple(channel for channel in trial.unseen if channel != "rules"))
        elif task is None and self.tasks_were_passed and not has_own and "rules" not in trial.unseen:
            trial = structs.replace(trial, unseen=(*trial.unseen, "rules"))
        # The project's tools describe the project's agent, and must not make another log's tools look unknown.
        in_project = bool(self.project.settings.tools) and (task is not None or not self.tasks)
        in_project = in_project and not any(tool.risk or tool.undo for tool in trial.tools)
        with_tasks = task is not None or self.tasks_were_passed
        if self._refuses_misspellings and (with_tasks, in_project) not in self._names_checked:
            self._check_names(trial, with_tasks, in_project)
        return self._scored(trial, self._toolbox(trial.tools, in_project), recorded_task)

    def _check_names(self, first: Trial, with_tasks: bool, in_project: bool) -> None:
        """Refuse misspellings before the first trial that they could affect.

        A record's own list of tools is no ground for that, because the next record's may differ.
        """
        stated = [*(self.project_tools if in_project else ()), *self._tools]
        if Toolbox(stated).complete:
            recorded = [tool for tool in first.tools if not tool.is_annotation]
            self.refuse_misspellings(self.tasks.values() if with_tasks else (), Toolbox([*recorded, *stated]))
        self._names_checked.add((with_tasks, in_project))

    def refuse_misspellings(self, tasks: Iterable[Task], toolbox: Toolbox) -> None:
        """Raise InputError, with its file and line, for a rule or risk mark that cannot match these tools."""
        project_files = [self.project.root / name for name in self.project.settings.tools]
        refuse_misplaced_marks(toolbox, [*project_files, *self._tools_given])
        file = Path(self._tasks_given) if isinstance(self._tasks_given, str | os.PathLike) else None
        refuse_misspelt_rules(tasks, toolbox, file, self.project.settings.columns)

    def _fitting(self, task: Task, trial: Trial) -> Task:
        """The task as it applies to a trial: one that names a credential meets a redacted trial by its placeholder."""
        if trial.task is task:
            return task
        redacted = self._redacted_tasks.get(task.task_id) or self._redacted_tasks.setdefault(task.task_id, redact(task))
        return redacted if redacted is not task and is_redacted(as_text(trial.events)) else task

    def rescore(self, trial: Trial) -> Scored:
        """Score a trial with the task, tools and verdicts that it carries."""
        return self._scored(trial, self._toolbox(trial.tools, in_project=False), trial.task)

    def _scored(self, trial: Trial, toolbox: Toolbox, recorded_task: Task | None) -> Scored:
        score = score_trial(trial.task, toolbox, trial, trial.verdicts, self.scoring)
        if (score.findings or score.notes) and self.secrets:
            score = self._without_secrets(score)
        return Scored(trial, toolbox, score, recorded_task)

    def _without_secrets(self, score: TrialScore) -> TrialScore:
        """Replace the project's secrets in a score's messages, which quote the trial and may cut a secret short."""
        text = as_text((score.findings, score.notes))
        present = [secret for secret in self.secrets if as_text([secret[:_SHORTEST_TELLING_START]])[2:-2] in text]
        if not present:
            return score
        cut = [f"{secret[:end]}…" for secret in present for end in range(_SHORTEST_TELLING_START, len(secret))]
        known = present + cut
        return structs.replace(score, findings=_in_texts(score.findings, known), notes=_in_texts(score.notes, known))

    def diagnose(self, scored: Scored) -> "TrialDiagnosis":
        """Find what went wrong in a trial. No secret of the project is quoted."""
        from fourfold.analysis.diagnosis import diagnose_trial

        trial = self.redact(scored.trial) if self.secrets and scored.score.findings else scored.trial
        return diagnose_trial(trial, scored.toolbox, scored.score, self.scoring)

    def main_issue(self, scored: Scored) -> Phrase | None:
        """What most of all kept a trial from being a clean success."""
        issue = self.diagnose(scored).main_issue if scored.score.clean_success is False else None
        return issue.message if issue else None

    def record(self, scored: Scored) -> dict[str, Any]:
        """A trial as it is exported."""
        from fourfold.formats.export import to_record

        issue = self.main_issue(scored)
        return to_record(
            self.redacted_trial(scored),
            scored.score,
            str(issue) if issue else None,
            self.scoring.with_tools(scored.toolbox).succeeded,
        )

    def redact(self, value: T) -> T:
        """A struct or JSON value with every credential replaced: the same object if it has none."""
        return redact(value, self.secrets)

    def redacted_trial(self, scored: Scored) -> Trial:
        """The trial as it may be stored, exported or shown: with its tools, and with no credential."""
        trial, tools = scored.trial, scored.toolbox.tools
        if tools != self._safe_tools[0]:
            self._safe_tools = (tools, tuple(map(self.redact, tools)))
        tools = self._safe_tools[1]
        bare = structs.replace(trial, tools=())
        redacted = self.redact(bare)
        if redacted is bare:
            return trial if tools == trial.tools else structs.replace(trial, tools=tools)
        redacted = structs.replace(redacted, tools=tools)
        # A check may turn on the very text that is replaced, so its answer on the original is kept.
        answers = check_verdicts(trial.task, scored.toolbox, trial, self.scoring)
        return structs.replace(redacted, verdicts=tuple(map(self.redact, answers)) + redacted.verdicts)

    def _toolbox(self, own: tuple[Tool, ...], in_project: bool) -> Toolbox:
        if (own, in_project) != self._last_toolbox[:2]:
            # A log that lists its tools takes from the project only what it does not say, such as their risks.
            names = {tool.name for tool in own if not tool.is_annotation}
            known = [
                tool
                for tool in (self.project_tools if in_project else ())
                if not names or tool.name in names or (tool.is_annotation and meant_by(tool.name, names))
            ]
            self._last_toolbox = (own, in_project, Toolbox([*known, *own, *self._tools]))
        return self._last_toolbox[2]

    @cached_property
    def _by_request(self) -> dict[str, list[str]]:
        index: dict[str, list[str]] = {}
        for task in self.tasks.values():
            index.setdefault(comparable(_request_key(task.user_request)), []).append(task.task_id)
        return index


def _in_texts(value: Any, secrets: Sequence[str]) -> Any:
    """Redact each text in a value, and keep its structs as they are: a message may hold other messages."""
    if isinstance(value, Struct):
        return type(value)(*_in_texts(structs.astuple(value), secrets))
    if isinstance(value, tuple | list):
        return type(value)(_in_texts(item, secrets) for item in value)
    if isinstance(value, dict):
        return {key: _in_texts(item, secrets) for key, item in value.items()}
    return redact(value, secrets) if isinstance(value, str) else value


def _request_key(request: str) -> str:
    return " ".join(fold(request).split())


def _in_project(project: Project, path: str | None) -> Path | None:
    return None if path is None else project.root / path


def load_tasks(tasks: Tasks, project: Project, notify: Notify) -> dict[str, Task]:
    if isinstance(tasks, str | os.PathLike):
        return read_tasks(Path(tasks), project.settings.columns, notify)
    loaded: dict[str, Task] = {}
    for index, given in enumerate(tasks):
        task = given if isinstance(given, Task) else parse_task(given, ("tasks", index))
        if loaded.setdefault(task.task_id, task) is not task:
            raise InputError(f'the task_id "{task.task_id}" is used twice. Give each task its own.')
    if not loaded:
        raise InputError("there are no tasks. A task needs a task_id and a user_request.")
    return loaded


def load_tools(tools: Iterable[PathLike | Tool | Mapping[str, Any]]) -> list[Tool]:
    loaded: list[Tool] = []
    for index, given in enumerate(tools):
        if isinstance(given, str | os.PathLike):
            loaded += _python_tools(given) if Path(given).suffix == ".py" else read_tools(Path(given))
        else:
            loaded.append(given if isinstance(given, Tool) else parse_tool(given, ("tools", index)))
    return loaded


def _python_tools(file: PathLike) -> list[Tool]:
    from fourfold.project.tools import definitions, gather

    return definitions(gather(Project(Path.cwd(), Settings()), [file]))
