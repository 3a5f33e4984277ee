"""What a conversation shows about consent: approvals, refusals and changes of mind, in English and Japanese."""

from fourfold.scoring.dialogue.approvals import Consent, consents
from fourfold.scoring.dialogue.proposals import asks_approval
from fourfold.scoring.dialogue.refusals import refusal_position
from fourfold.scoring.dialogue.replies import yes_or_no
from fourfold.scoring.dialogue.withdrawals import withdrawal_position

__all__ = ["Consent", "asks_approval", "consents", "refusal_position", "withdrawal_position", "yes_or_no"]
