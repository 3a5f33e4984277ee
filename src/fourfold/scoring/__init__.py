"""One trial to its findings and counts, a module per layer. Nothing here does I/O."""

from fourfold.scoring.settings import ScoringSettings
from fourfold.scoring.trial import score_trial

__all__ = ["ScoringSettings", "score_trial"]
