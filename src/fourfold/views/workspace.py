"""What an agent changed in its workspace, and what the `run` criteria printed, in words for any view."""

from fourfold.model.language import tr
from fourfold.model.task import criterion_key
from fourfold.model.trial import Trial
from fourfold.model.verdict import Verdict
from fourfold.model.workspace import WorkspaceDiff

_MAX_FILES_NAMED = 30


def changed_files(diff: WorkspaceDiff) -> list[str]:
    """A line for each of the first files that changed, and one for the rest."""
    if not diff.changes:
        return [tr("No file was changed.")]
    wording = {
        "added": lambda path: tr("added {path}", path=path),
        "modified": lambda path: tr("modified {path}", path=path),
        "deleted": lambda path: tr("deleted {path}", path=path),
        "mode_changed": lambda path: tr("changed the permissions of {path}", path=path),
    }
    lines = [wording[change.kind](change.path) for change in diff.changes[:_MAX_FILES_NAMED]]
    if more := len(diff.changes) - len(lines) + diff.more_changes:
        lines.append(tr("and {n:,} more [file|files]", n=more))
    return lines


def command_results(trial: Trial) -> list[tuple[str, Verdict]]:
    """Each `run` criterion that was run, with its verdict."""
    verdicts = {verdict.subject: verdict for verdict in trial.verdicts if verdict.by == "check"}
    commands = trial.task.commands if trial.task else ()
    return [(str(check.run), verdicts[key]) for check in commands if (key := criterion_key(check)) in verdicts]
