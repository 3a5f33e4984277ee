"""What the gateway makes up for where SDKs read one base-URL variable in different ways."""

import re
from collections.abc import Mapping
from urllib.parse import urlsplit

DEFAULT_UPSTREAMS = {"OPENAI_BASE_URL": "https://api.openai.com/v1", "ANTHROPIC_BASE_URL": "https://api.anthropic.com"}
"""The variables that are routed even where the user has not set them, with the address that SDKs then use."""

FOR_AZURE_CLIENT = "azure-client"
"""Among the upstreams, where Azure's client for Node would have sent its requests. It is no variable."""

_AZURE_HOSTS = (".azure.com", ".azure.us", ".azure.cn", ".azure-api.net")
_VERSION = re.compile(r"/v\d")


def upstream_path(variable: str, base_url: str, path: str) -> str:
    """The path to ask for under the base URL.

    Anthropic's SDKs add /v1 to the variable. The AI SDK adds it only to Anthropic's address, and so not to a trial's.
    """
    lacks_version = variable == "ANTHROPIC_BASE_URL" and path.partition("/")[0] in ("messages", "files", "skills")
    return f"v1/{path}" if lacks_version and not _VERSION.search(urlsplit(base_url).path) else path


def destination(
    variable: str, upstreams: Mapping[str, str], headers: Mapping[str, str], query: Mapping[str, str]
) -> str | None:
    """The base URL for a request that came to a variable's address. None if an Azure key would go astray.

    Azure's client for Node prefers OPENAI_BASE_URL to its own endpoint, and always sends `api-version`.
    """
    base_url = upstreams[variable]
    is_from_azure_client = "api-version" in query
    if variable == "OPENAI_BASE_URL" and is_from_azure_client:
        if FOR_AZURE_CLIENT in upstreams:
            base_url = upstreams[FOR_AZURE_CLIENT]
        elif not (urlsplit(base_url).hostname or "").endswith(_AZURE_HOSTS):
            return None
    is_openai = base_url.rstrip("/") == DEFAULT_UPSTREAMS["OPENAI_BASE_URL"]
    return None if is_openai and (is_from_azure_client or "api-key" in headers) else base_url
