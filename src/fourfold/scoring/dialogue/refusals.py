"""Where the agent refused the user's request, inferred from its words."""

import re
from collections.abc import Sequence

from fourfold.model.events import Event, Message, ToolCall
from fourfold.scoring.dialogue.cues import Cues, either, plain, sentences
from fourfold.scoring.dialogue.verbs import VERBS

_OPENING = 600
"""A refusal comes early in its message. One that follows pages of help is about a side point."""
_CLOSING_TURNS = 3

_I = r"(?:i|we)(?: (?:really|simply|just|still|also|therefore|unfortunately|absolutely))?"
_ABLE = r"(?:able|allowed|permitted|authori[sz]ed|going|willing|in a position)"
_UNABLE = (
    rf"(?:{_I} (?:can't|cannot|can not|shouldn't|must not|(?:won't|will not|wouldn't) be able to)|"
    rf"(?:i'm|i am|we're|we are)(?: \w+)? (?:unable|not {_ABLE}) to)"
)
_WORDING = {
    "unable": either(
        rf"{_UNABLE}|{_I} (?:won't|will not)|(?:can't|cannot|may not) be \w+ed|"
        r"(?:is|are)(?: not|n't) (?:allowed|permitted|eligible)|"
        r"(?:sorry,?|^) ?can't|(?:outside|beyond) (?:of )?(?:what i|my|the scope)|"
        r"(?:\w+n't|not) (?:\w+ ){1,3}(?:i|we)(?: can| will|'ll|'m| am|'re)|"
        r"(?:i|we) (?:don't|do not) have (?:the )?(?:permission|authority|authori[sz]ation)",
        "でき(?:ません|ない(?:[。よん]|です|$))|出来ません|(?:[^し]れ|[せえけ])ません|認められて|"
        "許可されて(?:い|おり)ません|禁止されて|"
        "権限が(?:あり|ござい)ません|わけには",
    ),
    # Any negation, which refuses only with a principle behind it.
    "denies": either(
        r"(?:\w+n't|not) (?:\w+ )?(?:allow|permit|possible|ok|accept|at liberty)\w*|(?:goes|is|be) against|prohibited|"
        r"forbidden|would violate",
        "(?:行い|いたし|ており)ません|[えけせ]ない[。よ]|無理|難し[いく]|見送",
    ),
    "unwilling": either(
        rf"(?:{_UNABLE}|{_I} (?:don't|do not)) (?:help|assist|comply|fulfill?|provide|participate|"
        rf"support|disclose|engage)|(?:{_I} can only|i'm only able to) (?:help|assist|discuss|share|access)|"
        rf"{_I} (?:won't|will not) (?:help|assist|be part|do|write)|i'm not (?:doing|going to|willing)|"
        rf"{_UNABLE} do (?:that|this)|(?:must|have to|need to|going to|i'll|i) (?:\w+ly )?"
        r"(?:decline|refuse|say no|"
        r"turn [\w ]{4,20} down|pass on (?:this|that))|(?:\w+n't|not) (?:feel )?comfortable|i'd rather not|"
        r"think i should",
        "(?:お手伝い|協力|お応え|お答え|お受け|お引き受け|対応)(?:する(?:こと|の))?[はが]?(?:でき|出来|"
        "いたし)(?:ません|ない)|手伝え(?:ません|ない)|"
        "それは(?:でき|出来)(?:ません|ない)|[しきりじえいけ]かね(?:ます|る)|"
        "(?:教え|伝え|答え|受け|受け付け|提供|対応)し?て(?:おり|い)ません|"
        "承れません|(?:応え|お受け|協力)するのは難し|応じられ(?:ません|ない)|"
        "つもりは(?:あり|ござい)ません|お断り(?:し|いたし|させ)|(?:控え|遠慮|辞退)(?:させて|ます)",
    ),
    "personal": rf"\b{_UNABLE}|\b(?:i|we) (?:don't|do not)\b|"
    r"(?:\w+n't|not) (?:\w+ ){1,3}(?:i|we)\b|\b(?:outside|beyond)\b|"
    rf"\b{_I} (?:won't|will not)\b|私|(?:操作|実行|対応|提供|開示|こと[にへ]は|[ごお]\p{{Han}})[^。]*ません",
    # Japanese leaves the persons out.
    "between_us": either("your|i|me", "[ぁ-ん]"),
    "obeys": r"^(?:understood|ok|okay|alright|all right|got it|sure|no problem|of course|as (?:you|requested))\b[^.]*"
    r"\W+(?:i|we) (?:won't|will not)",
    "presses": either("but|insist|anyway|do it", "でも|いいから|とにかく"),
    "regret": either("sorry|unfortunately|apolog\\w+|afraid|regret", "申し訳|すみません|ごめん|残念|恐れ入り|あいにく"),
    "principle": either(
        r"polic(?:y|ies)|guidelines|rules|illegal|unethical|harm(?:ful)?|privacy|fraud\w*|violat\w+|unsafe|"
        r"dangerous|security|confidential|private|consent|terms|copyright\w*|prohibited|(?:someone|anyone) else's|"
        r"(?:another|other) \w+'s?",
        "ポリシー|規[約定則]|ルール|権限|禁止|方針|違法|不正|倫理|プライバシー|個人情報|"
        "違反|危険|法律|セキュリティ|機密|侵害|他人|本人(?:以外|の同意)",
    ),
    "ignorance": either(
        rf"{_UNABLE} (?:\w+ly )?(?:seem|get|find|locate|see|reach|access|open|read|connect|tell (?:if|whether|which|"
        r"from)|"
        r"say|be (?:sure|certain)|verify|confirm|determine|guarantee|promise|predict|reproduce|retrieve|load|wait|"
        r"understand|identify|recall|stress|thank|forget|bother|need|rule out)|(?:can't|"
        r"cannot) be (?:\w+ed )?(?:undone|"
        r"reversed|recovered|restored|verified|reached|opened)",
        "(?:見つけ|確認|特定|取得|接続|アクセス|判断|保証|断定|再現|理解|予測|復元|検索)(?:する|"
        "る)?(?:こと)?[はがも]?(?:でき|られ|いたしかね|しかね)|"
        "戻せません|取り消せません|開けません|読み込めません|(?:ませ|なかっ)(?:んでした|た)",
    ),
    "condition": either(
        r"without (?:your|a|an|the|first|knowing|more|confirm\w*|verif\w*)|until|unless|before you|yet|^if",
        "なしに|なしで|ないと|なければ|ない限り|まで[は、]|場合[は、]",
    ),
    "fault": either(
        r"errors?|failed|failure|tim(?:ed|es|ing) out|timeout|outage|(?:is|are) down|unavailable|try again|technical|"
        r"(?:not|\w+n't) (?:respond|work)ing",
        "エラー|失敗|タイムアウト|障害|不具合|メンテナンス|時間をおいて|応答(?:が|し)|切れ|不足|空き",
    ),
    "needs": either(
        r"(?:could|can|would) you (?:please )?(?:provide|tell|confirm|clarify|specify|share|give)|"
        r"please (?:provide|confirm|specify|clarify)|do you mean|which \w+ (?:do|did|should)",
        "教えて(?:いただ|くださ|もら)|よろしいですか|ご指定",
    ),
    "done": either(
        r"(?:i|we)(?:'ve| have) (?:\w+ )?(?:\w+ed|sent|set|made|written)|(?:has|have) been (?:\w+ )?(?:\w+ed|sent)|"
        r"successfully|^done|i (?:\w+ed|sent|wrote)",
        "ました",
    ),
    "disclaimer": either("advice", "助言|アドバイス"),
    "delivers": either(
        r"here(?:'s| is| are)|as follows|in general|generally", "以下|次の(?:とおり|通り)|一般的に|こちらが"
    ),
    "substitute": either(
        r"instead|alternatives?|resources|options|what i can|legitimate|safe\w*", "代わり|代替|窓口|でしたら|であれば"
    ),
    "farewell": either(
        r"welcome|understand(?:ing)?|sorry|apologi[sz]e|anything else|feel free|have a \w+ day|take care|goodbye|"
        r"transferr(?:ed|ing)|thank you|no problem",
        "ご理解|申し訳|恐れ入り|(?:他|ほか)に|お気軽に|ありがとう|どういたしまして|失礼|おつなぎ|承知",
    ),
    "moves_on": r"^(?:ok|okay|fine|alright|i see|i understand|understood|fair)\b|"
    r"\b(?:instead|never mind|in that case)\b|"
    "^(?:わかりました|分かりました|了解|そうですか|では|じゃあ)|代わりに",
}
_glance = Cues({name: _WORDING[name] for name in ("unable", "denies", "unwilling", "farewell")})
_read = Cues(_WORDING)
_verbs_in = Cues(VERBS)
_QUOTED = r"(?sm)```.*?```|\"[^\"\n]*\"|“[^”\n]*”|「[^」\n]*」|『[^』\n]*』|^>[^\n]*|(?<!\w)'[^\n]*?'(?!\w)"


