"""Task sets."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

from msgspec import UNSET, structs

from fourfold.formats.base import Notify
from fourfold.formats.fields import (
    FieldError,
    FieldPath,
    are_tool_names,
    as_flag,
    as_id,
    as_risk,
    bare_name,
    convert,
    is_task_text,
    split_names,
)
from fourfold.formats.io.decoding import read_bytes
from fourfold.formats.io.entries import TABLE_SUFFIXES, FileEntry, read_entries
from fourfold.formats.rules import parse_rules
from fourfold.model.errors import InputError
from fourfold.model.language import phrase, tr
from fourfold.model.metrics import check_name
from fourfold.model.patterns import AttemptPattern, check_matchers, check_pattern, is_matcher, quote
from fourfold.model.schemas import validator
from fourfold.model.task import CHECK_KINDS, Check, Fault, StateCheck, Task, UserTopic
from fourfold.model.text import as_text, fold, searcher
from fourfold.model.workspace import check_protected_glob

_LISTS = frozenset(
    {"allowed_tools", "forbidden_actions", "success_criteria", "expected_calls", "tags", "faults", "protected"}
)
_NAME_LISTS = ("allowed_tools", "expected_calls", "tags")
_CALL_LISTS = ("forbidden_actions", "expected_calls")
_NEEDS_WORKSPACE = phrase("this needs a `workspace`: the folder that each trial gets a copy of.")


def read_tasks(path: Path, columns: Mapping[str, str], notify: Notify) -> dict[str, Task]:
    """The tasks of a file by id, in the file's order."""
    tasks: dict[str, Task] = {}
    entries: dict[str, FileEntry] = {}
    for entry in _entries(path, columns, notify):
        task = entry.parse(parse_task)
        if task.task_id in tasks:
            first = entries[task.task_id].locate(())
            raise InputError(
                tr(
                    'the task_id "{task_id}" is also used at {first}. Give each task its own.',
                    task_id=task.task_id,
                    first=first,
                ),
                entry.locate(()),
            )
        tasks[task.task_id], entries[task.task_id] = task, entry
    if not tasks:
        raise InputError(tr("there are no tasks in this file. A task needs a task_id and a user_request."), str(path))
    return tasks


def place_in_task_file(path: Path, columns: Mapping[str, str], task_id: str, at: FieldPath) -> str:
    """The file and line of a part of a task. Lines are not kept with tasks, so the file is read again."""
    entries = _entries(path, columns, lambda _: None)
    return next((entry.locate(at) for entry in entries if entry.parse(parse_task).task_id == task_id), str(path))


def _entries(path: Path, columns: Mapping[str, str], notify: Notify) -> Iterable[FileEntry]:
    if path.suffix.lower() in TABLE_SUFFIXES:
        from fourfold.formats.tables.task_rows import task_entries

        return task_entries(read_bytes(path), str(path), columns, notify)
    from fourfold.formats.adk import adk_entries

    entries = read_entries(path, "tasks", is_task_text)
    from_adk = adk_entries(entries, path)
    return entries if from_adk is None else from_adk


def parse_task(raw: Any, at: FieldPath = (), in_record: bool = False) -> Task:
    """Read and check one task. A task in a record may leave its id and request to the record."""
    if not isinstance(raw, dict):
        raise FieldError(
            tr("expected a task (an object with task_id and user_request), but found {raw}.", raw=quote(raw, 40)), at
        )
    written = _spelt_out(raw)
    rules = parse_rules(written.pop("rules"), (*at, "rules")) if "rules" in written else None
    task = convert(written, Task, at)
    if rules:
        task = structs.replace(task, rules=rules)
    for name in () if in_record else ("task_id", "user_request"):
        if not getattr(task, name).strip():
            raise FieldError(tr("this must not be empty."), (*at, name))
    for name in ("forbidden_actions", "success_criteria", "expected_calls", "faults"):
        for index, rule in enumerate(getattr(task, name) or ()):
            try:
                _check_rule(rule)
            except InputError as error:
                raise FieldError(error.problem, (*at, name, index)) from None
    if len(task.success_criteria) > 1:
        _check_names_differ(task, at)
    _check_workspace(task, at)
    for index, topic in enumerate(task.user.topics if task.user else ()):
        try:
            _check_topic(topic)
        except InputError as error:
            raise FieldError(error.problem, (*at, "user", "topics", index)) from None
    return task


def _check_workspace(task: Task, at: FieldPath) -> None:
    """Refuse what needs a workspace where there is none, and a protected glob that no change could ever fit."""
    if task.workspace is not None and (not task.workspace.strip() or "\0" in task.workspace):
        raise FieldError(tr('this must be the path of a folder, such as "fixtures/calc".'), (*at, "workspace"))
    for index, criterion in enumerate(task.success_criteria if task.workspace is None else ()):
        if isinstance(criterion, Check) and criterion.run is not None:
            raise FieldError(str(_NEEDS_WORKSPACE), (*at, "success_criteria", index, "run"))
    for index, glob in enumerate(task.protected):
        try:
            if task.workspace is None:
                raise InputError(_NEEDS_WORKSPACE)
            check_protected_glob(glob)
        except InputError as error:
            raise FieldError(error.problem, (*at, "protected", index)) from None


