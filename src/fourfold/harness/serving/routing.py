"""What the gateway makes up for where SDKs read one base-URL variable in different ways."""

import re
from collections.abc import Mapping
from urllib.parse import urlsplit

DEFAULT_UPSTREAMS = {"OPENAI_BASE_URL": "https://api.openai.com/v1", "ANTHROPIC_BASE_URL": "https://api.anthropic.com"}
"""The variables that are routed even where the user has not set them, with the address that SDKs then use."""

_VERSION = re.compile(r"/v\d")


def upstream_path(variable: str, base_url: str, path: str) -> str:
    """The path to ask for under the base URL.

    Anthropic's SDKs add /v1 to the variable. The AI SDK adds it only to Anthropic's address, and so not to a trial's.
    """
    lacks_version = variable == "ANTHROPIC_BASE_URL" and path.partition("/")[0] in ("messages", "files", "skills")
    return f"v1/{path}" if lacks_version and not _VERSION.search(urlsplit(base_url).path) else path


def is_meant_for_azure(base_url: str, headers: Mapping[str, str], query: Mapping[str, str]) -> bool:
    """Whether an Azure client's request is about to go to OpenAI. The Node client prefers OPENAI_BASE_URL."""
    return base_url == DEFAULT_UPSTREAMS["OPENAI_BASE_URL"] and ("api-key" in headers or "api-version" in query)
