"""What a page says of the runs that it shows, if they are not finished."""

from msgspec import structs

from fourfold.analysis.scorecard import Scorecard
from fourfold.model.language import tr
from fourfold.pages.cache import CachedRun
from fourfold.pages.workspace import Workspace
from fourfold.views.html.rendering import View
from fourfold.views.scorecard import unfinished


def with_progress(workspace: Workspace, view: View, *runs: CachedRun) -> View:
    """The view, saying how far each unfinished run is. The runs are by default the view's own."""
    runs = runs or (view.run,)
    said = [(run.name, text) for run in runs if (text := _progress_text(workspace, run))]
    sentences = [f"{name}: {text}" if len(runs) > 1 else text for name, text in said]
    if len(runs) == 1 and not runs[0].summary.trials:
        # Figures of no trials would all be "not measured", each with advice that does not apply.
        view = View("empty", view.title, {"message": tr("No trial of this run has finished yet.")}, view.run)
    return structs.replace(view, unfinished=sentences, follows=any(run.summary.status != "complete" for run in runs))


def _progress_text(workspace: Workspace, run: CachedRun) -> str | None:
    totals = run.results(workspace.scorecard_options().fields).totals
    summary, trials = run.summary, sum(totals.tally.trials.values())
    if summary.status != "complete":
        # The summary and the trials were read at different moments, and a page must not show two counts.
        summary = structs.replace(summary, trials=trials, settled=sum(each.settled for each in run.trials.values()))
    card = Scorecard(run.name, trials, 0, {}, {}, [], [], run=summary, planned=totals.planned_trials)
    card.planned_by_partial_run = totals.planned_by_partial_run
    if not card.partial:
        return None
    if cut_short := summary.trials - summary.settled:
        others = tr("{n:,} more [was|were] cut short through no fault of the agent.", n=cut_short)
        return f"{unfinished(card)} {others}"
    return unfinished(card)
