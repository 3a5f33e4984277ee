"""What the user's reply says about a call."""

from enum import Enum

from fourfold.model.lazy_regex import lazy_regex
from fourfold.scoring.dialogue.actions import Action
from fourfold.scoring.dialogue.cues import NO_CUES, Cues, either, plain
from fourfold.scoring.dialogue.proposals import AgentProposal
from fourfold.scoring.dialogue.verbs import FAMILIES, VERBS

_LEAD = (
    "^(?:(?:oh|ok|okay|yes|but|well|actually|so|then|and|just|please|let's|now) |"
    "では|じゃあ|なら|やっぱり?|まだ|今回?は|全然)*"
)
"""Words that may open a clause without changing what it says."""
_WORDING = {
    "yes": either(
        rf"{_LEAD}(?:yes+|yeah|yep|yup|y$|(?:i'm )?sure(?: thing)?$|(?:absolutely|of course|certainly|definitely)$|"
        r"(?:i )?(?:confirm(?:ed|ing)?|approved?|agreed?|accept(?:ed)?|consent)|"
        r"(?:all )?correct$|lgtm|please(?: do)?$|(?:i|you) do$|no (?:problem|objections?)|why not$)|"
        r"(?:sounds?|looks?) (?:good|great|fine|perfect|right|correct)|"
        r"(?:that|this|everything)(?:'s| is| would be|'d be) (?:fine|correct|right|great|good|perfect|okay)|"
        r"^(?:that(?:'ll)? )?works?(?:$| for me)|^fine (?:by|with) me|^happy with (?:that|this|it)",
        rf"{_LEAD}(?:は[ーぁ]?い|ええ$|うん|ぜひ|もちろん|そうです$|どうぞ|お願い|おねがい|頼[むみ]|よろしく|いいよ|いいですよ|👍)|"
        "(?:承認|許可|同意)します|(?:問題|間違い|異[存論]|差し支え)は?(?:ない|なし|ありません|ございません)|(?:構|かま)いません|"
        "(?:それ|これ|内容)で(?:大丈夫|結構|いい|ok|よろしく|頼|$)|^合って(?:い?ます|る)|それにします",
    ),
    # These words agree only when the reply says nothing else: "Great, another fee" does not.
    "okay": r"^(?:ok|okay|k|alright|all right|fine|great|perfect|(?:all )?good|cool|deal)(?: then| thanks)?$|"
    r"^(?:ok|おけ|オッケー|了解|承知|[わ分]かりました)(?:です|しました|いたしました)?$",
    "courtesy": either("thanks?|cheers|appreciate", "ありがとう|助かり|すみません"),
    "go": either(
        rf"(?:{_LEAD}|(?:please|let's|(?:like|want|ready|happy|confirm|confirming) to|you can|you may|"
        r"can we|c(?:an|ould) you|i'll) )"
        r"(?:go (?:right )?ahead|go for it|go on$|do (?:it|that|so)|proceed|continue$)|good to go",
        "(?:進め|続け|実行し|そうし|確定し|^やっ|やっちゃっ)て(?:$|くださ|下さ|もら|いい)|(?:それ|これ|内容|両方)(?:で|とも)お願い",
    ),
    "no": rf"{_LEAD}(?:no|nope|nah|n|\w+ly not|no (?:thanks?|thank you|way)|いいえ|いえ|いや|ううん)$",
    # It agrees to a request for leave, and turns down an offer.
    "polite": rf"{_LEAD}(?:大丈夫|結構|いい)(?:です)?$",
    "halt": rf"{_LEAD}(?:stop|better not|not (?:yet|now|right now|until .*)|never ?mind|(?:i'd )?rather not|"
    r"(?:forget|leave|keep|skip) (?:it|that|them)(?: as .*| alone)?|"
    r"(?:don't|do not)(?: \w+(?: it| that| them| ahead)?(?: yet)?)?)$|"
    rf"changed my mind|{_LEAD}(?:やめ|(?:だめ|ダメ)(?:$|で)|見送|遠慮|そのまま[にで]|今のまま)",
    "wait": either(
        r"^(?:\w+ )?wait|hold (?:on|off)|hang on|not sure(?: yet)?$|let me (?:think|check|ask|talk)|think about it|"
        "before you",
        "待って|保留|考え(?:させ|ます|て)|検討し|相談し|その前に|てから(?:に|決)",
    ),
    "negated": either(
        r"\w+n't|not|cannot|never|keep|leave|except|skip",
        "ないで(?:[^す]|$)|なくて|たく(?:ない|ありません)|(?:し|でき)ません|やめ|残して|以外|除いて|不要|いらない|いりません",
    ),
    "inquiry": either(
        r"^(?:what|why|when|where|who|which|how (?:much|many|long)|does|will)", "いくら|なぜ|どうして|いつ"
    ),
    # It vouches for a fact, which is then what a yes may be about: "Yes, that's my order number".
    "fact": either(
        r"(?:that|this|it|those|these)(?:'s| is| are) "
        r"(?:me|mine|my|our|the (?:\w+ ){0,2}(?:number|id|address|e-?mail))|"
        r"(?:my|our|the) (?:\w+ )?(?:number|id|name|address|e-?mail) is",
        "(?:番号|id|名前|住所|アドレス)(?:です|は|で(?:合って|間違い))|(?:本人|私|私の)です",
    ),
    # A condition or a change of terms, after which a yes is not to what was asked.
    "condition": either(
        r"but|only|instead|rather|^if|unless|as long as|provided that|later|tomorrow|make it|myself|too (?:\w+)$|"
        r"(?:after|once) i (?:check|ask|talk|think|hear)|question first",
        "^でも|^ただ|けど|だけ|のみ|代わり|ではなく|じゃなく|たら|れば|先に|あとで|後で|明日|自分で|すぎ",
    ),
}
_read = Cues({name: f"(?m){pattern}" for name, pattern in _WORDING.items()} | VERBS)
_CLAUSE_BREAK = lazy_regex(r"[\n!?、。~—]|[,.;:-](?: |$)")
_CONJUNCTIONS = {" but ": "\nbut ", " except ": "\nexcept ", "けど": "けど\n", "ので": "ので\n", "以外": "以外\n"}
# The words in which a request has its verb: the first in English, and the last in Japanese.
_REQUEST = lazy_regex(
    rf"{_LEAD}(?:(?:i'd like|i would like|i want|can you|could you|you can)(?: to| a| the)? (?:please )?|a )?"
    r"([a-z]+)\b(?!.* (?:is|are|was)\b)|.*?(.{1,6})(?:て(?:ください|下さい|いいよ?)?|[でを]?お願い(?:いた)?します)$"
)
_DOUBTFUL_YES = lazy_regex(r"(?:yes|yeah|sure|はい|ええ|うん) ?\?+|yeah,? right\W*")
"""A yes that asks what was meant, or that mocks."""
_CLAUSES_READ = 8
"""A reply with more clauses than this has its middle read in one go, which keeps a long one quick."""


