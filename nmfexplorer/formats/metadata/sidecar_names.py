"""Which XMP sidecars belong to which photo."""

from collections import defaultdict
from collections.abc import Iterable

from nmfexplorer.formats.files import File
from nmfexplorer.formats.images.pixels import PHOTO_SUFFIXES, RAW_SUFFIXES


class SidecarNames:
    """Finds the sidecars of photos among some files' paths."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._by_stem: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
        for file in (File(path, "") for path in paths):
            if file.suffix == ".xmp":
                owner = File(file.stem, "")
                suffix = owner.suffix if owner.suffix in PHOTO_SUFFIXES else ""
                stem = owner.stem if suffix else owner.name
                self._by_stem[file.folder, stem.casefold()][suffix] = file.path

    def of(self, photo: str) -> dict[str, str]:
        """Ending → path, for its sidecars under both names and those of its RAW file."""
        file = File(photo, "")
        developed = file.suffix not in RAW_SUFFIXES
        return {
            f"{suffix}.xmp": path
            for suffix, path in self._by_stem.get((file.folder, file.stem.casefold()), {}).items()
            if suffix in ("", file.suffix) or (developed and suffix in RAW_SUFFIXES)
        }
