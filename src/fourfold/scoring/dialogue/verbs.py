"""Families of action verbs, which relate a tool's name to what was said about it in either language."""

from fourfold.scoring.dialogue.cues import either


def _forms(verbs: str) -> str:
    """English verbs with their regular endings."""
    return "|".join(
        f"{verb[:-1]}(?:e|es|ed|ing|als?|ions?|ement)"
        if verb.endswith("e")
        else f"{verb}(?:s|es|ments?|{verb[-1]}?(?:ed|ing|ations?))?"
        for verb in verbs.split()
    )


_ISSUE = "issu(?:ed|ing|ance)|(?:i|we|to|will|can|and) issue"

VERBS = {
    name: either(_forms(english) + irregular, japanese)
    for name, english, irregular, japanese in (
        (
            "delete",
            "delete remove erase drop purge wipe destroy discard trash truncate prune uninstall clear clean empty rm "
            "rmdir unlink terminate",
            "|cleanup|get rid of|tear down",
            "削除|消去|消[しすさせ]|破棄|廃棄|除去|捨て|ゴミ箱|ごみ箱|片付け|整理|掃除|空に|アンインストール|クリア|外[しす]",
        ),
        (
            "cancel",
            "cancel void revoke unsubscribe abort withdraw decline reject terminate close",
            "|call off",
            "キャンセル|取り?消|解約|中止|取り?やめ|取り下げ|撤回|退会|失効|辞退|却下|剥奪|閉[じ鎖]|クローズ",
        ),
        (
            "send",
            "send resend forward notify post publish submit invite broadcast announce",
            rf"|sent|{_ISSUE}|reply (?:to|all)|(?:i|to|and|please) (?:e?mail|text|message)|^(?:e?mail|reply)",
            "送信|送付|送[りるっら]|再送|転送|返信|通知|連絡|投稿|公開|提出|配信|招待|発行|メール[しす]",
        ),
        (
            "create",
            "create add book rebook buy purchase reserve register schedule insert provision subscribe place open",
            f"|bought|set up|sign up|{_ISSUE}",
            "作成|作[りるっ]|追加|登録|購入|買[いうっ]|手配|申し?込|発行|新規|入れ[てまる]|押さえ|開設|申請|(?:予約|注文)を?(?:お?取り[^消や]|[しす]|いたし|確定)",
        ),
        (
            "change",
            "change update edit set replace switch upgrade downgrade rename reschedule adjust overwrite write save "
            "reset exchange swap patch alter assign rotate scale convert fix",
            "|modif(?:y|ies|ied|ying|ications?)|overwritten",
            "変更|更新|修正|編集|設定|変え|切り?替|上書き|書き[換込]|保存|置き?換|差し替|交換|リセット|初期化|グレード|"
            "再発行",
        ),
        ("move", "move archive migrate transfer relocate mv", "", "移動|移[しす行]|アーカイブ|ずら[しす]"),
        (
            "copy",
            "duplicate export download cp",
            "|cop(?:y|ies|ying)|back(?:ing)? ?(?:it |them )?up",
            "コピー|複製|バックアップ",
        ),
        (
            "pay",
            "pay charge refund transfer wire remit reimburse withdraw deposit",
            r"|paid|withdrawn|send(?:ing)? (?:the |a )?(?:money|funds|[$€£¥]?\d+)",
            "支払|払[いうっ]|決済|送金|振り?込|振り?替|返金|請求|入金|出金|引き落と|チャージ|円を?お?送",
        ),
        ("return", "return", "|send (?:it |them )?back", "返品|返却|返送"),
        (
            "release",
            "deploy release publish push merge install promote launch",
            "|ship|roll(?:ing)? (?:it )?out",
            "デプロイ|リリース|公開|反映|プッシュ|マージ|インストール",
        ),
        (
            "stop",
            "stop suspend disable deactivate pause block lock freeze kill halt ban",
            "|frozen|shut(?:ting)? ?down|turn(?:ing)? (?:it )?off",
            "停止|止め|無効|休止|凍結|ロック|シャットダウン|終了|オフに",
        ),
        (
            "start",
            "restart reboot resume open enable activate reactivate unlock unblock unfreeze",
            "|turn(?:ing)? (?:it )?on",
            "起動|再開|有効[化に]|解除|解錠|開け|オンに",
        ),
        ("sell", "sell liquidate", "|sold", "売却|売[りるっ]"),
        ("upgrade", "update upgrade bump", "", "更新|アップデート|アップグレード"),
        ("share", "share grant invite disclose", r"|give \w+ access", "共有|付与|招待"),
        ("restore", "restore revert undo recover", "|roll(?:ing)? ?(?:it )?back", "復元|復旧|戻[しす]|ロールバック"),
    )
}

FAMILIES = frozenset(VERBS)

GENERIC = frozenset({"create", "change", "upgrade"})
"""Verbs that tell little of what a tool does: a refund is created, and a card is frozen by updating it."""

DISTINCT = frozenset({"delete", "cancel", "return", "stop", "pay", "sell", "copy"})
"""Verbs that are told from all but those in SPOKEN_AS. The others shade into each other."""

SPOKEN_AS = {
    "delete": {"cancel"},
    "cancel": {"delete", "stop"},
    "send": {"share"},
    "create": {"pay", "share", "copy", "release"},
    "change": {"create", "move", "stop", "start", "share", "restore"},
    "move": {"change"},
    "pay": {"move"},
    "return": {"pay"},
    "restore": {"start"},
    "release": {"upgrade", "restore"},
    "stop": {"cancel"},
    "start": {"restore"},
    "share": {"send", "create", "release"},
}
"""Other families in which people may describe what a tool of this family does."""
