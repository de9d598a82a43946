"""The documented commands and options are accepted, and mistakes end with status 2."""

import re
import subprocess
import sys
from importlib.metadata import entry_points

import pytest

from nmfexplorer.cli import main
from tests.compatibility.support import files_in, flags, names, run, run_json

ALWAYS = "--jobs --json"
READING = f"--labels --aliases --source --folder-keywords --photos {ALWAYS}"
FITTING = f"{READING} --features --terms --weighting --seed --method --rank --sparseness"
FITTING += " --sparseness-h --solver"
TAGGING = f"{FITTING} --variant --projection --tau --cost --kernel --rarity --min-count"
TAGGING += " --neighbours --words --threshold"
OPTIONS = {
    "inspect": READING,
    "discover": f"{FITTING} --segmentations --out --top --save",
    "advise": f"{FITTING} --segmentations --highest --bases",
    "annotate": f"{TAGGING} --out --model --all --save",
    "evaluate": f"{TAGGING} --split --repeats",
    "compare": f"{TAGGING} --split --repeats --a --b",
    "sweep": f"{TAGGING} --split --repeats --out --reference --scheduler",
    "reproduce": f"{READING} --out --full --features --terms --repeats --rank --sparseness"
    " --min-count --only --scheduler --seed --solver --split",
    "export": f"{READING} --format --out --naming --suggestions --accept",
    "datasets list": ALWAYS,
    "datasets get": f"{ALWAYS} --mirror",
    "desktop": "",
}
SWITCHES = names("--json --folder-keywords --bases --all --full")


@pytest.mark.parametrize("command", OPTIONS)
def test_every_option_is_accepted(command):
    """An unknown option is refused before --help is acted on, so nothing needs to run."""
    given = [
        each if each in SWITCHES else f"{each}={'full' if each == '--naming' else 2}"
        for each in OPTIONS[command].split()
    ]
    outcome = run(*command.split(), *given, "--help")
    assert outcome.status == 0, outcome.err
    assert f"nmfexplorer {command}" in outcome.out
    assert run(*command.split(), *given, "--no-such-option", "--help").status == 2


@pytest.mark.parametrize("flag", ["-h", "--help"])
def test_help_lists_every_command(flag):
    outcome = run(flag)
    assert outcome.status == 0
    assert names(outcome.out) >= {command.split()[0] for command in OPTIONS}


def test_dinov2_is_offered():
    assert "dinov2" in run("discover", "--help").out


def test_the_console_script_and_its_version():
    (script,) = entry_points(group="console_scripts", name="nmfexplorer")
    assert script.load() is main
    assert re.match(r"nmfexplorer \d+\.\d+", run("--version").out)


def test_a_command_runs_as_a_module_without_qt(photos):
    command = [sys.executable, "-X", "importtime", "-m", "nmfexplorer", "inspect", photos]
    ended = subprocess.run(command, capture_output=True, encoding="utf-8")
    assert ended.returncode == 0
    assert "30 photos" in ended.stdout
    assert "PySide6" not in ended.stderr


def test_datasets_list():
    listed = {each["name"]: each for each in run_json("datasets", "list", "--jobs", 1)["datasets"]}
    for name in ("washington", "labelmefacade"):
        assert listed[name].keys() >= names("name title summary credit terms address path")
        assert listed[name]["path"] is None
        assert name in run("datasets", "list").out


