import shutil

import pytest

from tests.compatibility.support import RELEASE_1


@pytest.fixture(scope="session")
def saved(tmp_path_factory):
    """A copy of release 1's projects and photos, for tests that only read."""
    return shutil.copytree(RELEASE_1, tmp_path_factory.mktemp("shared") / "release-1")


@pytest.fixture(scope="session")
def photos(saved):
    return saved / "photos"


@pytest.fixture
def own(tmp_path):
    """A copy that the test may change."""
    return shutil.copytree(RELEASE_1, tmp_path / "release-1")
