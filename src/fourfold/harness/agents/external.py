"""What the agents outside this process have in common: where their trial is served, and how they answer."""

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec

from fourfold.formats.messages import as_chat, is_message
from fourfold.harness.dotenv import dotenv_values
from fourfold.harness.processes import trial_variables
from fourfold.harness.serving.loopback import address_of
from fourfold.harness.serving.routing import DEFAULT_UPSTREAMS, FOR_AZURE_CLIENT
from fourfold.harness.serving.spans import record_spans
from fourfold.harness.session import Session
from fourfold.model.errors import InputError
from fourfold.model.language import tr

_ALSO_READ = (
    "OPENAI_API_BASE",
    "ANTHROPIC_API_URL",
    "GOOGLE_GEMINI_BASE_URL",
    "GOOGLE_VERTEX_BASE_URL",
    "ANTHROPIC_VERTEX_BASE_URL",
)
"""Routed only where the user has set them. LangChain and LiteLLM look at the first two before any other."""
_AZURE_ENDPOINTS = ("AZURE_OPENAI_ENDPOINT", "AZURE_API_BASE")
_INSTEAD_OF_OPENAI = ("OPENAI_API_BASE", "AZURE_OPENAI_ENDPOINT", "AZURE_OPENAI_API_KEY", "AZURE_OPENAI_AD_TOKEN")
"""Signs of a client that would take OPENAI_BASE_URL in place of its own address: LiteLLM, or Azure's for Node."""


class NoAnswer(Exception):
    """The agent gave no answer."""


def upstreams(given: Mapping[str, str | None], folder: Path) -> dict[str, str]:
    """For each base-URL variable that is routed, the value that the agent would have found in it.

    A .env file counts, because loaders keep a variable that is set: the key in it would go to the wrong provider.
    A variable that is given as None or "off" is left as it is.
    """
    known = dotenv_values(folder) | {name: value for name, value in os.environ.items() if value}
    defaults = dict(DEFAULT_UPSTREAMS)
    if not known.keys().isdisjoint(_INSTEAD_OF_OPENAI):
        del defaults["OPENAI_BASE_URL"]
    own = {name: known[name] for name in (*DEFAULT_UPSTREAMS, *_ALSO_READ, *_AZURE_ENDPOINTS) if name in known}
    found = {name: url for name, url in {**defaults, **own, **given}.items() if url is not None and url != "off"}
    for name, url in found.items():
        if not re.fullmatch(r"[A-Z_][A-Z0-9_]*", name) or not re.match(r"https?://[^/\s$]", url):
            raise InputError(
                tr(
                    '{name} should be a variable with a URL that starts with https:// or http://, not "{url}". To '
                    "leave it alone, put `{name}: off` under `upstreams` in fourfold.yaml.",
                    name=name,
                    url=url,
                )
            )
    if "OPENAI_BASE_URL" in found:
        endpoint = found.get("AZURE_OPENAI_ENDPOINT") or own.get("AZURE_OPENAI_ENDPOINT")
        if "OPENAI_BASE_URL" in own:
            found[FOR_AZURE_CLIENT] = own["OPENAI_BASE_URL"]
        elif endpoint:
            azure = f"{endpoint.rstrip('/')}/openai"
            is_azure_already = found["OPENAI_BASE_URL"].startswith(f"{azure}/")
            found[FOR_AZURE_CLIENT] = found["OPENAI_BASE_URL"] if is_azure_already else azure
    return found


def environment(session: Session) -> dict[str, str]:
    """The variables that lead an agent's SDKs to its trial."""
    address = address_of(session)
    return {name: f"{address}/{name}" for name in session.config.upstreams if name != FOR_AZURE_CLIENT} | {
        "FOURFOLD_MCP_URL": f"{address}/mcp",
        "FOURFOLD_HISTORY_URL": f"{address}/history",
        "OTEL_EXPORTER_OTLP_ENDPOINT": f"{address}/otlp",
        "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT": f"{address}/otlp/v1/traces",
        "OTEL_EXPORTER_OTLP_PROTOCOL": "http/protobuf",
        **trial_variables(session),
    }


class ExternalAdapter(ABC):
    """Drives an agent outside this process, and merges the spans that it sends into each turn.

    Such an agent is never known beforehand to be guarded: it may name its provider itself, and pass the gateway by.
    """

    def __init__(self, session: Session) -> None:
        self.session = session

    @abstractmethod
    async def ask(self, request: str) -> Any:
        """Give the agent what the user said, and return its answer or its messages. Raises NoAnswer."""

    async def reply(self, request: str) -> Any:
        session, answer = self.session, None
        try:
            answer = await self.ask(request)
            replies = session.traffic.replies if session.traffic else None
            if replies and isinstance(answer, str) and replies.lack_the_answer(answer):
                session.note_unrecorded("unrecorded_model")
            record_spans(session)
        except NoAnswer as failure:
            record_spans(session)
            session.abort("provider" if session.outage else "crash", session.outage or str(failure))
        session.require_open()
        return answer


def answer_in(output: str) -> Any:
    """The answer in an agent's output: the text as it is, unless it is JSON that holds the conversation."""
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
