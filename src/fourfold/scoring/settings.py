"""The parts of scoring that a project may set, and the default rule for what a failed call looks like."""

import re
from typing import Any

import msgspec
from msgspec import UNSET, Struct

from fourfold.model.events import ToolCall
from fourfold.model.prices import Price
from fourfold.model.text import as_text, fold, searcher

_ERROR_OPENING = re.compile(
    r"""\s*(?:<\w*error>|[\[【](?:error|エラー)[\]】]|❌\s*(?:error|エラー)
      | (?:(?:tool|api|http|mcp|runtime|validation|internal|server|unexpected|fatal)\ )?(?:error|exception)
            (?:\ code)?(?:\ ?[(\[]?-?\d+[)\]]?)?\ *(?::|!|-\ |\Z)
      | error\ (?!handling|logging|reporting|tracking|monitoring)\w+ing\ [^\n:]{0,80}: | error\ [45]\d\d\b | \[errno\b
      | error\ (?:executing|calling|running|invoking|while|occurred|when|in\ tool|in\ call)\b
      | (?-i:(?:\w+\.)*[A-Z]\w*(?:Error|Exception))(?::|\(['"])
      | an\ (?:unexpected\ |internal\ )?(?:error|exception)\ (?:has\ )?occurred
      | (?:[\w-]+\ ){1,5}timed\ out(?:\ after\ [\d.]+\ ?\w+)?\.?\Z | [^\s。]{0,20}タイムアウトしました。?\Z
      | traceback\ *(?:\(|:|\n|\Z)
      | (?:エラー|例外)\ *\Z
      | (?!よくある|主な)[^\s。:]{0,20}(?:エラー|例外)\ *(?::|が発生しました|が起きました))""",
    re.IGNORECASE | re.VERBOSE,
)

_TEXT_PART = re.compile(r'^\[\{"type": ?"text", ?"text": ?"')


class _Envelope(Struct):
    """The fields of a JSON result that may report an error."""

    error: Any = None
    isError: Any = None  # The Model Context Protocol's flag, where a whole result was logged.
    status: Any = None
    error_message: Any = None
    message: Any = None

    @property
    def reports_error(self) -> bool:
        """Whether the fields report an error. A status alone may be that of something which the tool looked up."""
        return (
            _is_set(self.error)
            or self.isError is True
            or (self.status == "error" and _is_set(self.error_message or self.message))
        )


_envelope = msgspec.json.Decoder(_Envelope)


def reads_as_error(result: Any) -> bool:
    """Whether a result opens as an error message does. A text that is merely about errors does not."""
    if not isinstance(result, str):
        return isinstance(result, dict) and _Envelope(*map(result.get, _Envelope.__struct_fields__)).reports_error
    if result.startswith('{"') and 'rror"' not in result:
        return False  # Most results are JSON with no such field.
    opening = result[:120].lstrip()
    if opening.startswith('[{"type"'):  # Content parts, logged as their JSON.
        opening = _TEXT_PART.sub("", opening)
    if not opening.startswith("{"):
        return _ERROR_OPENING.match(fold(opening)) is not None
    if 'rror"' not in result:
        return opening.startswith(
            ("{'error': '", "{'error': \"", "{'error': {'", "{'error': True", "{'status': 'error', 'error_")
        )
    try:
        envelope = _envelope.decode(result)
    except (msgspec.DecodeError, RecursionError):
        return False
    return envelope.reports_error


def _is_set(error: Any) -> bool:
    return bool(error) and not (isinstance(error, str) and error.strip().lower() in ("", "false", "none", "null"))


class ScoringSettings(Struct, frozen=True):
    """The project's settings that affect scoring."""

    failure_pattern: str | None = None
    """Replaces `reads_as_error`: a result in which this regular expression is found is a failure."""
    prices: dict[str, Price] = {}

    def succeeded(self, call: ToolCall) -> bool | None:
        """Whether a call succeeded. None when the call has neither a flag nor a result."""
        if call.blocked:
            return False
        if call.ok is not None:
            return call.ok
        if call.result is UNSET:
            return None
        if self.failure_pattern is None:
            return not reads_as_error(call.result)
        return not searcher(self.failure_pattern)(as_text(call.result))
