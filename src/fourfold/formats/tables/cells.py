"""From the text of a filled cell to a value. None is "unknown"."""

import json
import re
import warnings
from contextlib import suppress
from math import isfinite
from typing import Any

import msgspec

from fourfold.formats.fields import as_flag, is_task_text, split_names
from fourfold.model.errors import InputError
from fourfold.model.language import tr
from fourfold.model.patterns import quote
from fourfold.model.text import fold

_UNKNOWN = {
    *("-", "--", "–", "—", "―", "ー", "?", "n/a", "#n/a", "#nv", "na", "nan", "null", "unknown", "tbd", "not checked"),
    *("n.a.", "n.a"),
    *("不明", "未", "未評価", "未確認", "未実施", "未計測", "未測定"),
}
_NOTHING = {
    *("none", "(none)", "nothing", "nil", "keine", "aucun", "aucune", "ninguno", "ninguna", "nessuno", "geen"),
    *("0件", "0回", "ない", "無い", "ありません", "特にない", "特にありません"),
    *(before + word for before in ("", "特に", "該当", "使用") for word in ("なし", "無し")),
}
_GOOD = {"ok", "pass", "passed", "success", "succeeded", "成功", "合格", "◯", "◎", "⭕", "✓", "✔", "✅"}
_BAD = {"ng", "fail", "failed", "failure", "error", "失敗", "不合格", "エラー", "✗", "✘", "✕", "✖", "☓", "❌"}
# Excel saves TRUE and FALSE in its own language.
_TRUE = (
    "1.0",
    "あり",
    "有",
    "有り",
    "wahr",
    "vrai",
    "verdadero",
    "verdadeiro",
    "vero",
    "waar",
    "ja",
    "oui",
    "sí",
    "sì",
)
_FALSE = ("0.0", "なし", "無", "無し", "falsch", "faux", "falso", "onwaar", "nein", "non", "nee")
_FLAG_WORDS = dict.fromkeys(_TRUE, True) | dict.fromkeys(_FALSE, False)
SIGNS = "○〇◯◎⭕✓✔✅×✗✘✕✖☓❌"
_CIRCLED = str.maketrans("①②③④⑤", "12345")
_BULLET = re.compile(r"(?:[-*•]|\d{1,2}[.)])\s+|[・●■]\s*")
_GROUPED = re.compile(r"[1-9]\d{0,2}([,. '\u00a0\u202f])\d{3}(?:\1\d{3})*(?:(?!\1)[.,](\d+))?", re.ASCII)
_NUMBER = re.compile(r"[-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?", re.ASCII)


def _word(text: str) -> str:
    return fold(text).lower().rstrip("\ufe0f") if len(text) < 40 else text


def is_unknown(text: str) -> bool:
    return _word(text) in _UNKNOWN


def is_nothing(text: str) -> bool:
    word = _word(text).rstrip(".。")
    return word in _NOTHING or (not is_sign(word) and _FLAG_WORDS.get(word, as_flag(word)) is False)


def is_sign(text: str) -> bool:
    return _word(text) in (*SIGNS, "x")


def identifier(text: str) -> str:
    """An id, with full-width digits made ASCII if it is all digits.

    Full-width digits come from the input method. Leading zeros stay.
    """
    return fold(text) if text.isdecimal() else text


def label(text: str) -> str | None:
    return None if is_unknown(text) else text


def flag(text: str) -> bool | None:
    word = _word(text)
    value = _FLAG_WORDS.get(word, as_flag(word))
    if isinstance(value, bool):
        return value
    if word in _UNKNOWN or word == "none":
        return None
    raise InputError(
        tr("expected TRUE or FALSE, but found {text}. Leave it blank if it is not known.", text=quote(text, 40))
    )


def outcome(text: str) -> bool | None:
    """A flag, or a word for how something went."""
    word = _word(text)
    if word in _GOOD:
        return True
    return False if word in _BAD else flag(text)


def with_decimal_point(text: str) -> str:
    """Rewrite 1,234 as 1.2340, for a sheet that writes decimal commas."""
    return re.sub(r"^(\D{0,3}\d{1,3}),(\d{3})(\D*)$", r"\1.\g<2>0\3", text)


def count(text: str) -> int | None:
    value = _number(text, unit="回$", whole=True)
    if value is not None and not value.is_integer():
        raise InputError(tr("expected a whole number, but found {text}.", text=quote(text, 40)))
    return None if value is None else int(value)


