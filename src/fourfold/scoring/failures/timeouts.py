"""Whether an error says that a call ran out of time, which leaves open whether it had its effect."""

import re

from fourfold.model.lazy_regex import lazy_regex

_RAN_OUT = lazy_regex(r"time[ds]?[ _-]?out|deadline[ _]?exceeded|タイムアウト|時間切れ", re.IGNORECASE)
_MENTION = lazy_regex(
    r"""(?: (?:invalid|missing|unknown|unexpected|unsupported|argument|parameter|field|property|option|not\ an?)
            :?\ (?:value\ for\ )?['"`]?timeouts?\b
      | \btimeout(?:_?(?:s|ms|secs?|seconds|millis))?['"`]?
            (?: \ ?[=:]\ ?(?:-?\d+(?:\.\d+)?\s*(?:[,)}]|\Z)|false|null|none)
              | \ (?:must|should|cannot|can't|has\ to|is\ (?:required|missing|invalid|too|not))\b
              | \ (?:value|setting|parameter|argument|option|field|policy)\b )
      | タイムアウト(?:時間|秒数)?(?:の?(?:値|設定|指定)|では(?:な|ありま)|[はに]は?[^。]{0,20}(?:指定|必須))
      ) (?![^.。]{0,20}(?:exceeded|reached|expired|超過|超え))""",
    re.IGNORECASE | re.VERBOSE,
)
"""The word as the name of a setting, or denied. Any other use counts, since a repeated payment is the worse mistake."""
_LENGTH_READ = 500


def reports_timeout(error: str) -> bool:
    """Whether an error reports a timeout, as "Gateway timeout" does and "timeout must be positive" does not."""
    opening = error[:_LENGTH_READ]
    return bool(_RAN_OUT.search(opening) and _RAN_OUT.search(_MENTION.sub(" ", opening)))
