"""What stored trials have already taken from a spending cap."""

from fourfold.harness.config import Budget
from fourfold.model.events import ModelCall
from fourfold.model.prices import has_price
from fourfold.model.trial import Trial
from fourfold.results.scorer import Scored
from fourfold.running.plan import RunPlan
from fourfold.running.resume import runs_of_experiment
from fourfold.store.runs import StoredRun


def chargeable_calls(plan: RunPlan, trial: Trial) -> list[ModelCall]:
    """The model calls that a budget can be charged for, by their cost or by an estimate."""
    calls = [event for event in trial.events if type(event) is ModelCall]
    priced = {call.model for call in calls if call.cost_usd or has_price(call, plan.config.prices)}
    return [call for call in calls if call.model in priced]


def charge_stored_trial(plan: RunPlan, budget: Budget, trial: Trial, scored: Scored) -> None:
    """Charge a budget for a trial that ran earlier."""
    budget.spend(scored.spent_usd, None)
    if budget.cap_usd is not None and "average_cost_usd" not in scored.score.counts:
        for call in chargeable_calls(plan, trial):
            bodies = (call.exchange.request, call.exchange.reply) if call.exchange else None
            budget.charge(call, plan.config.prices, bodies)


def spent_by_other_runs(plan: RunPlan, run: StoredRun) -> float:
    """What the other runs of a run's experiment, and their judge, have spent of the cap that they all share."""
    if run.info.experiment is None or plan.config.budget.cap_usd is None:
        return 0
    from fourfold.store.judgments import spending

    budget = Budget(plan.config.budget.cap_usd)
    for other in runs_of_experiment(plan.project, run.info.experiment):
        if other.key != run.key:
            budget.spend(spending(other).cost_usd, None)
            for trial in other.trials():
                charge_stored_trial(plan, budget, trial, plan.scorer.rescore(trial))
    return budget.spent_usd
