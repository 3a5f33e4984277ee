"""The page that shows how far a run's reviewers agree, and where they do not."""

from fourfold.grading.disputes import find_disputes
from fourfold.grading.reports import measure_agreement
from fourfold.model.language import tr
from fourfold.pages.progress import with_progress
from fourfold.pages.runs import Query
from fourfold.pages.workspace import Workspace
from fourfold.store.reviews import reviews_of
from fourfold.views.html.rendering import View

_DISPUTES_SHOWN = 200


def agreement_page(workspace: Workspace, query: Query) -> View:
    run = workspace.run(query.run)
    reviews = reviews_of(run.run)
    disputes = find_disputes(reviews)
    shown = disputes[:_DISPUTES_SHOWN]
    values = {
        "agreement": measure_agreement(run.name, reviews, None),
        "disputes": shown,
        "left_out": len(disputes) - len(shown),
        "trials": {trial.key: trial for _, trial in run.run.rows({dispute.trial for dispute in shown})},
    }
    return with_progress(workspace, View("agreement", tr("Between reviewers"), values, run))
