"""The examples of the guide's page on scripting run as they are printed."""

import csv
import json
import re
import shlex
import shutil
from pathlib import Path

import pytest

import nmfexplorer
from tests.support.cli import run
from tests.support.collections import synthetic_folder

PAGE = Path(__file__).parents[1] / "docs" / "guide" / "scripting.md"


def examples(language):
    return "".join(re.findall(rf"```{language}\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL))


def table(name):
    with Path(name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture(autouse=True)
def folders(tmp_path, monkeypatch):
    """Make the page's two folders: an archive with subfolders and keywords, and new photos."""
    for name in ("archive/2019", "archive/2020"):
        synthetic_folder(tmp_path / name, 14)
    photos = nmfexplorer.open_collection(tmp_path / "archive")
    (tmp_path / "new").mkdir()
    for path in photos.paths[:3]:
        shutil.copy(tmp_path / "archive" / path, tmp_path / "new")
    monkeypatch.chdir(tmp_path)


def test_the_commands_run():
    for line in examples("sh").splitlines():
        program, *arguments = shlex.split(line)
        assert program == "nmfexplorer"
        if arguments[0] != "search":  # it would download a model
            outcome = run(*arguments)
            assert outcome.status == 0, f"{line}: {outcome.err}"
    assert len(list(Path("bases").glob("*.png"))) == 20
    assert [bool(row["keywords"]) for row in table("new.csv")] == [True] * 3
    assert list(Path("archive").rglob("*.xmp"))


def test_the_python_runs(capsys):
    exec(examples("python"), {})
    outlines = json.loads(Path("training-set/outlines.json").read_text("utf-8"))
    assert [category["name"] for category in outlines["categories"]] == ["bushes"]
    assert sum("Places|Seattle" in row["keywords"] for row in table("keywords.csv")) >= 3
    assert "histogram: E_ns is" in capsys.readouterr().out
