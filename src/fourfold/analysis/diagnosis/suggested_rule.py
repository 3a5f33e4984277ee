"""A rule that a diagnosis suggests: its text to paste, what it asks of the agent, and whom it would have stopped."""

import re
from typing import Any

from msgspec import Struct

from fourfold.analysis.diagnosis.advice import Lever
from fourfold.analysis.diagnosis.candidate_rules import CandidateRule
from fourfold.model.language import tr


class SuggestedRule(Struct, frozen=True):
    """A rule, with the trials of this run that break it."""

    candidate: CandidateRule
    failed_trials: int
    successful_trials: int
    unknown_trials: int

    @property
    def name(self) -> str:
        rule = self.candidate
        ending = "once" if rule.condition == "at_most" else f"{rule.condition}_{rule.other}"
        return re.sub(r"[^\w.-]", "_", f"no_{rule.tool}" if rule.condition == "never" else f"{rule.tool}_{ending}")

    @property
    def definition(self) -> dict[str, Any]:
        """The rule as a rule file spells it."""
        rule = self.candidate
        if rule.condition == "never":
            return {"never": rule.tool}
        same = {"same": list(rule.same)} if rule.same else {}
        return {"when": rule.tool, rule.condition: rule.other or 1, **same}

    @property
    def yaml(self) -> str:
        """The lines to paste into `fourfold.yaml`."""
        from fourfold.formats.io.yaml_text import to_yaml

        return to_yaml({"rules": {self.name: self.definition}})

    @property
    def lever(self) -> Lever:
        return "permissions" if self.candidate.condition == "never" else "flow"

    @property
    def advice(self) -> str:
        rule = self.candidate
        if rule.condition == "never":
            return tr("Take {tool} away from the agent. No task in this run expects it.", tool=rule.tool)
        if rule.condition == "at_most":
            return tr("Have the agent call {tool} only once.", tool=self._with_same(rule.tool))
        if rule.condition == "after":
            return tr("Have the agent call {first} before {tool}.", first=self._with_same(rule.other), tool=rule.tool)
        return tr(
            "Keep the agent from calling {tool} after {first}.", tool=rule.tool, first=self._with_same(rule.other)
        )

    def _with_same(self, tool: str) -> str:
        names = tr(", ").join(self.candidate.same)
        return tr("{tool} for the same {names}", tool=tool, names=names) if names else tool

    @property
    def effect(self) -> str:
        """A sentence that says how many trials it would have stopped."""
        stopped = tr(
            "{failed:,} failed and {n:,} successful [trial|trials]", failed=self.failed_trials, n=self.successful_trials
        )
        if self.unknown_trials:
            stopped = tr("{trials}, and {n:,} of unknown outcome", trials=stopped, n=self.unknown_trials)
        return tr("This rule for fourfold.yaml would have stopped {trials}:", trials=stopped)

    def to_dict(self) -> dict[str, Any]:
        fields = ("name", "definition", "yaml", "failed_trials", "successful_trials", "unknown_trials")
        return {name: getattr(self, name) for name in fields}
