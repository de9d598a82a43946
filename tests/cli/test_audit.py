import csv
import shutil

import numpy as np
import pytest

import nmfexplorer
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.audit.grouping import AuditQuestion
from nmfexplorer.session.audit.reports import public_audit
from nmfexplorer.session.keywords import keyword_edits
from tests.support.audits import HOSTILE, LEAK, MARK, WRONG, planted_folder
from tests.support.cli import run, run_json

SMALL = {"rank": 4, "terms": 24}
FLAGS = "--rank", 4, "--terms", 24


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    return planted_folder(tmp_path_factory.mktemp("audit") / "planted")


def test_the_command_finds_what_was_planted_and_python_agrees(planted):
    document = run_json("audit", planted, *FLAGS)
    failing = next(each for each in document["shortcuts"] if each["verdict"] == "fails")
    assert (failing["group"], failing["test"]["inside"]) == ("moss", 0)
    assert all(path.startswith("test/") for path in failing["exceptions"])
    assert (failing["basis"], "moss") in [
        (d["basis"], d["within"]) for d in document["differences"]
    ]
    for each in document["associations"]:
        assert each["low"] <= each["effect"] == each["inside"] - each["outside"] <= each["high"]
        assert each["examples"] and not {*each["examples"]} & {*each["exceptions"]}
    (doubt,) = document["doubtful"]
    assert (doubt["path"], doubt["keyword"], doubt["instead"]) == (WRONG, HOSTILE, "moss")
    assert document["leaks"] == [LEAK]
    tables = nmfexplorer.audit(planted, **SMALL)
    assert tables == {name: document[name] for name in tables} and len(tables) == 5


def test_the_mark_is_outlined(planted):
    session = nmfexplorer.open_collection(planted)._session
    results = session.results.using(session.settings.with_options(SMALL, "discovery"))
    report, _ = public_audit(results, AuditQuestion("split"), None, None, Progress())
    finding, found = report.associations[0], results.bases.discovery()(Progress())
    photos = report.evidence(finding).showing
    for segment in results.audit.outlined(found, finding.basis, photos)(Progress()):
        assert np.allclose(segment.box, MARK, atol=0.15)


def test_the_files_keep_text_as_text_and_are_never_read_as_photos_or_labels(planted, tmp_path):
    folder = shutil.copytree(planted, tmp_path / "photos")
    out = folder / "audit"
    first, again = (run_json("audit", folder, *FLAGS, "--out", out) for _ in range(2))
    assert first == again
    page = (out / "audit.html").read_text(encoding="utf-8")
    assert "<b>" not in page and "=&lt;b&gt;R&amp;D $x$" in page and WRONG in page
    assert page.count("data:image/jpeg") > 20 and "http" not in page
    with (out / "associations.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert [float(row["effect"]) for row in rows] == [a["effect"] for a in first["associations"]]
    assert {row["group"] for row in rows} == {"moss", f"'{HOSTILE}"}
    sources = run_json("inspect", folder)["sources"]
    assert not any("audit" in each["name"] and each["used"] for each in sources)
    (out / "leaks.csv").write_text("my notes")
    assert "was kept" in run("audit", folder, *FLAGS, "--out", out).err


def test_private_keywords_stay_out(planted, tmp_path):
    photos = nmfexplorer.open_collection(planted)
    session = photos._session
    session.tag(range(0, len(photos), 2), add=["People|Ann"])
    keyword_edits.set_exported(session, "People", False)
    tables = nmfexplorer.audit(photos, out=tmp_path, **SMALL)
    written = [each.read_bytes() for each in tmp_path.iterdir()]
    assert tables["associations"] and "People|Ann" not in str(tables)
    assert len(written) == 7 and not any(b"People|Ann" in each for each in written)


def test_groups_may_be_given_for_some_photos(planted):
    by = {f"test/{n}.png": ["blue", "odd"] if n % 2 else "green" for n in range(60, 96)}
    tables = nmfexplorer.audit(planted, by | {WRONG: None}, between=("green", "blue"), **SMALL)
    assert {each["group"] for each in tables["associations"]} == {"blue", "green", "odd"}
    assert {(each["group"], each["other"]) for each in tables["differences"]} == {("green", "blue")}
    assert not tables["doubtful"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--by", "colour"], "Choose keywords, folders, split, dates"),
        (["--by", "dates"], "do not have two different dates"),
        (["--between", "train", "lab"], "no group 'lab'"),
        (["--between", "moss", "Moss"], "compared with itself"),
        (["--exclude", "test", "--by", "folders"], "in one folder"),
    ],
)
def test_a_wrong_question_is_refused_before_the_bases_are_fitted(planted, options, message):
    outcome = run("audit", planted, *options)
    assert outcome.status == 2 and message in outcome.err and "Finding bases" not in outcome.err