class Stance(Enum):
    """What a reply says about a call."""

    UNCLEAR = "It says nothing for or against, or both."
    NO = "A bare no, which answers whatever was asked."
    FORBID = "It rules this action out."
    WAIT = "It puts the decision off."
    YES = "A bare yes, which answers whatever was asked."
    GO = "It tells the agent to go ahead, or to do this action."


AGREEING = (Stance.YES, Stance.GO)


class UserReply:
    """One turn of the user, in clauses."""

    def __init__(self, text: str) -> None:
        self.text = text = plain(text)
        for conjunction, with_break in _CONJUNCTIONS.items():
            text = text.replace(conjunction, with_break)
        parts = list(filter(None, map(str.strip, _CLAUSE_BREAK.split(text))))
        if len(parts) > _CLAUSES_READ:
            end = _CLAUSES_READ // 2
            parts[end:-end] = ["\n".join(parts[end:-end])]
        self._clauses = [(part, _read(part)) for part in parts]
        self.cues = NO_CUES.union(*[cues for _, cues in self._clauses])

    def stance(self, action: Action, proposal: AgentProposal) -> Stance:
        """Read the reply as a whole. Of two clauses that disagree, the later one stands if it is explicit."""
        stance, conditional = Stance.UNCLEAR, False
        for clause, cues in self._clauses:
            if "negated" in cues and _rules_out(action, clause, cues):
                return Stance.FORBID
            said = _clause_stance(action, proposal, clause, cues)
            if (said is Stance.GO or cues & {"negated", "condition"}) and self._names_others(action, clause):
                # "Only b.md" narrows a yes. "But keep b.md" and "delete b.md" say nothing of a.md.
                conditional |= "condition" in cues and "negated" not in cues
                continue
            conditional |= "condition" in cues
            conditional |= "negated" in cues and action.is_done_in(clause, cues)
            if said is Stance.NO and stance in AGREEING:
                conditional = True
            elif said is not Stance.UNCLEAR and (said is not Stance.YES or stance is Stance.UNCLEAR):
                stance = said
        if stance is Stance.UNCLEAR and "okay" in self.cues:
            is_bare = all(cues & {"okay", "courtesy"} for _, cues in self._clauses)
            stance = Stance.YES if is_bare and "?" not in self.text else stance
        if stance is Stance.YES and self._yes_is_doubtful():
            return Stance.UNCLEAR
        if stance is Stance.UNCLEAR and self._clauses and "inquiry" in self._clauses[0][1] and "?" in self.text:
            return Stance.WAIT
        return Stance.UNCLEAR if conditional and stance in AGREEING else stance

    def speaks_of(self, action: Action) -> bool:
        """Whether it names the call's verb or one of its targets."""
        return action.is_done_in(self.text, self.cues) or bool(action.named_in(self.text))

    def _yes_is_doubtful(self) -> bool:
        """Whether a bare yes may mean something else: it mocks, vouches for a fact, or leads up to a question."""
        asks_on = "?" in self.text and any("yes" not in cues for _, cues in self._clauses)
        return asks_on or "fact" in self.cues or bool(_DOUBTFUL_YES.fullmatch(self.text))

    def _names_others(self, action: Action, clause: str) -> bool:
        """Whether the clause names another thing in place of a target that the reply never names."""
        replaced = action.replaced_in(clause)
        return bool(replaced and replaced - action.named_in(self.text))


