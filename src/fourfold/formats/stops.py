"""Whose fault it is when a logged run ends in an error."""

import re

from fourfold.model.lazy_regex import lazy_regex
from fourfold.model.trial import Stop

_OUTAGE = lazy_regex(
    r"\b(?:\w+_)?(?:RateLimit|APIConnection|APITimeout|ServiceUnavailable|InternalServer|Authentication|Overloaded)Error\b"
    r"|\b(?:Throttling|ModelThrottled)Exception\b"
)
_OUTAGE_STATUS = lazy_regex(r"\b(?:401|408|429|5[02][0-9])\b|rate.?limit|overloaded|timed? ?out|connect", re.IGNORECASE)
_STEP_LIMIT = lazy_regex(
    r"MaxTurnsExceeded|Max turns|GraphRecursionError|UsageLimitExceeded|LlmCallsLimitExceeded|AgentMaxStepsError"
)
_PAUSE = lazy_regex(r"\b(?:GraphInterrupt|ParentCommand)\b")


def stop_of(error: str, traceback: str | None = None, cause: str | None = None) -> Stop | None:
    """The stop that an error's text stands for.

    `cause` is the error of the model call that the run ended on. LangGraph raises to pause, which is no stop.
    """
    if _PAUSE.search(error):
        return None
    if _OUTAGE.search(f"{error} {traceback} {cause}") or _OUTAGE_STATUS.search(cause or ""):
        return Stop("provider", error, traceback)
    return Stop("step_limit" if _STEP_LIMIT.search(error) else "crash", error, traceback)
