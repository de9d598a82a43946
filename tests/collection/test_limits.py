import io
import json
import os
import struct
import subprocess
import sys
import zipfile
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.lib import format as npy

from nmfexplorer.collection import inventory
from nmfexplorer.formats import documents
from nmfexplorer.runtime.errors import InputError
from tests.support.cli import run
from tests.support.collections import read
from tests.support.label_files import keywords, photo, photos, write

UNDER_A_CAP = """
import resource, sys
from pathlib import Path
resource.setrlimit(resource.RLIMIT_AS, (2 * 10**9,) * 2)
from nmfexplorer.runtime.errors import InputError
from tests.support.collections import read
for labels in sys.argv[2:]:
    try:
        read(Path(sys.argv[1]), labels=Path(labels))
    except InputError as error:
        print(error)
"""


def _oversized(path):
    os.truncate(write(path, "image,keywords\n"), 1_000_000_001)
    return path


def _zip_claiming(path, name, content, size):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(name, content)
        archive.filelist[0].file_size = size or len(content)
    return path


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_input_past_a_limit_is_refused_under_a_memory_cap(tmp_path):
    header = io.BytesIO()
    npy.write_array_header_1_0(
        header, {"descr": "<f8", "fortran_order": False, "shape": (10**6,) * 2}
    )
    files = [
        *(
            _oversized(tmp_path / f"big.{suffix}")
            for suffix in ("csv", "json", "xml", "xlsx", "npz")
        ),
        _zip_claiming(tmp_path / "bomb.xlsx", "sheet.xml", b"", 3 * 10**9),
        _zip_claiming(tmp_path / "claim.npz", "V.npy", header.getvalue(), None),
        write(tmp_path / "deep.json", "[" * 5_000_000),
        write(tmp_path / "deep.xml", "<a>" * 5_000_000),
        write(tmp_path / "deep.xmp", "<a>" * 5_000_000),
        write(tmp_path / "yolo/deep.yaml", "names: " + "[" * 100_000),
    ]
    folder = photos(tmp_path / "photos", "a.jpg")
    write(tmp_path / "yolo/a.txt", "0 .5 .5 .1 .1")
    command = [sys.executable, "-c", UNDER_A_CAP, folder, *files]
    messages = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    for file, message in zip(files, messages.splitlines(), strict=True):
        assert file.name in message and "limit" in message


def _black_png(path, width, height):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + zlib.crc32(kind + data).to_bytes(4)

    row, packer = bytes(1 + 3 * width), zlib.compressobj(wbits=-15)
    rows = (packer.compress(row) + packer.flush(zlib.Z_FULL_FLUSH)) * height + packer.flush()
    adler = struct.pack(">HH", len(row) * height % 65521, 1)
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0))
    pixels = chunk(b"IDAT", b"\x78\x9c" + rows + adler)
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + header + pixels + chunk(b"IEND", b""))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_a_huge_image_costs_only_itself_under_a_memory_cap(tmp_path):
    folder = tmp_path / "photos"
    for width in (64, 72, 80):
        photo(folder / f"{width}.png", (width, 48))
    _black_png(folder / "huge.png", 15500, 15490)
    capped = ["sh", "-c", 'ulimit -v 2000000; exec "$@"', "sh", sys.executable, "-m", "nmfexplorer"]
    options = ["--jobs", "2", "--rank", "2", "--terms", "8", "--out", tmp_path / "out"]
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    ended = subprocess.run(
        [*capped, "discover", folder, *options], capture_output=True, text=True, env=environment
    )
    assert ended.returncode == 0, ended.stderr
    assert "Skipped huge.png: there is not enough memory" in ended.stderr


def test_a_found_matrix_past_the_limit_is_refused_if_it_is_of_these_photos(tmp_path):
    photos(tmp_path, "a.jpg", "b.jpg")
    np.savez(tmp_path / "other.npz", V=np.zeros((50_001, 2)), paths=["x.jpg", "y.jpg"])
    assert "50,000" in read(tmp_path).skipped[0].reason
    np.savez(tmp_path / "terms.npz", V=np.zeros((50_001, 2)), paths=["a.jpg", "b.jpg"])
    outcome = run("inspect", tmp_path)
    assert outcome.status == 2 and "terms.npz: it has 50,001 terms" in outcome.err
    assert run("inspect", tmp_path, "--exclude", "terms.npz").status == 0


