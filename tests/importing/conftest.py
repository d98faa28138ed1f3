import pytest


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    """An empty project, as the current folder."""
    root = (tmp_path / "project").resolve()
    root.mkdir()
    monkeypatch.chdir(root)
    return root
