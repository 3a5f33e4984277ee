import os

import pytest
from strict_provider import strict_provider

KEY = "plantedkey-0123456789-unlike-any-pattern"


@pytest.fixture(autouse=True)
def nothing_leaves_the_machine(monkeypatch):
    """Every SDK has its tracing off, a key to leak, and a base URL on loopback."""
    for name in [
        name
        for name in os.environ
        if name.startswith(("OPENAI_", "ANTHROPIC_", "GOOGLE_", "GEMINI_", "OTEL_", "LANG")) and "_" in name
    ]:
        monkeypatch.delenv(name)
    quiet = {"OPENAI_AGENTS_DISABLE_TRACING": "1", "LANGSMITH_TRACING": "false", "PYDANTIC_AI_NO_BANNER": "1"}
    for name, value in (quiet | {"OPENAI_API_KEY": KEY, "ANTHROPIC_API_KEY": KEY, "GEMINI_API_KEY": KEY}).items():
        monkeypatch.setenv(name, value)
    with strict_provider(lambda *_: ("This test has no script.", [])) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
        monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
        monkeypatch.setenv("ANTHROPIC_VERTEX_BASE_URL", f"{server.url}/v1")
        monkeypatch.setenv("GOOGLE_GEMINI_BASE_URL", server.url)
        yield server


@pytest.fixture
def model(nothing_leaves_the_machine):
    """The strict scripted provider. Set its `script`."""
    return nothing_leaves_the_machine


@pytest.fixture
def key():
    return KEY
