"""The user's turns, which the `turn` of a call pattern counts."""

from fourfold.model.events import Event, Message
from fourfold.model.trial import Trial


def is_from_user(event: Event) -> bool:
    """Whether the user said this, and not an agent to its sub-agent."""
    return type(event) is Message and event.role == "user" and not event.agent


def turns_of(trial: Trial) -> list[int | None]:
    """For each event, the user's turn that it belongs to, from 1. None where the dialogue does not show it.

    Messages that the user sends in a row are one turn.
    """
    turns: list[int | None] = []
    turn, was_from_user = 0, False
    for event in trial.events:
        turn += is_from_user(event) and not was_from_user
        was_from_user = is_from_user(event)
        turns.append(turn)
    return turns if turn and "dialogue" not in trial.unseen else [None] * len(turns)
