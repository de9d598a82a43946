"""Running commands as a script would, and reading what they write."""

import csv
import io
import json
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path

from nmfexplorer.cli import main

RELEASE_1 = Path(__file__).with_name("release-1")

#: Every setting of release 1, with its default.
DEFAULTS = {
    "features": "colour-texture",
    "terms": None,
    "weighting": "sqrt",
    "seed": 0,
    "rank": None,
    "sparseness": None,
    "sparseness_h": None,
    "solver": "hals",
    "segmentations": "multiple",
    "method": "auto",
    "variant": None,
    "projection": "pinv",
    "tau": 0.2,
    "cost": 10.0,
    "kernel": "linear",
    "rarity": None,
    "neighbours": None,
    "words": None,
    "threshold": None,
    "min_count": 1,
    "split": "grouped",
    "repeats": 10,
}


@dataclass
class Outcome:
    status: int
    out: str
    err: str


def run(*arguments):
    out, err, status = io.StringIO(), io.StringIO(), 0
    with redirect_stdout(out), redirect_stderr(err):
        try:
            main([str(each) for each in arguments])
        except SystemExit as ended:
            status = ended.code or 0
    return Outcome(status, out.getvalue(), err.getvalue())


def run_json(*arguments):
    outcome = run(*arguments, "--json")
    assert outcome.status == 0, outcome.err
    return json.loads(outcome.out)


def flags(**settings):
    return [
        part for name, value in settings.items() for part in (f"--{name.replace('_', '-')}", value)
    ]


def names(text):
    return set(text.split())


def part(document, keys):
    """Later releases may add keys, so only those of release 1 are compared."""
    return {key: document[key] for key in keys}


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


def files_in(folder):
    return {file.relative_to(folder).as_posix() for file in folder.rglob("*") if file.is_file()}


def keywords_of(document):
    return {image["path"]: image["keywords"] for image in document["images"]}


SCORES = names(
    "words precision recall e_ns keyword_precision keyword_recall keyword_f1 n_plus "
    "mean_average_precision"
)
#: The keys of a row of scores, in JSON, in a CSV file and in Python.
RESULT = (
    SCORES
    | {f"{score}_std" for score in SCORES}
    | names("method weighting rank sparseness sparseness_h solver projection tau cost kernel")
    | names("variant rarity seed neighbours word_count threshold repeats")
)
UNTAGGED = [
    f"{scene}/{number:02}.png" for scene in ("beach", "forest", "street") for number in (7, 8)
]
