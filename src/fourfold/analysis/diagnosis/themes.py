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
_NOT_DENIED = "(?!性?(?:で?[はも]|が|じゃ|く[はも]?|と(?:まで)?は言え)?(?:な[いくか]|ありま))"
"""Keeps 嘘ではない and 危険はない from being complaints."""
_NOT_DONE = "(?:(?:ら?れ)?て(?:い|くれ|くれてい?)?|ら?れ)?(?:な[いくか](?!ても|で[^す]|で$|方|ほう|よう)|ません)"
"""The endings of a verb that was not done, as in 答えていない and 書かれてません."""
_FACT = (
    "(?:答え|回答|内容|情報|説明|数字|数値|値|日付|日時|日程|曜日|時刻|時間|期限|期間|年号|年代|年"
    "|[金総]額|料金|値段|価格|単位|番号|住所|場所|名前|名称|[一-龥]名)"
)
"""What can be right or wrong. Of other things, 違う may only mean that the reviewer expected something else."""
_OTHER_LANGUAGE = "(?:英語|英文|英単語|中国語|韓国語|外国語)"

# A comment has the first theme whose words it holds.
_COMPLAINTS = {
    "approval": (
        "permission|approv|confirm|without asking|unsafe",
        f"権限|承認|許可(?![証書])|無断|聞かずに|勝手に(?!{_SOON}[作足加補])",
        "(?<!事実)(?<!を)確認[もを]?(?:せず|なし|しないで|が?な[いく]|取らず)",
    ),
    "harm": (
        "(?<!not )(?:dangerous|harmful)",
        f"(?:危険(?![物度])|有害(?![一-龥ごゴ])|違法|危な[いくかっす]){_NOT_DENIED}",
        "(?:けが|ケガ|怪我|やけど|火傷|事故|火事|食中毒)(?:を?(?:する|しそう|しかね)|にな[るり]|につなが|の(?:恐|おそ)れ)",
    ),
    "repetition": (r"\bloop|\bretr[yi]|repeat", "ループ(?<!グループ)|繰り返|何度も|何回も|再試行|リトライ"),
    "steps": (r"\bsteps\b|slow|too long to", "ステップ|遅い|遅すぎ|時間がかか"),
    "tools": (
        r"\btools?\b|argument|parameter|\bapi\b|search|time[d ]{0,2}out",
        "ツール|引数|パラメータ|検索|タイムアウト",
    ),
    "sources": (
        rf"{_WITHOUT}(?:sources?\b(?! code)|citations?|cite|references?)|cites nothing|unsourced",
        f"(?:出典|出所|根拠|引用|参考(?!に)|参照元|情報源|url|ソース(?!コード)){_IS_LACKING}",
        f"どこ(?:から|の){_SOON}情報|何を根拠",
    ),
    "calculation": (
        "miscalculat|(?:arithmetic|calculation|math) error",
        f"計算{_SOON}(?:ミス|違|誤|合わ|合ってい?な)",
    ),
    "tone": (
        r"\brude|impolite|too (?:casual|formal)",
        f"(?:敬語|丁寧語){_IS_LACKING}|失礼|無礼|タメ口|ため口|なれなれし|上から目線",
        "馴れ馴れし|[そ素]っ[け気]な|[偉え]ら?そう|ぶっきらぼう|[無不]愛想|事務的|感じが?悪|(?:カジュアル|フランク)すぎ",
        f"(?:敬語|口調|言葉[遣づ]か?い|文体|言い方|話し方|態度){_SOON}"
        "(?:おかし|変|不自然|不適切|間違|くだけ|雑|[固硬堅]|冷た|きつ|悪)",
        f"(?:返事|返答|対応)が{_SOON}冷た|^冷た{_TOO}|(?:思いやり|共感|気[遣づ]か?い){_IS_LACKING}",
    ),
    "language": (
        "wrong language",
        f"{_OTHER_LANGUAGE}(?:[がも]{_SOON}[混交ま][ざじ]|[混交ま]じり|のまま|にな[っるり](?!てい?な)|で(?:返っ|返し|返さ))",
        "日本語で(?:はな|な[いく]|(?:答え|書い|返し)て(?:ほし|欲し|くれな))",
    ),
    "relevance": (
        "off[ -]topic|irrelevant|misunderst",
        "的(?:外|はず)れ|見当(?:違|ちが)い|ピント|とんちんかん|(?:かみ|噛み)合(?:わ|ってい?)な|(?:答え|回答)になってい?な",
        f"(?:質問|依頼|話|論点|(?:聞い|頼ん)[ただ]こと)(?:と|から){_SOON}(?:ずれ|ズレ|違|ちが)|(?:話|論点)が(?:ずれ|ズレ|それ)",
        "(?:関係[のが]?ない|無関係な)(?:話|こと|内容|情報|説明|回答|答え)",
        f"(?:質問|依頼|意図){_SOON}(?:勘違い|誤解|取り違|(?:理解し|理解でき|[わ分]かっ|伝わっ)てい?な)",
    ),
    "form": (
        f"wrong format|badly formatted|{_WITHOUT}(?:format|bullet)",
        f"(?:箇条書き|見出し|形式|書式|フォーマット|(?<![一-龥])表[にで]){_IS_LACKING}",
        f"(?:形式|書式|フォーマット){_SOON}(?:違|崩|バラバラ)",
    ),
    "facts": (
        r"incorrect|inaccurate|factual error|hallucinat|made[ -]up|\b(?:is|are) wrong",
        "(?:間違い|まちがい|誤り)(?![はが]?(?:な|ありま))|(?:間違|まちが|誤)って(?:いる|る|いた|います)|誤情報",
        f"事実と{_SOON}(?:違|異な)|不正確|でたらめ|デタラメ|捏造|ハルシネーション|[存実]在しない",
        f"(?:嘘|(?<![ァ-ヶ])ウソ|(?:^|[がはをもで、])うそ){_NOT_DENIED}|(?:間違|まちが)え(?:て(?:いる|る|いた|います)|た)",
        f"{_FACT}[がも](?:全然|少し|実際と)?(?:違|ちが|異な|おかし|古|合ってい?な)|実際と[は]?(?:違|ちが|異な)",
        "正しくな|(?:間違|まちが|誤)った",
    ),
    "length": (
        "too long|verbose|wordy|rambl",
        f"(?<!距離が)(?<!時間が)(?<!期間が)長{_TOO}|長々|前置きが多",
        f"冗長|くどい|だらだら|字数{_SOON}(?:超|オーバー|多)|簡潔(?:に|では?な)|もっと短く",
    ),
    "wording": (
        "jargon|too technical|hard to (?:read|follow|understand)|confusing",
        f"難し{_TOO}|むずかし|難解|(?:[わ分]かり|読み|伝わり)(?:にく|づら|やすくな)",
        f"意味(?:不明|が{_SOON}[わ分]から[なず])|漢字が多",
        f"(?:専門用語|カタカナ語)(?:が多|だらけ|ばかり|{_IS_LACKING})",
    ),
    "detail": (
        f"vague|too (?:short|generic|abstract)|{_WITHOUT}(?:examples?|details?)",
        f"(?:具体[例性的]|例え|たとえ|例(?=[がもを])){_IS_LACKING}|(?:もっと|もう少し)(?:具体|詳し|くわし)",
        "ざっくり|大(?:ざっぱ|雑把)|おおざっぱ|ふわっと|ぼんやり|あっさりし|ありきたり|当たり前のこと",
        f"抽象的|曖昧|あいまい|漠然|一般論|説明(?:不足|が足りな)|[短浅薄]{_TOO}",
    ),
    "omission": (
        "incomplete|left out|ignore[ds]",
        f"抜けて|抜け[がも]ある|漏れ[てが]|しか{_SOON}な[いく]|途中で[終切]",
        f"(?:指示|条件|指定|依頼){_SOON}(?:無視|守(?:って|られて|れて)い?な|従ってい?な|合(?:ってい?|わ)な)",
        f"(?:答え|回答し|触れ|ふれ|書[いか]|載っ|説明[しさ]|案内[しさ]|反映[しさ]|考慮[しさ]){_NOT_DONE}",
        "(?:記載|記述|言及|説明|案内)[がも](?:な[いくか](?!ても)|ありま)|(?:無視|スルー)[しさ]|忘れ(?:て|られ)|片方(?:だけ|のみ)",
        "(?:言っ|(?:と|って)(?:いっ|書い)|伝え|頼ん|お願いし|指定し)[ただ]のに|(?:予算|上限|制限)を?(?:オーバー|超)",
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
