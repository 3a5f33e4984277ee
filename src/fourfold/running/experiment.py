"""An experiment: a run for each version, all checked before the first trial, under one spending cap."""

import os
from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import cache

from msgspec import structs

from fourfold.analysis.experiment import Experiment
from fourfold.analysis.scorecard import Scorecard
from fourfold.model.errors import InputError
from fourfold.model.labels import EXPERIMENT_LABEL
from fourfold.model.language import tr
from fourfold.project.listener import Listener
from fourfold.project.settings import ModelAgent
from fourfold.running.isolation import unread_by_objects
from fourfold.running.live_run import RunRequest, planned
from fourfold.running.resume import run_record, runs_of_experiment
from fourfold.running.variables import as_stored, imports_undone, stored_variables
from fourfold.running.varied_names import refuse_unread
from fourfold.running.versions import Vary, checked_values, versions_of
from fourfold.store.run_ids import free_id
from fourfold.store.runs import StoredRun, list_runs
from fourfold.store.writing import RunIdTaken, create_run


def run_experiment(request: RunRequest, experiment_id: str | None, vary: Vary | None, resume: bool) -> Experiment:
    """Start an experiment, or go on with a stored one. `vary` is then needed only for values that are secret."""
    if request.against is not None:
        raise InputError(tr("an experiment's runs are compared with each other, so it cannot take --against."))
    values = {} if vary is None else checked_values(vary)
    request = _repeatable(request)
    with imports_undone(request.project, request.options["agent"]):
        runs = _resume(request, experiment_id or "", values) if resume else _start(request, experiment_id, values)
        return Experiment(runs[0].info.experiment or "", list(_run_each(request, runs, values)))


def _repeatable(request: RunRequest) -> RunRequest:
    """The request in a form that can be planned many times: with lists for iterators, and each notice given once."""
    options = {name: list(value) if isinstance(value, Iterator) else value for name, value in request.options.items()}
    listener = request.listener
    once = Listener(cache(listener.notice), listener.progress, listener.confirm and cache(listener.confirm))
    return structs.replace(request, options=options, listener=once)


def _start(request: RunRequest, experiment_id: str | None, values: dict[str, list[str]]) -> list[StoredRun]:
    """Check every version, then store a run with no trials for each, so that a resume knows of them all."""
    project = request.project
    _refuse_own_labels(request, values)
    taken = {name for run in list_runs(project.store) for name in (run.info.run_id, run.info.experiment) if name}
    experiment_id = experiment_id or free_id(datetime.now().strftime("exp-%Y%m%d-%H%M%S"), taken)
    versions = versions_of(project, request.options, values, experiment_id)
    for wanted in (experiment_id, *(version.run_id for version in versions)):
        if wanted in taken:
            raise RunIdTaken(wanted)
    not_set = [name for name in versions[0].variables if name not in os.environ]
    in_doubt = unread_by_objects(project.settings, request.options, not_set)
    records = []
    for version in versions:
        own = structs.replace(request, options={**request.options, "agent": version.agent})
        with planned(own, None, version.variables) as live:
            if in_doubt and version is versions[0]:
                refuse_unread(in_doubt, live.plan, live.agent)
            try:
                live.check_workers()
            except InputError as error:
                raise InputError(str(error), tr('the version "{run_id}"', run_id=version.run_id)) from None
            info, tasks = run_record(live.plan, live.agent)
            labels = live.plan.scorer.redact(request.labels) | version.labels | {EXPERIMENT_LABEL: experiment_id}
            records.append(
                (structs.replace(info, run_id=version.run_id, experiment=experiment_id, labels=labels), tasks)
            )
    return [create_run(project.store, info, tasks) for info, tasks in records]


def _resume(request: RunRequest, experiment_id: str, values: dict[str, list[str]]) -> list[StoredRun]:
    """Find an experiment's runs, and check that every one of them may go on."""
    runs = runs_of_experiment(request.project, experiment_id)
    if not runs:
        raise InputError(
            tr('there is no experiment "{experiment_id}" to resume. See `fourfold runs`.', experiment_id=experiment_id)
        )
    for name, given in values.items():
        if {as_stored(request.project, name, value) for value in given} != {run.info.labels.get(name) for run in runs}:
            raise InputError(
                tr(
                    'the experiment "{experiment_id}" had other values of {name}. Resume it without --vary, or start '
                    "a new one and compare the runs of both.",
                    experiment_id=experiment_id,
                    name=name,
                )
            )
    for run in runs:
        _refuse_own_labels(request, run.info.variables)
        with planned(_for_stored(request, run), run, stored_variables(request.project, run.info, values)) as live:
            live.check_resumable(run)
    return runs


def _refuse_own_labels(request: RunRequest, varied: Iterable[str]) -> None:
    if clashing := request.labels.keys() & {EXPERIMENT_LABEL, *varied}:
        raise InputError(
            tr('the experiment sets the label "{label}" itself. Give yours another name.', label=min(clashing))
        )


def _for_stored(request: RunRequest, run: StoredRun) -> RunRequest:
    """The request for one stored run. A no-code agent's settings are in the run, with this version's values."""
    if isinstance(request.options["agent"], dict | ModelAgent) and "agent" in run.info.settings:
        return structs.replace(request, options={**request.options, "agent": None})
    return request


def _run_each(request: RunRequest, runs: list[StoredRun], values: dict[str, list[str]]) -> Iterator[Scorecard]:
    """Run the versions in turn. One whose settings a provider refuses is reported after the others have run."""
    refusals: list[InputError] = []
    for position, run in enumerate(runs):
        own = _for_stored(request, run)
        own = structs.replace(own, listener=_counting_all(request.listener, position, len(runs)))
        try:
            with planned(own, run, stored_variables(request.project, run.info, values)) as live:
                card = live.run()
        except InputError as error:
            if run.info.ending != "settings":
                raise
            refusals.append(error)
        else:
            yield card
    if refusals:
        raise refusals[0]


def _counting_all(listener: Listener, position: int, count: int) -> Listener:
    """A listener that reports one run's progress as part of the whole experiment's."""
    if (report := listener.progress) is None:
        return listener
    return structs.replace(listener, progress=lambda done, total: report(position * total + done, count * total))
