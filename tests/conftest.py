import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ["NMFEXPLORER_DEVICE"] = "cpu"  # the same bits everywhere; the card's tests choose it
if os.name == "nt":  # where Qt finds no fonts without a screen
    os.environ.setdefault("QT_QPA_FONTDIR", str(Path(os.environ["WINDIR"], "Fonts")))

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _own_folders(tmp_path_factory):
    """Tests share one cache, and never touch the user's."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NMFEXPLORER_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("NMFEXPLORER_HOME", str(tmp_path_factory.mktemp("home")))
        yield


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("NMFEXPLORER_HOME", str(folder))
    return folder


@pytest.fixture(scope="session")
def data():
    """The folder of real collections."""
    folder = os.environ.get("NMFEXPLORER_DATA")
    if not folder:
        pytest.skip("needs real photos: set NMFEXPLORER_DATA")
    assert Path(folder).is_dir(), f"NMFEXPLORER_DATA is {folder}, which is not a folder"
    return Path(folder).resolve()