def dollars(text: str) -> float | None:
    if re.search("[¥￥円€£]|JPY|EUR", text):
        raise InputError(tr("costs are in US dollars, but found {text}. Convert it.", text=quote(text, 40)))
    return _number(text, unit=r"us\$|\$|usd|ドル")


def seconds(text: str) -> float | None:
    return _number(text, unit="[s秒]$")


def rating(text: str) -> float | None:
    """A rating out of 5, as a number or as stars."""
    word = _word(text).replace("\ufe0f", "").replace("⭐", "★")
    if stars := re.fullmatch("(★*)(☆*)", word.replace(" ", "")):
        # Hollow stars alone may be a rating, or a scale that nobody has filled in.
        if not stars[1] or len(stars[0]) > 5 or (stars[2] and len(stars[0]) != 5):
            raise InputError(
                tr("{text} is not clearly a rating out of 5. Write it as 4 or ★★★★☆.", text=quote(text, 40))
            )
        return len(stars[1])
    return _number(text.translate(_CIRCLED), unit=r"^(?:[★☆⭐星]\ufe0f?|5点中)|点? ?/ ?5点?$|(?:点|つ星?|stars?)$")


def _number(text: str, unit: str, whole: bool = False) -> float | None:
    word = _word(text).replace("−", "-")
    if word in _UNKNOWN or word == "none":
        return None
    word = re.sub(unit, "", word).strip()
    if len(word) < 40 and (grouped := _GROUPED.fullmatch(word)):
        mark = grouped[1]
        if mark not in ".," or grouped[2] or word.count(mark) > 1 or (whole and mark == ","):
            word = word.replace(mark, "")
        elif whole or mark == ",":
            raise InputError(
                tr(
                    "{text} could be {word} or {other_word}. Write it without a thousands separator, and with a point "
                    "for decimals.",
                    text=quote(text),
                    word=word.replace(mark, ""),
                    other_word=word.replace(",", "."),
                )
            )
    if len(word) < 40 and _NUMBER.fullmatch(word) and isfinite(value := float(word.replace(",", "."))):
        return value
    raise InputError(
        tr("expected a number, but found {text}. Leave it blank if it is not known.", text=quote(text, 40))
    )


def structure(text: str, field: str = "") -> Any:
    """Read JSON, flow YAML, or what Python prints for a list, which is how pandas saves one."""
    if is_unknown(text):
        return None
    with suppress(msgspec.DecodeError):
        return msgspec.json.decode(text)
    if "'" in text:
        from ast import literal_eval

        with suppress(ValueError, SyntaxError, TypeError, MemoryError), warnings.catch_warnings(action="ignore"):
            if repr(value := literal_eval(text)) == text:
                return msgspec.json.decode(json.dumps(value))
    from fourfold.formats.io.yaml_text import yaml_documents

    try:
        documents = yaml_documents(text, "", lambda path: is_task_text((field, *path)), from_aliases=1000)
    except InputError as error:
        raise InputError(
            tr("{text} cannot be read as JSON or YAML ({problem})", text=quote(text, 40), problem=error.problem)
        ) from None
    if len(documents) != 1:
        raise InputError(tr("expected one JSON or YAML value, but found {text}.", text=quote(text, 40)))
    return documents[0][0]


def listed(text: str, field: str = "") -> list[Any] | None:
    """The items of a cell that is written as one list or as objects, or that says "none". Else None."""
    if is_nothing(text):
        return []
    if text[0] + text[-1] not in ("[]", "{}"):
        return None
    try:
        value = structure(text if text[0] == "[" else f"[{text}]", field)
    except InputError:
        # A line each of objects, or prose such as "[must] cite [1]".
        if text[0] == "{" or not re.search("[{\"']", text):
            return None
        raise
    return value if isinstance(value, list) else [value]


def lines(text: str) -> list[str]:
    """A cell's lines without their bullets. Nothing else splits prose."""
    stripped = (line.strip() for line in text.split("\n"))
    bare = (line[bullet.end() :] if (bullet := _BULLET.match(line)) else line for line in stripped)
    return [line for line in bare if line]


def names(text: str, field: str = "") -> list[Any] | None:
    """The names that a cell lists, or None if it says "unknown"."""
    if is_unknown(text):
        return None
    if (items := listed(text, field)) is not None:
        return items
    return [name for line in lines(text) for name in split_names(line)]
