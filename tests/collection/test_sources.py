"""Keywords outside tables, and which source wins when there are several."""

from xml.sax.saxutils import escape

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from nmfexplorer.collection.reader import read_photo
from nmfexplorer.formats.metadata.reading import xmp_keywords, xmp_properties
from nmfexplorer.keywords.keyword import distinct
from nmfexplorer.runtime.errors import InputError
from tests.support.collections import read
from tests.support.label_files import coco, keywords, photo, photos, write, xmp

EXPORT = "image,keywords,confidences,source\n"
BOX = {"bbox": [1, 1, 9, 9]}


@pytest.mark.parametrize("suffix", ["jpg", "webp"])
def test_embedded_xmp(tmp_path, suffix):
    file = photo(tmp_path / f"a.{suffix}", xmp=xmp("a;b", "&lt;b&gt;").encode())
    assert read_photo(file).keywords == ("a;b", "<b>")


def test_damaged_metadata_does_not_cost_the_photo(tmp_path):
    photo(tmp_path / "a.jpg", xmp=xmp("sky").encode()[:-30], exif=b"Exif\0\0II*\0\xff\xff")
    assert keywords(read(tmp_path)) == {"a.jpg": ()}


def test_a_sidecar_overrides_embedded_keywords_even_when_empty(tmp_path):
    for name in "abcd":
        photo(tmp_path / f"{name}.jpg", xmp=xmp("old").encode())
    write(tmp_path / "a.jpg.xmp", xmp("new"))
    write(tmp_path / "b.XMP", xmp())
    write(
        tmp_path / "c.xmp", xmp("Places|Rome", "darktable|exported", field="lr:hierarchicalSubject")
    )
    write(tmp_path / "d.xmp", xmp("a title", field="dc:title"))
    assert list(keywords(read(tmp_path)).values()) == [("new",), (), ("Places|Rome",), ("old",)]


def test_sidecars_in_a_tree_of_their_own(tmp_path):
    photos(tmp_path / "photos", "a.jpg", "x/a.jpg")
    write(tmp_path / "out/a.jpg.xmp", xmp("top"))
    write(tmp_path / "out/x/a.xmp", xmp("below"))
    collection = read(tmp_path / "photos", labels=tmp_path / "out")
    assert keywords(collection) == {"a.jpg": ("top",), "x/a.jpg": ("below",)}


@given(
    st.lists(
        st.text(
            st.characters(categories=["L", "N", "P", "S", "Zs"], exclude_characters="|\\\u2215")
        )
    )
)
def test_any_xmp_keyword_reads_back(words):
    assert xmp_keywords(xmp_properties(xmp(*map(escape, words)).encode())).paths == distinct(words)


def test_keyword_files(tmp_path):
    photos(tmp_path, "x/Image01.jpg", "x/Image03.jpg", "y/Image01.jpg")
    text = "\t\tTitle\n\n01.  trees, sky. water,\n    small boats\n2. lost\n3.  Trees\n"
    write(tmp_path / "x/descriptions", text)
    write(tmp_path / "y/description.txt", "Image1.jpg  : trees\n")
    collection = read(tmp_path)
    expected = [("trees", "sky", "water", "small boats"), ("trees",), ("trees",)]
    assert list(keywords(collection).values()) == expected
    assert [(p.path, p.reason[:6]) for p in collection.unmatched] == [("x/descriptions", "line 5")]


@pytest.fixture(scope="module")
def numbered(tmp_path_factory):
    return photos(tmp_path_factory.mktemp("photos"), "Image07.jpg")


@given(
    st.sampled_from(["7.", "07.  ", "Image7.jpg : ", "Image07.jpg:"]),
    st.lists(st.text("ab ", min_size=1), min_size=1).map(distinct),
    st.sampled_from([",", ", ", ". ", ",\r\n   "]),
)
def test_any_keyword_line_reads_back(numbered, start, words, separator):
    write(numbered / "descriptions", start + separator.join(words))
    assert read(numbered).photos[0].keywords == words


def test_aliases_are_found_and_can_be_replaced(tmp_path):
    folder = photos(tmp_path / "photos", "a.jpg")
    write(folder / "labels.csv", "image,keywords\na.jpg,Trees;junk;sea sky;tree")
    write(folder / "aliases.csv", "written,keywords\ntrees,tree\njunk,\nsea sky,sea;sky")
    assert read(folder).photos[0].keywords == ("tree", "sea", "sky")
    other = write(tmp_path / "other.csv", "written;keywords\ntrees;wood")
    assert read(folder, aliases=other).photos[0].keywords == ("wood", "junk", "sea sky", "tree")
    with pytest.raises(InputError, match=r"other\.csv: line 3"):
        read(folder, aliases=write(other, "written,keywords\na,b\nA,c"))


def test_folder_names_are_keywords_on_request(tmp_path):
    photos(tmp_path, "images/Italy/Rome/a.jpg", "b.jpg")
    write(tmp_path / "labels.csv", "image,keywords\na.jpg,sky")
    assert read(tmp_path).photos[1].keywords == ("sky",)
    assert read(tmp_path, folder_keywords=True).photos[1].keywords == ("sky", "Italy", "Rome")


