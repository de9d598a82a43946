"""How a paper is reproduced, and the report that comes of it."""

from dataclasses import dataclass
from typing import Literal

from nmfexplorer.collection.model import Photo
from nmfexplorer.evaluation.charts import Chart
from nmfexplorer.factorisation.settings import FitSettings
from nmfexplorer.features.settings import FeatureSettings
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.errors import InputError


@dataclass(frozen=True)
class Paper:
    title: str
    citation: str
    contents: str
    #: The names of the exhibits that may get files, which are checked before the work starts.
    tables: tuple[str, ...]
    charts: tuple[str, ...]


TASKS = ("discovery", "annotation")
PAPERS = {
    "tang-lewis": Paper(
        "Tang & Lewis 2008",
        "J. Tang and P. H. Lewis, “Non-negative Matrix Factorisation for Object Class Discovery "
        "and Image Auto-annotation”, CIVR 2008.",
        "Table 1 and Figure 1 if the collection has outlines; Table 2, Figures 2 to 7 and "
        "comparisons of constraints and solvers if it has keywords.",
        ("annotation-data", "table-1", "table-2", "figure-7", "constraints", "solvers", "folders"),
        (*(f"figure-{number}" for number in range(2, 7)), "heat-map"),
    ),
    "hardoon": Paper(
        "Hardoon et al. 2006",
        "D. R. Hardoon, C. Saunders, S. Szedmak and J. Shawe-Taylor, “A Correlation Approach for "
        "Automatic Image Annotation”, ADMA 2006.",
        "Tables 2 to 7 and run times: KCCA, MMR and LSI, retrieving and generating.",
        ("annotation-data", *(f"table-{number}" for number in range(2, 8)), "run-times", "folders"),
        ("precision-recall",),
    ),
}


def paper_named(name: str) -> Paper:
    if name not in PAPERS:
        raise InputError(f"There is no paper {name!r}. Choose {' or '.join(PAPERS)}.")
    return PAPERS[name]


@dataclass(frozen=True)
class Protocol:
    """The defaults are the papers' own, but for a smaller grid and the fast solver."""

    features: str = "sift"
    terms: int | None = None  # None: the paper's
    full: bool = False  # Tang & Lewis's whole grid and 100 splits
    repeats: int | None = None  # None: 10, or with `full` as many as the paper has
    ranks: tuple[int, ...] | None = None  # of the curves
    sparseness: tuple[float, ...] | None = None
    split: str = "random"
    min_count: int | None = None  # None: the paper's
    solver: str = "hals"
    seed: int = 0
    scheduler: str | None = None
    only: str | None = None  # one of `TASKS`, where the labels allow both

    def __post_init__(self) -> None:
        for name, count in (("repeats", self.repeats), ("least keyword count", self.min_count)):
            if count is not None and count < 1:
                raise InputError(f"The {name} must be 1 or more, not {count}.")
        if self.only not in (None, *TASKS):
            raise InputError(f"There is no task {self.only!r}. Choose {' or '.join(TASKS)}.")
        # These check their own fields, before minutes of work and not after.
        _ = FeatureSettings(self.features, self.terms, seed=self.seed).types
        FitSettings(1, solver=self.solver, seed=self.seed)


@dataclass(frozen=True)
class Measure:
    value: float
    spread: float | None = None  # standard deviation over splits or seeds
    published: float | None = None
    published_spread: float | None = None
    decimals: int = 3


@dataclass(frozen=True)
class TableRow:
    label: str
    cells: tuple[Measure | str, ...]
    group: str = ""  # neighbouring rows of one group share a heading


@dataclass(frozen=True)
class ReportTable:
    columns: tuple[str, ...]  # the first is over the labels
    rows: tuple[TableRow, ...]


@dataclass(frozen=True)
class Example:
    photo: Photo
    truth: tuple[str, ...]
    predictions: tuple[tuple[str, tuple[str, ...]], ...]  # (method, words)


@dataclass(frozen=True)
class Gallery:
    examples: tuple[Example, ...]


@dataclass(frozen=True, eq=False)
class Montages:
    pictures: tuple[tuple[str, Array], ...]  # (caption, RGB)


@dataclass(frozen=True)
class Exhibit:
    name: str  # of its files
    title: str
    note: str
    content: ReportTable | Chart | Gallery | Montages


Verdict = Literal["holds", "does not hold", "unclear"]


@dataclass(frozen=True)
class Claim:
    statement: str
    verdict: Verdict
    evidence: str


@dataclass(frozen=True)
class Findings:
    exhibits: tuple[Exhibit, ...] = ()
    claims: tuple[Claim, ...] = ()
    notes: tuple[str, ...] = ()  # how the data differ, and what was left out

    def __add__(self, other: "Findings") -> "Findings":
        return Findings(
            self.exhibits + other.exhibits, self.claims + other.claims, self.notes + other.notes
        )


@dataclass(frozen=True)
class Report:
    paper: Paper
    collection: str
    protocol: Protocol
    findings: Findings
    data: str  # the photos and their features, for captions
