"""An experiment in the terminal: the comparison of its runs, then those that are unfinished or fail a requirement."""

from fourfold.analysis.experiment import Experiment
from fourfold.model.language import tr
from fourfold.views.page import Page
from fourfold.views.scorecard import add_gates, add_resume_command, unfinished


def experiment_page(experiment: Experiment, figures: Page) -> Page:
    """`figures` is the comparison of the runs, or their scorecards where they cannot be compared."""
    page = Page()
    page.paragraph(tr("Experiment {name}", name=experiment.experiment_id), style="bold")
    page.gap()
    page.extend(figures)
    for card in experiment:
        if card.trials and not card.passed:
            page.heading(card.run_id or "")
            add_gates(page, card.gates)
    if partial := [card for card in experiment if card.partial]:
        page.gap()
        for card in partial:
            page.paragraph(f"{card.run_id}: {unfinished(card)}", style="yellow")
        add_resume_command(page, experiment.experiment_id, partial)
    return page
