"""What the agents outside this process have in common: where their trial is served, and how they answer."""

import os
import re
from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path
from typing import Any

import msgspec

from fourfold.formats.messages import as_chat, is_message
from fourfold.harness.active_trials import acting_session
from fourfold.harness.config import Agent
from fourfold.harness.dotenv import dotenv_values
from fourfold.harness.serving.loopback import address_of
from fourfold.harness.serving.spans import record_spans
from fourfold.harness.session import Session
from fourfold.harness.tools.decorator import LiveTool
from fourfold.model.errors import InputError

_DEFAULT_UPSTREAMS = {"OPENAI_BASE_URL": "https://api.openai.com/v1", "ANTHROPIC_BASE_URL": "https://api.anthropic.com"}
_ALSO_READ = ("OPENAI_API_BASE", "ANTHROPIC_API_URL")
"""LangChain and LiteLLM look at these first."""


class Failed(Exception):
    """The agent gave no answer."""


def upstreams(given: Mapping[str, str], folder: Path) -> dict[str, str]:
    """For each base-URL variable, the value that the agent would have found in it.

    A .env file counts, because loaders keep a variable that is set: the key in it would go to the wrong provider.
    """
    in_file = dotenv_values(folder)
    names = (*_DEFAULT_UPSTREAMS, *_ALSO_READ)
    own = {name: value for name in names if (value := os.environ.get(name) or in_file.get(name))}
    found = _DEFAULT_UPSTREAMS | own | dict(given)
    for name, url in found.items():
        if not re.fullmatch(r"[A-Z_][A-Z0-9_]*", name) or not re.match(r"https?://[^/\s$]", url):
            raise InputError(
                f'{name} should be a variable with a URL that starts with https:// or http://, not "{url}".'
            )
    return found


def environment(session: Session) -> dict[str, str]:
    """The variables that lead an agent's SDKs to its trial."""
    address = address_of(session)
    return {name: f"{address}/{name}" for name in session.config.upstreams} | {
        "FOURFOLD_MCP_URL": f"{address}/mcp",
        "FOURFOLD_HISTORY_URL": f"{address}/history",
        "OTEL_EXPORTER_OTLP_ENDPOINT": f"{address}/otlp",
        "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT": f"{address}/otlp/v1/traces",
        "OTEL_EXPORTER_OTLP_PROTOCOL": "http/protobuf",
    }


def outside_agent(ask: Callable[[Session, str], Awaitable[Any]], name: str, tools: Mapping[str, LiveTool]) -> Agent:
    """It is never known beforehand to be guarded: it may name its provider itself, and so pass the gateway by."""

    async def reply(request: str) -> Any:
        session = acting_session()
        assert session is not None
        turn_start, answer = len(session.events) - 1, None
        try:
            answer = await ask(session, request)
            record_spans(session, turn_start)
        except Failed as failure:
            record_spans(session, turn_start)
            session.abort("provider" if session.outage else "crash", session.outage or str(failure))
        session.require_open()
        return answer

    return Agent(reply, name, tools, in_process=False)


def answer_in(output: str) -> Any:
    """The text as it is, unless it is JSON that holds the conversation."""
    try:
        value = msgspec.json.decode(output)
    except (ValueError, RecursionError):
        return output.strip()
    messages = value.get("messages") if isinstance(value, dict) else value
    if isinstance(messages, list) and messages and all(map(is_message, messages)):
        return messages
    if isinstance(value, dict) and value.get("object") == "chat.completion":
        return as_chat([value])[0].content
    return output.strip()
