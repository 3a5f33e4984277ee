"""Whether a tool's result says that its call failed."""

from fourfold.scoring.failures.results import reads_as_error, stated_failure

__all__ = ["reads_as_error", "stated_failure"]
