"""What a tool's own rule, the fields of its result, or else the result's words say of the call itself."""

import re
from functools import lru_cache
from typing import Any

import msgspec

from fourfold.model.lazy_regex import lazy_regex
from fourfold.model.patterns import result_matches
from fourfold.model.result_fields import fields_of
from fourfold.model.tool_roles import Role, name_words, role_of
from fourfold.model.tools import Toolbox
from fourfold.scoring.failures.wording import text_reports_failure

_SUCCESS = ("success", "ok", "succeeded", "successful", "is_success", "成功")
_ERROR = ("error", "err", "is_error", "エラー")
_ERROR_DETAILS = ("errors", "error_message", "error_code", "errcode", "exception")
_OUTCOME = ("result", "outcome", "state", "結果")
_STATUS = ("status", "status_code", "http_status", "response_status", "ステータス", *_OUTCOME)
_EXIT_CODE = ("exit_code", "returncode", "return_code", "exit_status")
_WRAPPERS = ("result", "output", "content", "data", "metadata")
_MESSAGE = ("message", "メッセージ")
_READ = ("failed", *_MESSAGE, *_SUCCESS, *_ERROR, *_ERROR_DETAILS, *_STATUS, *_EXIT_CODE, *_WRAPPERS)

_ABOUT_THE_CALL = lazy_regex(
    r"\w*(?:message|msg|reason|code|detail|details|error|errors|status)|stdout|stderr|command|args|type|title|hint"
    r"|request_?id|timestamp|retry\w*|duration\w*|メッセージ|理由|" + "|".join(_READ),
    re.IGNORECASE,
)
"""The fields of a result that tells how its call went, and describes nothing else."""
_FAILED = {"failed", "failure", "fail", "declined", "denied", "rejected", "timeout", "timed_out", "ng", "失敗"}
_ERRORED = {"error", "errored", "エラー"}
_NO_ERROR = lazy_regex(r"\(?(?:|false|none|null|nil|n/a|ok|success|no error|なし|0|-?\d*\.\d+%?)\)?", re.IGNORECASE)
_HTTP_ERROR = lazy_regex(r"[45]\d\d(?: [a-z ]+)?")
_STATUS_WORDS = {"status", "state", "result", "results", "history", "errors", "logs", "details", "info"}
_DEEPEST = 3


def _spellings(name: str) -> tuple[str, ...]:
    first, *rest = name.split("_")
    return name, first + "".join(map(str.title, rest)), name.title().replace("_", "")


_NAME_OF = {spelling: name for name in _READ for spelling in _spellings(name)}
_NULL = msgspec.Raw(b"null")
_SPELLINGS = frozenset(_NAME_OF)
# Most results are JSON with none of these fields, which a decoder that skips the values shows fastest.
_undecoded_fields = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode


def stated_failure(result: Any, tool: str, tools: Toolbox) -> bool | None:
    """Whether the tool's own `fails_when` or `works_when` makes this result a failure. None if neither applies."""
    known = tools.by_name.get(tool)
    if known and known.fails_when and result_matches(known.fails_when, result):
        return True
    if known and known.works_when and result_matches(known.works_when, result):
        return False
    return None


def reads_as_error(result: Any, tool: str, tools: Toolbox, depth: int = 0) -> bool:
    """Whether a person would take this result of the tool for a failed call."""
    if depth > _DEEPEST:
        return False
    if isinstance(result, str) and result.startswith(('{"', '[{"type"')):
        try:
            if result[0] == "[":
                result = msgspec.json.decode(result)
            elif not _has_telling_field(result):
                return False
        except (msgspec.DecodeError, RecursionError):
            pass  # It was cut off, and is read as far as it goes.
    role = role_of(tool, tools)
    if isinstance(result, str) and not result.startswith("{"):
        if result.startswith(('"{', "```")) or (role == "change" and result.startswith("[{")):
            result = _unwrapped(result)
        elif not result or result.startswith(("[{", "[[", "[]")):
            return False  # Nothing, or a list of things that were found.
    if isinstance(result, list):
        if result and isinstance(result[0], dict) and result[0].get("type") == "text":
            return reads_as_error(result[0].get("text"), tool, tools, depth + 1)
        # An action on several things has failed if it failed for each.
        items = result if role == "change" else ()
        return bool(items) and all(type(i) is dict and reads_as_error(i, tool, tools, depth + 1) for i in items)
    if role == "unclear" and _reports_a_status(tool):
        role = "look_up"
    fields = fields_of(result)
    if fields is None:
        return isinstance(result, str) and text_reports_failure(result, role == "look_up")
    read = {_NAME_OF[name]: value for name, value in fields.items() if name in _NAME_OF and value is not None}
    if read.keys() <= set(_MESSAGE) and _is_printed_exception(result):
        return True
    if not read:
        return False
    failed = _fields_report_failure(read, fields, tool, role)
    if failed is not None:
        return failed
    # Frameworks put what the tool returned under one name, and MCP in a list of content parts.
    is_wrapped = len(fields) == 1 or isinstance(read.get("content"), list) or (role == "change" and "data" in read)
    inner = read.get("result") or read.get("output") or read.get("content") or read.get("data")
    return is_wrapped and reads_as_error(inner, tool, tools, depth + 1)


