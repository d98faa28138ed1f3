import gc
import itertools
import os
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from huoban_lsp.i18n import set_locale
from tests.disks import Hosts
from tests.harness import NEWSROOM

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
_folder_numbers = itertools.count()


def pytest_collection_finish():
    """The garbage collector runs as seldom as in the product, and skips the collected tests."""
    gc.set_threshold(5000, 1000)
    gc.freeze()


def unused_path(tmp_path_factory, name):
    """pytest's own numbering lists every earlier test's folder to find the next number."""
    return tmp_path_factory.getbasetemp() / f"{name}-{next(_folder_numbers)}"


@pytest.fixture
def tmp_path(tmp_path_factory):
    folder = unused_path(tmp_path_factory, "test")
    folder.mkdir()
    return folder


@pytest.fixture(autouse=True)
def english(monkeypatch):
    monkeypatch.setenv("LANGUAGE", "en")
    for name in ("FORCE_COLOR", "NO_COLOR"):
        monkeypatch.delenv(name, raising=False)
    set_locale("en")


@pytest.fixture(autouse=True)
def own_cache(tmp_path_factory, monkeypatch):
    """The product makes the folder, if the test comes to write a cache."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(unused_path(tmp_path_factory, "cache")))


@pytest.fixture
def newsroom(tmp_path, monkeypatch):
    """A copy of the correct example project, as the current folder."""
    root = Path(shutil.copytree(NEWSROOM, tmp_path / "newsroom")).resolve()
    monkeypatch.chdir(root)
    return root


@pytest.fixture
def hosts(tmp_path_factory):
    log = str(unused_path(tmp_path_factory, "hosts-log"))
    with pytest.MonkeyPatch.context() as patch:
        yield Hosts(patch, log)


@pytest.fixture
def published(tmp_path):
    """A copy of upstream's example files, which are not part of this repository."""
    source = os.environ.get("HUOBAN_PUBLISHED_EXAMPLES")
    if not source:
        pytest.skip("HUOBAN_PUBLISHED_EXAMPLES is not set")
    root = Path(shutil.copytree(source, tmp_path / "published", copy_function=shutil.copyfile))
    for folder in [root, *filter(Path.is_dir, root.rglob("*"))]:
        folder.chmod(0o755)
    return root
