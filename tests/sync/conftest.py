import pytest

from tests.support.exports import ExifTool


@pytest.fixture(scope="session")
def tool():
    with ExifTool() as running:
        yield running