def _has_telling_field(text: str) -> bool:
    """Whether a JSON object has a value in one of the fields that may say how its call went."""
    fields = _undecoded_fields(text)
    return not _SPELLINGS.isdisjoint(fields) and any(fields[name] != _NULL for name in _SPELLINGS.intersection(fields))


def _is_printed_exception(result: Any) -> bool:
    """An exception with keywords, `ApiError(code=3)`, is printed as any other object is."""
    return isinstance(result, str) and result.partition("(")[0].endswith(("Error", "Exception"))


def _unwrapped(text: str) -> Any:
    """The JSON value in a text, which may be in a code fence or encoded twice. The text itself if there is none."""
    inner = text.strip().removesuffix("```").partition("\n")[2] if text.startswith("```") else text
    try:
        return msgspec.json.decode(inner)
    except (msgspec.DecodeError, RecursionError):
        return text


@lru_cache(maxsize=4096)
def _reports_a_status(tool: str) -> bool:
    """Whether a tool's name says that it tells how something else went, as `order_status` does."""
    return not _STATUS_WORDS.isdisjoint(name_words(tool)[-1:]) or any(
        word in tool for word in ("状態", "状況", "ステータス", "結果")
    )


def _fields_report_failure(read: dict[str, Any], fields: dict[str, Any], tool: str, role: Role) -> bool | None:
    """Whether the fields say that the call failed. None when they do not say.

    `read` holds the fields that can, by their usual names. A status or an exit code in a look-up's result is that of
    the thing looked up, unless the result describes nothing else.
    """
    flags = [read[name] for name in _SUCCESS if name in read]
    if any(flag is False or flag == "false" for flag in flags) or read.get("is_error") in (True, "true"):
        return True
    if read.get("ok") == 0:  # As MongoDB writes it. `success: 0` may be a count.
        return True
    is_bare = all(value in (None, "", [], {}) or _ABOUT_THE_CALL.fullmatch(str(name)) for name, value in fields.items())
    is_own = role != "look_up" or (is_bare and not _reports_a_status(tool))

    metadata = read.get("metadata")
    places = (read, metadata) if isinstance(metadata, dict) else (read,)
    codes = [str(place[name]) for place in places for name in _EXIT_CODE if name in place]
    exit_code = next((int(code) for code in codes if re.fullmatch(r"-?\d{1,10}", code)), None)
    if (exit_code or read.get("failed") is True) and is_own:
        return True
    if any(_is_error(read[name], is_bare) for name in _ERROR if name in read) and exit_code != 0:
        return True
    if exit_code == 0 or True in flags:
        return False

    statuses = {str(read[name]).strip().lower() for name in _STATUS if isinstance(read.get(name), str | int)}
    # A calculator's `result` may be any number.
    http_codes = [str(read[name]).lower() for name in _STATUS if "status" in name and name in read]
    if is_bare and "code" in fields:
        http_codes.append(str(fields["code"]))
    if any(map(_HTTP_ERROR.fullmatch, http_codes)) or (is_own and statuses & _FAILED):
        return True
    has_details = any(_is_error(read[name], is_bare) for name in _ERROR_DETAILS if name in read)
    if statuses & _ERRORED:
        return role == "change" or (is_bare and is_own) or has_details or bool(fields.get("message")) or None
    messages = [read[name] for name in _MESSAGE if isinstance(read.get(name), str)]
    if is_bare and not statuses and any(text_reports_failure(text, role == "look_up") for text in messages):
        return True
    return (has_details and is_own and not statuses and (is_bare or role == "change")) or None


def _is_error(value: Any, is_bare: bool) -> bool:
    """Whether the value of an error field is an error. A number beside other data is a measurement."""
    if isinstance(value, str):
        return not _NO_ERROR.fullmatch(value.strip())
    if isinstance(value, dict):
        return any(value.values()) and value.get("code") not in (0, "0")
    if isinstance(value, list):
        return any(isinstance(item, str | dict) for item in value)
    return value is True or (type(value) is int and value != 0 and is_bare)
