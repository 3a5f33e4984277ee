import gc

import pytest
from hypothesis import HealthCheck, settings

from fourfold.model.garbage import OBJECTS_BETWEEN_COLLECTIONS

# As the command line does. With every SDK imported, each full search for cycles takes most of a second.
gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    """Each test works in an empty folder, in English."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LANGUAGE", "en")
