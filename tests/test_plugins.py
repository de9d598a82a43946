"""The manual's examples, installed by pip, in processes of their own."""

import importlib
import inspect
import json
import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from nmfexplorer.cli import COMMANDS
from nmfexplorer.plugins import AnnotationMethod, Parameter
from nmfexplorer.project.settings import REGISTRIES
from tests.support.collections import synthetic_folder

ROOT = Path(__file__).parents[1]
ENTRY_POINTS = """
[nmfexplorer.features]
grey = grey_levels:FEATURE
[nmfexplorer.annotators]
vote = my_methods:VOTE
broken = my_methods:ABSENT
[nmfexplorer.discovery]
exemplars = my_methods:EXEMPLARS
"""
IN_THE_WINDOW = """
import json, sys
from pathlib import Path
from PySide6.QtWidgets import QApplication
from nmfexplorer.gui.window import Window
from tests.support.driver import Driver

application, window = QApplication([]), Window()
window.show()
driver = Driver(window).open(Path(sys.argv[1]))
driver.view("annotations")
controls = driver.controls
if sys.argv[2:]:
    assert controls["voters"].parent().isHidden()
    driver.choose(controls["features"], "grey-levels")
    driver.choose(controls["method"], "vote")
    for name, value in (("voters", 7), ("cell", 16)):
        assert not controls[name].parent().isHidden()
        getattr(controls[name], "box", controls[name]).setValue(value)
        driver.settle()
runs = len(driver.session.project.runs)
driver.view("runs")
print(json.dumps({
    "features": driver.session.bases.discovery.features.features,
    "method": controls["method"].currentText(),
    "notices": driver.session.notices,
    "runs": runs,
}))
driver.session.tag([0], ["seen " + str(len(sys.argv))])
assert window.close()
"""


def example(page):
    """Return the first Python example on a page."""
    return re.search(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)[1]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A folder into which pip has installed the examples."""
    folder = tmp_path_factory.mktemp("plugin")
    wheel, info = folder / "examples-1.0-py3-none-any.whl", "examples-1.0.dist-info"
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.writestr("grey_levels.py", example("docs/reference/methods/features.md"))
        archive.writestr("my_methods.py", example("docs/reference/extending.md"))
        archive.writestr(
            f"{info}/METADATA", "Metadata-Version: 2.1\nName: examples\nVersion: 1.0\n"
        )
        archive.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        archive.writestr(f"{info}/entry_points.txt", ENTRY_POINTS)
        archive.writestr(f"{info}/RECORD", "")
    python(None, "-m", "pip", "install", "--no-index", "--target", folder / "site", wheel)
    return folder / "site"


def python(site, *arguments):
    path = os.pathsep.join(str(each) for each in (site, ROOT) if each)
    done = subprocess.run(
        [sys.executable, *map(str, arguments)],
        env=os.environ | {"PYTHONPATH": path},
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stderr
    return done


def command(site, *arguments):
    done = python(site, "-m", "nmfexplorer", *arguments, "--json")
    return json.loads(done.stdout), done.stderr


def test_installed_parts_and_their_parameters_are_on_the_command_line(site, tmp_path):
    folder = synthetic_folder(tmp_path / "photos", 14)
    shown = " ".join(python(site, "-m", "nmfexplorer", "evaluate", "--help").stdout.split())
    assert "--voters N How many of the nearest photos vote. [default: 5]" in shown
    assert "--cell N" in shown and "grey-levels" in shown

    options = ["--features", "grey-levels", "--cell", 16, "--terms", 8]
    runs = ["--method", "vote", "--words", 3, "--repeats", 2, "--a", "voters=1", "--b", "voters=6"]
    compared, warnings = command(site, "compare", folder, *options, *runs, "--rank", 3)
    first, second = compared["keywords"]["a"], compared["keywords"]["b"]
    assert (first["voters"], second["voters"], compared["a"]["cell"]) == (1, 6, 16)
    assert first["e_ns"] != second["e_ns"]
    assert "my_methods:ABSENT was left out" in warnings

    photo = next(folder.glob("images/*/*.jpg")).relative_to(folder).as_posix()
    why, _ = command(site, "explain", folder, photo, "sky", *options, *runs[:4])
    assert why["sums"][0]["title"] == "Share of the voters" and why["region"]["measure"] == "score"

    out = ["--out", tmp_path / "bases", "--rank", 3]
    found, _ = command(site, "discover", folder, *options, "--method", "exemplars", *out)
    assert found["settings"]["method"] == "exemplars" and len(found["bases"]) == 3


def test_a_project_made_with_installed_parts_outlives_them(site, tmp_path):
    folder, project = synthetic_folder(tmp_path / "photos", 14), tmp_path / "p.nmfx"
    command(site, "annotate", folder, "--terms", 8, "--out", tmp_path / "a.csv", "--save", project)
    chosen = json.loads(python(site, "-c", IN_THE_WINDOW, project, "choose").stdout)
    assert (chosen["features"], chosen["method"]) == ("grey-levels", "Vote")

    removed = json.loads(python(None, "-c", IN_THE_WINDOW, project).stdout)
    assert (removed["features"], removed["method"]) == ("colour-texture", "Automatic")
    assert "'grey-levels' is not installed" in " ".join(removed["notices"])
    assert "'vote' is not installed" in " ".join(removed["notices"])
    assert removed["runs"] > chosen["runs"]

    again, _ = command(site, "annotate", project, "--out", tmp_path / "b.csv")
    settings = [again["settings"][name] for name in ("features", "cell", "method", "voters")]
    assert settings == ["grey-levels", 16, "vote", 7]
    listed, _ = command(None, "inspect", project)
    assert listed["images"][0]["keywords"][-2:] == ["seen 3", "seen 2"]


def test_a_parameter_cannot_take_the_name_of_another_option():
    commands = [importlib.import_module(f"nmfexplorer.cli.commands.{name}") for name in COMMANDS]
    options = {name for each in commands for name in inspect.signature(each.run).parameters}
    shared = {name for registry in REGISTRIES.values() for name in registry.parameters}
    for name in options - shared - {"segmentations", "args", "kwargs"}:
        with pytest.raises(ValueError, match=name):
            AnnotationMethod("x", "X", "", train=print, parameters=(Parameter(name, 1, ""),))
