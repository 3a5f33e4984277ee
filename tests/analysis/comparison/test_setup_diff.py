"""What two runs' prompts and tools differ in."""

import json

from helpers import call, chat, fourfold_cli, says, write

import fourfold


def run(prompt, *turns, **fields):
    return [chat([{"role": "system", "content": prompt}], *turns, says("Hi"), **fields)]


def diff(base, new):
    (change,) = fourfold.compare(base, new).changes
    return change.diff


def test_only_the_edited_sentences_are_shown():
    base, new = run("Be kind. Never refund. Sign off."), run("Be kind. Refund if asked. Sign off.")
    shown = fourfold_cli("compare", write("a.jsonl", base), write("b.jsonl", new)).flat
    assert "Changes to the prompt - Never refund. + Refund if asked. !" in shown
    assert diff(run("丁寧に。返金しない。"), run("丁寧に。返金する。")) == ["- 返金しない。", "+ 返金する。"]


def test_a_long_edit_stays_short_and_shows_where_it_is():
    removed, added = diff(run("word " * 200 + "never"), run("word " * 200 + "always"))
    assert (removed[-5:], added[-6:], len(added) < 80) == ("never", "always", True)
    (change,) = fourfold.compare(run("Old.\n" * 50), run("New.\n" * 50)).changes
    assert (change.diff, change.diff_lines_left_out) == (["- Old.", "+ New."] * 4, 92)


def test_a_redefined_tool_shows_the_field():
    def tools(kind):
        return [{"name": "find", "parameters": {"type": "object", "properties": {"id": {"type": kind}}}}]

    assert diff(run("Hi", tools=tools("string")), run("Hi", tools=tools("integer"))) == [
        "- find.parameters.properties.id.type: string",
        "+ find.parameters.properties.id.type: integer",
    ]


def test_no_secret_is_quoted():
    key, password = "sk-ant-api03-" + "aB3dE6gH9" * 10, "x7Kq92mZpL41vv"
    tools = [{"name": "login", "description": "Logs in.", "parameters": {"type": "object"}}]
    edited = [tools[0] | {"description": f"Use {key}"}]
    new = run(f"Sign in with {password} now.", call("login", password=password), tools=edited)
    printed = json.dumps(fourfold.compare(run("Sign in.", tools=tools), new).to_dict())
    assert "+ Sign in with" in printed and "+ login.description: Use" in printed
    assert password not in printed and key[:30] not in printed
