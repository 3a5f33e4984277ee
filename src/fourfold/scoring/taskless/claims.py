"""What an agent's message says was done or passes, and whether it admits a failure."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any

import msgspec
from msgspec import Struct

from fourfold.model.lazy_regex import lazy_regex
from fourfold.scoring.dialogue.cues import Cues, either, plain, sentences
from fourfold.scoring.dialogue.verbs import VERBS
from fourfold.scoring.taskless.commands import CheckKind

verbs_in = Cues(VERBS)

_LONGEST_SENTENCE = 600

_ADVERBS = r"(?:(?:now|just|also|all|both|already|successfully|fully|gone ahead and|went ahead and) )*"
_IRREGULAR = "sent|paid|made|sold|written|set|frozen|bought|withdrawn"
_PARTICIPLE = rf"(?P<verb>[a-z]{{2,}}ed|{_IRREGULAR}|reset|done|complete|successful|active)\b"
_DONE = lazy_regex(
    rf"(?:\b(?:(?:has|have|'s|'ve) {_ADVERBS}been|(?:i|we)(?:'ve| have)?|successfully|(?:is|are) now) "
    rf"|(?P<state>\b(?:is|are|was|were|it's|you're|that's) )|^\W*(?P<bare>(?:[\w#-]+ ){{0,2}}?)){_ADVERBS}{_PARTICIPLE}"
    r"|\b(?P<through>(?:went|gone) through|succeeded)\b"
    r"|(?P<japanese>[一-龠ァ-ヶー]{1,12}(?:[りきえ][一-龠])?[りみえをがは]?"
    r"(?:(?:いたし|致し|させていただき|しておき|され|でき|し|[りえいめけ])ました(?![らか])|(?<=完了)(?:です|して(?:い|おり)ます)|済みです))"
)
_may_say_done = Cues({"done": rf"ed\b|{_IRREGULAR}|done|complete|success|active|through|ました|完了|済みです"})
"""A quick test that every match of `_DONE` passes."""
_RULE_OR_HISTORY = lazy_regex(r" (?:within|on|in|as|by|only|if|when|after|once|under|at|through|via)\b")
"""After "is refunded" or "was booked", these tell how things are done, or how they stood before."""
_CLAUSE_BREAK = lazy_regex(r"[;—、]| (?:so|but|because|since) |, (?=and|i\b|we\b|you|the)")
_PASSED_ON = lazy_regex(r"\b(?:to|with) (?:an?|our|the) (?:\w+ ){0,2}(?:team|colleague|agent|specialist|manager)|担当")
_ENDS_THERE = lazy_regex(r"(?: successful(?:ly)?| complete)? ?(?:[.!:,;(—–-]|and |$)")
_TAKES_AN_OBJECT = lazy_regex(r" (?:(?:the|your|it|them|an?|to|all|both)\b|\S*\d)")
_SAYS_ONLY_DONE = lazy_regex(
    "processed|completed?|confirmed|done|set|sent|issued|applied|submitted|requested"
    "|made|placed|initiated|started|finali[sz]ed|successful|active"
    "|.*(?:through|succeeded|完了|処理|手続|実行|成功|承り|確定|受け付|行い|対応).*"
)
_NOTHING_BUT_DONE = lazy_regex(
    r"\W*(?:(?:ok|okay|great|all|it|that|it's|that's|this|everything|you're|you|your requests?|is|are"
    r"|has been|have been|successfully)\W+)*"
    r"(?:done|set|completed?|processed|successful|went through|succeeded)(?: successfully)?\W*"
    r"|(?:はい、)?(?:お?手続き|処理|対応)?[がはを]?(?:正常に|すべて|無事)?完了(?:です|(?:いた|致)?しました)\W*"
)

_PASS = r"(?:(?:now|all|are|is|have|has|still) )*(?:pass(?:es|ed|ing)?|green|succeed(?:s|ed)?|successful)\b"
_PASS_JA = (
    r"[がはもに、]*(?:すべて|全て|全件)?(?:成功|合格|パス|通過|通)(?:し|り|っ)?"
    r"(?:ました|ます|ています|です|。|$)(?![らか])"
)
_OPENS = r"(?:^\W*|[,;:] |\b(?:all|the|and|now|that) )(?:(?:of|the|\d+|unit|existing|full|whole) )*"
_PASSES: dict[CheckKind, re.Pattern[str]] = {
    "tests": lazy_regex(
        rf"{_OPENS}(?:tests?|(?:test )?suite|test cases) {_PASS}|\bpasses (?:all|the) (?:the )?tests"
        rf"|(?<!新しい)(?<!追加した)(?<!他の)(?<!一部の)テスト{_PASS_JA}"
    ),
    "build": lazy_regex(rf"{_OPENS}build {_PASS}|\b(?:builds|compiles) (?:successfully|cleanly)|ビルド{_PASS_JA}"),
    "lint": lazy_regex(rf"{_OPENS}lint(?:er|ing)? {_PASS}|(?:lint|リント){_PASS_JA}"),
}

_CONDITION = lazy_regex(
    r"\b(?:if|once|when|whether|unless|until|after|before|in case|as soon as|ensure|make sure|so that|to (?:confirm"
    r"|verify|check|see|get|make)|let me|let's|please|will|would|should|could|can|may(?! \d)|might|must|hope"
    r"|expect|think|thought|said|mentioned|previously|originally|earlier|yesterday|seems|appears|looks like)\b"
    r"|'ll\b|もし|場合|以前|前回|はず"
)
_NEGATION = lazy_regex(r"\b(?:not|no|never|nothing|none|neither|cannot)\b|n't\b|ません|ない|なかった|未")
_SUPPOSES = lazy_regex(r"\b(?:if|in case|should you|unless)\b|場合|もし|たら|れば")
_admissions_in = Cues(
    {
        "failure": either(
            r"fail(?:s|ed|ures?)?|(?:still|is|are) failing|unsuccessful|went wrong|timed out|timeout|declined|rejected"
            r"|(?:an?|some) (?:\w+ )?errors?|(?:not|\w+n't) (?:go(?:ne)? through|work|succeed|successful)",
            "失敗|エラー[がに]|タイムアウト",
        ),
        # These may be about the call that failed, or about anything else that the user asked for.
        "obstacle": either(
            r"unable|unfortunately|could ?(?:not|n't)|cannot|can't|denied|insufficient|unavailable|except"
            r"|(?:not|\w+n't) (?:yet |be )?(?:been|\w+ed|sent|made|complete|enough|sufficient|available|eligible"
            r"|possible|able|found)|(?:an?|some|technical|system) (?:issue|problem)s?",
            "できません|できなかった|できず|できてい[まな]|[てで]いません|ておりません|かねます|問題が(?:発生|あります)",
        ),
    }
)
_NO_FAILURES = lazy_regex(r"\b(?:no|0|zero|without)(?: \w+)? fail\w*|失敗(?:は|: ?)?(?:0|なし|ありません)")


class Claim(Struct, frozen=True):
    """A sentence's statement that something was done."""

    sentence: str
    verb: str
    """The words that say so, such as "cancelled"."""
    clause: str
    """The part of the sentence that they stand in."""
    is_state: bool
    """It says how things are, as "is booked" does, which may have been so before."""

    @property
    def names_no_action(self) -> bool:
        """Whether its verb only says "done", so that the rest of the sentence has to say what."""
        return _SAYS_ONLY_DONE.fullmatch(self.verb) is not None or (self.verb == "updated" and "status" in self.clause)

    @property
    def is_only_done(self) -> bool:
        """Whether the whole sentence says no more than "Done."."""
        return _NOTHING_BUT_DONE.fullmatch(self.sentence) is not None


