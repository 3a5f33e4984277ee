"""The explanations that `diagnose --explain` has left in the store, for the diagnosis page."""

from functools import partial

from fourfold.model.explanation import Explanations
from fourfold.model.language import Language, current_language, use_language
from fourfold.pages.cache import CachedRun


def kept_explanations(run: CachedRun) -> Explanations | None:
    """What the project's judge said of a run's failures, in the page's language if it was asked in that one."""
    project = run.scorer.project
    keys = [] if run.in_memory else [run.run.key]
    # An imported run may have been explained as a file.
    folders = map(project.store.explanations_folder, [*keys, None] if run.summary.info.imported else keys)
    replies = sum(1 for folder in folders for _ in folder.glob("*.json"))
    if not replies or project.settings.judge is None:
        return None
    return run.remembered(("explanations", replies, current_language()), partial(_recall, run))


def _recall(run: CachedRun) -> Explanations | None:
    from fourfold.results.explaining import Explainer

    explainer = Explainer(run.scorer, [None if run.in_memory else run.run])
    for scored in map(run.scorer.score, run.run.trials()):
        explainer.add(scored, scored.score)
    languages: list[Language] = ["ja", "en"] if current_language() == "ja" else ["en", "ja"]
    for language in languages:
        with use_language(language):
            if (said := explainer.recall()).explained:
                return said
    return None
