"""When a failed model request is tried again. The rules are those of OpenAI's own SDK."""

import math
import random
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime

_TRANSIENT_STATUSES = (408, 409, 429)
"""With those from 500 up, the statuses that may not come again."""
_FIRST_DELAY_S = 0.5
_MAX_DELAY_S = 8.0
_MAX_REQUESTED_DELAY_S = 120


def backoff_s(retries_made: int) -> float:
    """How long to wait if the server has not said. It doubles, and varies so that trials do not retry together."""
    doubled: float = _FIRST_DELAY_S * 2 ** min(retries_made, 10)
    return min(doubled, _MAX_DELAY_S) * random.uniform(0.75, 1)


def retry_delay_s(status: int, headers: Mapping[str, str], retries_made: int) -> float | None:
    """How long to wait after a response that was of no use. None if the request should not be tried again."""
    advice = headers.get("x-should-retry")
    # A successful status gets here only with a broken body.
    is_transient = status < 300 or status in _TRANSIENT_STATUSES or status >= 500
    if advice == "false" or not (is_transient or advice == "true"):
        return None
    requested = _requested_delay_s(headers)
    if not math.isfinite(requested) or requested <= 0:
        return backoff_s(retries_made)
    return requested if requested <= _MAX_REQUESTED_DELAY_S else None


def _requested_delay_s(headers: Mapping[str, str]) -> float:
    """The wait that the server asks for, in milliseconds, in seconds or as a date. 0 if it asks for none."""
    with suppress(ValueError):
        return float(headers.get("retry-after-ms", "")) / 1000
    retry_after = headers.get("retry-after", "")
    with suppress(ValueError):
        return float(retry_after)
    with suppress(ValueError, OverflowError):
        return parsedate_to_datetime(retry_after).timestamp() - time.time()
    return 0