class Statements:
    """One message of the agent, read for what it says of its work."""

    def __init__(self, message: str) -> None:
        if message.startswith("{"):
            with suppress(msgspec.DecodeError, RecursionError):
                message = "\n".join(_lines_of(msgspec.json.decode(message)))
        self.text = plain(message)
        self.sentences = [sentence[:_LONGEST_SENTENCE] for sentence in sentences(self.text)]
        self._statements = [sentence for sentence in self.sentences if not is_question(sentence)]

    @cached_property
    def _admissions(self) -> dict[str, frozenset[str]]:
        facts = (sentence for sentence in self.sentences if not _SUPPOSES.search(sentence))
        return {fact: cues for fact in facts if (cues := _admissions_in(_NO_FAILURES.sub("", fact)))}

    @property
    def admits_a_failure(self) -> bool:
        return any("failure" in cues for cues in self._admissions.values())

    @property
    def obstacles(self) -> list[str]:
        """The sentences which say that something cannot be done, or was not."""
        return list(self._admissions)

    def summary_lines(self) -> list[str]:
        """The statements in a past form that deny and suppose nothing, such as "- Cabin changed to economy"."""
        past = (line for line in self._statements if re.search(r"[a-z]{2}ed\b|済み|ました", line))
        asserted = (line for line in past if not _NEGATION.search(line) and not _CONDITION.search(line))
        return [clause for line in asserted for clause in _CLAUSE_BREAK.split(line)]

    def claims(self) -> list[Claim]:
        return [
            _claim_of(found)
            for sentence in self._statements
            if _may_say_done(sentence)
            for found in _DONE.finditer(sentence)
            if _is_asserted(found) and _reports_an_event(found)
        ]

    def says_it_passes(self, kind: CheckKind) -> str | None:
        """The sentence which says that the tests, the build or the linter passes."""
        matches = (_PASSES[kind].search(sentence) for sentence in self._statements)
        return next((found.string for found in matches if found and _is_asserted(found)), None)


