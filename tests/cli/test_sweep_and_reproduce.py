import csv
import re

import pytest

from nmfexplorer.papers import published
from tests.support.cli import run, run_json
from tests.support.collections import read, synthetic_folder, washington_part

SMALL = ("--features", "colour-texture", "--terms", 60, "--repeats", 2)


@pytest.fixture(scope="module")
def scenes(tmp_path_factory):
    return synthetic_folder(tmp_path_factory.mktemp("scenes"), 16)


def rows_of(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines()))


def test_sweep_writes_the_numbers_of_evaluate_and_its_charts(scenes, tmp_path):
    shared = (scenes, *SMALL, "--method", "nmfsc", "--neighbours", "1,2")
    run_json("sweep", *shared, "--rank", "2:6:2", "--sparseness", "0.5,0.8", "--out", tmp_path)
    rows = rows_of(tmp_path / "sweep.csv")
    assert len(rows) == 3 * 2 * 2
    evaluated = run_json("evaluate", *shared, "--rank", 4, "--sparseness", 0.8)["results"]
    swept = [row for row in rows if (row["rank"], row["sparseness"]) == ("4", "0.8")]
    assert [float(row["e_ns"]) for row in swept] == [row["e_ns"] for row in evaluated]
    assert {"curves-m2.png", "heat-map-m1.svg", "precision-recall.png"} <= {
        file.name for file in tmp_path.iterdir()
    }


def test_a_new_sweep_removes_the_last_ones_charts_and_nothing_else(scenes, tmp_path):
    for name in ("curves-m3.png", "curves-mine.png"):
        (tmp_path / name).touch()
    run_json("sweep", scenes, *SMALL, "--method", "lsi", "--neighbours", 1, "--out", tmp_path)
    assert {file.stem for file in tmp_path.glob("curves*")} == {"curves-m1", "curves-mine"}


def test_charts_in_the_collection_are_not_read_as_photos(tmp_path):
    photos = len(read(synthetic_folder(tmp_path, 6)).photos)
    run_json("sweep", tmp_path, *SMALL, "--method", "kcca", "--words", 3, "--out", tmp_path / "out")
    assert len(read(tmp_path).photos) == photos


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("sweep", "--rank", "2:x"), "first:last:step"),
        (("sweep", "--rank", "2,500"), "too high"),
        (("sweep", "--sparseness", "1.5"), "between 0 and 1"),
        (("sweep", "--method", "nmf,magic"), "no annotation method"),
        (("sweep", "--neighbours", "1", "--words", "3"), "not both"),
        (("sweep", "--sparseness", "0.5", "--solver", "multiplicative"), "cannot constrain"),
        (("reproduce hardoon", "--repeats", "0"), "1 or more"),
        (("reproduce hardoon", "--features", "surf"), "surf"),
        (("reproduce tang-lewis", "--only", "table-1"), "discovery or annotation"),
        (("reproduce lewis",), "tang-lewis or hardoon"),
    ],
)
def test_mistakes_exit_with_status_2(scenes, tmp_path, arguments, message):
    outcome = run(*arguments[0].split(), scenes, *arguments[1:], "--out", tmp_path)
    assert outcome.status == 2
    assert message in outcome.err


def test_tang_lewis_has_every_table_and_figure_and_states_its_time(scenes, tmp_path):
    grid = ("--full", "--sparseness", 0.8, "--repeats", 1)
    outcome = run("reproduce", "tang-lewis", scenes, *SMALL, *grid, "--out", tmp_path)
    assert outcome.status == 0, outcome.err
    assert outcome.err.index("Expected time") < outcome.err.index("Scoring")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    wanted = ["table-1", "table-2", "constraints", "solvers", "folders"]
    wanted += [f"figure-{number}" for number in range(1, 8)]
    assert set(wanted) <= set(re.findall('<section id="(.*?)"', page))
    assert all(link.startswith(("data:", "#")) for link in re.findall('(?:src|href)="(.*?)"', page))
    assert "synthetic scenes" in page
    assert {row["rank"] for row in rows_of(tmp_path / "figure-5.csv")} == {"2", "4", "6"}
    first = rows_of(tmp_path / "table-2.csv")[0]
    evaluated = run_json(
        "evaluate", scenes, *SMALL, "--repeats", 1, "--method", "vsm", "--weighting", "none"
    )
    assert float(first["E_ns"]) == pytest.approx(evaluated["results"][0]["e_ns"], abs=1e-6)
    assert float(first["E_ns published"]) == published.PROPAGATION["vsm"][0][3]


def test_keywords_stay_text_in_the_report_and_its_tables(scenes, tmp_path):
    labels = tmp_path / "labels.csv"
    lines = [f"{p.path},=1+1;<b>x{n % 2}" for n, p in enumerate(read(scenes).photos)]
    labels.write_text("\n".join(["image,keywords", *lines]))
    run_json("reproduce", "hardoon", scenes, *SMALL, "--labels", labels, "--out", tmp_path)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;x" in page and "<b>x" not in page
    assert not any(row["Result"].startswith("=") for row in rows_of(tmp_path / "table-7.csv"))


def test_hardoon_on_real_photos(data, tmp_path):
    folder = washington_part(data, tmp_path / "photos", per_folder=10)
    document = run_json("reproduce", "hardoon", folder, *SMALL, "--out", tmp_path / "out")
    assert {"table-2", "table-3", "table-5", "table-6", "run-times"} <= set(document["tables"])
    generated = {row["Method"]: row for row in rows_of(tmp_path / "out/table-6.csv")}
    assert all(row["Precision"] == row["Recall"] for row in generated.values())
    assert (
        float(generated["KCCA, improved, TF-IDF"]["E_ns"])
        > 0.4
        > float(generated["Random"]["E_ns"])
    )
