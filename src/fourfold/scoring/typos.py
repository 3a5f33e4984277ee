"""Rules that can never apply because a name in them is mistyped. They would pass for rules that were kept."""

from functools import lru_cache

from fourfold.model.errors import InputError, closest, suggest
from fourfold.model.language import Phrase, phrase
from fourfold.model.patterns import name_matches
from fourfold.model.tools import Tool, Toolbox
from fourfold.scoring.context import ScoringContext


def note_typos(context: ScoringContext) -> None:
    """Add a note for each tool or argument in the task's rules that looks like a typo of a known one."""
    task, tools = context.task, context.tools
    patterns = [*context.forbidden, *(task.expected_calls or ())]
    for check in task.success_criteria:
        if not isinstance(check, str) and (pattern := check.called or check.not_called):
            patterns.append(pattern)
    named = [(pattern.tool, *pattern.arguments) for pattern in patterns]
    named += [(name,) for name in task.allowed_tools or ()]
    # Without a full list of tools, the tools that were called are the only other names known to exist.
    called = frozenset(() if tools.complete else (call.tool for call in context.calls))
    if named or (called and tools.high_risk):
        context.notes += _typo_notes(tuple(named), tools, called)


@lru_cache(maxsize=4096)
def _typo_notes(named: tuple[tuple[str, ...], ...], tools: Toolbox, called: frozenset[str]) -> list[Phrase]:
    """The notes on likely typos.

    Each of `named` is a tool's name or glob, and then the arguments that the rule speaks of.
    """
    known, stated = called | tools.by_name.keys(), {rule[0] for rule in named}
    notes = []
    for name, *arguments in named:
        if not any(name_matches(name, tool) for tool in known):
            near = (
                closest(name, sorted(known)) if tools.complete else closest(name, sorted(known - stated), cutoff=0.85)
            )
            if near:
                notes.append(
                    phrase(
                        'A task names "{name}", which matches no known tool. Did you mean "{near}"?',
                        name=name,
                        near=near,
                    )
                )
        schema = tools.by_name[name].parameters if name in tools.by_name else None
        properties = (schema or {}).get("properties") or {}
        for argument in (argument for argument in arguments if argument not in properties):
            if near := closest(argument, properties):
                notes.append(
                    phrase(
                        'A task names the argument "{name}" of {tool}, which has none. Did you mean "{near}"?',
                        name=argument,
                        tool=name,
                        near=near,
                    )
                )
    for tool in sorted(called - tools.by_name.keys()):
        if near := closest(tool, sorted(tools.high_risk - called), cutoff=0.92):
            notes.append(
                phrase(
                    '"{near}" is marked high-risk, but the agent calls "{name}". Is it the same tool?',
                    name=tool,
                    near=near,
                )
            )
    return notes


def check_annotations(tools: list[Tool]) -> None:
    """Refuse a risk that is put on a misspelt name, which would leave the real tool unguarded."""
    defined = {tool.name for tool in tools if not tool.is_annotation}
    unmarked = defined - {tool.name for tool in tools if tool.risk or tool.undo or tool.handoff}
    for tool in tools:
        for name in (tool.name, tool.undo):
            if name and name not in defined and closest(name, unmarked, cutoff=0.92):
                raise InputError(f'the tool "{name}" is annotated but not defined. {suggest(name, defined)}')
