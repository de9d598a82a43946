import os

import pytest

from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.files import replacing

pytestmark = pytest.mark.skipif(os.name != "posix", reason="uses POSIX files")


@pytest.mark.parametrize("make", [os.mkfifo, os.mkdir, lambda path: path.symlink_to("other")])
def test_only_plain_files_are_replaced(tmp_path, make):
    path = tmp_path / "out"
    make(path)
    before = path.lstat()
    with pytest.raises(InputError, match="plain file"), replacing(path) as stream:
        stream.write(b"new")
    assert path.lstat() == before and list(tmp_path.iterdir()) == [path]


def test_a_private_file_stays_private(tmp_path):
    path = tmp_path / "out"
    path.touch(0o600)
    with replacing(path) as stream:
        stream.write(b"new")
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (b"new", 0o600)


def test_a_file_that_is_held_for_a_moment_is_still_replaced(tmp_path, monkeypatch):
    refusals, rename = [PermissionError(), PermissionError()], os.replace

    def held(*paths):
        if refusals:
            raise refusals.pop()
        rename(*paths)

    monkeypatch.setattr(os, "replace", held)
    with replacing(tmp_path / "out") as stream:
        stream.write(b"new")
    assert (tmp_path / "out").read_bytes() == b"new" and not refusals
