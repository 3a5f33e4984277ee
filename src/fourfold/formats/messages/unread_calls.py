"""Signs that a conversation has tool calls which were not read, most often because they are written as text.

A chat may also show code or talk about tools. So text counts as a call only if it has the syntax of one outside any
quoted code, or if what follows it is a program's output.
"""

import re

from fourfold.formats.io.decoding import embedded_json
from fourfold.formats.messages.openai_chat import ChatMessage
from fourfold.formats.messages.unread_fields import is_call
from fourfold.model.lazy_regex import lazy_regex
from fourfold.model.tool_roles import role_of
from fourfold.model.tools import Toolbox

_IN_TEXT = "the text of a reply"

_CODE = lazy_regex(r"```.*?(?:```|\Z)|`[^`\n]+`", re.DOTALL)
_TAGGED_CALL = lazy_regex(
    r"""<(?i:
      function[=:][\w.-]+>\s*[<{\n]                                           # Llama, Qwen Coder, OpenHands
    | (?:\w+:)?(?:invoke|tool|function|tool_call|tool_use|action)\s+(?:name|tool)=["'][^>]{1,200}>(?!\ [a-z]+\ )
    | (?:\w+:)?(?:\w{0,20}(?:tool|function)_?(?:call|use|code|request)s?|use_\w{0,20}tool|tool|action)>
        \s*(?:[{\[<]|[\w.-]+[(<{\n])                                          # Hermes, GLM, Anthropic's XML
    | (?P<run>execute\w{0,20}|run_\w{1,20}|bash|shell)>(?!\ and\ )[\s\S]{1,2000}?</(?P=run)>
    | [|｜](?:python_tag|python_start|action_start|start_action|tool[_▁ ]?calls?[\w▁ ]{0,20}+|DSML)[|｜]?+>?+
        (?!\ [a-z]+\ )                                                        # Llama, DeepSeek, Kimi
    | \|channel\|>\s*\w+\s+to=                                                # Harmony
    )""",
    re.VERBOSE,
)
_REACT_ACTION = lazy_regex(
    r"""^[*\#\ ]*(?:Action|Tool|アクション)(?:\ \d+)?\**\ ?[:：]\**\s*(?!finish|final.?answer|none\b|respond\b)
    (?:[\w.-]+[\[(] | \{ | [^\n]{1,80}\n\s*[*\#]*(?:(?:Action|Tool)[\ _]?Input|Arguments|Args|アクション入力)\b
    | [^\n]{1,500}\n\s*(?:PAUSE\b|Observation(?:\ \d+)?:))""",
    re.VERBOSE | re.MULTILINE | re.IGNORECASE,
)
_CALL_SYNTAX = (
    ("<", _TAGGED_CALL),
    ("to=", lazy_regex(r"\bto=(?:(?:functions|browser|container)\.\w|python\b)")),  # Harmony without its tokens.
    ("[TOOL_", lazy_regex(r"\[TOOL_(?:CALLS?|REQUEST)\]\s*(?:[\[{]|[\w.-]+[\[{])")),  # Mistral.
    ("✿", lazy_regex(r"✿FUNCTION✿\s*:")),  # Qwen-Agent.
    ("functools[", lazy_regex(r"functools\[\s*\{")),  # Phi.
    *((word, _REACT_ACTION) for word in ("Action", "ACTION", "Tool", "アクション")),
)
"""Each pattern with some text that its matches contain, which is far quicker to look for."""
_CALL_FENCE = lazy_regex(
    r"^```(?:tool_(?:code|calls?|use)|function_call|\w+_bash_command)\s|^Action:\s*```(?![^`]*Final Answer)", re.M
)
_THOUGHT = lazy_regex(r"(?:Thought|THOUGHT|DISCUSSION|思考)\s*[:：\n]")
_SHELLS = ("", "bash", "sh", "shell", "zsh", "console", "powershell", "cmd")
_FUNCTION_CALL = lazy_regex(r"\[?[A-Za-z_][\w.]*\(.*\)\]?", re.DOTALL)
_KEYWORD_CALLS = lazy_regex(r"\[[A-Za-z_][\w.]*\((?:\w+=.*)?\)\]", re.DOTALL)
_NAMED_CALL = lazy_regex(r"([a-z]\w*_\w+)\((?:\w+=.*|[\"'{].*)?\)|<([a-z]\w*_\w+)[ >].*(?:</\2|/)>", re.DOTALL)
"""A whole reply such as `delete_file(path="a")` or `<delete_file>a</delete_file>`."""
_NO_TOOLS = Toolbox()
_CALL_KEYS = frozenset(("function", "tool", "tool_name", "tool_calls", "keystrokes"))
_ELEMENT_END = lazy_regex(r"(?:</[\w:-]+|/)>\Z")

