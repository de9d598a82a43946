import os
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra import numpy as arrays

from nmfexplorer.runtime import cache, cache_index


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("NMFEXPLORER_CACHE", str(tmp_path))
    return tmp_path


def entries(folder):
    return list(folder.glob("entries/*/*"))


@given(arrays.arrays(arrays.scalar_dtypes(), arrays.array_shapes(min_dims=0, min_side=0)))
def test_any_plain_array_comes_back(array):
    key = cache.fingerprint("round trip", array)
    cache.store(key, {"odd": np.arange(3, dtype=np.uint8), "array": array})
    loaded = cache.load(key)["array"]
    assert (loaded.dtype, loaded.shape, loaded.tobytes()) == (
        array.dtype,
        array.shape,
        array.tobytes(),
    )


@pytest.mark.parametrize(
    "damage", [lambda b: b"", lambda b: b[:-9], lambda b: b[:20] + b"\xff" + b[21:]]
)
def test_a_damaged_entry_is_computed_again(folder, damage):
    cache.store("abcd", {"x": np.zeros(100)})
    (entry,) = entries(folder)
    entry.write_bytes(damage(entry.read_bytes()))
    assert cache.cached("abcd", lambda: {"x": np.ones(2)})["x"].tolist() == [1, 1]
    assert cache.load("abcd")["x"].tolist() == [1, 1]


NOISE = {"x": np.random.default_rng(0).integers(0, 256, 40_000, np.uint8)}


def total_size(folder):
    return sum(path.stat().st_size for path in entries(folder))


def indexed(folder):
    with closing(sqlite3.connect(folder / "entries" / "index.sqlite")) as index:
        return {key for (key,) in index.execute("SELECT key FROM entries")}


def restart():
    cache._written.clear()


@pytest.mark.parametrize("index", ["whole", "damaged", "deleted", "unusable"])
def test_the_cache_is_bounded_and_keeps_what_is_in_use(folder, monkeypatch, index):
    monkeypatch.setenv("NMFEXPLORER_CACHE_GB", "0.001")
    file = folder / "entries" / "index.sqlite"
    if index == "unusable":  # as on a shared disk without locks
        file.mkdir(parents=True)
    cache.store("kept", NOISE)
    keys = [cache.fingerprint(number) for number in range(60)]
    for number, key in enumerate(keys):
        if number == 30 and index == "damaged":
            file.write_bytes(b"damaged" * 1000)
        if number == 30 and index == "deleted":
            file.unlink()
        time.sleep(0.005)  # a file's time is coarse
        cache.store(key, NOISE)
        assert cache.load("kept") and total_size(folder) <= 1e6
    assert all(map(cache.contains, keys[-15:])) and not any(map(cache.contains, keys[:30]))
    if index != "unusable":
        assert indexed(folder) == {path.name for path in entries(folder)}


def test_a_new_process_looks_at_no_other_entry(folder, monkeypatch):
    for number in range(20):
        cache.store(cache.fingerprint(number), NOISE)
    restart()
    looked, stat = set(), os.stat
    monkeypatch.setattr(os, "stat", lambda path, **more: looked.add(path) or stat(path, **more))
    cache.store("abcd", NOISE)
    monkeypatch.undo()
    assert looked and not {Path(path) for path in looked} & set(entries(folder)) - {
        folder / "entries" / "ab" / "abcd"
    }


@pytest.mark.parametrize("has_index", [False, True])
def test_the_files_of_earlier_releases_are_used_and_dropped(folder, monkeypatch, has_index):
    if has_index:
        cache.store("abcd", {})
        monkeypatch.setattr(cache_index, "_DAYS_BETWEEN_SCANS", -1)  # a month has passed
    keys = [cache.fingerprint(number) for number in range(40)]
    for number, key in enumerate(keys):
        file = folder / "entries" / key[:2] / key
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(cache._pack(NOISE))
        os.utime(file, (number, number))
    assert np.array_equal(cache.load(keys[0])["x"], NOISE["x"])
    monkeypatch.setenv("NMFEXPLORER_CACHE_GB", "0.001")
    restart()
    cache.store("new", NOISE)
    assert 0.9e6 < total_size(folder) <= 1e6
    assert [cache.contains(key) for key in (keys[0], keys[1], keys[-1])] == [True, False, True]


def test_a_damaged_index_never_deletes_a_file_outside_the_cache(folder, monkeypatch):
    cache.store("abcd", {})
    (photo := folder / "photo.jpg").touch()
    os.utime(photo, (0, 0))
    cache_index.add(folder / "entries", {str(photo): 10**12})
    restart()
    cache.store("efgh", {})
    assert photo.exists() and str(photo) not in indexed(folder)


def test_the_cache_may_be_deleted_while_in_use(folder):
    cache.store("abcd", NOISE)
    (folder / "entries").rename(folder / "deleted")
    cache.store("efgh", NOISE)
    assert cache.load("efgh") and indexed(folder) == {"efgh"}


def test_writers_that_are_killed_leave_a_cache_that_works_and_is_bounded(folder, monkeypatch):
    monkeypatch.setenv("NMFEXPLORER_CACHE_GB", "0.001")
    script = """
import itertools, os, numpy as np
from nmfexplorer.runtime import cache
for number in itertools.count():
    cache.store(cache.fingerprint(os.getpid(), number), {"x": np.random.rand(1000)})
    if number == 150:
        print(flush=True)
"""
    command = [sys.executable, "-c", script]
    writers = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(2)]
    for writer in writers:
        assert writer.stdout.readline()
    for writer in writers:
        writer.kill()
        writer.communicate()
    cache.store("abcd", NOISE)
    names = {path.name for path in entries(folder) if path.name.isalnum()}
    assert "abcd" in names and all(map(cache.load, names)) and total_size(folder) <= 1e6
    assert len(names - indexed(folder)) <= len(writers)


def test_a_cache_that_cannot_be_written_only_costs_time(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("NMFEXPLORER_CACHE", str(tmp_path / "file"))
    assert cache.cached("abcd", lambda: {"x": np.ones(1)})["x"] == 1


def test_two_processes_never_see_half_an_entry(folder):
    script = """
import sys, numpy as np
from nmfexplorer.runtime import cache
for _ in range(200):
    cache.store("abcd", {"x": np.full(50_000, int(sys.argv[1]))})
    entry = cache.load("abcd")
    # Windows refuses to open a file while it is being replaced, which is only a miss.
    assert np.ptp(entry["x"]) == 0 if entry else sys.platform == "win32"
"""
    writers = [subprocess.Popen([sys.executable, "-c", script, value]) for value in "12"]
    assert [writer.wait() for writer in writers] == [0, 0]
