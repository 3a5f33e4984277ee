"""The verbs on stored runs: `import`, `runs` and deleting one."""

import itertools
import os
import re
import shlex
from collections.abc import Collection, Sequence
from pathlib import Path

from msgspec import structs

from fourfold.api.score import several_runs
from fourfold.api.secrets import environment_secrets
from fourfold.model.credentials import redact
from fourfold.model.errors import InputError
from fourfold.model.run import RunInfo, RunSummary
from fourfold.project.listener import DEFAULT_LISTENER, Listener
from fourfold.project.settings import Project
from fourfold.results.scan import Scan
from fourfold.results.scorer import Scorer, Tasks, Tools
from fourfold.results.source import Source
from fourfold.running.resume import checked_id, now
from fourfold.store.runs import StoredRun, find_run, get_run, list_runs
from fourfold.store.writing import create_run, writing_whole

Run = str | os.PathLike[str] | StoredRun
"""A stored run, or its id."""


class NotStored(InputError):
    def __init__(self, source: str, run_id: str, options: Sequence[str] = ()) -> None:
        self.source, self.run_id = source, run_id
        command = shlex.join(["fourfold", "import", source, "--id", run_id, *options])
        super().__init__(
            f"verdicts are kept with a stored run, and this is a file. Import it, then name the run: {command}", source
        )


def import_run(
    source: Source,
    run_id: str,
    *,
    tasks: Tasks | None = None,
    tools: Tools | None = None,
    listener: Listener = DEFAULT_LISTENER,
) -> RunSummary:
    """Keep recorded trials, with their tasks and tools, as a stored run: all of them, or on bad input, none."""
    project = Project.find()
    scorer, secrets = Scorer(project, tasks, tools, listener), environment_secrets(project)
    # A database connection must not cross a fork.
    scan = Scan(source, scorer, lambda scored: scorer.keepable(scored, secrets), one_process=True)
    info = RunInfo(run_id=checked_id(run_id), created=now(), imported=True, agent=scan.name)
    stored = create_run(project.store, redact(info, secrets))
    run_ids, models, count = set(), set(), 0
    with writing_whole(stored) as writer:
        for score, trial in scan:
            run_ids.add(score.run_id)
            if len(run_ids) > 1:
                raise several_runs(list(run_ids))
            writer.add(structs.replace(trial, trial=score.trial))
            models.add(score.model)
            count += 1
    stored.update(planned=count, model=models.pop() if len(models) == 1 else None)
    return stored.summary()


def runs() -> list[RunSummary]:
    """The project's stored runs, the oldest first."""
    return [run.summary() for run in list_runs(Project.find().store)]


def stored_run(project: Project, run: Run) -> StoredRun:
    """For the verbs that keep verdicts, which a file has no place for."""
    if isinstance(run, StoredRun):
        return run
    name = os.fspath(run)
    if found := find_run(project.store, name.removeprefix("@")):
        return found
    if file := next((path for path in (name, name.rpartition("@")[0]) if os.path.exists(path)), None):  # noqa: PTH110
        taken = {stored.info.run_id for stored in list_runs(project.store)}
        raise NotStored(name, free_id(name[len(file) + 1 :] or Path(file).stem, taken))
    return get_run(project.store, name)


def free_id(name: str, taken: Collection[str]) -> str:
    """A run id made from any name, with a number if it is taken."""
    wanted = re.sub(r"[^\w.+:=-]+", "-", redact(name)).strip(".+:=-")[:190] or "imported"
    numbered = (f"{wanted}-{n}" for n in itertools.count(2))
    return next(free for free in itertools.chain([wanted], numbered) if free not in taken)


def delete_run(run_id: str) -> None:
    get_run(Project.find().store, run_id).delete()
