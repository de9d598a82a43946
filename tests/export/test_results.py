import csv
import io
from html.parser import HTMLParser

import numpy as np
import pytest
from PIL import Image
from pycocotools.coco import COCO
from scipy import sparse

from nmfexplorer.discovery.members import Members
from nmfexplorer.discovery.model import FittedBases, RankedSegment, SuggestedName
from nmfexplorer.discovery.settings import DiscoverySettings
from nmfexplorer.export import bases
from nmfexplorer.export.bases import coco_json, write_montages
from nmfexplorer.export.guard import OutputGuard
from nmfexplorer.export.model import NamedBases, PhotoKeywords, accept_suggestions
from nmfexplorer.export.report import write_report
from nmfexplorer.export.tables import keyword_csv
from nmfexplorer.runtime.progress import Progress
from tests.support.collections import read
from tests.support.tagging import AWKWARD, paint

CORNER = np.pad(np.ones((5, 4), bool), ((0, 10), (16, 0)))
RANKING = ((RankedSegment(1, 0.9, CORNER), RankedSegment(0, 0.5, ~CORNER)), ())
W, H = np.ones((4, 2), np.float32), np.eye(2, 3, dtype=np.float32)


def named(*names, hidden=frozenset()):
    suggested = [SuggestedName("<em>sky (grey)", ("<em>sky", '"><u>'))] * 2
    members = [Members(best, best[:1], best[1:], 2, 3, False, 0.1, 0.3) for best in RANKING]
    fit = FittedBases(DiscoverySettings(), W, H, {})
    return NamedBases(fit, RANKING, names, suggested, (1, 2), hidden, members)


@pytest.fixture
def photos(tmp_path):
    for seed, name in enumerate(["=a.jpg", "b.jpg", "sub/é.jpg"]):
        paint(tmp_path / name, seed)
    return read(tmp_path).photos


def test_a_table_reads_back_with_suggestions_still_apart(photos, tmp_path):
    rows = [
        PhotoKeywords(photos[0], AWKWARD, (("guess", 0.25),)),
        PhotoKeywords(photos[1], (), (("@home", 0.9), ("sky", 0.5))),
        PhotoKeywords(photos[2]),
    ]
    (tmp_path / "labels.csv").write_bytes(keyword_csv(rows))
    found = [(photo.keywords, photo.suggestions) for photo in read(tmp_path).photos]
    assert found == [(AWKWARD, ("guess",)), ((), ("@home", "sky")), ((), ())]
    lines = list(csv.reader((tmp_path / "labels.csv").read_text("utf-8-sig").splitlines()))
    assert lines[0] == ["image", "keywords", "confidences", "source"]
    assert lines[3] == ["b.jpg", "'@home;sky", "0.900;0.500", "predicted"]
    assert not any(cell.startswith(tuple("=+-@")) for line in lines for cell in line)


def test_only_confident_suggestions_are_accepted(photos):
    (row,) = accept_suggestions(
        [PhotoKeywords(photos[0], ("a",), (("b", 0.8), ("c", 0.7), ("d", None)))], 0.8
    )
    assert (row.confirmed, row.suggested) == (("a", "b"), (("c", 0.7), ("d", None)))


@pytest.mark.filterwarnings("ignore::DeprecationWarning")  # pycocotools' own, under NumPy 2
def test_pycocotools_reads_the_masks_at_full_size(photos, tmp_path):
    (tmp_path / "segments.json").write_bytes(coco_json(photos, named("<b>", ""), Progress()))
    coco = COCO(tmp_path / "segments.json")
    assert [coco.cats[number]["name"] for number in (1, 2)] == ["<b>", "basis 2"]
    assert coco.cats[2]["suggested_name"] == "<em>sky (grey)"
    first = coco.anns[1]
    assert (coco.imgs[first["image_id"]]["file_name"], first["score"]) == ("b.jpg", 0.9)
    np.testing.assert_array_equal(coco.annToMask(first), RANKING[0][0].mask_at((30, 41)))
    assert first["bbox"] == [33, 0, 8, 10]


@pytest.mark.parametrize("most_dense", [0, 100])
def test_matrices_read_back_as_a_researchers_own(photos, tmp_path, monkeypatch, most_dense):
    monkeypatch.setattr(bases, "_MOST_DENSE_CELLS", most_dense)
    V = np.arange(12, dtype=np.float32).reshape(4, 3)
    with (tmp_path / "model.npz").open("wb") as stream:
        bases.write_matrices(stream, photos, sparse.csr_array(V), W, H, (7, 2))
    with np.load(tmp_path / "model.npz") as stored:
        np.testing.assert_array_equal(stored["H"], H)
        assert stored["numbers"].tolist() == [7, 2]
    np.testing.assert_array_equal(read(tmp_path, labels=tmp_path / "model.npz").matrix.toarray(), V)


def test_a_basis_name_cannot_move_its_montage(photos, tmp_path):
    paths = write_montages(
        OutputGuard(), tmp_path / "out", photos, named("../blue sky", ""), Progress()
    )
    assert paths == [tmp_path / "out/basis-01-blue-sky.png", tmp_path / "out/basis-02.png"]
    with Image.open(paths[0]) as picture:
        assert np.asarray(picture).std() > 10
    with Image.open(paths[1]) as picture:
        assert picture.info["Title"] == "Suggested name: <em>sky (grey)"


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.texts, self.sources = [], [], []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.sources += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, text):
        self.texts.append(text)


def test_the_report_stands_alone_and_keeps_text_as_text(photos, tmp_path):
    rows = [
        PhotoKeywords(photos[0], AWKWARD),
        PhotoKeywords(photos[1], (), (("<script>", 0.5),)),
        PhotoKeywords(photos[2]),
    ]
    photos[2].file.unlink()
    path = tmp_path / "report.html"
    with path.open("wb") as stream:
        write_report(stream, "<i>", rows, named("<u>", "unseen", hidden=frozenset({1})), Progress())
    page = Page(path.read_text("utf-8"))
    assert not {"b", "i", "u"} & {*page.tags} and page.tags.count("script") == 1
    assert {*AWKWARD, "<script>? 50%", "1 <u>"} <= {*page.texts}
    assert "unseen" not in "".join(page.texts)
    assert page.tags.count("img") == 6
    assert {"Best", "Typical", "Weak", "mixture", " · in 2 of 3 photos"} <= {*page.texts}
    assert all(source.startswith(("data:", "#")) for source in page.sources)


def test_the_report_marks_a_suggested_name_and_prefers_the_users_own(photos):
    stream, rows = io.BytesIO(), [PhotoKeywords(photo) for photo in photos]
    write_report(stream, "", rows, named("mine", ""), Progress())
    page = Page(stream.getvalue().decode())
    assert page.texts.count("<em>sky (grey)?") == 1 and "1 mine" in page.texts
    assert not {"em", "u"} & {*page.tags}
