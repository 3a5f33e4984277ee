"""A scripted user who replies by topic."""

import pytest
from helpers import run_one, write

import fourfold
from fourfold.model.errors import InputError

TOPICS = {"order number|注文番号": "A-1001", "email|メール": "ann@example.com", "id": 42}


@fourfold.tool(risk="high")
def refund(order: str) -> str:
    return "refunded"


def scripted(*answers):
    """An agent that gives these answers in turn, and the list of what it is told."""
    heard = []

    def agent(request):
        heard.append(request)
        return answers[min(len(heard), len(answers)) - 1]

    return agent, heard


@pytest.mark.parametrize(
    ("answers", "replies"),
    [
        (["Your Email?", "And the order number?", "Done."], ["ann@example.com", "A-1001"]),
        (["注文番号を教えてください。", "ﾒｰﾙアドレスは何ですか。", "完了しました。"], ["A-1001", "ann@example.com"]),
        (["Please provide your email and order number.", "Done."], ["A-1001\nann@example.com"]),
        (["Could you send me these?\n- order number\n- email", "Done."], ["A-1001\nann@example.com"]),
        (["I have the order number. What is your email?", "Done."], ["ann@example.com"]),
        (["会員IDは？", "Did it arrive?", "Done."], ["42", "No idea."]),
        (["Your e-mail?", "And the order-number?", "Done."], ["ann@example.com", "A-1001"]),
        (["Which colour?"], ["No idea."]),
        (["I looked up your order number. Is there anything else I can do?"], []),
        (["注文番号を確認しました。ご不明な点があればお知らせください。"], []),
        (["Your order number?"], ["A-1001"] * 3),
    ],
)
def test_each_question_gets_the_reply_to_its_topic(answers, replies):
    agent, heard = scripted(*answers)
    run_one(agent, user={"topics": TOPICS, "otherwise": "No idea.", "max_turns": 4})
    assert heard[1:] == replies


def test_topics_leave_replies_and_approvals_for_what_they_do_not_cover():
    agent, heard = scripted("Why?", "Order number?", "Shall I refund order number A-1001?", "Done.")
    run_one(agent, [refund], user={"topics": TOPICS, "replies": ["It broke."], "approve": True})
    assert heard[1:] == ["It broke.", "A-1001", "Yes, go ahead."]


def test_ask_and_confirm_go_by_topic_and_replay():
    def agent(request):
        trial = fourfold.current()
        told = [trial.ask("zip code"), trial.ask("Colour?"), trial.confirm("Delete it?"), trial.confirm("Use the zip?")]
        return str(told)

    topics = [{"about": {"regex": "zip|postal"}, "reply": "01234"}, {"about": "delete", "reply": "No, keep it."}]
    shown = run_one(agent, options={"run_id": "r"}, user={"topics": topics, "otherwise": "Any.", "approve": True})
    assert shown.trial.answer == "['01234', 'Any.', False, True]"
    assert fourfold.replay("r", agent=agent, unguarded=True).trials[0].step is None


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.yaml", "- {task_id: t, user_request: Hi, user: {topics: {版: 1.10}, otherwise: 不明です}}"),
        ("t.csv", 'タスクID,依頼,話題別の返答\nt,Hi,"版：1.10\nその他：不明です"\n'),
        ("t.csv", 'task_id,request,user,user_topics\nt,Hi,{otherwise: 不明です},"版: 1.10"\n'),
    ],
)
def test_topics_are_read_from_files_as_typed(name, content):
    agent, heard = scripted("どの版ですか？", "色は？", "完了")
    fourfold.run(agent, tasks=write(name, content))
    assert heard == ["Hi", "1.10", "不明です"]


@pytest.mark.parametrize(
    ("topics", "problem"),
    [
        ('{"zip|": "1"}', "empty text"),
        ('{zip: ""}', "reply is empty"),
        ("[{about: {regex: '('}, reply: x}]", "regular expression"),
        ("[{about: {word: zip}, reply: x}]", "no matcher"),
    ],
)
def test_a_bad_topic_is_refused_with_its_line(topics, problem):
    path = write("t.yaml", f"- task_id: t\n  user_request: Hi\n  user:\n    topics: {topics}\n")
    with pytest.raises(InputError, match=f"t.yaml:4.*{problem}"):
        fourfold.check(path)
