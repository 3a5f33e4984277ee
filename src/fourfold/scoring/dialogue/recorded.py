"""Which recorded approval event answers for a call."""

import re
from collections.abc import Hashable

from fourfold.model.events import Approval
from fourfold.model.patterns import CallPattern
from fourfold.model.text import fold
from fourfold.scoring.dialogue.actions import Action
from fourfold.scoring.dialogue.proposals import AgentProposal, Fit
from fourfold.scoring.dialogue.scope import Scope
from fourfold.scoring.dialogue.verbs import FAMILIES

_LATEST = 32
"""How many answers are tried of those filed under one key, which keeps a long trial linear."""


class Record:
    """An approval event, with its place in the trial and what has been done under it."""

    def __init__(self, position: int, approval: Approval) -> None:
        self.position = position
        self.approval = approval
        self.proposal = AgentProposal(approval.question, recorded=True) if approval.question else None
        self.scope = Scope(self.proposal) if self.proposal and not (approval.tool or approval.arguments) else None
        self.covered: list[Action] = []
        """For an answer that says nothing of its subject: the calls that came next."""


class Records:
    """The approval events seen so far, filed by what they name."""

    def __init__(self) -> None:
        self._filed: dict[Hashable, list[Record]] = {}
        self.has_questions = False
        """Whether a question's words had to be read to tell what it covers."""

    def add(self, position: int, approval: Approval) -> None:
        record = Record(position, approval)
        self.has_questions |= bool(approval.question and not approval.arguments)
        words = re.findall(r"[a-z0-9_@.+-]{3,}", record.proposal.text) if record.proposal else ()
        keys = _keys(None if approval.arguments else approval.tool, approval.arguments)
        for key in keys | {word.rstrip(".") for word in words if not word.isalpha()}:
            self._filed.setdefault(key, []).append(record)

    def answer(self, action: Action, turn: int) -> Record | None:
        """The latest answer that covers the call."""
        if not self._filed:
            return None
        keys = _keys(action.tool, action.arguments) | {value for _, value in action.targets}
        found = {record.position: record for key in keys for record in self._filed.get(key, ())[-_LATEST:]}
        latest_first = (found[position] for position in sorted(found, reverse=True))
        return next((record for record in latest_first if self._covers(record, action, turn)), None)

    def _covers(self, record: Record, action: Action, turn: int) -> bool:
        approval, proposal, scope = record.approval, record.proposal, record.scope
        is_latest = record is self._filed[None][-1]
        if approval.tool or approval.arguments:
            if (
                CallPattern(approval.tool or "*", approval.arguments or {}).matches(action.tool, action.arguments)
                is False
            ):
                return False
            return bool(approval.arguments) or proposal is None or not proposal.concerns_others(action)
        if proposal is None or scope is None:
            is_retry = any((done.tool, done.arguments) == (action.tool, action.arguments) for done in record.covered)
            return is_retry if record.covered else is_latest
        if proposal.fit(action) not in (Fit.ASKED, Fit.UNCLEAR) or proposal.concerns_others(action):
            return False
        # A "Proceed?" from further back could have been about anything.
        if not (is_latest or proposal.cues & FAMILIES or action.named_in(proposal.text)):
            return False
        return not scope.is_exceeded_by(action) and not scope.is_used_up(action, turn)


def _keys(tool: str | None, arguments: object) -> set[Hashable]:
    """The keys that an answer is filed under, or looked for by. All are filed under None."""
    keys: set[Hashable] = {None, ("tool", fold(tool or ""))}
    for name, value in arguments.items() if isinstance(arguments, dict) else ():
        if isinstance(value, str | int | float):
            keys.add((name, fold(value) if isinstance(value, str) else value))
    return keys
