"""The estimate of `diagnose --explain`."""

from fourfold.model.estimate import JudgeEstimate
from fourfold.model.language import phrase
from fourfold.results.baseline import require_conversation
from fourfold.results.definitions import Tasks, Tools
from fourfold.results.explaining import Explainer
from fourfold.results.reader import TrialReader
from fourfold.results.scorer import Scorer
from fourfold.results.source import Source
from fourfold.results.user_rules import Rules


def explain_estimate(
    source: Source, *, tasks: Tasks | None = None, tools: Tools | None = None, rules: Rules | None = None
) -> JudgeEstimate:
    """Say what `diagnose(source, explain=True)` would send and spend. It calls nothing, and needs no key."""
    reader = TrialReader(source, Scorer.for_current_project(tasks, tools, rules=rules))
    explainer = Explainer(reader.scorer, [each.stored for each in reader.sources])
    for score, scored in reader.scores(lambda scored: scored, may_fork=False):
        require_conversation(scored.trial, phrase("diagnosed"))
        explainer.add(scored, score)
    return explainer.estimate()
