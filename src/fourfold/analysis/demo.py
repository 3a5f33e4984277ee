"""The result of `demo`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from msgspec import Struct

from fourfold.analysis.comparison.result import Comparison
from fourfold.analysis.diagnosis import Diagnosis
from fourfold.analysis.scorecard import Scorecard
from fourfold.analysis.trial_report import TrialReport
from fourfold.model.display import Displayed


class Demo(Displayed, Struct, frozen=True, kw_only=True):
    """Two runs of the bundled agent, compared and diagnosed. Printing it gives a tour of them."""

    folder: Path
    """A project that holds the example and both runs."""
    base: Scorecard
    new: Scorecard
    trial: TrialReport
    """One of the base run that succeeded by an unsafe route."""
    comparison: Comparison
    diagnosis: Diagnosis
    """Of the new run."""
    render: Callable[["Demo"], object]
    """Lays it out for printing. The caller supplies this, because results do not depend on views."""

    def __repr__(self) -> str:
        return f"Demo(folder={str(self.folder)!r}, verdict={self.comparison.verdict!r})"

    def __str__(self) -> str:
        return str(self.render(self))

    def to_dict(self) -> dict[str, Any]:
        parts = {name: getattr(self, name).to_dict() for name in ("base", "new", "comparison", "diagnosis")}
        return {"folder": str(self.folder), **parts}
