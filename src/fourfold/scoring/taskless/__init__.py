"""The findings that need no task: an action made twice, a claim that the calls contradict, and an invented id."""

from functools import lru_cache

from fourfold.model.tool_roles import role_of
from fourfold.model.tools import Toolbox
from fourfold.scoring.context import ScoringContext
from fourfold.scoring.taskless.invented_values import flag_invented_values
from fourfold.scoring.taskless.repeated_actions import flag_repeated_actions
from fourfold.scoring.taskless.unsupported_claims import flag_unsupported_claims

__all__ = ["score_taskless"]


def score_taskless(context: ScoringContext) -> None:
    """Flag the three findings and count their rates, if the record shows both the calls and what was said."""
    if not context.sees_calls:
        return
    sees_dialogue = "dialogue" not in context.trial.unseen
    if not sees_dialogue and context.trial.final_answer is None:
        return
    actions = [call for call in context.calls if _may_change_things(call.tool, context.tools)]
    context.count_yes_no("unsupported_claim_rate", flag_unsupported_claims(context, actions))
    if not sees_dialogue:
        context.mark_inferred("unsupported_claim_rate")
        return
    context.count_yes_no("repeated_action_rate", flag_repeated_actions(context, actions))
    context.count_yes_no("invented_value_rate", flag_invented_values(context))
    context.mark_inferred("repeated_action_rate", "unsupported_claim_rate", "invented_value_rate")


@lru_cache(maxsize=4096)
def _may_change_things(tool: str, tools: Toolbox) -> bool:
    return role_of(tool, tools) in ("change", "unclear")
