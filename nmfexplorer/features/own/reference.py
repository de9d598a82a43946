"""How settings refer to features of the user's own, and the feature type that reads them.

The settings hold a `Reference` as the text of one parameter, which has no option or control. It
has a checksum of the values, so nothing that is cached under it can be served for other values.
"""

import shutil
import tempfile
import weakref
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from pydantic import BaseModel, ConfigDict, ValidationError

from nmfexplorer.collection.model import Photo
from nmfexplorer.features.model import Descriptors, FeatureType
from nmfexplorer.features.own.grid_file import NPY_LOCK, GridFile, open_grid_file, plain_path
from nmfexplorer.features.own.grids import checked_grid, grid_descriptors, grid_summary
from nmfexplorer.runtime.cache import fingerprint
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.settings import Parameter

OWN = "own"
REFERENCE = Parameter("grids", "", "Where the features are, and their checksum.")

_DEEP = 128  # with this many values a patch, grids are cached as a network's tokens are
_STORED_STEP, _STORED_RANK = 2.5, 48


class Reference(BaseModel):
    """Some photos' own features. Only those from a file have the last four values."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    checksum: str  # of each picture with its descriptors
    depth: int
    exponent: int  # the values are divided by this power of 2, to fit the cache's small types
    file: str = ""
    file_checksum: str = ""
    folder: str = ""  # of the photos
    prefix: str = ""  # of their paths in the file

    @classmethod
    def among(cls, values: Mapping[str, object]) -> "Reference | None":
        """Return the reference in a feature type's parameters, if there is a sound one."""
        with suppress(ValidationError):
            return cls.model_validate_json(str(values.get(REFERENCE.name)))
        return None


@dataclass(frozen=True)
class FileStore:
    """The descriptors in a file of grids, which must still be as it was when it was chosen."""

    reference: Reference

    def check(self) -> None:
        self._grids()

    def describe(self, photo: Photo) -> Descriptors:
        grids, reference = self._grids(), self.reference
        path = reference.prefix + plain_path(photo.path)
        if photo.file != Path(reference.folder, photo.path) or path not in grids:
            raise InputError(
                f"{reference.file} was chosen for the photos then in {reference.folder}, and has "
                f"no grid for {photo.file}. Choose a file that has, under Features or with "
                "--features FILE.npz."
            )
        return grid_descriptors(np.ldexp(checked_grid(grids[path], photo), -reference.exponent))

    def _grids(self) -> GridFile:
        grids = open_grid_file(Path(self.reference.file))
        if grids.checksum != self.reference.file_checksum:
            raise InputError(
                f"{self.reference.file} has changed since it was chosen. To fit to it as it is "
                "now, choose it again under Features, or with --features FILE.npz."
            )
        return grids


class ScriptStore:
    """A copy of the descriptors that a script gave, in a temporary folder that goes with it.

    Attributes
    ----------
    source
        The function or feature type that gave them, if it can describe other photos too.
    kind
        The script's feature type, if it gave one.
    """

    def __init__(self, source: object = None, kind: FeatureType | None = None) -> None:
        self.source, self.kind, self.exponent = source, kind, 0
        self._folder = Path(tempfile.mkdtemp(prefix="nmfexplorer-"))
        weakref.finalize(self, shutil.rmtree, self._folder, ignore_errors=True)

    def add(self, photo: Photo, found: Descriptors) -> None:
        arrays = vars(found) | {"grid": np.array(found.grid or (), int)}
        try:
            np.savez(self._file(photo), allow_pickle=False, **arrays)
        except OSError as error:
            raise InputError(
                f"The features cannot be kept in {self._folder.parent}: {error.strerror}. Free "
                "some space there, or give them as a .npz file."
            ) from None

    def check(self) -> None:
        """Do nothing, since nothing else can change the copy."""

    def describe(self, photo: Photo) -> Descriptors:
        if not self._file(photo).exists():
            raise InputError(f"{photo.path} is not among the photos that your features are of.")
        with NPY_LOCK, np.load(self._file(photo)) as stored:
            found = Descriptors(**{**stored, "grid": tuple(stored["grid"].tolist()) or None})
        if self.kind:
            return found
        return replace(found, values=np.ldexp(found.values, -self.exponent))

    def held(self, reference: Reference) -> str:
        """Return the reference as text, which keeps this store for as long as settings hold it."""
        self.exponent = reference.exponent
        text = HeldReference(reference.model_dump_json())
        text.store = self
        return text

    def _file(self, photo: Photo) -> Path:
        return self._folder / f"{fingerprint(photo.pixels_key)}.npz"


class HeldReference(str):
    """The text of a reference to a script's features. A copy or a saved one is plain text."""

    store: ScriptStore

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        return str, (str(self),)


def described_type(general: FeatureType, values: Mapping[str, object]) -> FeatureType | None:
    """Return the feature type that reads what the settings refer to, or None if that has gone."""
    reference, text = Reference.among(values), values.get(REFERENCE.name)
    if reference is None:
        return None
    if reference.file:
        title = Path(reference.file).name
        return replace(_of_grids(general, reference), title=title, store=FileStore(reference))
    if not isinstance(text, HeldReference):
        return None
    kind = text.store.kind or _of_grids(general, reference)
    return replace(kind, name=OWN, parameters=(REFERENCE,), store=text.store)


def _of_grids(general: FeatureType, reference: Reference) -> FeatureType:
    kind = replace(general, parameters=(REFERENCE,), summary=grid_summary(reference.depth))
    if reference.depth < _DEEP:
        return kind
    return replace(kind, stored_step=_STORED_STEP, stored_rank=_STORED_RANK, term_weight=0.6)
