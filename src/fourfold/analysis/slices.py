"""One run's tally, whole and sliced by a field."""

from collections.abc import Iterable

from fourfold.analysis.fields import UNSTATED, slices_of_trial
from fourfold.analysis.tally import Tally
from fourfold.model.score import TrialScore

_RISK_ORDER = {"high": 0, "medium": 1, "low": 2}


class SlicedTally:
    """A tally of a whole run, and one for each value of the given fields."""

    def __init__(self, fields: Iterable[str] = ()) -> None:
        self.whole = Tally()
        self.slices: dict[str, dict[str, Tally]] = {field: {} for field in fields}
        self.metadata_keys: set[str] = set()
        """Those that some trial has. They are known only where a field is metadata."""

    def add(self, score: TrialScore) -> None:
        self.whole.add(score)
        if score.metadata:
            self.metadata_keys.update(score.metadata)
        for field, tallies in self.slices.items():
            for name in slices_of_trial(field, score):
                if name not in tallies:
                    tallies[name] = Tally()
                tallies[name].add(score)

    def replace(self, old: TrialScore, new: TrialScore) -> bool:
        """Replace a trial's score, and return whether that was done.

        Nothing changes where the result would not be exactly that of adding all trials anew.
        """
        names = {field: list(slices_of_trial(field, old)) for field in self.slices}
        parts = [self.whole, *(self.slices[field][name] for field in names for name in names[field])]
        stays = all(list(slices_of_trial(field, new)) == names[field] for field in names)
        if not (stays and all(tally.can_replace(old, new) for tally in parts)):
            return False
        for tally in parts:
            tally.replace(old, new)
        return True

    def in_order(self, by: str) -> list[tuple[str, Tally]]:
        """A field's slices in the order shown: by falling risk or by name, with the unstated value last."""
        tallies, ranks = self.slices[by], _RISK_ORDER if by == "risk_level" else {}
        names = sorted(tallies, key=lambda n: (n == UNSTATED, ranks.get(n, 0), n.zfill(20) if n.isdecimal() else n))
        return [(name, tallies[name]) for name in names]
