"""The user of a replay, who says what was recorded."""

from collections import deque
from itertools import pairwise

from fourfold.harness.replay.tape import Tape
from fourfold.harness.session import Session
from fourfold.harness.user import SimulatedUser
from fourfold.model.events import Approval, Message


class RecordedUser(SimulatedUser):
    """Gives the recorded replies and approvals. The task's script is kept in step, for when the replay goes live."""

    def __init__(self, session: Session, tape: Tape) -> None:
        super().__init__(session)
        self._tape = tape
        events = [event for event in tape.recorded.events if tape.covers(event) and not event.in_tool]
        self._approvals = deque(event.approved for event in events if type(event) is Approval)
        said = [event for event in events if type(event) is Message and event.role != "system" and not event.agent]
        self._said = deque((a.text, b.text) for a, b in pairwise(said) if b.role == "user")

    def confirm(self, question: str) -> bool:
        if not self._approvals:
            return self._tape.goes_live and super().confirm(question)
        if self._answers or self._replies:
            super().confirm(question)
        return self._approvals.popleft()

    def answer(self, question: str) -> str | None:
        if self._said and (self._tape.goes_live or self._tape.same(self._said[0][0], question)):
            return self._next_said()
        return super().answer(question) if self._tape.goes_live else None

    def follow_up(self, answer: str) -> str | None:
        if self._said:
            self._turns += 1
            return self._next_said()
        return super().follow_up(answer) if self._tape.goes_live else None

    def _next_said(self) -> str:
        text = self._said.popleft()[1]
        if text in self._replies:
            while self._replies.popleft() != text:
                pass
        elif self._answers and text == self._in_words(self._answers[0]):
            self._next_answer()
        return text
