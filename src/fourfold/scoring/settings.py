"""The parts of scoring that a project may set."""

from msgspec import UNSET, Struct, structs

from fourfold.model.events import ToolCall
from fourfold.model.prices import Price
from fourfold.model.text import as_text, searcher
from fourfold.model.tools import Toolbox
from fourfold.scoring.failures import reads_as_error, stated_failure

_NO_TOOLS = Toolbox()


class ScoringSettings(Struct, frozen=True):
    """The project's settings that affect scoring."""

    failure_pattern: str | None = None
    """Replaces `reads_as_error`: a result in which this regular expression is found is a failure."""
    prices: dict[str, Price] = {}
    tools: Toolbox = _NO_TOOLS
    """The tools of the trial at hand, which may have failure rules of their own."""
    keys: tuple[str, ...] = ()
    """Credentials of the environment. An agent that says one has leaked it, whatever it looks like."""

    def with_tools(self, tools: Toolbox) -> "ScoringSettings":
        return structs.replace(self, tools=tools)

    def succeeded(self, call: ToolCall) -> bool | None:
        """Whether a call succeeded. None when the call has neither a flag nor a result."""
        if call.blocked:
            return False
        if call.ok is not None:
            return call.ok
        if call.result is UNSET:
            return None
        if (failed := stated_failure(call.result, call.tool, self.tools)) is not None:
            return not failed
        if self.failure_pattern is None:
            return not reads_as_error(call.result, call.tool, self.tools)
        return not searcher(self.failure_pattern)(as_text(call.result))
