"""How violations are told apart: by their kind, the rule that was broken, and the tool."""

from typing import NamedTuple

from fourfold.model.language import Phrase, phrase
from fourfold.model.patterns import name_matches
from fourfold.model.score import KINDS, Finding

RULE_PREFIX = "rule"

_DETAIL_IS_THE_RULE = ("forbidden_action", "rule_broken")


class ViolationType(NamedTuple):
    """Violations that count as the same when two runs are compared. A part that does not apply is empty."""

    kind: str
    rule: str
    tool: str

    @classmethod
    def of(cls, finding: Finding) -> "ViolationType":
        rule = finding.detail if finding.kind in _DETAIL_IS_THE_RULE else None
        return cls(finding.kind, rule or "", "" if finding.any_tool else finding.tool or "")

    @property
    def name(self) -> str:
        """What stands for it in `gate.accept`."""
        if self.rule:
            return f"{RULE_PREFIX}:{self.rule}"
        return f"{self.kind}:{self.tool}" if self.tool else self.kind

    @property
    def label(self) -> Phrase:
        kind, subject = KINDS[self.kind].label, self.rule or self.tool
        if self.rule and self.tool and not self.rule.startswith(self.tool):
            subject = f"{self.rule} ({self.tool})"
        return phrase("{kind}: {subject}", kind=kind, subject=subject) if subject else kind

    def is_named_by(self, entry: str) -> bool:
        """Whether an entry of `gate.accept` covers it: KIND, KIND:TOOL or rule:NAME. TOOL may be a glob."""
        kind, subject = split_entry(entry)
        if kind == RULE_PREFIX:
            return subject == self.rule
        return kind == self.kind and (not subject or name_matches(subject, self.tool))


def split_entry(entry: str) -> tuple[str, str]:
    """What stands before and after the colon in an entry of `gate.accept`."""
    kind, _, subject = entry.partition(":")
    return kind.strip(), subject.strip()