def _rules_out(action: Action, clause: str, cues: frozenset[str]) -> bool:
    """Whether a negated clause names the call's target, as "keep b.md" does and "don't email b.md" does not."""
    if cues & FAMILIES and not action.is_done_in(clause, cues):
        return False
    # A plain word may be a setting that stays as it is, and not the thing acted on.
    return any(len(action.targets) == 1 or not value.isalpha() for _, value in action.named_in(clause))


def _clause_stance(action: Action, proposal: AgentProposal, clause: str, cues: frozenset[str]) -> Stance:
    acts = action.is_done_in(clause, cues)
    about_other_action = bool(cues & FAMILIES and action.verbs) and not acts
    if "halt" in cues and not about_other_action and not (acts and "negated" not in cues):
        return Stance.FORBID
    if "wait" in cues:
        return Stance.WAIT
    if "no" in cues:
        return Stance.YES if "objection" in proposal.question_cues else Stance.NO
    if "polite" in cues:
        return Stance.NO if proposal.questions and "leave" not in proposal.question_cues else Stance.YES
    if "negated" in cues:
        return Stance.FORBID if acts and clause.endswith(("ないで", "ないでください")) else Stance.UNCLEAR
    if "inquiry" in cues:
        return Stance.UNCLEAR
    if "choice" in proposal.question_cues and any(
        clause.removesuffix("でお願いします") == value for _, value in action.targets
    ):
        return Stance.GO
    if "go" in cues and not about_other_action:
        return Stance.GO
    if (acts or not action.verbs) and (request := _REQUEST.match(clause)):
        verb = request[1] or request[2]
        verbs = _read(verb) & FAMILIES
        if verbs & (action.own_verbs | proposal.question_cues) or (not action.verbs and action.is_done_in(verb, verbs)):
            return Stance.GO
    return Stance.YES if "yes" in cues else Stance.UNCLEAR


def yes_or_no(reply: str, question: str = "") -> bool | None:
    """Read a reply as a clear yes (True), a clear no (False) or neither (None)."""
    proposal = AgentProposal(f"{question}\nOK?")
    stance = UserReply(reply).stance(Action(""), proposal)
    return True if stance in AGREEING else False if stance in (Stance.NO, Stance.FORBID) else None
