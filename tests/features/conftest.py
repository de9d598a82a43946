import pytest
from PIL import Image

from nmfexplorer.collection.reader import read_photo
from tests.support.collections import read, synthetic_folder


@pytest.fixture(scope="session")
def photos(tmp_path_factory):
    return read(synthetic_folder(tmp_path_factory.mktemp("scenes"), 8)).photos


@pytest.fixture
def as_photo(tmp_path):
    """Saves pixels, and reads them back as a photo."""

    def save(pixels):
        file = tmp_path / f"{len(list(tmp_path.iterdir()))}.png"
        Image.fromarray(pixels).save(file)
        return read_photo(file)

    return save


@pytest.fixture
def empty_cache(tmp_path_factory, monkeypatch):
    """Starts from an empty cache, and empties it again when called."""

    def empty():
        monkeypatch.setenv("NMFEXPLORER_CACHE", str(tmp_path_factory.mktemp("cache")))

    empty()
    return empty