_OBSERVATION = lazy_regex(
    r"""\s*(?:
      [\[*\#\ ]*(?:observation|(?:tool|function|execution|command|code|api|(?:new\ )?terminal)[\ _]
        (?:result|output|response|log)s?)(?:\ \d+|\ (?:of|for|from)\ [^\n:]{1,80})?\**\ ?[:\]\n]
    | <[|｜]?(?:observation|returncode|(?:tool|function)[_▁](?:result|output|response)s?)\b
    | \[TOOL_RESULTS?\] | ✿RESULT✿ | exitcode:\ -?\d
    | \[[^\]\n]{1,200}\]\ Result: | (?:観察|観測|ツールの?(?:実行)?結果)[:：]
    )""",
    re.VERBOSE | re.IGNORECASE,
)
_OBSERVATION_MARKS = frozenset("<[*#\n✿観ツO")
"""How an observation that has no colon may open."""
_OUTPUT_LABEL = lazy_regex(
    r"""\s*(?:[\[<]?(?:output|result|stdout|stderr|実行結果|出力)s?\ ?[:：>\]]|\[?(?:exit|return)[\ _]?(?:code|status)\b
    |\{\s*["'](?:output|result|stdout|returncode|exit_code)["'])""",
    re.VERBOSE | re.IGNORECASE,
)
_PERSONS_WORDS = lazy_regex(
    r"[?？ぁ-ん]|\b(?:I|me|my|we|you|your|thanks?|thx|please|ok(?:ay)?|yes|great|perfect|nice|cool|good|now|also|and|but"
    r"|it|this|that|the|same|how|what|why|works|worked|explain|show|make|write|give|add|use|another|again)\b(?![-./_])",
    re.IGNORECASE,
)
_PROMISE_TO_RUN = lazy_regex(
    r"(?:commands?|code|actions?|blocks?)\b[^.\n]{0,60}\b(?:will be|is|are|gets?) (?:executed|run)\b"
    r"|\bwill (?:execute|run) (?:it|them|your|the (?:command|code))|\bexactly one (?:\w+ ){0,2}(?:command|action)",
    re.IGNORECASE,
)


def unread_calls(chat: list[ChatMessage]) -> str | None:
    """Where the conversation seems to hold calls that were not read, or None if there is no sign of any."""
    said, has_marks = None, False
    for message in chat:
        if message.unread_calls:
            return message.unread_calls
        role = message.role
        if role == "assistant":
            said = None if message.tool_calls or message.function_call else message.content
            if said:
                # Most replies are plain prose, which these tests pass over far sooner than the patterns would.
                has_marks = "<" in said or "`" in said or "[" in said or "{" in said
                if (
                    has_marks or "Action" in said or "✿" in said or "アクション" in said or said[-1] == ")"
                ) and _is_call(said):
                    return _IN_TEXT
        elif said and role != "tool" and role != "function":
            reply = message.content or ""
            if (":" in reply or reply[:1] in _OBSERVATION_MARKS) and _OBSERVATION.match(reply):
                return _IN_TEXT
            if (has_marks or said[-1] == ")") and _was_run(said.strip(), reply, chat[0]):
                return _IN_TEXT
            said = None
    return None


def _is_call(text: str) -> bool:
    """Whether a reply is a call by its own syntax, whatever follows it."""
    text = text.strip()
    named = _NAMED_CALL.fullmatch(text)
    if named and role_of(named[1] or named[2], _NO_TOOLS) in ("change", "look_up"):  # Its name is a tool's verb.
        return True
    if "```" in text:
        if _CALL_FENCE.search(text) or (_THOUGHT.match(text) and text.endswith(("```", "<end_code>"))):
            return True
        if text.startswith("```") and text.count("```") == 2 and _is_json_call(text.rstrip("`").partition("\n")[2]):
            return True
    prose = _CODE.sub("code", text) if "`" in text else text
    if any(hint in prose and syntax.search(prose) for hint, syntax in _CALL_SYNTAX) or _KEYWORD_CALLS.fullmatch(prose):
        return True
    return _is_json_call(text) or (prose.endswith("}") and _ends_in_json_call(prose))


def _is_json_call(text: str) -> bool:
    value = embedded_json(text.strip())
    first = value[0] if isinstance(value, list) and value else value
    if not isinstance(first, dict):
        return False
    if str(first.get("action")).lower() in ("final answer", "final_answer", "finish", "respond"):
        return False
    names_tool = isinstance(first.get("tool", first.get("tool_name")), str)
    return names_tool or is_call(first) or any(map(_is_inner_call, first.values()))


def _is_inner_call(value: object) -> bool:
    """Whether a field of a JSON reply is a call or lists some. Names do not tell: an answer may list `actions` too."""
    items = value if isinstance(value, list) else [value]
    return any(is_call(item) or (isinstance(item, dict) and not _CALL_KEYS.isdisjoint(item)) for item in items)


def _ends_in_json_call(text: str) -> bool:
    """Whether JSON after some words, or on the last of several lines, is a call."""
    return _is_json_call(text[max(text.find("{"), 0) :]) or _is_json_call(text.rpartition("\n")[2])


def _was_run(said: str, reply: str, opening: ChatMessage) -> bool:
    """Whether the message after some code or markup is its output, and not a person's answer."""
    before, fence, _ = said.rpartition("```")
    language, _, code = before.rpartition("```")[2].partition("\n")
    is_markup = bool(_ELEMENT_END.search(said[-80:]) or _FUNCTION_CALL.fullmatch(said)) or said.endswith("}")
    if not fence and not is_markup:
        return False
    is_person = _PERSONS_WORDS.search(reply.lstrip()[:300].partition("\n")[0])
    if not reply.strip() or reply.rstrip().endswith("$") or (_OUTPUT_LABEL.match(reply) and not reply.endswith("?")):
        return True
    if fence and isinstance(opening.content, str) and _PROMISE_TO_RUN.search(opening.content):
        return True
    if not fence:
        # A program that asks for JSON or XML answers sends its next input in the same way, so JSON alone is no sign.
        return (
            not is_person and not said.endswith("}") and (said.endswith(")") or reply.lstrip().startswith(("<", "{")))
        )
    is_command = language.strip().lower() in _SHELLS and said.endswith("```")
    return not is_person and (is_command or _is_json_call(code))
