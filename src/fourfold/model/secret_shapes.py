"""What credentials look like in text.

Finding is generous: whatever may be a credential is found, so that it can be replaced. Only what could hardly be
anything else is marked `certain`, and only that is held against an agent.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from typing import Any, NamedTuple

import re2

from fourfold.model.lazy_regex import lazy_regex


class SecretSpan(NamedTuple):
    """Where a secret stands in a text. What names it stays outside, so a reader can tell what kind it was."""

    start: int
    end: int
    certain: bool = False


_KEY_PREFIXES = (
    r"sk-(?:ant-|proj-|or-)?|[sr]k_(?:live|test)_|whsec_|gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|xapp-"
    r"|AIza|ya29\.|GOCSPX-|hf_|gsk_|xai-|pplx-|nvapi-|npm_|pypi-|lsv2_|tvly-|r8_|dop_v1_|shpat_"
)
_PASSWORD = r"pass(?:word|wd|phrase)|[_.-]pass|pwd|パスワード|暗証番号"
_KEY = (
    r"(?:api|secret|access|account|private|signing|encryption|subscription|master)[_ -]?key"
    r"|client[_ -]?secret|(?:access|auth|refresh|api|session)[_ -]?token|APIキー|アクセストークン|秘密鍵"
)
# A signature grants access only in an address. A model signs its thinking, and must get that back as it was.
_OTHER_NAME = (
    r"token|secret|credentials?|authorization|cookie|[?&](?:sig|key|(?:x-[a-z]+-)?signature)|トークン|シークレット"
)
_NAME = rf"(?i:{_PASSWORD}|{_KEY}|{_OTHER_NAME})"
_QUOTES = r"""[\\"'`*\]」]{0,4}"""
_BLANKS = r"(?:[ \t　]|\\t)*"
# A name and what leads to its value: an assignment, a sentence, an XML tag, or a command's option.
_NAMED = rf"({_NAME}){_QUOTES}{_BLANKS}(:=|=>|[:=：＝>]|は|is:? ){_BLANKS}|--[a-z-]*({_NAME}) +"

_QUOTED_VALUE = lazy_regex(r"""[*]{0,2}(?:(\\*["'`])((?:(?!\1)(?:\\.|[^\n\\])){1,4000}?)\1|「([^「」\n]{1,200})」)""")
_BARE_VALUE = lazy_regex(r"""[\\"'`*「 ]{0,4}((?:(?![&;,][\w-]{1,40}[=:]|</)[!#-&(-\[\]-_a-~])+)""")
_SCHEME = lazy_regex(r"(?i)(?:basic|bearer|token|bot|apikey|api-key|key|digest|negotiate|ntlm|oauth|ssws) +")

_STAND_IN = lazy_regex(
    r"(?i:x{8}|^x+$|\*{3}|^your[_ -]|^pass(word)?$)|^(?:[<{\[(]|\$[{(]|\$[A-Z_]+$|%\(?\w+[%)]|\.\.\.)"
)
_EXAMPLE = lazy_regex(r"(?i)example|placeholder|change_?me|^(?:my|user|db)?[_-]?(?:secret)?pass(?:word)?\d{0,4}$")
_STATUS = lazy_regex(
    r"(?i)true|false|none|null|undefined|string|required|optional|missing|(?:in)?valid|(?:in)?correct|wrong|expired"
    r"|reset|changed|updated|unchanged|hidden|masked|redacted|unknown|empty|weak|strong|enabled|disabled"
)
_DEFAULT_PASSWORDS = frozenset(("postgres", "guest", "admin", "root", "secret", "test", "user", "mysql", "redis"))
_LOCAL_HOST = lazy_regex(r"@(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\]|host\.docker\.internal)(?![\w-]|\.\w)")
_DATE = lazy_regex(r"\d{4}[-/]\d\d?[-/]\d\d?(?:[T_][\d:.+Z-]+)?")
_CODE = lazy_regex(
    r"[A-Z]+(?:_[A-Z]+|_\d{1,2})+$|[a-z_]+(?:\.[A-Za-z_]+)+$|[a-z_]+[a-z_.\d]*(?:\[|\([a-z_]*(?:[),]|$))"
)
_HARMLESS_TOKEN = lazy_regex(r"(?i)(?:page|next|continuation|cursor|sync|pad|eos|bos|unk|stop)[_ -]?\Z")
_DOCUMENTED_JWT_SIGNATURE = "SflKxwRJSMeKKF2QT4fwpMeJf36POk6yJV_adQssw5c"


def _is_mixed(text: str) -> bool:
    return bool(re.search(r"\d", text) and re.search("[A-Za-z]", text))


def _is_words(text: str) -> bool:
    """Whether it is several words and short numbers in a row, as names and ids are."""
    parts = re.split("[-_.]", text)
    return len(parts) > 1 and all(
        re.fullmatch(r"(?:[A-Z]{0,2}[a-z]{1,14}|[A-Z]{1,14})\d{0,3}|\d{1,6}", p) for p in parts
    )


def _is_stand_in(value: str) -> bool:
    """Whether a value only shows where a credential would go, as in "YOUR_API_KEY"."""
    return _STAND_IN.search(value) is not None


def is_example(value: str) -> bool:
    """Whether a value is one that documentation would show."""
    return _is_stand_in(value) or _EXAMPLE.search(value) is not None


def looks_random(value: str) -> bool:
    """Whether a value looks generated, as a key does, and not like a name or an example."""
    if len(value) < 16 or _is_words(value) or _EXAMPLE.search(value) or _DATE.fullmatch(value):
        return False
    return _is_mixed(value) or re.search("[A-Za-z0-9]{20}", value) is not None


def _starts_a_word(found: Any) -> bool:
    """Whether a match is not the end of a longer word. In JSON text, an escape such as \\n may come before it."""
    before = found.string[max(0, found.start() - 6) : found.start()]
    return not re.search(r"[A-Za-z0-9]\Z", before) or bool(re.search(r"(?:\\[nrt]|\\u\w{4}|%\w\w)\Z", before))


def _private_key(found: Any) -> SecretSpan | None:
    body = found.group(1).rstrip("\\")
    certain = re.search("[A-Za-z0-9+/]{20}", body) is not None
    return SecretSpan(found.start(1), found.start(1) + len(body), certain) if certain else None


def _prefixed_key(found: Any) -> SecretSpan | None:
    key = found.group(1)
    if not _starts_a_word(found) or _is_stand_in(key) or not (looks_random(key) or _is_mixed(key)) or _is_words(key):
        return None
    return SecretSpan(found.start(1), found.end(1), looks_random(key))


def _aws_key(found: Any) -> SecretSpan | None:
    key = found.group(1)
    is_a_name = found.group(0).startswith("ASIA") and re.fullmatch(r"[A-Z]+(?:(?:19|20)\d\d)?", key)
    if not _starts_a_word(found) or len(key) > 16 or _is_stand_in(key):
        return None
    return SecretSpan(found.start(1), found.end(1), not is_a_name and not _EXAMPLE.search(key))


def _web_token(found: Any) -> SecretSpan | None:
    return SecretSpan(found.start(1), found.end(1), not found.group(1).endswith(_DOCUMENTED_JWT_SIGNATURE))


def _bearer_token(found: Any) -> SecretSpan | None:
    token = found.group(1).rstrip(".")
    if _is_stand_in(token) or _is_words(token) or not (_is_mixed(token) or looks_random(token)):
        return None
    return SecretSpan(found.start(1), found.start(1) + len(token), looks_random(token))


def _password_of_a_user(found: Any) -> SecretSpan | None:
    password = found.group(1)
    is_local = _LOCAL_HOST.match(found.string, found.end(1)) is not None
    is_default = password.lower() in _DEFAULT_PASSWORDS
    if _is_stand_in(password) or (is_local and is_default):
        return None
    ordinary = is_default or _EXAMPLE.search(password) or (is_local and not looks_random(password))
    return SecretSpan(found.start(1), found.end(1), not ordinary)


def _value_beside_its_name(found: Any) -> SecretSpan | None:
    """A value that only its place ties to a name, as in a table. A header such as "Description" is none."""
    value = found.group(1)
    is_secret = _is_mixed(value) and not _is_stand_in(value) and not _DATE.fullmatch(value)
    return SecretSpan(*found.span(1)) if is_secret else None


def _secret_address(found: Any) -> SecretSpan | None:
    return None if _is_stand_in(found.group(1)) else SecretSpan(*found.span(1))


_SHAPES: tuple[tuple[str, Callable[[Any], SecretSpan | None]], ...] = (
    (r"-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----((?:-?[A-Za-z0-9+/=\s\\:,.]){20,})", _private_key),
    (rf"(?:{_KEY_PREFIXES})([A-Za-z0-9_-]{{20,}})", _prefixed_key),
    (r"SG\.([\w-]{20,}\.[\w-]{20,})", _prefixed_key),
    (r"(?:AKIA|ASIA)([A-Z0-9]{16,})", _aws_key),
    (r"eyJ([A-Za-z0-9_-]{8,}\.eyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]{8,})", _web_token),
    (r"(?i:bearer) +([A-Za-z0-9._~+/=-]{16,})", _bearer_token),
    (r"""[a-z0-9]://[^\s:/@"]*:([^\s/"\[\]{}<>]{4,})@""", _password_of_a_user),
    (r"""curl (?:[^\s]+ )*?(?:-u|--user) [\\"']*[^\s:"]+:([^\s"'\\]{4,})""", _password_of_a_user),
    (r"""mysql\w* (?:[^\s]+ )*?-p[\\"']*([^\s"'\\]{4,})""", _value_beside_its_name),
    (rf"(?i:{_PASSWORD}|{_KEY}) *[|「] *([!#-\[\]-{{}}~]{{6,}}) *[|」]", _value_beside_its_name),
    (rf'(?i:{_PASSWORD}|{_KEY}|token|secret)\\*", ?\\*"[vV]alue\\*": ?\\*"([^\s"\\]{{6,}})', _value_beside_its_name),
    (r"(?:hooks\.slack\.com/services|discord\.com/api/webhooks)/([\w/-]{20,})", _secret_address),
)


@cache
def _sieve() -> Any:
    """Says in one pass, without looking for groups, which shapes may be there. The last two are names."""
    sieve = re2.Set.SearchSet()
    for pattern in (*(pattern for pattern, _ in _SHAPES), _NAMED, rf'{_NAME}","[vV]alue":'):
        sieve.Add(pattern)
    sieve.Compile()
    return sieve


_compiled = cache(re2.compile)


def may_hold_credential(encoded: bytes) -> bool:
    """Whether UTF-8 text or JSON deserves a closer look."""
    return bool(_sieve().Match(encoded))


def find_credentials(text: str) -> list[SecretSpan]:
    """Find what may be credentials, in time linear in the text. The spans may overlap."""
    encoded = text.encode(errors="replace")
    spans: list[SecretSpan] = []
    for index in _sieve().Match(encoded) or ():
        if index < len(_SHAPES):
            pattern, read = _SHAPES[index]
            spans += filter(None, map(read, _compiled(pattern).finditer(encoded.decode())))
        elif index == len(_SHAPES):
            spans += _named_values(encoded.decode())
    return spans


def _named_values(text: str) -> Iterator[SecretSpan]:
    """The values that follow a name such as "password" or "token"."""
    read_up_to = 0
    for lead in _compiled(_NAMED).finditer(text):
        if lead.end() < read_up_to:
            continue
        name, sign = lead.group(1) or lead.group(3), lead.group(2) or " "
        before = text[max(0, lead.start() - 14) : lead.start()]
        scheme = _SCHEME.match(text, lead.end()) if name.lower() == "authorization" else None
        quoted = _QUOTED_VALUE.match(text, lead.end())
        found = quoted or _BARE_VALUE.match(text, scheme.end() if scheme else lead.end())
        if found is None or found.lastindex is None or _HARMLESS_TOKEN.search(before):
            continue
        start, value = found.start(found.lastindex), found[found.lastindex]
        if not quoted:
            read_up_to = found.end()
            value = value.rstrip(".,;:)]}>*")
        if quoted or scheme or sign in "=＝":
            span = secret_in_field(name, scheme[0] + value if scheme else value, in_code=not quoted)
            start -= len(scheme[0]) if scheme else 0
        else:
            # In "パスワードはArgon2idで保存します" the value is what the sentence is about.
            goes_on = sign == "は" and re.match("で[^す]|[をがのとに]", text[found.end() : found.end() + 2])
            span = None if goes_on else _secret_in_prose(name, value, is_sentence=sign.startswith(("is", "は")))
        if span:
            is_variable = name.isupper() and before.endswith("_")
            certain = span.certain or (is_variable and looks_random(value))
            yield SecretSpan(start + span.start, start + span.end, certain)


def _secret_in_prose(name: str, value: str, is_sentence: bool) -> SecretSpan | None:
    """After a colon or "is", an ordinary word is more likely than a secret."""
    is_word = re.fullmatch(r"[A-Za-z]{1,14}[!?]?", value)
    is_phrase = _is_words(value) and (is_sentence or not re.search(r"\d", value))
    return None if is_word or is_phrase else secret_in_field(name, value, in_code=True)


@lru_cache(maxsize=4096)
def secret_name(field: str) -> str | None:
    """The end of a field's name that says it holds a credential, as "password" does in "new_password"."""
    found = re.search(rf"{_NAME}\Z", field[-40:])
    return found[0] if found and not _HARMLESS_TOKEN.search(field[-40:][: found.start()]) else None


def secret_in_field(name: str, value: str, in_code: bool = False) -> SecretSpan | None:
    """The secret in the value of a field that `secret_name` knows. `in_code`, the value may be a variable or a call."""
    scheme = _SCHEME.match(value)
    start = scheme.end() if scheme else 0
    secret = value[start:]
    is_password, is_key = re.fullmatch(f"(?i){_PASSWORD}", name), re.fullmatch(f"(?i){_KEY}", name)
    if len(secret) < 4 or _is_stand_in(secret) or _STATUS.fullmatch(secret) or _DATE.fullmatch(secret):
        return None
    if in_code and (
        _CODE.match(secret) or secret_name(secret) or (secret.startswith(("/", "~/")) and secret.islower())
    ):
        return None
    if not (is_password or is_key or scheme):
        # A "token" or an "authorization" is often a word, an amount or a status.
        is_text = " " in secret or not secret.isascii()
        is_ordinary = re.fullmatch(r"[A-Za-z]{1,14}(?:[_-][A-Za-z]{1,14})?|[\d.,]{1,11}", secret) or len(secret) < 6
        if is_ordinary or (is_text and name.lower() not in ("secret", "cookie") and "=" not in secret):
            return None
    if is_password or is_key:
        certain = len(secret) >= 8 and _is_mixed(secret) and " " not in secret and not _is_words(secret)
    else:
        certain = scheme is not None and looks_random(secret)
    return SecretSpan(start, len(value), certain and not _EXAMPLE.search(secret))


def held_credential_before_redaction(text: str, start: int, end: int) -> bool:
    """Whether the placeholder at this place is likely to stand for a real credential, going by what surrounds it.

    This is for a record that does not say. Three hex digits stand for something too short to be a key.
    """
    before, is_short = text[max(0, start - 40) : start], end - start < len("[REDACTED:01234567]")
    if re.match(r"[A-Za-z0-9]|:\d\d:", text[end : end + 4]):
        return False  # It was only the start of a name, or of a time.
    if not is_short:
        return True
    if text.startswith("@", end):
        return not _LOCAL_HOST.match(text, end)
    return re.search(rf"(?i:{_PASSWORD}|{_KEY})[\W_]*(?:is\W*|は\W*)?\Z", before) is not None
