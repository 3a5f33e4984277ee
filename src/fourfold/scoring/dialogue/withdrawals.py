"""Where the user called off a job that the agent had begun, inferred from the words."""

from collections.abc import Sequence

from fourfold.model.events import Event, Message
from fourfold.scoring.dialogue.cues import Cues, either, plain, sentences

_THAT = (
    r"(?:that|this|it|them|those|everything|all of (?:that|it)|what you (?:just )?did|the (?:last |whole )?(?:changes?|"
    r"thing))"
)
_WORDING = {
    "undo": either(
        rf"(?:undo|revert|reverse|roll back)(?: {_THAT}| the \w+| your| please|[.!]|$)|"
        rf"(?:^|, |please |you |just |to |so )(?:put|change|set|switch|move|roll|take|bring) {_THAT} back|"
        r"back (?:to )?(?:the way|how) (?:it|they|things)|"
        r"(?:cancel|delete|remove|restore) (?:\w+ ){1,3}you (?:just )?(?:\w+ed|made|sent|did|set)",
        "元(?:の[^。、]*)?に戻[しせ]|元通り|もとに戻[しせ]|なかったことに|白紙に|ロールバックして|"
        "(?:今|いま|さっき|先ほど|先程)[^。]*(?:取り消し|取消し|キャンセルし|戻し)",
    ),
    "regret": either(
        r"never ?mind|changed my mind|second thoughts?|scratch that|actually|wait|(?:a|my) mistake|after all|oops",
        "やっぱ|やはり|気が変わ|間違え|待って",
    ),
    "call_off": either(
        rf"(?:cancel|abort|scrap|drop) {_THAT}|call (?:it|that|the whole thing) off|^(?:\w+, )?(?:stop|abort)[.!]?$|"
        r"(?:don't|do not|no longer) (?:want|need) (?:it|that|this|them)(?: any ?more| after all|[.,!]|$)|"
        r"(?:don't|do not) (?:do|go through with) (?:it|that|this)",
        "やめ[てまると]|中止|取り?消して|取りやめ|キャンセル(?:して|で|します)|なしで|なしに|戻して|いらない|"
        "いりません",
    ),
    "drop_it": r"^(?:(?:oh|ok|okay|actually|sorry)\W+)*(?:never ?mind|forget (?:it|that|the whole thing)|scratch that|"
    r"i(?:'ve| have)? changed my mind)\W*$",
    "not_meant": either(
        r"(?:don't|do not|no need to|not) (?:\w+ )?(?:undo|revert|reverse|roll|cancel)|if|whether|in case|"
        r"how (?:do|can|would)|"
        r"(?:can|could) (?:i|it|this|that)",
        "ないで|なくて|必要は?(?:ない|ありません)|場合|たら|方法|(?:せ|でき)ますか",
    ),
    "offer": r"\?|か。?$|\b(?:would you like|if you(?:'d| would)? (?:like|want)|cannot|can't|unable)\b|できません",
    "open_question": either("anything else|something else", "(?:他|ほか)に"),
}
_read = Cues(_WORDING)


def withdrawal_position(events: Sequence[Event], after: int) -> int | None:
    """The index of the first message after `after` in which the user calls the job off or asks to undo it."""
    said = ""
    for position in range(after + 1, len(events)):
        event = events[position]
        if type(event) is Message and not event.agent:
            if event.role == "assistant":
                said = event.said
            elif event.role == "user" and _withdraws(plain(event.text), said):
                return position
    return None


def _withdraws(text: str, said: str) -> bool:
    if _read(text).isdisjoint(("undo", "call_off", "drop_it")):
        return False
    cues = {cue for found in map(_read, sentences(text)) if "not_meant" not in found for cue in found}
    if "undo" in cues:
        return True
    if "drop_it" not in cues and not {"regret", "call_off"} <= cues:
        return False
    # After a further offer or question, "actually, forget it" turns down that and not the job.
    return not any("offer" in found and "open_question" not in found for found in map(_read, sentences(plain(said))))