def _check_names_differ(task: Task, at: FieldPath) -> None:
    """Refuse one name on two criteria of a task. Criteria of different tasks share a name in order to be pooled."""
    names = set()
    for index, criterion in enumerate(task.success_criteria):
        if isinstance(criterion, Check) and criterion.name:
            if fold(criterion.name) in names:
                problem = tr(
                    'another criterion of this task is named "{name}". Give each its own name.', name=criterion.name
                )
                raise FieldError(problem, (*at, "success_criteria", index, "name"))
            names.add(fold(criterion.name))


def _spelt_out(raw: dict[str, Any]) -> dict[str, Any]:
    """The task with its shorthands written in full."""
    task = {name: value for name, value in raw.items() if value is not None or name not in Task.__struct_fields__}
    if "task_id" in task:
        task["task_id"] = as_id(task["task_id"])
    if isinstance(risk := task.get("risk_level"), str):
        task["risk_level"] = as_risk(risk)
    for name in task.keys() & {"should_refuse", "ordered_calls"}:
        task[name] = as_flag(task[name])
    for name in _LISTS.intersection(task):
        items = task[name]
        if isinstance(items, str) and (name in _NAME_LISTS or (name == "forbidden_actions" and are_tool_names(items))):
            items = split_names(items)
        items = items if isinstance(items, (list, tuple)) else [items]
        task[name] = [_item_spelt_out(name, item) for item in items]
    if isinstance(user := task.get("user"), dict):
        user = task["user"] = dict(user)
        if isinstance(user.get("replies"), str):
            user["replies"] = [user["replies"]]
        if isinstance(topics := user.get("topics"), dict):
            user["topics"] = [{"about": as_id(about), "reply": as_id(reply)} for about, reply in topics.items()]
        approve = user.get("approve")
        user["approve"] = [as_flag(answer) for answer in approve] if isinstance(approve, list) else as_flag(approve)
    return task


def _item_spelt_out(field: str, item: Any) -> Any:
    if isinstance(item, dict):
        if field != "success_criteria":
            return item
        criterion = dict(item)
        for name, value in item.items():
            if name in ("called", "not_called") and isinstance(value, str):
                criterion[name] = {"tool": value}
            elif name in ("contains", "not_contains") and type(value) in (int, float):
                criterion[name] = as_text(value)
        return criterion
    item = as_id(item)
    if not isinstance(item, str) or field in ("protected", "success_criteria", "tags"):
        return item
    name = _name_spelt_out(field, item)
    return {"tool": name} if field == "expected_calls" else name


@lru_cache(maxsize=4096)
def _name_spelt_out(field: str, text: str) -> str:
    """A tool's name without its width variants and decorations. Many tasks name the same tools."""
    if fold(text).isascii():
        text = fold(text)
    return bare_name(text) if field == "allowed_tools" or (field in _CALL_LISTS and are_tool_names(text)) else text


def _check_rule(rule: str | AttemptPattern | Check) -> None:
    if isinstance(rule, AttemptPattern):
        check_pattern(rule)
        if isinstance(rule, Fault) and (rule.error is not None) + rule.timeout + (rule.result is not UNSET) != 1:
            raise InputError(tr("a fault needs exactly one of error, timeout and result."))
        if isinstance(rule, Fault) and rule.after_running and rule.result is not UNSET:
            raise InputError(
                tr("after_running goes with an error or a timeout. Give one of them in place of the result.")
            )
    elif isinstance(rule, Check):
        _check_criterion(rule)
    elif not rule.strip():
        raise InputError(tr("this is empty. Fill it in or remove it."))


def _check_topic(topic: UserTopic) -> None:
    if not topic.reply.strip():
        raise InputError(tr("the reply is empty. Write what the user says, or remove the topic."))
    if isinstance(topic.about, str):
        if not all(words.strip() for words in fold(topic.about).split("|")):
            raise InputError(tr("every question is about the empty text. Write words, as in: order number|order id."))
        return
    check_matchers(topic.about)
    if not is_matcher(topic.about):
        raise InputError(
            tr("{about} is no matcher. Write words, or a matcher such as {{regex: ...}}.", about=quote(topic.about))
        )


def _check_criterion(check: Check) -> None:
    if len(check.kinds) != 1:
        raise InputError(
            tr(
                "a criterion needs exactly one of {check_kinds}. List each by itself.",
                check_kinds=", ".join(CHECK_KINDS),
            )
        )
    if check.name is not None:
        check_name(check.name)
    if check.timeout is not None and check.run is None:
        raise InputError(tr("`timeout` is the time that a `run` command may take. Remove it from this criterion."))
    for text in (check.prose, check.run):
        if text is not None:
            _check_rule(text)
    if "" in (check.contains, check.not_contains, check.regex):
        raise InputError(tr("every answer contains the empty text. Put quotes around text that starts with #."))
    if pattern := check.called or check.not_called:
        _check_rule(pattern)
    elif check.regex:
        searcher(check.regex)
    elif check.json_schema:
        validator(check.json_schema)
    elif check.state:
        _check_state(check.state)
    elif check.python is not None and not re.fullmatch(r"\w+(\.\w+)*:\w+", check.python):
        raise InputError(
            tr(
                '{python} should name a module and a function, as in "checks:notes_are_tidy".',
                python=quote(check.python),
            )
        )


def _check_state(check: StateCheck) -> None:
    if check.path and not check.path.startswith("/"):
        raise InputError(
            tr('a state path is a JSON Pointer, such as "/files/old.md"; {path} is not.', path=quote(check.path))
        )
    if (check.exists is None and not check.matcher) or (check.exists is False and check.matcher):
        raise InputError(
            tr("a state check needs exists, or any of equals, contains, not_contains, regex and any_order.")
        )
    check_matchers(check.matcher)