def test_rival_tables_are_offered_and_complementary_ones_joined(tmp_path):
    photos(tmp_path, "a.jpg", "b.jpg", "c.jpg")
    write(tmp_path / "labels.csv", "image,keywords\na.jpg,main")
    write(tmp_path / "backup.csv", "image,keywords\na.jpg,old\nb.jpg,old")
    write(tmp_path / "more.csv", "image,keywords\nc.jpg,more")
    collection = read(tmp_path)
    assert list(keywords(collection).values()) == [("main",), (), ("more",)]
    assert "backup.csv" in collection.warnings[0]
    offered = next(source for source in collection.sources if not source.used)
    assert (offered.name, offered.matched) == ("backup.csv", 2)
    assert offered.examples[0] == ("a.jpg", ("old",))
    chosen = read(tmp_path, sources=("backup.csv",))
    assert list(keywords(chosen).values()) == [("old",), ("old",), ()]
    assert "'gone.csv' was not found" in read(tmp_path, sources=("gone.csv",)).warnings[0]


def test_outline_labels_are_keywords_only_without_a_table(tmp_path):
    write(photos(tmp_path, "a.jpg", "b.jpg") / "x.json", coco(BOX))
    assert keywords(read(tmp_path))["a.jpg"] == ("car",)
    write(tmp_path / "labels.csv", "image,keywords\nb.jpg,sky")
    first = read(tmp_path).photos[0]
    assert first.keywords == () and first.outlines


def test_earlier_output_never_displaces_labels_or_becomes_truth(tmp_path):
    photos(tmp_path, "a.jpg", "b.jpg")
    write(tmp_path / "tags.csv", "image,keywords\na.jpg,sky")
    write(tmp_path / "out.csv", EXPORT + "a.jpg,stale,,confirmed\nb.jpg,Sky;sea,.9;.5,predicted")
    write(tmp_path / "out/segments.json", coco({**BOX, "score": 0.8}))
    np.savez(tmp_path / "out/model.npz", V=[[1]], W=[[1]], H=[[1]], paths=["a.jpg"])
    collection = read(tmp_path)
    first, second = collection.photos
    assert (first.keywords, first.outlines, collection.matrix) == (("sky",), None, None)
    assert (second.keywords, second.suggestions) == ((), ("sky", "sea"))
    assert not collection.warnings
    assert read(tmp_path, labels=tmp_path / "out/segments.json").photos[0].outlines


def test_a_broken_file_stops_the_reading_only_if_it_is_the_labels(tmp_path):
    broken = write(photos(tmp_path, "a.jpg") / "x.json", '{"images":\n[')
    assert read(tmp_path).skipped[0].reason.startswith("line 2")
    with pytest.raises(InputError, match=r"x\.json: line 2"):
        read(tmp_path, labels=broken)
    write(tmp_path / "labels.csv", "nothing")
    with pytest.raises(InputError, match=r"labels\.csv"):
        read(tmp_path)
    good = write(tmp_path / "good.csv", "image,keywords\na.jpg,sky")
    assert keywords(read(tmp_path, labels=good)) == {"a.jpg": ("sky",)}


V = np.array([[1, 0], [2, 3], [0, 4]])


def _sparse_arrays(layout):
    matrix = sparse.coo_array(V).asformat(layout)
    names = ("row", "col") if layout == "coo" else ("indices", "indptr")
    return {n: getattr(matrix, n) for n in (*names, "data", "shape", "format")}


@pytest.mark.parametrize(
    "arrays", [{"V": V}, {"anything": V.T}, *map(_sparse_arrays, ["csr", "csc", "coo"])]
)
def test_own_matrix_follows_the_order_of_the_photos(tmp_path, arrays):
    file = photos(tmp_path, "a.jpg", "b.jpg", "c.jpg") / "terms.npz"
    np.savez(file, paths=["c.jpg", "a.jpg"], **arrays)
    for collection in (read(tmp_path), read(file)):
        assert collection.matrix.toarray().tolist() == [[0, 0, 1], [3, 0, 2], [4, 0, 0]]
        assert "1 photo" in collection.warnings[0]


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"V": -V}, "negative"),
        ({"V": V * 1e300}, "infinite"),
        ({"V": np.ones((3, 3))}, "2 paths"),
        ({"V": np.zeros((50_001, 2))}, "50,000"),
        ({"V": V, "paths": np.array(["a", "b"], object)}, "pickled"),
        ({**_sparse_arrays("csc"), "indices": [0, 1, 1, 99]}, "indices"),
    ],
)
def test_a_faulty_matrix_is_refused(tmp_path, arrays, cause):
    file = photos(tmp_path, "a.jpg", "b.jpg") / "terms.npz"
    np.savez(file, **{"paths": ["a.jpg", "b.jpg"], **arrays})
    with pytest.raises(InputError, match=cause):
        read(file)
