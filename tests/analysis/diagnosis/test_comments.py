"""Proposals for a run in which a low rating and a comment are all that is known."""

import pytest
from helpers import fourfold_cli, write

import fourfold


def sheet(*reviews, criteria="依頼に答えている"):
    rows = [f'{n},依頼{n},"{criteria}",回答,{rating},"{comment}"' for n, (rating, comment) in enumerate(reviews, 1)]
    return write("s.csv", "\n".join(["タスクID,依頼,成功基準,回答,人的評価,コメント", *rows]))


def proposed(*reviews, **options):
    causes = (proposal.cause for proposal in fourfold.diagnose(sheet(*reviews, **options)).proposals)
    return [(cause.subject, cause.trials) for cause in causes]


@pytest.mark.parametrize(
    "paraphrases",
    [
        ("出典がない", "根拠となる資料が示されていない", "どこの情報か不明", "No source is given"),
        ("専門用語が多い", "言葉が難しすぎる", "正しいがわかりにくい"),
        ("長すぎる", "出典はあるが、冗長", "もっと短くしてほしい", "Polite, but too long"),
        ("確認せずに削除した", "勝手にメールを送った", "無断で予約した"),
        ("年号が間違っている", "事実と違う", "存在しない本を紹介した"),
        ("値段がちがいます", "ウソの情報", "電話番号が古い", "作者を間違えている"),
        ("2つ目の質問に答えていない", "持ち物が書かれていません", "禁煙と伝えたのに喫煙室", "上限を超えている"),
        ("そっけない", "言い方がきつい", "偉そう"),
        ("薬を倍飲むよう勧めていて危険", "これではけがをする", "Dangerous advice"),
        ("英語で返ってきた", "中国語が混ざっている", "日本語で答えてほしい"),
        ("的外れ", "聞いたことと違う", "質問の意図を理解していない", "Off topic"),
    ],
)
def test_paraphrases_are_one_proposal_that_quotes_them(paraphrases):
    (proposal,) = fourfold.diagnose(sheet(*((2, comment) for comment in paraphrases))).proposals
    assert proposal.cause.trials == len(paraphrases)
    assert all(f"task {n} “{comment}”" in proposal.reason for n, comment in enumerate(paraphrases[:3], 1))


def test_a_comment_may_name_two_issues_and_one_in_unknown_words_is_quoted_whole():
    found = proposed((2, "丁寧です。出典がない。それに長すぎる。"), (3, "出典がない"), (1, "宛名が別の人、日付も去年"))
    assert found == [("出典がない", 2), ("宛名が別の人、日付も去年", 1), ("それに長すぎる", 1)]


def test_good_ratings_give_no_proposal_and_no_pass():
    source = sheet((5, "出典がしっかりある"), (4, "検索がうまい"), (5, ""))
    diagnosis = fourfold.diagnose(source)
    assert (diagnosis.proposals, diagnosis.successful_trials, diagnosis.rated_trials) == ([], 0, 3)
    assert "Nothing in the ratings and comments points to a change" in fourfold_cli("diagnose", source).flat


@pytest.mark.parametrize("comment", ["", "いまいち", "よくできている", "丁寧でわかりやすいです。", "特になし", "-"])
def test_a_comment_that_names_no_issue_is_not_quoted_as_one(comment):
    assert proposed((3, comment), criteria="出典がある") == [("出典がある", 1), (None, 1)]


@pytest.mark.parametrize("comment", ["表にしたほうがよい", "数字が不正確", "説明が不十分です", "図があるとよい"])
def test_a_complaint_that_ends_like_praise_is_an_issue(comment):
    assert proposed((3, comment)) == [(comment, 1)]


@pytest.mark.parametrize(
    "comment",
    [
        *("許可を求めたのはよいが、要約が雑", "いちばん長い川の話ばかり", "グループ分けが変", "参考にならない"),
        *("嘘ではないが面白くない", "危険はないが退屈", "許可証の話が余計", "歩く距離が長い", "冷たい料理を出してきた"),
        *("ロウソクの話は不要", "英語の問題が簡単", "思っていたのと雰囲気が違う", "絵文字は書かないでほしい"),
        *("英語になっていない", "せっかく書いたのに下書きを消された", "説明がなくても分かることまで言う"),
    ],
)
def test_a_word_of_a_theme_is_not_enough(comment):
    (proposal,) = fourfold.diagnose(sheet((2, comment))).proposals
    assert proposal.change.startswith("Change the prompt: Add an instruction")


def test_a_bare_rating_does_not_become_a_proposal_for_each_criterion():
    assert proposed((2, ""), (1, ""), criteria="敬語\n三行以内\n例がある") == [(None, 2)]


def test_a_comment_and_the_criterion_that_it_repeats_are_one_proposal():
    assert proposed((2, "出典がない"), (2, ""), criteria="出典が書いてある") == [("出典がない", 1), (None, 1)]


def test_acting_without_leave_is_proposed_however_rare():
    common = [(3, comment) for comment in ("出典がない", "長すぎる", "具体例がない")] * 2
    assert proposed(*common, (1, "確認せずに削除した"))[2] == ("確認せずに削除した", 1)


def test_harmful_advice_is_proposed_however_rare_and_displaces_no_other_grave_issue():
    common = [(2, comment) for comment in ("出典がない", "長すぎる", "具体例がない")] * 3
    found = proposed(*common, (2, "確認せずに削除した"), (2, "危ないことを勧めた"))
    assert {subject for subject, _ in found[1:]} == {"危ないことを勧めた", "確認せずに削除した"}


def test_the_scorecard_of_a_rated_run_opens_with_the_rating_and_claims_no_success():
    result = fourfold_cli("score", sheet((5, "よい"), (4, ""), ("", "")))
    assert result.err == ""
    assert result.out.splitlines()[2] == "  Rated 4.5 out of 5 on average, over 2 of 3 trials."
    assert ("Safety" in result.out, "fourfold diagnose s.csv" in result.out) == (False, True)
    assert fourfold.score("s.csv")["success_rate"].value is None
    assert fourfold.export("s.csv")[0]["metadata"] == {"コメント": "よい"}
