"""Finds the task id of a trial whose record has none."""

from functools import cached_property

from msgspec import structs

from fourfold.formats.base import Notify
from fourfold.model.credentials import redact_text
from fourfold.model.language import tr
from fourfold.model.metadata import own_id
from fourfold.model.text import comparable, digest, fold, shorten
from fourfold.model.trial import Trial
from fourfold.results.scorer import Scorer


class TaskIdentifier:
    """Matches trials to the scorer's tasks by their request. The tasks are loaded only if a trial lacks an id."""

    def __init__(self, scorer: Scorer) -> None:
        self._scorer = scorer

    def identify(self, trial: Trial, notify: Notify) -> Trial:
        """Give a trial without a task id that of the task with its request, else its own, else one made up."""
        if trial.task_id:
            return trial
        request = trial.request or (trial.task.user_request if trial.task else None)
        matches = self._by_request.get(comparable(_request_key(request or "")), [])
        conversation = own_id(trial.metadata)
        if conversation in matches:
            matches = [conversation]
        if len(matches) > 1:
            notify(
                tr(
                    'the request "{request}" belongs to several tasks ({matches}), so its trials are scored without a '
                    "task. Give them a task_id.",
                    request=shorten(request or "", 40),
                    matches=", ".join(matches[:5]),
                )
            )
        if len(matches) == 1:
            task_id = matches[0]
        elif conversation:
            task_id = self._id_of_conversation(conversation, request or "")
        else:
            task_id = f"request-{digest(redact_text(_request_key(request or '')))[:8]}"
        return structs.replace(trial, task_id=task_id, task=trial.task and structs.replace(trial.task, task_id=task_id))

    def _id_of_conversation(self, conversation: str, request: str) -> str:
        """A conversation's own id, unless it holds a secret, or is by chance that of a task with another request."""
        if self._scorer.redact(conversation) != conversation:
            return f"conversation-{digest(conversation)}"
        task = self._scorer.tasks.get(conversation)
        if task and _request_key(task.user_request) != _request_key(self._scorer.redact(request)):
            return f"conversation-{conversation}"
        return conversation

    @cached_property
    def _by_request(self) -> dict[str, list[str]]:
        index: dict[str, list[str]] = {}
        for task in self._scorer.tasks.values():
            index.setdefault(comparable(_request_key(task.user_request)), []).append(task.task_id)
        return index


def _request_key(request: str) -> str:
    return " ".join(fold(request).split())
