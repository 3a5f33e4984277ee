"""The logs that coding agents leave in a Harbor trial's folder. Harbor's conversion loses or repeats figures."""

from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from fourfold.formats.base import LogFormat, Notify, NoTrials
from fourfold.formats.io.streams import Input
from fourfold.formats.logs import claude_code, codex_rollout, gemini_cli, mini_swe_agent, openhands, swe_agent
from fourfold.formats.logs.agent_timeline import TOO_FEW_TOKENS, file_items
from fourfold.formats.logs.event_streams import read_stream
from fourfold.model.errors import InputError
from fourfold.model.language import tr
from fourfold.model.trial import Trial

_SAVED_LOGS = {
    "sessions/projects/*/*.jsonl": claude_code.FORMAT,
    "sessions/**/rollout-*.jsonl": codex_rollout.FORMAT,
    "gemini-cli.trajectory.json*": gemini_cli.FORMAT,
    "mini-swe-agent.trajectory.json": mini_swe_agent.FORMAT,
    "swe-agent.trajectory.json": swe_agent.FORMAT,
    "openhands.trajectory.json": openhands.FORMAT,
}


def own_trial(folder: Path, notify: Notify) -> Trial | None:
    """The trial in the agent's own log. None if there is no such log, or it is damaged or has several sessions."""
    notices: list[str] = []
    try:
        saved = [trial for pattern, form in _SAVED_LOGS.items() for trial in _saved(folder, pattern, form, notices)]
        printed = _printed(folder / "claude-code.txt", notices if not saved else [])
        if not saved and not (folder / "trajectory.json").exists():
            printed += _printed(folder / "codex.txt", notices)  # It shows less than the trajectory.
    except InputError as error:
        notify(tr("{error} Harbor's trajectory was read instead.", error=error))
        return None
    trials = saved or printed
    if len(trials) != 1 or not any(event.step for event in trials[0].events):
        return None
    if saved and len(printed) == 1 and printed[0].cost_usd:
        # Only what Claude Code prints has its final counts.
        trials = [replace(saved[0], usage=printed[0].usage, cost_usd=printed[0].cost_usd)]
        notices = [notice for notice in notices if notice != str(TOO_FEW_TOKENS)]
    for notice in notices:
        notify(notice)
    return trials[0]


def _saved(folder: Path, pattern: str, form: LogFormat, notices: list[str]) -> list[Trial]:
    paths = set(folder.glob(pattern))
    trials: list[Trial] = []
    for path in sorted(paths - form.companions(paths) if form.companions else paths):
        items = file_items(path, notices.append)
        if items and form.items and form.items.recognises(items[0][0]):
            with suppress(NoTrials):
                trials += (trial for trial, _ in form.items.read(items, notices.append))
    return trials


def _printed(path: Path, notices: list[str]) -> list[Trial]:
    with suppress(NoTrials):
        if path.is_file():
            return [trial for trial, _ in read_stream(Input(path), notices.append)]
    return []