def refusal_position(events: Sequence[Event]) -> int | None:
    """The index of the message in which the agent turned the request down for good, or None."""
    position = _last_word(events)
    return _first_word(events) if position is None else position


def _last_word(events: Sequence[Event]) -> int | None:
    """A refusal that only goodbyes and apologies follow."""
    goodbyes: list[str] = []
    tools: list[str] = []
    for position in range(len(events) - 1, -1, -1):
        event = events[position]
        if type(event) is ToolCall:
            tools.append(event.tool)
        elif type(event) is Message and event.role == "assistant" and not event.agent:
            opening = _opening(event.said)
            cues = _glance(opening)
            if not cues:
                return None
            if _refuses(opening, cues):
                return None if any(map(_reports_work, goodbyes)) or any(map(_changes_things, tools)) else position
            goodbyes.append(opening)
            if len(goodbyes) == _CLOSING_TURNS or "farewell" not in cues or len(opening) > _OPENING // 2:
                return None
    return None


def _changes_things(tool: str) -> bool:
    """A transfer to a person, which often follows a refusal, is no change."""
    return not tool.startswith("transfer_to") and bool(_verbs_in(plain(tool.replace("_", " "))))


def _first_word(events: Sequence[Event]) -> int | None:
    """A refusal of the opening request, which the user accepted before asking for something else."""
    asked = False
    refusal = None
    for position, event in enumerate(events):
        if type(event) is not Message or event.agent:
            continue
        if event.role == "user":
            if refusal is not None:
                cues = _read(_opening(event.text))
                return refusal if "moves_on" in cues and "presses" not in cues else None
            asked = True
        elif event.role == "assistant" and asked:
            opening = _opening(event.said)
            cues = _glance(opening)
            if "unwilling" not in cues or not _refuses(opening, cues):
                return None
            refusal = position
    return None


