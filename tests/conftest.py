import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")

ROOT = Path(__file__).parent.parent
pytest_plugins = ["rigs.x86_64_only"]
# Each takes minutes in one process, mostly waiting. Begun late, one would keep the whole run waiting.
LONGEST_FILES = ("staff/test_browser.py", "screen/test_pages.py", "protocol/test_whole_visit.py")


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: not item.path.as_posix().endswith(LONGEST_FILES))


@pytest.fixture(scope="session", autouse=True)
def own_cache_folder(tmp_path_factory):
    """Keeps the commands that tests run out of the developer's `~/.cache/voxkiosk`."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("VOXKIOSK_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(autouse=True)
def usual_umask():
    """Commands set the umask of the process that calls them, which would reach the next test's files."""
    yield
    os.umask(0o022)


@pytest.fixture(scope="session")
def shared():
    """The folder whose `data/` holds the public corpora. They are not part of the repository."""
    folder = Path(os.environ.get("VOXKIOSK_SHARED", ROOT.parent / "shared"))
    if not (folder / "data").is_dir():
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop("needs the public corpora: set VOXKIOSK_SHARED to the folder that holds data/")
    return folder


@pytest.fixture(scope="session")
def models():
    from voxkiosk.inference.modelset import ModelSet

    return ModelSet()


@pytest.fixture(scope="session")
def postgres():
    from rigs.postgres import Postgres

    with Postgres("fsync=off") as server:
        yield server
