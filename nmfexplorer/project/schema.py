"""The JSON documents of a format 3 project file. docs/project-format.md describes them."""

import json
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeInt,
    PlainSerializer,
    PlainValidator,
    PositiveInt,
)

from nmfexplorer.discovery.settings import Opening
from nmfexplorer.discovery.steering.steps import SteeringKind

FORMAT: Literal["nmfexplorer-project"] = "nmfexplorer-project"
VERSION = 3
COPY = "copy/"  # the folder of the members that are stored twice
UNKNOWN_FOLDER = "(unknown folder)"  # the name of one that a damaged file no longer gives


class Document(BaseModel):
    """Keys that this version does not know are kept."""

    model_config = ConfigDict(extra="allow", frozen=True, defer_build=True)

    # Through the standard library, since pydantic's JSON refuses file names that are not Unicode.
    @classmethod
    def decode(cls, member: bytes) -> Self:
        return cls.model_validate(json.loads(member))

    def encode(self) -> bytes:
        return json.dumps(self.model_dump()).encode()


class Landmark(NamedTuple):
    """A photo by which its folder is recognised after a move."""

    path: str
    digest: str
    signature: str = ""  # in base 64


class Manifest(Document):
    """The little that is needed to find a project's photos, or to notice another writer."""

    format: Literal["nmfexplorer-project"]
    version: int
    id: str = ""  # the same in every save of a project; version 1 has none
    revision: str  # new with each save: the writer, a full stop and the number of its save
    saves: dict[str, int] = {}  # how many saves of each earlier writer this one includes
    folder: Annotated[Path, PlainValidator(lambda text: Path(text)), PlainSerializer(str)]
    relative_folder: str | None = None  # from the project file's own folder
    landmarks: tuple[Landmark, ...] = ()
    members: tuple[str, ...] = ()

    @property
    def last_save(self) -> tuple[str, int]:
        """The writer of this revision, and the number of its save. Format 2 has no number."""
        writer, _, number = self.revision.partition(".")
        return writer, int(number) if number.isdecimal() else 0

    @property
    def all_saves(self) -> dict[str, int]:
        """The earlier `saves`, and then the last save."""
        writer, number = self.last_save
        return {k: v for k, v in self.saves.items() if k != writer} | {writer: number}


class Reading(Document):
    labels: str | None = None  # relative if inside the collection
    aliases: str | None = None
    sources: tuple[str, ...] | None = None
    folder_keywords: bool = False
    encoding: str | None = None
    exclude: tuple[str, ...] = ()


class SnapshotDocument(Document):
    """The two arrays are `.npy` data, compressed by zlib, in base 64."""

    space: str
    column: str
    examples: tuple[str, ...]
    masks: str
    weights: dict[str, float]


class SteeredDocument(Document):
    identity: int
    kind: SteeringKind
    parts: Annotated[tuple[SnapshotDocument, ...], Field(min_length=1)]


class LevelDocument(Document):
    parent: NonNegativeInt | None = None
    opening: Opening = "kinds"
    only: tuple[str, ...] = ()
    photos: tuple[str, ...] = ()
    title: str = ""
    options: dict[str, int | float | str | None] = {}


class ProjectDocument(Document):
    reading: Reading
    settings: dict[str, Any]
    renamed: tuple[tuple[int, str, tuple[str, ...]], ...]  # order, old keyword, new keywords
    names: dict[int, str]
    hidden: tuple[int, ...]
    anchors: dict[int, SnapshotDocument] = {}
    steering: tuple[SteeredDocument, ...] = ()
    outgrown: bool = False
    flat_names: bool = False
    word_list: tuple[str, ...] = ()
    everyday_words: bool | None = None
    never_suggested: tuple[str, ...] = ()
    never_exported: tuple[str, ...] = ()
    checked_keywords: tuple[tuple[str, str], ...] = ()
    levels: dict[PositiveInt, LevelDocument] = {}


class RunDocument(Document):
    settings: dict[str, Any]
    time: str
    scores: dict[str, float]
    keywords: dict[str, str] = {}


class PicturesDocument(Document):
    paths: tuple[str, ...]
    digests: tuple[str, ...]
    converted: tuple[str, ...] = ()  # the digests of the rows of srgb.npy
    present: int


class KnownBasesDocument(Document):
    identities: tuple[int, ...]
    photos: tuple[str, ...]
    spaces: tuple[str, ...]
    lengths: tuple[NonNegativeInt, ...]  # of the columns


class BasesDocument(Document):
    features: dict[str, Any]
    space: str
    photos: tuple[str, ...]
    projected: tuple[str, ...]
    identities: tuple[int, ...]
    places: tuple[int, ...]
    steered: dict[str, int | None] = {}
    colours: tuple[NonNegativeInt, ...] = ()


class TrainingDocument(Document):
    features: dict[str, Any]
    words: tuple[str, ...]
    shape: tuple[int, int]
    by_branch: bool = False
