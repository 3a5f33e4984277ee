"""What other verbs need of the judge. A run without one pays for none of it, not even the imports."""

from typing import TYPE_CHECKING

from fourfold.model.language import Phrase
from fourfold.project.listener import Listener
from fourfold.project.settings import Project

if TYPE_CHECKING:
    from fourfold.results.scorer import Scorer
    from fourfold.store.runs import StoredRun


def judges_of(run: "StoredRun") -> set[str]:
    """The judges whose verdicts the run's figures rest on. Two names differ if the model or its settings do."""
    from fourfold.store.judgments import judges

    return judges(run)


def judge_after_run(project: Project, run: "StoredRun", listener: Listener) -> bool:
    """Judge a run that has ended, with what is left of its spending cap. Returns whether its verdicts changed.

    A judge that cannot be used is reported to the listener, and takes nothing from the run.
    """
    if project.settings.judge is None:
        return False
    from fourfold.api.judge import judge_with_what_is_left

    return judge_with_what_is_left(project, run, listener)


def judge_remarks(run: "StoredRun", scorer: "Scorer | None" = None) -> list[Phrase]:
    """What a scorecard's reader must know of the judge. Pass `scorer` if the run was scored with other tasks."""
    if not run.revision()[2]:
        return []
    from fourfold.api.judge import judge_report
    from fourfold.results.scorer import Scorer
    from fourfold.views.judge import judge_phrases

    return judge_phrases(judge_report(run, scorer or Scorer(Project.find(run.store.folder.parent))))
