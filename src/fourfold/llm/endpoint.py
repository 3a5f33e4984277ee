"""A model as the settings name it, and the address and key that its requests go with."""

import os
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from msgspec import Meta, Struct

from fourfold.model.errors import InputError
from fourfold.model.language import tr
from fourfold.model.price_list import provider_at

EndpointApi = Literal["chat", "responses", "messages"]
"""OpenAI's Chat Completions and Responses, and Anthropic's Messages."""

_PATHS = {"chat": "/chat/completions", "responses": "/responses", "messages": "/messages"}
_DEFAULT_URLS = {"OPENAI": "https://api.openai.com/v1", "ANTHROPIC": "https://api.anthropic.com"}
_ANTHROPIC_VERSION = "2026-10-21"
_OPENAI_HEADERS = {"OpenAI-Organization": "OPENAI_ORG_ID", "OpenAI-Project": "OPENAI_PROJECT_ID"}


class Endpoint(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """A model, and how to reach it."""

    model: str
    api: EndpointApi = "chat"
    base_url: str | None = None
    """Default: OPENAI_BASE_URL, else OpenAI. For `messages`: ANTHROPIC_BASE_URL, else Anthropic."""
    api_key_env: str | None = None
    """The variable that holds the key. The provider's usual one is sent unasked only where `base_url` is not set."""
    parameters: dict[str, Any] = {}
    """Added to every request, such as reasoning_effort."""
    retries: Annotated[int, Meta(ge=0)] = 3
    timeout_s: Annotated[float, Meta(gt=0)] = 120

    @property
    def _prefix(self) -> str:
        """What the names of this API's environment variables start with."""
        return "ANTHROPIC" if self.api == "messages" else "OPENAI"

    @property
    def server(self) -> str | None:
        """The address that the settings or the environment give. None stands for the provider's own."""
        return self.base_url or os.environ.get(f"{self._prefix}_BASE_URL") or None

    @property
    def provider(self) -> str | None:
        """Whose prices apply, if the address tells."""
        return provider_at(self.server or _DEFAULT_URLS[self._prefix])

    def url(self) -> str:
        """Where requests are posted. A query in the address, such as Azure's api-version, stays at the end."""
        base_url = self.server or _DEFAULT_URLS[self._prefix]
        if not base_url.startswith(("http://", "https://")):
            raise InputError(tr('the base_url "{base_url}" should start with https:// or http://.', base_url=base_url))
        try:
            parts = urlsplit(base_url)
        except ValueError as error:
            raise InputError(
                tr('the base_url "{base_url}" is not an address: {error}.', base_url=base_url, error=error)
            ) from None
        path = parts.path.rstrip("/")
        if self.api == "messages":  # Anthropic's SDKs disagree on whether the address includes /v1.
            path = path.removesuffix("/v1") + "/v1"
        return parts._replace(path=path + _PATHS[self.api]).geturl()

    def headers(self) -> dict[str, str]:
        """The headers that identify the caller. Raises InputError if a key is needed and cannot be sent."""
        key = self._key() or "none"
        if self.api == "messages":
            headers = {"x-api-key": key, "anthropic-version": _ANTHROPIC_VERSION}
        else:
            headers = {"authorization": f"Bearer {key}"}
        # The environment's headers may hold keys too, and are meant for the environment's address.
        return headers if self.base_url else headers | self._headers_from_environment()

    def _key(self) -> str:
        """The API key, which is empty for a server that needs none. Raises InputError if it is missing or unusable."""
        variable = self.api_key_env or (None if self.base_url else f"{self._prefix}_API_KEY")
        key = os.environ.get(variable, "").strip() if variable else ""
        if not key and (self.api_key_env or self.server is None):
            raise InputError(
                tr(
                    "the model {model} needs a key. Set the environment variable {variable}.",
                    model=self.model,
                    variable=variable,
                )
            )
        if not (key.isascii() and key.isprintable()):
            raise InputError(
                tr(
                    "the key in {variable} has a line break or a character that is not ASCII. Set it again.",
                    variable=variable,
                )
            )
        return key

    def _headers_from_environment(self) -> dict[str, str]:
        """The headers that the provider's SDK takes from variables. Custom ones are a `Name: value` on each line."""
        named = {} if self.api == "messages" else _OPENAI_HEADERS
        headers = {name.lower(): value for name, variable in named.items() if (value := os.environ.get(variable))}
        for line in os.environ.get(f"{self._prefix}_CUSTOM_HEADERS", "").splitlines():
            name, colon, value = line.partition(":")
            if colon:
                headers[name.strip().lower()] = value.strip()
        return headers
