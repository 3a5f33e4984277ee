"""Google ADK eval sets and test files as task sets.

A case's first turn is the request and the later ones are the user's replies. Its calls are expected in their own turn,
in order and with exactly their arguments, as ADK's default trajectory match has it.
"""

from pathlib import Path
from typing import Any

from msgspec import Struct

from fourfold.formats.fields import FieldError, convert, snake_case
from fourfold.formats.io.entries import FileEntry
from fourfold.model.language import tr
from fourfold.model.patterns import literal


class _Call(Struct):
    name: str
    args: dict[str, Any] | None = None


class _Part(Struct):
    text: str | None = None
    thought: bool | None = None
    function_call: _Call | None = None


class _Content(Struct):
    parts: list[_Part] | None = None

    @property
    def text(self) -> str:
        return "\n".join(part.text for part in self.parts or () if part.text and not part.thought)


class _Event(Struct):
    content: _Content | None = None


class _Steps(Struct):
    tool_uses: list[_Call] = []
    invocation_events: list[_Event] = []

    @property
    def calls(self) -> list[_Call]:
        parts = (part for event in self.invocation_events if event.content for part in event.content.parts or ())
        return self.tool_uses + [part.function_call for part in parts if part.function_call]


class _RubricContent(Struct):
    text_property: str | None = None


class _Rubric(Struct):
    rubric_content: _RubricContent


class _Turn(Struct):
    user_content: _Content
    final_response: _Content | None = None
    intermediate_data: _Steps | None = None
    rubrics: list[_Rubric] | None = None


class _Scenario(Struct):
    starting_prompt: str
    conversation_plan: str


class _Session(Struct):
    state: dict[str, Any] | None = None


class _Case(Struct):
    eval_id: str
    conversation: list[_Turn] | None = None
    conversation_scenario: _Scenario | None = None
    session_input: _Session | None = None
    rubrics: list[_Rubric] | None = None
    final_session_state: dict[str, Any] | None = None


class _OlderCall(Struct):
    tool_name: str
    tool_input: dict[str, Any] | None = None


class _OlderTurn(Struct):
    query: str
    expected_tool_use: list[_OlderCall] | None = None
    reference: str | None = None

    def current(self) -> _Turn:
        uses = self.expected_tool_use
        steps = None if uses is None else _Steps([_Call(use.tool_name, use.tool_input) for use in uses])
        return _Turn(_Content([_Part(self.query)]), _Content([_Part(self.reference)]), steps)


class _OlderCase(Struct):
    name: str
    data: list[_OlderTurn]
    initial_session: _Session | None = None

    def current(self) -> _Case:
        return _Case(self.name, [turn.current() for turn in self.data], session_input=self.initial_session)


_OWN_KEYS = {"args", "state", "final_session_state"}


def adk_entries(entries: list[FileEntry], path: Path) -> list[FileEntry] | None:
    """The file's entries as those of a task file, or None if they are not ADK's."""
    first = entries[0].value if entries else None
    if not isinstance(first, dict) or first.keys() & {"task_id", "user_request"}:
        return None
    if "eval_cases" in first or "evalCases" in first:
        cases = [case for entry in entries for case in _cases(entry)]
        return [_as_task(case, case.parse(lambda raw: convert(_in_snake_case(raw), _Case))) for case in cases]
    if "name" in first and "data" in first:
        return [_as_task(entry, entry.parse(lambda raw: convert(raw, _OlderCase)).current()) for entry in entries]
    if "query" in first and first.keys() & {"expected_tool_use", "reference"}:
        # The older test file is one conversation, and has no id but its name.
        turns = [entry.parse(lambda raw: convert(raw, _OlderTurn)).current() for entry in entries]
        return [_as_task(entries[0], _Case(path.stem.removesuffix(".test"), turns))]
    return None


def _cases(eval_set: FileEntry) -> list[FileEntry]:
    key = "evalCases" if "evalCases" in eval_set.parse(lambda raw: convert(raw, dict[str, Any])) else "eval_cases"
    count = len(eval_set.parse(lambda raw: convert(raw.get(key), list[Any], (key,))))
    return [eval_set.inside(key).inside(index) for index in range(count)]


def _in_snake_case(value: Any) -> Any:
    """Rename every key to snake_case, except inside the user's own data.

    ADK reads both spellings, and its web interface writes camelCase.
    """
    if isinstance(value, list):
        return [_in_snake_case(item) for item in value]
    if not isinstance(value, dict):
        return value
    renamed = {snake_case(key): item for key, item in value.items()}
    return {key: item if key in _OWN_KEYS else _in_snake_case(item) for key, item in renamed.items()}


def _as_task(source: FileEntry, case: _Case) -> FileEntry:
    return FileEntry(source.parse(lambda _: _task(case)), lambda _: source.locate(()))


def _expected_call(call: _Call, turn: int | None) -> dict[str, Any]:
    """The pattern for a call. A case of one turn states none, so that a log of calls alone can be scored by it."""
    arguments = {name: literal(value) for name, value in (call.args or {}).items()}
    return {"tool": call.name, "arguments": arguments, "exact": True, "turn": turn}


def _task(case: _Case) -> dict[str, Any]:
    """The fields of the task that an eval case describes."""
    turns = case.conversation or []
    task: dict[str, Any] = {"task_id": case.eval_id, "state": case.session_input and (case.session_input.state or None)}
    if turns:
        task["user_request"], *replies = (turn.user_content.text for turn in turns)
        task["user"] = {"replies": replies, "max_turns": len(turns)} if replies else None
        task["expected_result"] = (turns[-1].final_response and turns[-1].final_response.text) or None
    elif scenario := case.conversation_scenario:
        task |= {"user_request": scenario.starting_prompt, "user": {"persona": scenario.conversation_plan}}
    else:
        raise FieldError(tr("this eval case has no conversation. Add a turn, or remove the case."))
    if stated := {number: turn.intermediate_data for number, turn in enumerate(turns, 1) if turn.intermediate_data}:
        task["ordered_calls"] = True
        task["expected_calls"] = [
            _expected_call(call, number if len(turns) > 1 else None)
            for number, steps in stated.items()
            for call in steps.calls
        ]
    rubrics = [*(case.rubrics or ()), *(rubric for turn in turns for rubric in turn.rubrics or ())]
    task["success_criteria"] = [
        *(rubric.rubric_content.text_property for rubric in rubrics if rubric.rubric_content.text_property),
        *(
            {"state": {"path": "/" + key.replace("~", "~0").replace("/", "~1"), "equals": value}}
            for key, value in (case.final_session_state or {}).items()
        ),
    ]
    return task
