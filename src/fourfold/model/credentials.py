"""The redactor, which replaces credentials and personal data with placeholders."""

import json
import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import Any, TypeVar
from urllib.parse import quote

import msgspec
from msgspec import Struct, structs

from fourfold.model.placeholders import PLACEHOLDER, is_redacted, placeholder
from fourfold.model.secret_shapes import SecretSpan, find_credentials, may_hold_credential, secret_in_field, secret_name

T = TypeVar("T")

FindSpans = Callable[[str], Iterable[SecretSpan]]

_SHORTEST = 4
"""A shorter secret is replaced only where it is recognised, since it would be found in any text."""
_SHORTEST_INSIDE_A_WORD = 8
_SHORTEST_CUT = 6
"""A secret that a message cuts off is replaced if this many of its characters are left."""
_CUT_MARK = re.compile(r"…|\.\.\.|\*\*\*|\Z")

_MATCHERS = frozenset(("equals", "contains", "not_contains", "one_of", "any_order"))
_REGEX_FIELDS = frozenset(("regex", "not_regex", "pattern", "failure_pattern"))
_FIXED_FIELDS = frozenset(
    ("kind", "role", "api", "by", "topic", "run_by", "unseen", "risk", "risk_level", "template", "created", "redaction")
)
"""Fields of structs that hold Fourfold's own words."""
_NAME_FIELDS = frozenset(("task_id", "run_id", "tool", "allowed_tools", "name", "undo", "model", "python", "author"))
"""Fields of structs by which things find each other. Only a certain credential is replaced in them."""


class Redactor:
    """Replaces what looks like a credential, the `secrets` that it is given, and what `find_personal` finds.

    With `recognises` off, it replaces only the given secrets.
    """

    def __init__(
        self, secrets: Iterable[str] = (), find_personal: FindSpans | None = None, recognises: bool = True
    ) -> None:
        self.secrets = frozenset(secrets)
        self._find_personal, self._recognises = find_personal, recognises

    def redact(self, value: T) -> T:
        """A text, struct or JSON value with its secrets replaced: the same object if it has none.

        A secret that is recognised anywhere in the value is replaced everywhere in it.
        """
        knowing = self.for_value(value)
        return value if knowing is None else knowing.replace(value)

    def for_value(self, value: Any) -> "Redactor | None":
        """A redactor that also knows the secrets that are recognised in a value. None if the value has no secret."""
        encoded = value.encode(errors="replace") if isinstance(value, str) else _encoder.encode(value)
        holds_known = bool(self.secrets) and any(head in encoded for head in self._encoded_heads)
        if not (holds_known or self._find_personal or may_hold_credential(encoded)):
            return None
        found: set[str] = set()

        def collect(text: str, field: str) -> str:
            found.update(text[span.start : span.end] for span in self._recognised(text, field))
            return text

        _map_texts(value, collect)
        return self.knowing(found) if found or holds_known else None

    def knowing(self, secrets: Iterable[str]) -> "Redactor":
        """A redactor that knows these secrets as well."""
        more = self.secrets.union(secrets)
        return self if more == self.secrets else Redactor(more, self._find_personal, self._recognises)

    def replace(self, value: T) -> T:
        """Like `redact`, for a value whose secrets this redactor has been given by `for_value`."""
        replaced: T = _map_texts(value, self._replace_in_text)
        return replaced

    def restore(self, value: T) -> T:
        """A redacted value with the secrets that this redactor knows put back. It must not be kept or shown."""
        originals = {placeholder(secret): secret for secret in sorted(self.secrets)}

        def original(found: re.Match[str]) -> str:
            secret = originals.get(found[0].replace("\\", ""))
            return found[0] if secret is None else re.escape(secret) if found[0].startswith("\\") else secret

        restored: T = _map_texts(value, lambda text, _: PLACEHOLDER.sub(original, text)) if originals else value
        return restored

    def stands_for_personal_data(self, text: str) -> bool:
        """Whether a placeholder stands for personal data that this redactor knows, and not for a credential."""
        return self._find_personal is not None and any(self._find_personal(self.restore(text)))

    def _recognised(self, text: str, field: str) -> list[SecretSpan]:
        """The secrets that show by their shape, or by the name of the field that holds the text."""
        if not self._recognises:
            return []
        spans = find_credentials(text)
        if field == _A_NAME:
            return [span for span in spans if span.certain]
        if (name := secret_name(field)) and (whole := secret_in_field(name, text)):
            spans.append(whole)
        # A key must get one placeholder whether or not its name stands before it, so its prefix stays.
        starts = {span.end: span.start for span in sorted(spans) if span.certain}
        spans = [span for span in spans if not _is_prefix(text, span.start, starts.get(span.end, 0))]
        if self._find_personal:
            spans += self._find_personal(text)
        return _outside_placeholders(text, spans)

    def _replace_in_text(self, text: str, field: str) -> str:
        spans = self._recognised(text, field)
        if self._forms and field != _A_NAME:
            spans += _outside_placeholders(text, list(self._known_in(text)))
        pieces: list[str] = []
        done = 0
        for start, end, _ in sorted(spans, key=lambda span: (span.start, -span.end)):
            if end > done:
                written = text[max(start, done) : end]
                replacement = placeholder(self._forms.get(written, written))
                pieces += (text[done:start], re.escape(replacement) if field in _REGEX_FIELDS else replacement)
                done = end
        return "".join(pieces) + text[done:] if pieces else text

    def _known_in(self, text: str) -> Iterator[SecretSpan]:
        """Where the known secrets stand, whole or cut short."""
        cut = -1
        for found in self._possible_start.finditer(text):
            start = found.start()
            lengths = self._lengths.get(text[start : start + _SHORTEST], ())
            whole = next((text[start : start + n] for n in lengths if text[start : start + n] in self._forms), None)
            if whole and not _is_there_by_chance(text, start, start + len(whole)):
                yield SecretSpan(start, start + len(whole))
            elif lengths:
                if cut < start:
                    cut = next(_CUT_MARK.finditer(text, start)).start()
                shortest = _SHORTEST_CUT if cut < len(text) else 2 * _SHORTEST_CUT
                if shortest <= cut - start < lengths[0] and self._starts_a_secret(text[start:cut]):
                    yield SecretSpan(start, cut)

    def _starts_a_secret(self, text: str) -> bool:
        index = bisect_left(self._sorted_forms, text)
        return index < len(self._sorted_forms) and self._sorted_forms[index].startswith(text)

    @cached_property
    def _forms(self) -> dict[str, str]:
        """The secret for each way of writing one: as it is, in JSON text, in a URL, in a pattern, or on one line."""
        secrets = sorted(secret for secret in self.secrets if len(secret) >= _SHORTEST)
        forms = {}
        for secret in secrets:
            in_json = (json.dumps(secret, ensure_ascii=only_ascii)[1:-1] for only_ascii in (True, False))
            for form in (*in_json, quote(secret, "", errors="replace"), re.escape(secret), " ".join(secret.split())):
                if len(form) >= _SHORTEST:
                    forms[form] = secret
        return forms | {secret: secret for secret in secrets}

    @cached_property
    def _sorted_forms(self) -> list[str]:
        return sorted(self._forms)

    @cached_property
    def _lengths(self) -> dict[str, list[int]]:
        """The lengths of the forms that begin with some characters, longest first."""
        lengths: dict[str, set[int]] = {}
        for form in self._forms:
            lengths.setdefault(form[:_SHORTEST], set()).add(len(form))
        return {head: sorted(found, reverse=True) for head, found in lengths.items()}

    @cached_property
    def _possible_start(self) -> re.Pattern[str]:
        """Finds where a form may begin, at a cost that does not grow with the number of secrets."""
        first, *rest = ("".join(map(re.escape, sorted(set(column)))) for column in zip(*self._lengths, strict=True))
        return re.compile(f"[{first}](?=[{']['.join(rest)}])")

    @cached_property
    def _encoded_heads(self) -> set[bytes]:
        return {form[:_SHORTEST_CUT].encode(errors="replace") for form in self._forms}


