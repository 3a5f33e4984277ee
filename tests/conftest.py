import gc
from pathlib import Path

import certifi
import pytest
from hypothesis import HealthCheck, settings

from fourfold.model.garbage import OBJECTS_BETWEEN_COLLECTIONS

# As the command line does. With every SDK imported, each full search for cycles takes most of a second.
gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def one_certificate(tmp_path_factory):
    """Every HTTP client reads all the trusted certificates when it is made, which is slow. No test uses TLS."""
    first, end, _ = Path(certifi.where()).read_bytes().partition(b"-----END CERTIFICATE-----\n")
    file = tmp_path_factory.mktemp("certificates") / "one.pem"
    file.write_bytes(first + end)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SSL_CERT_FILE", str(file))
        patch.delenv("NODE_EXTRA_CA_CERTS", raising=False)
        yield


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    """Each test works in an empty folder, in English."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LANGUAGE", "en")
