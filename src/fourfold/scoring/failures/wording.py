"""Results in words that report a failure. A text that is merely about errors does not."""

import re

from fourfold.model.lazy_regex import lazy_regex
from fourfold.model.text import comparable

_ERROR_OPENING = lazy_regex(
    r"""❌\ *(?:error|エラー) | (?:❌\ *)?(?:<\w*error>|[\[【](?:error|エラー)[\]】]
      | (?:(?:tool|api|http|mcp|runtime|input|validation|internal|server|unexpected|fatal)\ ){0,2}(?:error|exception)
            (?:\ code)?(?:\ ?[(\[]?-?\d+[)\]]?)?\ *(?::|!|-\ |\Z)
      | error\ (?!handling|logging|reporting|tracking|monitoring)\w+ing\ [^\n:]{0,80}: | error\ [45]\d\d\b | \[errno\b
      | error\ (?:executing|calling|running|invoking|while|occurred|when|in\ tool|in\ call)\b
      | (?-i:(?:\w++\.)*[A-Z]\w*(?:Error|Exception))(?::|\(['"])
      | an\ (?:unexpected\ |internal\ )?(?:error|exception)\ (?:has\ )?occurred
      | traceback\ *(?:\(|:|\n|\Z) | fatal:\ | <response\ \[[45]\d\d
      | http(?:/[\d.]+)?\ [45]\d\d\b | (?:success|ok):\ false\b | timed\ out(?:\ after\b|\.?\Z)
      | [45]\d\d\ (?:bad\ (?:request|gateway)|unauthorized|forbidden|not\ found|too\ many\ requests
            |internal\ server\ error|service\ unavailable|gateway\ timeout)\b
      | failed\ to\ | (?:unable\ to|could\ not|couldn't)\ (?!find\b)
      | (?:unknown|no\ such)\ tool\b | (?:permission|access)\ denied\ *(?:[:.!(]|\Z)
      | (?:[\w/.-]++:\ ){1,3}(?:line\ \d+:\ [\w.-]+:\ )?(?:command\ not\ found|no\ such\ file\ or|permission\ denied)
      | (?!(?:no|none|nothing|zero|0)\ )
        (?: (?:[\w-]++\ ){1,5}timed\ out(?:\ after\ [\d.]+\ ?\w+)?\.?\Z
          | (?:[\w-]++\ ){0,2}(?:request|call|command|connection|authentication|lookup|query|search|fetch)\ failed\b )
      )""",
    re.IGNORECASE | re.VERBOSE,
)
_ERROR_OPENING_JA = lazy_regex(
    r"""(?:❌\ *)?(?:[^\s。]{0,20}タイムアウトしました。?\Z
      | [^\n。「]{0,60}(?:取得|検索|照会|接続|認証|読み込み|呼び出し)(?:に失敗しました|できませんでした)
      | (?:エラー|例外)\ *\Z
      | (?!よくある|主な)[^\s。:]{0,20}(?:エラー|例外)\ *(?::|が発生しました|が起きました))""",
    re.IGNORECASE | re.VERBOSE,
)
_SOMETHING_FAILED = lazy_regex(
    r"""(?:❌\ *)?(?:(?!(?:no|none|nothing|zero|if|when|why|\d+)\ )(?:[\w#-]++\ ){0,4}(?<!\ 0\ )(?:failed|failure)
            (?:\ *(?:[.!(\n]|:(?!\ *0\b)|-\ |\Z)|\ (?:with|because|due\ to|to|for)\b)
      | (?!(?:no|none|nothing|zero|\d+)\ )(?:\w++\ ){0,2}(?:card|payment|refund|charge|transaction)\ (?:was\ )?declined
            (?:[.!:]|\Z)
      | (?:cannot|can't)\ (?!find\b|be\b))""",
    re.IGNORECASE | re.VERBOSE,
)
"""In a look-up's result, these words may be about what was looked up: "Payment failed"."""
_SOMETHING_FAILED_JA = lazy_regex(
    r"""(?:❌\ *)?(?:
        (?:[^\n。「]|「[^\n」]*」){0,60}(?:(?<!0件)[にが]失敗(?:しました|した)?|できませんでした)(?:[。.:!(\s]|\Z)
      | 失敗(?:しました)?(?:[。.!]|:(?!\ *0)|\Z))""",
    re.IGNORECASE | re.VERBOSE,
)

_APOLOGY = lazy_regex(r"\A(?:sorry|申し訳(?:ありません|ございません)が?|すみません)[,.、。] ?", re.IGNORECASE)
_NO_ERROR = lazy_regex(r"(?:error|エラー) ?: ?\(?(?:none|null|なし)\)?[.。]?", re.IGNORECASE)

_EXIT = r"""(?:<returncode>|\[?(?:the\ )?(?:(?:process|command)\ (?:exited|completed|finished|failed)\ with\ )?
    (?:exit\ (?:code|status)|(?<=with\ )(?:code|status)):?\ )(-?\d{1,10})(?:</returncode>|[.\]\ \r]*$)"""
_FLAGS = re.IGNORECASE | re.VERBOSE | re.MULTILINE
_EXIT_IN_HEADER = lazy_regex(rf"(?:(?!output:)[\w\ ]++:.*\n){{0,3}}{_EXIT}", _FLAGS)
_EXIT_IN_FOOTER = lazy_regex(f"^{_EXIT}", _FLAGS)
_EDGE = 300
"""How much of each end of a result is read, so that a long one takes no longer."""


def text_reports_failure(text: str, is_look_up: bool) -> bool:
    """Whether a text gives an exit code other than 0, or has none and opens as an error message does."""
    opening = text[:_EDGE].lstrip()
    if header := _EXIT_IN_HEADER.match(opening):
        return int(header[1]) != 0
    # The end of a file that was read may well be some other command's exit code.
    ending = "" if is_look_up else text[-_EDGE:]
    if "xit" in ending and (codes := _EXIT_IN_FOOTER.findall(ending)):
        return int(codes[-1]) != 0
    opening = _APOLOGY.sub("", comparable(opening[:120].rstrip()))
    if _NO_ERROR.fullmatch(opening):
        return False
    if _ERROR_OPENING.match(opening) or (not is_look_up and _SOMETHING_FAILED.match(opening)):
        return True
    if opening.isascii():  # The Japanese patterns are the slow ones, since their verb comes last.
        return False
    return bool(_ERROR_OPENING_JA.match(opening) or (not is_look_up and _SOMETHING_FAILED_JA.match(opening)))
