"""The value types of a collection: its photos, label sources and reading options."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from nmfexplorer.formats.files import Problem
from nmfexplorer.formats.labels.outlines import TrueOutlines
from nmfexplorer.formats.metadata.details import Details
from nmfexplorer.formats.metadata.snapshot import BLANK, KeywordSnapshots
from nmfexplorer.keywords.keyword import Keyword, Renames
from nmfexplorer.runtime.arrays import Sparse


@dataclass(frozen=True)
class Photo:
    path: str  # relative to the collection, with forward slashes
    file: Path
    width: int  # upright and at full size
    height: int
    digest: str  # of the picture, whatever its name and metadata: the key of answers
    keywords: tuple[Keyword, ...] = ()  # ground truth; empty means unlabelled
    #: The same as its file lists them for programs without hierarchies, if that differs.
    flat_keywords: tuple[Keyword, ...] = field(default=(), kw_only=True, repr=False)
    suggestions: tuple[Keyword, ...] = ()  # predictions read back from a table; never ground truth
    split: str | None = None  # "train" or "test", when the label table or a folder says
    taken: datetime | None = None
    outlines: TrueOutlines | None = field(default=None, compare=False, repr=False)
    orientation: int = 1  # EXIF, 1 to 8: how the stored pixels are turned to be upright
    stamp: str = field(default="", compare=False, repr=False)  # of the file when it was read
    file_digest: str = field(default="", compare=False, repr=False)  # with the metadata
    signature: bytes = field(default=b"", compare=False, repr=False)  # see `images.signature`
    srgb_signature: bytes = field(default=b"", compare=False, repr=False)  # if it has a profile
    grey_fill: bool = field(default=False, compare=False)  # part of the picture was lost
    #: The file holds further pages, frames or channels, which are not read.
    has_more: bool = field(default=False, compare=False, kw_only=True)
    #: How the pixels are got from the file, where the digest does not settle that.
    decoding: str = field(default="", compare=False, repr=False, kw_only=True)
    #: The keyword fields of the photo and its sidecars, whichever source `keywords` is from.
    snapshots: KeywordSnapshots = field(default_factory=lambda: BLANK, compare=False, repr=False)
    #: The people, time zone and the like in its metadata.
    details: Details = field(default_factory=Details, compare=False, repr=False, kw_only=True)
    #: Known only from IPTC that does not say its encoding.
    legacy_keywords: tuple[Keyword, ...] = field(default=(), compare=False, repr=False)
    #: Those of its keywords, flat keywords and suggestions that are spelt by a guessed encoding.
    guessed_keywords: tuple[Keyword, ...] = field(default=(), kw_only=True, compare=False)

    @property
    def key(self) -> tuple[str, str]:
        """The digest and the path, by which a project knows this file."""
        return self.digest, self.path

    @property
    def pixels_key(self) -> str:
        """The key of whatever is cached from the pixels. For most photos it is the digest."""
        return f"{self.digest} {self.decoding}" if self.decoding else self.digest

    @property
    def folder(self) -> str:
        return self.path.rpartition("/")[0]


#: The name of the source that `ReadOptions.folder_keywords` turns on.
FOLDERS = "folders"


@dataclass(frozen=True)
class LabelSource:
    """One place where keywords or outlines were found, with enough to preview it."""

    name: str  # stable: what `ReadOptions.sources` holds
    description: str
    matched: int
    unmatched: int
    examples: tuple[tuple[str, tuple[str, ...]], ...]  # a few (photo path, keywords)
    used: bool
    #: It is unused only because nothing, such as its name or header, shows that it holds keywords.
    doubtful: bool = False


@dataclass(frozen=True)
class ReadOptions:
    labels: Path | None = None
    aliases: Path | None = None
    sources: tuple[str, ...] | None = None  # `LabelSource.name`s to use; None chooses
    folder_keywords: bool = False
    encoding: str | None = None  # of label files that are not Unicode; None guesses
    exclude: tuple[str, ...] = ()  # glob patterns of files and folders to leave out


@dataclass(frozen=True, eq=False)
class Collection:
    root: Path
    photos: tuple[Photo, ...]  # sorted by path; everything else refers to a photo by its position
    skipped: tuple[Problem, ...] = ()  # files that could not be read
    unmatched: tuple[Problem, ...] = ()  # labels that fit no photo, or more than one
    warnings: tuple[str, ...] = ()
    sources: tuple[LabelSource, ...] = ()  # where two speak of one photo, the earlier wins
    spellings: Mapping[str, str] = field(default_factory=dict)  # folded keyword → as shown
    aliases: Renames = field(default_factory=dict)  # already applied to the photos' keywords
    dataset: str | None = None  # the name of a recognised data set
    synthetic: bool = False
    #: A researcher's own terms × photos matrix, which then stands in for features.
    matrix: Sparse | None = None
    #: The commonest encoding that was guessed. `ReadOptions.encoding` confirms or corrects it.
    guessed_encoding: str | None = None
