"""The user's own keys, which must not be kept or shown even where no pattern would know them."""

import os
import re

from msgspec import structs

from fourfold.harness.dotenv import dotenv_values
from fourfold.llm.client import Endpoint
from fourfold.project.settings import Project

_SECRET_VARIABLE = re.compile(r"(?i)(^|_)(API_?KEY|KEY|TOKEN|SECRET|PASSWORD|PASSWD)$")


def environment_secrets(project: Project) -> list[str]:
    """Values that are short, or are paths or phrases, are left alone: replacing them would damage ordinary text."""
    named = {setting.api_key_env for setting in structs.astuple(project.settings) if isinstance(setting, Endpoint)}
    variables = (*os.environ.items(), *dotenv_values(project.root).items())
    values = (value.strip() for name, value in variables if name in named or _SECRET_VARIABLE.search(name))
    return [value for value in values if re.fullmatch(r"[^\s/~]\S{11,}", value)]
