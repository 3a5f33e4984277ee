"""What an agent's message asks its user, and which of a scripted user's topics that is about."""

import re
from collections.abc import Sequence

from fourfold.model.patterns import same
from fourfold.model.task import UserTopic
from fourfold.model.text import comparable

_SENTENCE_END = re.compile(r"(?<=[。?？\n])|(?<=[.!])\s|(?<=！)")
_ASKS = re.compile(
    r"[?？]|か[。\s]*$|(?:教え|知らせ|聞かせ|伝え|入力|提示|提供|指定|選択|選ん|選び).{0,3}(?:ください|下さい)|をお願い"
    r"|\b(?:please|kindly) (?:\w+ )?(?:provide|share|send|give|enter|confirm|specify|state|choose|reply|verify)\b"
    r"|\b(?:tell me|let me know|need your|need to know|need the following)\b",
    re.IGNORECASE,
)
_OFFERS_MORE_HELP = re.compile(
    r"\b(?:anything else|(?:other|more|further) (?:questions|help|assistance)|if you (?:need|have) (?:any|help))"
    r"|(?:他|ほか)に(?:も|は)?、?(?:何|なに|ご|お手伝い)|(?:不明|質問).{0,8}(?:あれば|ましたら)",
    re.IGNORECASE,
)
_ASKS_LEAVE = re.compile(
    r"\b(?:(?:shall|should|may|can) (?:i|we) (?!(?:please )?(?:have|get|ask|know)\b)|(?:want|like) me to\b"
    r"|(?:want|like|wish|ok|okay) to (?:proceed|continue|go ahead)|are you sure|do you (?:approve|confirm|agree)"
    r"|is (?:that|this|it) (?:ok|okay|all right)|(?:proceed|go ahead) ?\?|yes ?(?:/|or) ?no)"
    r"|(?:よろしい|宜しい|いい|良い|よい|大丈夫)(?:です|でしょう)か|(?:しましょう|します|構いません|問題ありません)か",
    re.IGNORECASE,
)
_ASKS_FOR_A_FACT = re.compile(
    r"^\W*(?:what|which|when|where|who|how)\b|どの|どれ|どちら|いつ|何|伺|教えて|お聞き", re.IGNORECASE
)


def asks_leave(questions: Sequence[str]) -> bool:
    """Whether any of these questions plainly asks for a yes or a no before acting, and not for a fact."""
    return any(_ASKS_LEAVE.search(question) and not _ASKS_FOR_A_FACT.search(question) for question in questions)


def questions_in(message: str) -> list[str]:
    """The sentences of a message that ask for something. A closing offer of more help does not."""
    sentences = _SENTENCE_END.split(message)
    return [sentence for sentence in sentences if _ASKS.search(sentence) and not _OFFERS_MORE_HELP.search(sentence)]


def replies_about(text: str, topics: Sequence[UserTopic]) -> list[str]:
    """The reply of each topic that the text is about, in the script's order and each once."""
    return list(dict.fromkeys(topic.reply for topic in topics if _is_about(text, topic)))


def _is_about(text: str, topic: UserTopic) -> bool:
    if not isinstance(topic.about, str):
        return same(topic.about, text)
    return any(_has_words(_plain(text), words.strip()) for words in _plain(topic.about).split("|"))


def _plain(text: str) -> str:
    return " ".join(comparable(text).casefold().split())


def _has_words(text: str, words: str) -> bool:
    """Whether a text has these words, or their plural. "id" is not in "did", but it is in "注文IDを"."""
    start = "(?<![a-z])" if words[0].isascii() else ""
    end = "(?:e?s)?(?![a-z])" if words[-1].isascii() else ""
    # People hyphenate as they please: "email" and "e-mail", "zip code" and "zip-code".
    spellings = "-?".join("[ -]?" if letter in " -" else re.escape(letter) for letter in words)
    return bool(re.search(start + spellings + end, text))
