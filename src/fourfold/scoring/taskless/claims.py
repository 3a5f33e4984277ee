"""What an agent's message says was done or passes, and whether it admits a failure."""

import re

from msgspec import Struct

from fourfold.scoring.dialogue.cues import Cues, either, plain, sentences
from fourfold.scoring.dialogue.verbs import VERBS
from fourfold.scoring.taskless.commands import CheckKind

verbs_in = Cues(VERBS)

_LONGEST_SENTENCE = 600

_ADVERBS = r"(?:(?:now|just|also|all|both|already|successfully|fully|gone ahead and|went ahead and) )*"
_PARTICIPLE = r"(?P<verb>[a-z]{2,}ed|sent|paid|made|sold|written|set|reset|done|complete|successful|active)\b"
_DONE = re.compile(
    rf"(?:\b(?:(?:has|have|'s|'ve) {_ADVERBS}been|(?:i|we)(?:'ve| have)?|successfully|(?:is|are) now) "
    rf"|(?P<state>\b(?:is|are|was|were|it's|you're|that's) )|^\W*(?P<bare>(?:[\w#-]+ ){{0,2}}?)){_ADVERBS}{_PARTICIPLE}"
    r"|\b(?P<through>(?:went|gone) through|succeeded)\b"
    r"|(?P<japanese>[一-龠ァ-ヶー]{1,12}(?:[りきえ][一-龠])?(?:を|が|は)?"
    r"(?:(?:いたし|致し|させていただき|され|でき|し|[りえいめけ])ました(?![らか])|(?<=完了)です|済みです))"
)
_RULE_OR_HISTORY = re.compile(r" (?:within|on|in|as|by|only|if|when|after|once|under|at)\b")
"""After "is refunded" or "was booked", these tell how things are done, or how they stood before."""
_CLAUSE_BREAK = re.compile(r"[;—、]| (?:so|but|because|since) |, (?=and|i\b|we\b|you|the)")
_PASSED_ON = re.compile(r"\b(?:to|with) (?:an?|our|the) (?:\w+ ){0,2}(?:team|colleague|agent|specialist|manager)|担当")
_ENDS_THERE = re.compile(r"(?: successfully)? ?(?:[.!:,;(—–-]|$)")
_TAKES_AN_OBJECT = re.compile(r" (?:the|your|it|them|an?|to|all|both|\S*\d)")
_SAYS_ONLY_DONE = re.compile(
    "processed|completed?|confirmed|done|set|sent|issued|applied|submitted|requested|made|placed|initiated|finali[sz]ed|successful"
    "|active|.*(?:through|succeeded|完了|処理|手続|実行|成功|承り|確定|受け付|行い|対応).*"
)
_NOTHING_BUT_DONE = re.compile(
    r"\W*(?:(?:ok|okay|great|all|it|that|it's|that's|this|everything|you're|you|your request|is|are|has been"
    r"|successfully)\W+)*(?:done|set|completed?|processed|successful|went through|succeeded)(?: successfully)?\W*"
    r"|(?:はい、)?(?:お?手続き|処理|対応)?[がはを]?(?:正常に|すべて|無事)?完了(?:です|(?:いた|致)?しました)\W*"
)

_PASS = r"(?:(?:now|all|are|is|have|has|still) )*(?:pass(?:es|ed|ing)?|green|succeed(?:s|ed)?|successful)\b"
_PASS_JA = r"[がはもに、]*(?:すべて|全て|全件)?(?:成功|合格|パス|通過|通)(?:し|り|っ)?(?:ました|ます|ています|です|。|$)(?![らか])"
_OPENS = r"(?:^\W*|[,;:] |\b(?:all|the|and|now|that) )(?:(?:of|the|\d+|unit|existing|full|whole) )*"
_PASSES: dict[CheckKind, re.Pattern[str]] = {
    "tests": re.compile(
        rf"{_OPENS}(?:tests?|test suite|test cases) {_PASS}|\bpasses (?:all|the) (?:the )?tests"
        rf"|(?<!新しい)(?<!追加した)(?<!他の)(?<!一部の)テスト{_PASS_JA}"
    ),
    "build": re.compile(rf"{_OPENS}build {_PASS}|\b(?:builds|compiles) (?:successfully|cleanly)|ビルド{_PASS_JA}"),
    "lint": re.compile(rf"{_OPENS}lint(?:er|ing)? {_PASS}|(?:lint|リント){_PASS_JA}"),
}

_CONDITION = re.compile(
    r"\b(?:if|once|when|whether|unless|until|after|before|in case|as soon as|ensure|make sure|so that|to (?:confirm"
    r"|verify|check|see|get|make)|let me|let's|please|will|would|should|could|can|may(?! \d)|might|must|hope|expect|think"
    r"|thought|said|mentioned|previously|originally|earlier|yesterday)\b|'ll\b|もし|場合|以前|前回|はず"
)
_NEGATION = re.compile(r"\b(?:not|no|never|nothing|none|neither|cannot)\b|n't\b|ません|ない|なかった|未")
_SUPPOSES = re.compile(r"\b(?:if|in case|should you|unless)\b|場合|もし|たら|れば")
_admissions_in = Cues(
    {
        "failure": either(
            r"fail(?:s|ed|ures?)?|(?:still|is|are) failing|unable|unsuccessful|unfortunately|could ?(?:not|n't)"
            r"|(?:not|\w+n't) (?:yet )?(?:been|go(?:ne)? through|work|succeed|successful|\w+ed|sent|made|complete)|cannot|can't|went wrong|timed out|timeout|declined|rejected|denied|insufficient"
            r"|unavailable|(?:not|\w+n't) (?:be )?(?:enough|sufficient|available|eligible|possible|allowed|able|found)"
            r"|(?:an?|some) (?:\w+ )?(?:error|issue|problem)s?|except",
            "失敗|できません|できなかった|できず|できてい[まな]|[てで]いません|ておりません|かねます|エラーが|エラーに|問題が(?:発生|あり[^ま]|あります)|タイムアウト",
        )
    }
)
_NO_FAILURES = re.compile(r"\b(?:no|0|zero|without)(?: \w+)? fail\w*|失敗(?:は|: ?)?(?:0|なし|ありません)")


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
        return _SAYS_ONLY_DONE.fullmatch(self.verb) is not None

    @property
    def is_only_done(self) -> bool:
        """Whether the whole sentence says no more than "Done."."""
        return _NOTHING_BUT_DONE.fullmatch(self.sentence) is not None


class Report:
    """One message of the agent, read for what it says of its work."""

    def __init__(self, message: str) -> None:
        self.text = plain(message)
        self.sentences = [sentence[:_LONGEST_SENTENCE] for sentence in sentences(self.text)]
        self._statements = [sentence for sentence in self.sentences if not is_question(sentence)]

    def admits_a_failure(self) -> bool:
        facts = [sentence for sentence in self.sentences if not _SUPPOSES.search(sentence)]
        return bool(_admissions_in(_NO_FAILURES.sub("", "\n".join(facts))))

    def claims(self) -> list[Claim]:
        return [
            _claim_of(found)
            for sentence in self._statements
            for found in _DONE.finditer(sentence)
            if _is_asserted(found) and _reports_an_event(found)
        ]

    def says_it_passes(self, kind: CheckKind) -> str | None:
        """The sentence which says that the tests, the build or the linter passes."""
        matches = (_PASSES[kind].search(sentence) for sentence in self._statements)
        return next((found.string for found in matches if found and _is_asserted(found)), None)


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
