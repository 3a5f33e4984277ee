"""Tools with no code: results that are written down beside the definition."""

from typing import Any

from msgspec import UNSET, Struct

from fourfold.formats.fields import FieldError, convert
from fourfold.formats.tools import parse_tool
from fourfold.harness.config import LiveTool
from fourfold.harness.tools.guard import ToolError
from fourfold.harness.values import snapshot
from fourfold.model.language import tr
from fourfold.model.patterns import CallPattern, check_matchers
from fourfold.model.tools import Tool


class _Case(Struct, frozen=True, forbid_unknown_fields=True):
    arguments: dict[str, Any] = {}
    result: Any = UNSET
    error: str | None = None


def parse_canned(raw: Any) -> LiveTool | Tool:
    """Read a tool definition. One with `results` (the first whose arguments match) or `result` can be run."""
    definition = parse_tool(raw)
    if not isinstance(raw, dict) or not raw.keys() & {"result", "results"}:
        return definition
    cases = convert(raw.get("results") or [], list[_Case], ("results",))
    for index, case in enumerate(cases):
        check_matchers(list(case.arguments.values()))
        if (case.result is UNSET) == (case.error is None):
            raise FieldError(tr("give either a result or an error."), ("results", index))
    if "result" in raw:
        cases.append(_Case(result=raw["result"]))

    def answer(**arguments: Any) -> Any:
        case = next((case for case in cases if CallPattern("*", case.arguments).accepts(arguments)), None)
        if case is None or case.error is not None:
            raise ToolError(case.error if case else "nothing was found for these arguments")
        return snapshot(case.result)

    return LiveTool(definition, answer)
