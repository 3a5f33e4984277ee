"""The project: the folder of the nearest `fourfold.yaml`, its settings and its store."""

from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

from fourfold.api.settings import Settings, parse_settings
from fourfold.formats.io.entries import read_entries
from fourfold.model.errors import InputError
from fourfold.scoring import Rules

if TYPE_CHECKING:
    from fourfold.store.database import Store

SETTINGS_FILE = "fourfold.yaml"


class Project(Struct, frozen=True):
    root: Path
    settings: Settings

    @classmethod
    def find(cls, start: Path | str | None = None) -> "Project":
        """Without a settings file here or above, the project is the folder itself, with default settings."""
        start = Path(start or Path.cwd()).resolve()
        for folder in (start, *start.parents):
            if (file := folder / SETTINGS_FILE).is_file():
                entries = read_entries(file)
                if len(entries) > 1:
                    raise InputError("expected settings as `name: value` lines, not a list.", str(file))
                return cls(folder, entries[0].parse(parse_settings) if entries else Settings())
            if (folder / ".git").exists():
                break
        return cls(start, Settings())

    @property
    def rules(self) -> Rules:
        return Rules(self.settings.failure_pattern, self.settings.prices)

    @property
    def store(self) -> "Store":
        from fourfold.store.database import Store

        return Store(self.root)
