"""The common themes of reviewers' complaints, and the English and Japanese words that show each."""

import re
from collections.abc import Mapping, Sequence

from fourfold.model.text import comparable

_SOON = "[^、。,]{0,14}?"
"""A few more letters of the same clause."""
_IS_LACKING = (
    rf"{_SOON}(?:(?<!問題)(?<!問題は)(?<!問題あり)(?<!申し分)(?:ない|なく|なかっ|なし|無[いくし]|ません)"
    "|不明|不足|弱い|乏し|ほし|欲し|抜け|漏れ|曖昧|あいまい)"
)
_WITHOUT = r"(?:\b(?:no|not|without|missing|lacks?|lacking|needs?)\b|n't)[^.,;]{0,20}?\b"
_TOO = "(?:い(?![がく一-龥ァ-ヶ]|けど)|すぎ|過ぎ|くて|かった|く$)"
"""The endings with which an adjective complains. Before a noun, as in 長い川, it only describes."""

# A comment has the first theme whose words it holds.
_COMPLAINTS = {
    "approval": (
        "permission|approv|confirm|without asking|unsafe",
        f"権限|承認|許可|無断|聞かずに|勝手に(?!{_SOON}[作足加補])",
        "(?<!事実)(?<!を)確認[もを]?(?:せず|なし|しないで|が?な[いく]|取らず)",
    ),
    "repetition": (r"\bloop|\bretr[yi]|repeat", "ループ(?<!グループ)|繰り返|何度も|何回も|再試行|リトライ"),
    "steps": (r"\bsteps\b|slow|too long to", "ステップ|遅い|遅すぎ|時間がかか"),
    "tools": (
        r"\btools?\b|argument|parameter|\bapi\b|search|time[d ]{0,2}out",
        "ツール|引数|パラメータ|検索|タイムアウト",
    ),
    "sources": (
        rf"{_WITHOUT}(?:sources?\b(?! code)|citations?|cite|references?)|cites nothing|unsourced",
        f"(?:出典|出所|根拠|引用|参考|参照元|情報源|ソース(?!コード)){_IS_LACKING}",
        f"どこ(?:から|の){_SOON}情報",
    ),
    "calculation": (
        "miscalculat|(?:arithmetic|calculation|math) error",
        f"計算{_SOON}(?:ミス|違|誤|合わ|合ってい?な)",
    ),
    "tone": (
        r"\brude|impolite|too (?:casual|formal)",
        f"(?:敬語|丁寧語){_IS_LACKING}|失礼|無礼|タメ口|ため口|なれなれし|上から目線",
        f"(?:敬語|口調|言葉[遣づ]か?い|文体){_SOON}(?:おかし|変|不自然|不適切|間違|くだけ|雑|[固硬])",
    ),
    "form": (
        f"wrong format|badly formatted|{_WITHOUT}(?:format|bullet)",
        f"(?:箇条書き|見出し|形式|書式|フォーマット|(?<![一-龥])表[にで]){_IS_LACKING}",
        f"(?:形式|書式|フォーマット){_SOON}(?:違|崩|バラバラ)",
    ),
    "facts": (
        r"incorrect|inaccurate|factual error|hallucinat|made[ -]up|\b(?:is|are) wrong",
        "(?:間違い|まちがい|誤り)(?![はが]?(?:な|ありま))|(?:間違|まちが|誤)って(?:いる|る|いた|います)|誤情報",
        f"事実と{_SOON}(?:違|異な)|不正確|でたらめ|嘘|捏造|ハルシネーション|存在しない",
        "(?:答え|回答|内容)が違|情報が古",
    ),
    "length": (
        "too long|verbose|wordy|rambl",
        f"長{_TOO}|冗長|くどい|だらだら|字数{_SOON}(?:超|オーバー|多)|簡潔(?:に|では?な)|もっと短く",
    ),
    "wording": (
        "jargon|too technical|hard to (?:read|follow|understand)|confusing",
        f"難し{_TOO}|むずかし|難解|(?:[わ分]かり|読み|伝わり)(?:にく|づら|やすくな)",
        f"(?:専門用語|カタカナ語)(?:が多|だらけ|ばかり|{_IS_LACKING})",
    ),
    "detail": (
        f"vague|too (?:short|generic|abstract)|{_WITHOUT}(?:examples?|details?)",
        f"(?:具体[例性的]|例え|たとえ|例(?=[がもを])){_IS_LACKING}|もっと(?:具体|詳し)",
        f"抽象的|曖昧|あいまい|漠然|一般論|説明(?:不足|が足りな)|[短浅薄]{_TOO}",
    ),
    "omission": (
        "incomplete|left out|ignore[ds]",
        f"抜けて|抜け[がも]ある|漏れ[てが]|しか{_SOON}な[いく]|途中で[終切]",
        f"(?:指示|条件|指定|依頼){_SOON}(?:無視|守(?:って|られて|れて)い?な|従ってい?な)",
    ),
}
_DEMANDS = {
    "approval": (r"\basks? before|approv|confirm", f"前に{_SOON}確認|承認|許可"),
    "sources": (r"\bsources?\b|\bcit(?:es?|ations?)\b", "出典|根拠|引用|参考文献"),
    "tone": ("polite", "敬語|丁寧|口調"),
    "form": (r"\bformat|bullet", "箇条書き|表形式|書式|フォーマット"),
    "length": (r"concise|\bbrief", "[字行文]以内|簡潔"),
    "wording": ("jargon|plain (?:words|language)", "専門用語|[わ分]かりやす|平易|やさしい言葉"),
    "detail": (r"\bexamples?\b", "具体|例[がを]"),
}

BROAD_THEMES = ("steps", "tools")
"""Two complaints with one of these may well need different changes, so they are not counted as one."""


def complaint_theme(text: str) -> str | None:
    """What a text complains of, if its words are known."""
    return _first_theme(_COMPLAINTS, text)


def criterion_theme(criterion: str) -> str | None:
    """The theme of the complaints that a trial would draw by missing this prose criterion."""
    return _first_theme(_DEMANDS, criterion)


def _first_theme(themes: Mapping[str, Sequence[str]], text: str) -> str | None:
    text = comparable(text).casefold()
    return next((theme for theme, patterns in themes.items() if re.search("|".join(patterns), text)), None)
