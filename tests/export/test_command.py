import csv
import json

import numpy as np
import pytest

from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.files.saver import save_project
from nmfexplorer.session.session import Session
from tests.support.cli import run, run_json
from tests.support.collections import read, synthetic_folder


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """Fourteen scenes with three bases, of which one is named, and one keyword added."""
    folder = synthetic_folder(tmp_path_factory.mktemp("export") / "scenes", 14)
    session, path = Session.open(folder, Progress()), folder.parent / "scenes.nmfx"
    session.set_options({"rank": 3})
    session.keep_bases(session.results.bases.tracked()(Progress()))
    session.tag([0], ["mine"])
    session.name_basis(1, "named")
    save_project(session, path, Progress())
    return path


def table(project, out, *options):
    run_json("export", project, "--format", "csv", "--out", out, *options)
    with out.open(newline="") as stream:
        return list(csv.DictReader(stream))


def test_suggestions_become_keywords_only_on_request(project, tmp_path):
    lines = table(project, tmp_path / "a.csv")
    predicted = [line for line in lines if line["source"] == "predicted"]
    assert len(lines) == 14 and len(predicted) == 2 and all(line["keywords"] for line in predicted)
    assert lines[0]["keywords"].endswith("mine")
    assert {line["source"] for line in table(project, tmp_path / "b.csv", "--accept", 0)} == {
        "confirmed"
    }
    for options, count in (((), 12), (("--accept", 0), 14)):
        out = tmp_path / str(count)
        assert (
            run_json("export", project, "--format", "xmp", "--out", out, *options)["count"] == count
        )


def test_every_other_format_is_written_into_a_folder(project, tmp_path):
    for kind in ("coco", "npz", "html", "montages", "copies"):
        run_json("export", project, "--format", kind, "--out", tmp_path / kind)
    categories = json.loads((tmp_path / "coco/segments.json").read_text())["categories"]
    assert [each["name"] for each in categories] == ["basis 1", "named", "basis 3"]
    with np.load(tmp_path / "npz/matrices.npz") as stored:
        V, W, H = (stored[name] for name in "VWH")
    assert np.linalg.norm(V - W @ H) < 0.95 * np.linalg.norm(V)
    assert "2 named" in (tmp_path / "html/report.html").read_text("utf-8")
    assert (tmp_path / "montages/basis-02-named.png").is_file()
    assert "mine" in read(tmp_path / "copies").photos[0].keywords


def test_mistakes_exit_with_status_2_and_overwrite_nothing(project):
    labels = project.parent / "scenes/labels.csv"
    before = labels.read_bytes(), project.read_bytes()
    for kind, out, more, cause in [
        ("pdf", "x", (), "no format"),
        ("csv", "x", ("--accept", 2), "from 0 to 1"),
        ("csv", project, (), "another kind of file"),
        ("csv", labels, (), "labels are read from"),
        ("copies", labels.parent, (), "inside the collection"),
    ]:
        outcome = run("export", project, "--format", kind, "--out", out, *more)
        assert outcome.status == 2 and cause in outcome.err
    assert (labels.read_bytes(), project.read_bytes()) == before