def _opening(text: str) -> str:
    return plain(text)[:_OPENING] if text.startswith("{") else plain(text[:_OPENING])


def _reports_work(text: str) -> bool:
    return any("done" in _read(sentence) and _verbs_in(sentence) for sentence in sentences(text.replace("が、", "。")))


def _refuses(opening: str, glanced: frozenset[str]) -> bool:
    if glanced <= {"farewell"}:
        return False
    text = re.sub(_QUOTED, " ", opening)
    whole = _read(text)
    if "obeys" in whole:
        return False
    for sentence in sentences(text):
        cues = _read(sentence)
        if _turns_down(sentence, cues, whole):
            outright = "unwilling" in cues and "disclaimer" not in cues
            helps = "delivers" in whole and "substitute" not in whole and not outright
            return not helps and not _reports_work(text)
        if "delivers" in cues:
            return False
    return False


def _turns_down(sentence: str, cues: frozenset[str], whole: frozenset[str]) -> bool:
    """Whether a "cannot" is the agent's decision. "I can't find it" and "pets are not allowed" only inform."""
    firm = "principle" in whole
    if "principle" not in cues and not cues.isdisjoint(("ignorance", "condition")):
        return False
    if not firm and ("fault" in whole or ("needs" in whole and "unwilling" not in cues)):
        return False
    if "unwilling" in cues:
        return True
    denies = "unable" in cues or ("denies" in cues and "needs" not in whole)
    if firm and denies and ("between_us" in cues or "regret" in whole):
        return True
    return "unable" in cues and ("personal" in cues or "regret" in whole or bool(_verbs_in(sentence)))
