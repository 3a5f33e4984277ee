"""Whether what a command printed is its own log."""

from fourfold.formats.base import UNREAD_CALLS, unread_note
from fourfold.formats.files import bytes_part
from fourfold.model.errors import InputError
from fourfold.model.trial import Trial


def printed_trial(output: bytes) -> Trial | None:
    """The trial that a command's output records, in any format that is read. None if it is not the log of one trial.

    Only what the agent did is kept. An agent cannot name its own task, or give its own verdict.
    """
    if b"{" not in output:
        return None
    try:
        trials = [trial for trial, _ in bytes_part(output, "the command's output").read(lambda _: None)]
    except InputError:
        return None
    if len(trials) != 1:
        return None
    trial = trials[0]
    # An answer in JSON may have a field of a record, such as `steps`. A log shows a turn, a bill or a failure.
    has_totals = trial.final_answer is not None and trial.usage is not None
    if not (any(event.step for event in trial.events) or has_totals or trial.stop):
        return None
    return Trial(
        events=trial.events,
        unseen=trial.unseen,
        blind_spot=trial.blind_spot,
        steps=trial.steps,
        model=trial.model,
        usage=trial.usage,
        cost_usd=trial.cost_usd,
        final_answer=trial.final_answer,
        stop=trial.stop,
        metadata=unread_note(trial.metadata.get(UNREAD_CALLS)),
    )
