"""What a project can be exported as, and the choices that go with it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from nmfexplorer.export.xmp import Naming
from nmfexplorer.runtime.errors import InputError


@dataclass(frozen=True)
class Format:
    title: str
    description: str
    unit: str  # what the export counts
    file_name: str | None = None  # the usual one; None for a format that fills a folder
    holds_keywords: bool = False
    holds_suggestions: bool = False  # it can keep them apart from confirmed keywords


FORMATS = {
    "csv": Format(
        "Keyword table (CSV)",
        "A line for each photo, for spreadsheets and scripts. It also opens here as labels.",
        "photos",
        "keywords.csv",
        holds_keywords=True,
        holds_suggestions=True,
    ),
    "xmp": Format(
        "XMP sidecars",
        "A small file for each photo, which digiKam, darktable and Lightroom read. "
        "All that an existing sidecar holds is kept, but for keywords that you removed.",
        "sidecars",
        holds_keywords=True,
    ),
    "copies": Format(
        "Tagged copies",
        "Copies of the photos with their keywords inside, for programs that ignore sidecars. "
        "No quality is lost, and the originals are not touched.",
        "copies",
        holds_keywords=True,
    ),
    "html": Format(
        "Report (HTML)",
        "One page with the bases, keywords and photos, which opens in any browser.",
        "photos",
        "report.html",
        holds_keywords=True,
        holds_suggestions=True,
    ),
    "montages": Format("Montages (PNG)", "A picture of each basis's best segments.", "montages"),
    "coco": Format(
        "Segment masks (COCO)",
        "Each basis's best segments as full-size masks, for training and labelling tools.",
        "segments",
        "segments.json",
    ),
    "npz": Format(
        "Matrices V, W and H (NumPy)",
        "The weighted term-by-photo matrix and its two factors, with the photos' paths.",
        "photos",
        "matrices.npz",
    ),
}

SuggestedFor = Literal["untagged", "all", "none"]


@dataclass(frozen=True)
class ExportRequest:
    format: str
    destination: Path
    naming: Naming = "full"
    suggestions: SuggestedFor = "untagged"
    accept: float | None = None  # suggestions this confident are written as keywords

    def __post_init__(self) -> None:
        if self.format not in FORMATS:
            raise InputError(f"There is no format {self.format!r}. Choose {', '.join(FORMATS)}.")
        if self.accept is not None and not 0 <= self.accept <= 1:
            raise InputError(f"A confidence lies between 0 and 1, not {self.accept}.")

    def target(self) -> Path:
        """The file or folder to write. A folder given for one file gets the usual name in it."""
        name, path = FORMATS[self.format].file_name, self.destination
        if path.is_file() and (name is None or path.suffix.lower() != Path(name).suffix):
            raise InputError(f"{path} is another kind of file, and was kept. Choose a new name.")
        return path / name if name and (path.is_dir() or not path.suffix) else path