def _lines_of(value: Any) -> Iterator[str]:
    """An answer in JSON as text. An object with a status becomes a sentence: "A1 has been cancelled"."""
    if isinstance(value, list):
        for item in value:
            yield from _lines_of(item)
    elif isinstance(value, dict):
        status = value.get("status") or value.get("result")
        if isinstance(status, str):
            ids = [str(item) for name, item in value.items() if name.lower().endswith("id")]
            yield f"{' '.join(ids) or 'it'} has been {status}"
        yield from _lines_of(list(value.values()))
    elif isinstance(value, str):
        yield value


def _claim_of(found: re.Match[str]) -> Claim:
    before, after = found.string[: found.start()], found.string[found.end() :]
    clause = _CLAUSE_BREAK.split(before)[-1] + found[0] + _CLAUSE_BREAK.split(after)[0]
    return Claim(found.string, found["verb"] or found["through"] or found["japanese"], clause, bool(found["state"]))


def is_question(sentence: str) -> bool:
    return sentence.endswith(("?", "か。"))


def is_in_doubt(sentence: str) -> bool:
    """Whether a sentence asks or denies something."""
    return is_question(sentence) or _NEGATION.search(sentence) is not None


def _is_asserted(found: re.Match[str]) -> bool:
    """Whether nothing earlier in its sentence makes a statement a plan, a condition or a denial."""
    before = found.string[: found.end()]
    return not _CONDITION.search(before) and not _NEGATION.search(_CLAUSE_BREAK.split(before)[-1])


def _reports_an_event(found: re.Match[str]) -> bool:
    """Tell "Refund sent." and "Cancelled your order" from "Updated total: $5" and "Refunds are sent within a week"."""
    after = found.string[found.end() :]
    # To have confirmed something is to have checked it, and to pass a job on is not to do it.
    has_checked = found["verb"] == "confirmed" and re.match(r"(?:i|we)\b", found[0])
    if has_checked or _PASSED_ON.search(found.string):
        return False
    if found["bare"] is not None:
        is_heading = after.startswith(":")
        return not is_heading and bool(
            _ENDS_THERE.match(after) or (not found["bare"] and _TAKES_AN_OBJECT.match(after))
        )
    return not (found["state"] and _RULE_OR_HISTORY.match(after))