@pytest.mark.skipif(sys.platform != "linux", reason="desktop entries are for Linux")
def test_desktop_writes_an_entry_and_an_icon(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    assert run("desktop").status == 0
    entry = "applications/nmfexplorer.desktop"
    assert files_in(tmp_path) >= {entry, "icons/hicolor/scalable/apps/nmfexplorer.svg"}
    assert re.search(r"^Exec=.*nmfexplorer", (tmp_path / entry).read_text(encoding="utf-8"), re.M)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("no-such-thing", "no-such-thing"),
        ("inspect no-such-folder", "no-such-folder"),
        ("inspect no-such.nmfx", "no-such.nmfx"),
        ("inspect PHOTOS --labels no-such.csv", "no-such.csv"),
        ("inspect PHOTOS --aliases no-such.csv", "no-such.csv"),
        ("inspect PHOTOS --source magic", "magic"),
        ("discover PHOTOS", "--out"),
        ("discover PHOTOS --out out --rank 500", "500"),
        ("discover PHOTOS --out out --top 0", "--top"),
        ("discover PHOTOS --out out --method magic", "magic"),
        ("discover PHOTOS --out out --segmentations magic", "magic"),
        ("discover PHOTOS --out out --save model.txt", "model.txt"),
        ("discover PHOTOS --out out --save PROJECT", "archive.nmfx"),
        *(
            (f"evaluate PHOTOS --terms 24 --method kcca --{option} magic", "magic")
            for option in sorted(
                names("features weighting method solver projection kernel variant split")
                | names("words neighbours")
            )
        ),
        ("evaluate PHOTOS --method nmfsc --sparseness 1.5", "1.5"),
        ("evaluate PHOTOS --method nmfsc --sparseness-h 1.5", "1.5"),
        ("evaluate PHOTOS --method kcca --tau 1.5", "1.5"),
        ("evaluate PHOTOS --method mmr --cost -3", "-3"),
        ("evaluate PHOTOS --rank magic", "--rank"),
        ("evaluate PHOTOS --rarity 1.5", "1.5"),
        ("evaluate PHOTOS --seed -3", "-3"),
        ("evaluate PHOTOS --repeats 0", "repeats"),
        ("evaluate PHOTOS --min-count 0", "count"),
        ("evaluate PHOTOS --neighbours 31", "31"),
        ("evaluate PHOTOS --neighbours 1 --words 2", "neighbours"),
        ("evaluate PHOTOS --terms 24 --method nmfsc --solver multiplicative", "sparseness"),
        ("evaluate UNLABELLED", "keyword"),
        ("annotate PHOTOS --out out.csv --words truth", "--words"),
        ("annotate PHOTOS --out out.csv --model no-such.nmfx", "no-such.nmfx"),
        ("advise PHOTOS --highest 1", "--highest"),
        ("compare PHOTOS", "--a"),
        ("compare PHOTOS --a magic=1", "magic"),
        ("compare PHOTOS --a rank=magic", "magic"),
        ("compare PROJECT --a run=1 --b run=99", "99"),
        ("sweep PHOTOS --out out --rank 2:x", "2:x"),
        ("sweep PHOTOS --out out --reference magic", "magic"),
        ("reproduce magic PHOTOS --out out", "magic"),
        ("reproduce tang-lewis PHOTOS --out out --only magic", "discovery"),
        ("reproduce tang-lewis UNLABELLED --out out --only discovery", "outlines"),
        ("export PROJECT --out out --format magic", "magic"),
        ("export PROJECT --out out --format xmp --naming magic", "magic"),
        ("export PROJECT --out out --format csv --suggestions magic", "magic"),
        ("export PROJECT --out out --format csv --accept 1.5", "1.5"),
        ("datasets get magic", "magic"),
    ],
)
def test_a_mistake_ends_with_status_2_and_names_its_cause(
    saved, tmp_path, monkeypatch, line, cause
):
    monkeypatch.chdir(tmp_path)
    places = {"PHOTOS": "photos", "PROJECT": "archive.nmfx", "UNLABELLED": "new"}
    outcome = run(*(saved / places[word] if word in places else word for word in line.split()))
    assert (outcome.status, outcome.out) == (2, "")
    assert cause in outcome.err


def warned_of(outcome):
    assert outcome.status == 0, outcome.err
    warnings = "\n".join(line for line in outcome.err.splitlines() if line.startswith("Warning:"))
    return {flag.replace("-", "_") for flag in re.findall(r"--([a-z-]+)", warnings)} - {"method"}


TUNING = {"weighting": "tfidf", "rank": 3, "sparseness": 0.5, "sparseness_h": 0.4}
TUNING |= {"solver": "hals", "projection": "nnls", "tau": 0.3, "cost": 2, "kernel": "rbf"}
TUNING |= {"rarity": 0.5}


@pytest.mark.parametrize("command", ["evaluate", "annotate"])
@pytest.mark.parametrize(
    ("method", "variant", "read"),
    [
        ("auto", "cosine", "rarity"),
        ("nmf", "cosine", "weighting rank solver projection"),
        ("nmfsc", "cosine", "weighting rank solver projection sparseness sparseness_h"),
        ("vsm", "cosine", "weighting"),
        ("lsi", "whitened", "weighting rank variant"),
        ("kcca", "printed", "weighting rank tau kernel variant"),
        ("mmr", "bias", "weighting cost kernel variant"),
        ("prior", "cosine", ""),
        ("random", "cosine", ""),
    ],
)
def test_an_option_that_a_method_does_not_read_is_only_warned_of(
    photos, tmp_path, command, method, variant, read
):
    given = TUNING | {"variant": variant}
    rest = ("--repeats", 1) if command == "evaluate" else ("--out", tmp_path / "tags.csv")
    outcome = run(command, photos, *flags(terms=24, seed=0, method=method, **given), *rest)
    assert warned_of(outcome) == given.keys() - names(read)


@pytest.mark.parametrize(
    ("method", "unread"),
    [
        ("auto", ""),
        ("nmfsc", ""),
        ("nmf", "sparseness sparseness_h"),
        ("plsa", "sparseness sparseness_h solver weighting"),
        ("lda", "sparseness sparseness_h solver weighting"),
    ],
)
def test_discover_warns_likewise(saved, tmp_path, method, unread):
    given = flags(terms=24, rank=2, sparseness=0.5, sparseness_h=0.4, solver="hals")
    given += flags(weighting="none", segmentations="single", method=method, out=tmp_path)
    assert warned_of(run("discover", saved / "new", *given)) == names(unread)
    assert files_in(tmp_path) >= {"basis-01.png", "basis-02.png", "segments.json"}


def test_advise_warns_of_a_rank_without_bases(photos):
    assert "rank" in warned_of(run("advise", photos, *flags(terms=24, highest=2, rank=3)))
