import pytest

from nmfexplorer.discovery.discoverer import Discoverer
from tests.support.collections import read, synthetic_folder
from tests.support.discovery import indexed


@pytest.fixture(scope="session")
def scenes(tmp_path_factory):
    return read(synthetic_folder(tmp_path_factory.mktemp("scenes"))).photos


@pytest.fixture(scope="session")
def index(scenes):
    return indexed(scenes)


@pytest.fixture
def discoverer(index):
    return Discoverer(index)
