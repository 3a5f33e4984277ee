"""What the two runs were made with, as far as their records say, and where that differs."""

from collections.abc import Iterator

from msgspec import structs

from fourfold.analysis.comparison.result import SetupChange
from fourfold.analysis.comparison.totals import RunTotals
from fourfold.model.run import RunInfo
from fourfold.model.tools import Tool


def setup_changes(base: RunTotals, new: RunTotals, tasks: list[str]) -> Iterator[SetupChange]:
    """Yield each difference in model, judge, prompt, agent, git commit or tools. `tasks` are the paired ones."""
    if base.models and new.models and base.models != new.models:
        yield SetupChange("model", _names(base.models), _names(new.models))
    if base.judges != new.judges:
        yield SetupChange("judge", _names(base.judges) or "-", _names(new.judges) or "-")
    before, after = _live(base), _live(new)
    reworded = sum(base.fingerprints[task].differs(new.fingerprints[task], "prompt") for task in tasks)
    if 2 * reworded > len(tasks) or (before and after and before.prompt != after.prompt):
        yield SetupChange("prompt")
    if before and after:
        if before.agent != after.agent and (before.model is None or after.model is None):
            yield SetupChange("agent", before.agent, after.agent)
        if before.git_commit and after.git_commit and before.git_commit != after.git_commit:
            yield SetupChange("git_commit", before.git_commit[:8], after.git_commit[:8])
            if dirty := {info.run_id for info in (before, after) if info.git_dirty}:
                yield SetupChange("git_dirty", new=_names(dirty))
    if base.tools and new.tools:
        if added := new.tools.keys() - base.tools.keys():
            yield SetupChange("tools_added", new=_names(added))
        if removed := base.tools.keys() - new.tools.keys():
            yield SetupChange("tools_removed", base=_names(removed))
        if edited := {name for name, tool in new.tools.items() if _is_edited(base.tools.get(name, tool), tool)}:
            yield SetupChange("tools_edited", new=_names(edited))


def _is_edited(before: Tool, after: Tool) -> bool:
    """Whether a tool's definition has changed. Not every run records defaults, so they count only if both do."""
    if before.defaults is None or after.defaults is None:
        return structs.replace(before, defaults=after.defaults) != after
    return before != after


def _live(totals: RunTotals) -> RunInfo | None:
    """The run's stored details, if Fourfold ran it. None for a file or an import."""
    return totals.run.info if totals.run and not totals.run.info.imported else None


def _names(names: set[str]) -> str:
    return ", ".join(sorted(names))
