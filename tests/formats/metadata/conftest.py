import pytest

from tests.support.exports import ExifTool


@pytest.fixture(scope="module")
def tool():
    with ExifTool() as running:
        yield running
