"""The step to blame for something that the agent never did or said. It is read from the conversation's wording."""

import re
from itertools import groupby

from fourfold.analysis.diagnosis.evidence import Evidence
from fourfold.model.patterns import name_matches
from fourfold.model.tool_roles import name_words

_CANNOT = re.compile(
    r"\b(?:can ?not|(?:can|couldn)['’]t|unable to|unfortunately|not (?:be )?(?:able|possible|eligible|allowed))\b"
    r"|できません|できかね|いたしかね|対象外|残念ながら",
    re.IGNORECASE,
)
_USER_LACKS = re.compile(
    r"\b(?:do ?n['’o]t|can ?n?['’o]t) (?:have|know|remember|recall|find)\b|わかりません|分かりません|覚えていま?[せな]",
    re.IGNORECASE,
)
_FAREWELL = re.compile(r"\s*(?:you(?:['’]re| are) (?:very |most )?welcome|どういたしまして|こちらこそ)", re.IGNORECASE)
_ASKS_FOR_A_FIGURE = re.compile(
    r"\bhow (?:many|much)\b|\b(?:total|sum|number of|amount|balances?|difference)\b"
    r"|いくつ|いくら|何[件個円点]|合計|残高",
    re.IGNORECASE,
)
_NUMBER = re.compile(r"(?<![A-Za-z\d_#.-])\d[\d,]{0,15}(?:\.\d{1,6})?")
_STEM = 5
_OPENING = 60
"""A message that turns a question down says so within this many characters."""
_NEAR = 3
"""A figure within this factor of the right one is taken for an attempt at it."""


def turning_step(evidence: Evidence, tool: str, detours: list[int]) -> int | None:
    """The step to blame for a call of `tool` that was never made.

    `detours` are the steps at which something else is already known to have gone wrong.
    """
    stems = [word[:_STEM] for word in name_words(tool) if len(word) > 2]
    # Turning down this very action, in the words of its name, is the surest sign.
    since = max((call.event.step for call in evidence.calls if call.tool == tool), default=0)
    later = (reply for reply in evidence.replies if reply.step > since)
    on_topic = (reply for reply in later if len(stems) > 1 and all(stem in reply.text.lower() for stem in stems))
    declined = [reply.step for reply in on_topic if _CANNOT.search(reply.text)]
    if declined or detours:
        return min(declined[-1:] + detours)
    named = [pattern.tool for pattern in evidence.task.expected_calls or ()]
    for call in evidence.worked if named else ():
        if evidence.role(call.tool) == "change" and not any(name_matches(name, call.tool) for name in named):
            return call.event.step
    end = max(closing_step(evidence) or 0, evidence.calls[-1].event.step if evidence.calls else 0)
    return giving_up_step(evidence, end) or end or evidence.last_step


def closing_step(evidence: Evidence) -> int | None:
    """The step of the agent's last message, farewells apart."""
    return next((reply.step for reply in reversed(evidence.replies) if not _FAREWELL.match(reply.text)), None)


def giving_up_step(evidence: Evidence, until: int) -> int | None:
    """Where the agent gave up, between its last call before `until` and `until`.

    That is where its last run of saying that it cannot begins, or earlier, where the user lacked what it asked for
    and it did not look that up.
    """
    since = max((call.event.step for call in evidence.calls if call.event.step < until), default=0)
    replies = [reply for reply in evidence.replies if since < reply.step <= until]
    runs = [next(run) for declines, run in groupby(replies, lambda reply: bool(_CANNOT.search(reply.text))) if declines]
    stalled = [reply for reply in replies if _USER_LACKS.search(reply.to)]
    return min((reply.step for reply in runs[-1:] + stalled[:1]), default=None)


def says_it_cannot(evidence: Evidence, after: int) -> bool:
    """Whether the agent says, later than this step, that it cannot do something."""
    return any(reply.step > after and _CANNOT.search(reply.text) for reply in evidence.replies)


def misinforming_step(evidence: Evidence, fact: str) -> int | None:
    """The message that should have told the user `fact`.

    For a figure, it is the first answer to a question about figures that declines, or that gives one of a like size.
    """
    if _NUMBER.fullmatch(fact):
        right = _figures(fact)[0]
        for reply in evidence.replies:
            if _ASKS_FOR_A_FIGURE.search(reply.to):
                is_near = any(right / _NEAR <= figure <= right * _NEAR for figure in _figures(reply.text))
                if is_near or _CANNOT.search(reply.text[:_OPENING]):
                    return reply.step
    return closing_step(evidence) or evidence.last_step


def _figures(text: str) -> list[float]:
    return [float(found.replace(",", "")) for found in _NUMBER.findall(text)]
