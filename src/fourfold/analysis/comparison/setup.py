"""What the two runs were made with, as far as their records say, and where that differs."""

from collections.abc import Iterator

import msgspec
from msgspec import structs

from fourfold.analysis.comparison.result import SetupChange
from fourfold.analysis.comparison.text_diff import short_diff
from fourfold.analysis.comparison.totals import RunTotals
from fourfold.model.run import RunInfo
from fourfold.model.text import as_text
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
        yield SetupChange("prompt", None, None, *short_diff(*_prompts(base, new, tasks)))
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
            texts = ("\n".join(_definition(run.tools[name]) for name in sorted(edited)) for run in (base, new))
            yield SetupChange("tools_edited", None, _names(edited), *short_diff(*texts))


def _prompts(base: RunTotals, new: RunTotals, tasks: list[str]) -> tuple[str, str]:
    """The two prompts of the first task in which they differ, or else those that the runs were given, if any."""
    for task in tasks:
        one, other = (run.prompts.get(run.fingerprints[task].prompt) for run in (base, new))
        if one and other and one != other:
            return one, other
    before, after = _live(base), _live(new)
    if before and after and before.model and after.model:
        return before.prompt or "", after.prompt or ""
    return "", ""


def _definition(tool: Tool) -> str:
    """A tool as text, with a line for each value, such as `search.parameters.type: object`."""
    return "\n".join(_lines(tool.name, msgspec.to_builtins(tool)))


def _lines(path: str, value: object) -> Iterator[str]:
    if isinstance(value, dict) and value:
        for name in sorted(value):
            yield from _lines(f"{path}.{name}", value[name])
    else:
        yield f"{path}: {as_text(value)}"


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