@pytest.mark.parametrize("command", ["annotate", "discover"])
@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--out", "o", "--photos", "gone"], "--photos needs a folder"),
        (["--out", "o", "--photos", "a.jpg"], "--photos needs a folder"),
        (["--out", "p.nmfx", "--save", "new/../p.nmfx"], "both name"),
        (["--out", "p.nmfx/o", "--save", "p.nmfx"], "both name"),
    ],
)
def test_impossible_paths_are_refused_before_any_work(
    tmp_path, monkeypatch, command, options, message
):
    monkeypatch.chdir(photos(tmp_path, "a.jpg"))
    outcome = run(command, ".", *options)
    assert outcome.status == 2 and message in outcome.err
    assert "Looking for files" not in outcome.err
    assert [path.name for path in tmp_path.iterdir()] == ["a.jpg"]


def test_too_many_photos_are_refused_before_any_is_opened(tmp_path, monkeypatch):
    monkeypatch.setattr(inventory, "MAX_PHOTOS", 2)
    for name in "abc":
        write(tmp_path / f"{name}.jpg", "")
    with pytest.raises(InputError, match="limit of 200,000 images"):
        read(tmp_path)


@pytest.mark.parametrize(("name", "start", "end"), [("x.json", "[", "]"), ("x.xml", "<a>", "</a>")])
def test_nesting_is_allowed_up_to_the_limit(tmp_path, name, start, end):
    write(photos(tmp_path, "a.jpg") / name, start * 100 + end * 100)
    assert not read(tmp_path).skipped
    write(tmp_path / name, start * 101 + end * 101)
    assert "100 levels" in read(tmp_path).skipped[0].reason


def test_a_keyword_may_have_levels_up_to_the_limit(tmp_path):
    table = photos(tmp_path, "a.jpg") / "labels.csv"
    write(table, "image,keywords\na.jpg,sky;a" + "|a" * 99)
    assert len(read(tmp_path).photos[0].keywords[1].levels) == 100
    write(table, "image,keywords\na.jpg,sky;a" + "|a" * 100)
    with pytest.raises(InputError, match=r"line 2: .* 100 levels"):
        read(tmp_path)
    table.rename(tmp_path / "tags.csv")
    collection = read(tmp_path)
    assert keywords(collection) == {"a.jpg": ()} and "100 levels" in collection.skipped[0].reason


def _depth(value):
    if isinstance(value, dict):
        value = list(value.values())
    return 1 + max(map(_depth, value), default=0) if isinstance(value, list) else 0


TRICKY = st.text('[]{}"\\a')


@given(
    st.recursive(TRICKY, lambda inner: st.lists(inner) | st.dictionaries(TRICKY, inner)),
    st.integers(1, 9),
)
def test_json_depth_ignores_strings_wherever_the_text_is_cut(value, chunk):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(documents, "_CHUNK", chunk)
        assert max(documents._json_depths(json.dumps(value))) == _depth(value)


@pytest.mark.parametrize("entity", ['"expanded"', 'SYSTEM "secret.txt"'])
def test_xml_entities_are_not_expanded(tmp_path, entity):
    write(tmp_path / "secret.txt", "expanded")
    packet = (
        f'<!DOCTYPE a [<!ENTITY e {entity}>]><annotation xmlns:dc="http://purl.org/dc/elements/1.1/">'
        "<dc:subject>&e;</dc:subject><object><name>&e;</name></object></annotation>"
    )
    photo(tmp_path / "a.jpg", xmp=packet.encode())
    write(tmp_path / "a.xml", packet)
    write(tmp_path / "a.xmp", packet)
    collection = read(tmp_path)
    assert keywords(collection) == {"a.jpg": ()}
    assert ["entities" in problem.reason for problem in collection.skipped] == [True, True]


def test_a_path_in_a_label_file_reaches_nothing_outside(tmp_path):
    photos(tmp_path, "photos/a.jpg", "private.jpg")
    write(
        tmp_path / "photos/labels.csv",
        f"image,keywords\n../private.jpg,x\n{tmp_path}/private.jpg,x",
    )
    before = sorted(tmp_path.rglob("*"))
    collection = read(tmp_path / "photos")
    assert keywords(collection) == {"a.jpg": ()}
    assert len(collection.unmatched) == 2
    assert sorted(tmp_path.rglob("*")) == before