_encoder = msgspec.json.Encoder(enc_hook=str)
_A_NAME = "\0name"
"""What `_map_texts` gives as the field of a text in one of the `_NAME_FIELDS`."""


def _is_prefix(text: str, start: int, end: int) -> bool:
    return 0 < end - start <= 12 and re.fullmatch(r"[\w.-]+", text[start:end]) is not None


def _is_there_by_chance(text: str, start: int, end: int) -> bool:
    """Whether a short secret is only part of a longer word, or a number part of a longer number."""
    sides = text[start - 1 : start] + text[end : end + 1]
    if end - start < _SHORTEST_INSIDE_A_WORD:
        return any(side.isascii() and side.isalnum() for side in sides)
    return text[start:end].isdigit() and any(map(str.isdigit, sides))


def _outside_placeholders(text: str, spans: list[SecretSpan]) -> list[SecretSpan]:
    """The spans that touch no placeholder, so that redacting twice changes nothing."""
    if not spans or not is_redacted(text):
        return spans
    taken = bytearray(len(text))
    for found in PLACEHOLDER.finditer(text):
        taken[found.start() : found.end()] = b"\1" * len(found[0])
    return [span for span in spans if taken.find(1, span.start, span.end) < 0]


def _map_texts(value: Any, change: Callable[[str, str], str], field: str = "") -> Any:
    """A value with `change(text, field)` in place of each text: the same object if that changes nothing."""
    if isinstance(value, str):
        changed = change(value, field)
        return value if changed == value else changed
    if isinstance(value, Struct):
        changes = {}
        for name in value.__struct_fields__:
            old = getattr(value, name)
            if old and name not in _FIXED_FIELDS and not isinstance(old, int):
                new = _map_texts(old, change, _A_NAME if name in _NAME_FIELDS else name)
                if new is not old:
                    changes[name] = new
        return structs.replace(value, **changes) if changes else value
    if isinstance(value, list | tuple):
        items = [item if type(item) is int else _map_texts(item, change, field) for item in value]
        return value if all(new is old for new, old in zip(items, value, strict=True)) else type(value)(items)
    if isinstance(value, dict):
        return _map_entries(value, change, field)
    if type(value) is int and value >= 10**_SHORTEST // 10:
        # A PIN or a card number may be written as a number.
        changed = change(str(value), field)
        return changed if PLACEHOLDER.fullmatch(changed) else value
    return value


def _map_entries(entries: dict[Any, Any], change: Callable[[str, str], str], field: str) -> dict[Any, Any]:
    mapped, same = {}, True
    for key, old in entries.items():
        inner_field = field if key in _MATCHERS else str(key)
        if key in ("value", "Value"):  # As headers and environment variables are often listed.
            inner_field = str(entries.get("name") or entries.get("Name") or entries.get("key") or key)
        new_key, new = change(key, "") if isinstance(key, str) else key, _map_texts(old, change, inner_field)
        while new_key in mapped:  # Two short secrets may share a placeholder.
            new_key += "'"
        mapped[new_key] = new
        same = same and new is old and new_key == key
    return entries if same else mapped


_BY_SHAPE = Redactor()


def redact(value: T) -> T:
    """Replace what looks like a credential. Code that can reach the project's redactor uses that instead."""
    return _BY_SHAPE.redact(value)


def redact_text(text: str) -> str:
    """`redact`, for a text."""
    return _BY_SHAPE.redact(text)
