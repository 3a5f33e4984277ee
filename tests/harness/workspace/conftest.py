import tempfile

import pytest


@pytest.fixture(autouse=True)
def copies(tmp_path_factory, monkeypatch):
    """The folder that workspaces are made in. No test may leave anything there."""
    folder = tmp_path_factory.mktemp("copies")
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", None)
    yield folder
    assert list(folder.glob("fourfold-workspace-*")) == []
