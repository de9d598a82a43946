"""The options that commands share, as one table. Each is None unless the user gives it."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nmfexplorer.annotation.registry import METHODS
from nmfexplorer.annotation.settings import KERNELS, PROJECTIONS
from nmfexplorer.discovery import settings as discovery
from nmfexplorer.evaluation.splits import SPLITS
from nmfexplorer.factorisation.settings import SOLVERS
from nmfexplorer.features.settings import FEATURE_TYPES, WEIGHTING
from nmfexplorer.project.settings import Settings
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.session import command_line


@dataclass(frozen=True)
class Option:
    kind: Any
    metavar: str
    help: str
    default: str = ""  # in words, where the value in `Settings` would say nothing
    flag: str = ""  # where it is not the name


def _one_of(names: Iterable[str]) -> str:
    return ", ".join(names)


_RANKS = ", ".join(f"{m.name} {m.default_rank}" for m in METHODS.values() if m.default_rank)
_VARIANTS = "; ".join(f"{m.name}: {_one_of(m.variants)}" for m in METHODS.values() if m.variants)

OPTIONS = {
    "labels": Option(Path, "FILE", "Where the keywords or outlines are.", "what is found in PATH"),
    "aliases": Option(Path, "FILE", "A keyword clean-up table.", "what is found in PATH"),
    "source": Option(list[str], "NAME", "Use this source of those that inspect lists.", "the best"),
    "folder_keywords": Option(bool, "", "Use folder names as keywords.", "off"),
    "photos": Option(Path, "DIR", "Where a project's photos have moved to.", "looked for"),
    "features": Option(str, "NAME", f"{_one_of(FEATURE_TYPES)}, or several joined by +."),
    "terms": Option(
        int,
        "N",
        "Visual terms of each feature type.",
        "colour-texture 500, sift 3000, dinov2 1000; fewer for a small collection",
    ),
    "weighting": Option(str, "NAME", f"Of the term counts: {_one_of(WEIGHTING.choices)}."),
    "seed": Option(int, "N", "Of the vocabulary, the splits and the factorisation."),
    "rank": Option(
        int,
        "R",
        "The number of bases, LSI's k or KCCA's directions.",
        f"discovery {discovery.DEFAULT_RANK}, {_RANKS}; less for a small collection",
    ),
    "sparseness": Option(float, "S", "S_w: of each basis, 0 to 1.", "free; nmfsc 0.8"),
    "sparseness_h": Option(float, "S", "S_h: of each basis's weights, 0 to 1.", "free"),
    "solver": Option(str, "NAME", f"{_one_of(SOLVERS)}."),
    "discovery": Option(str, "NAME", f"{_one_of(discovery.METHODS)}.", flag="--method"),
    "segmentations": Option(str, "NAME", f"{_one_of(discovery.SEGMENTATIONS)}."),
    "method": Option(str, "NAME", f"{_one_of(METHODS)}."),
    "variant": Option(str, "NAME", f"{_VARIANTS}.", "the first"),
    "projection": Option(str, "NAME", f"Of a query onto the bases: {_one_of(PROJECTIONS)}."),
    "tau": Option(float, "T", "KCCA's regularisation."),
    "cost": Option(float, "C", "MMR's penalty on errors."),
    "kernel": Option(str, "NAME", f"For KCCA and MMR: {_one_of(KERNELS)}."),
    "rarity": Option(float, "X", "From 0, common words, to 1, rare words (auto).", "self-tuned"),
    "neighbours": Option(
        int, "M", "Propagate the keywords of the M nearest photos.", "1; auto generates"
    ),
    "words": Option(str, "N|truth", "Generate this many keywords.", "auto chooses for each photo"),
    "threshold": Option(float, "T", "Generate the keywords that score above T.", "none"),
    "min_count": Option(int, "N", "Drop keywords seen fewer than N times."),
    "split": Option(str, "NAME", f"{_one_of(SPLITS)}."),
    "repeats": Option(int, "N", "The number of splits."),
    "jobs": Option(int, "N", "Worker threads; results do not depend on it.", "one for each core"),
    "json": Option(bool, "", "Print one JSON document.", "off"),
}

READING = ("labels", "aliases", "source", "folder_keywords", "photos")
TERMS = command_line.TERMS
FIT = command_line.FIT
DISCOVERY = ("discovery", "segmentations")
ANNOTATOR = ("method", "variant", "projection", "tau", "cost", "kernel", "rarity", "min_count")
GENERATION = ("words", "threshold")
SPLITTING = ("split", "repeats")
ALWAYS = ("jobs", "json")


def flag_of(name: str) -> str:
    return OPTIONS[name].flag or f"--{name.replace('_', '-')}"


def help_of(name: str) -> str:
    option = OPTIONS[name]
    return f"{option.help}  [default: {option.default or getattr(Settings, name)}]"


def word_count(text: str) -> int | str:
    try:
        return text if text == "truth" else int(text)
    except ValueError:
        raise InputError(f"--words takes a whole number or 'truth', not {text!r}.") from None
