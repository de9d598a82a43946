"""Every photo's pixels by basis, as files: label maps, and outlines in COCO or YOLO."""

import io
import itertools
import json
import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import numpy as np
from PIL import Image, PngImagePlugin

from nmfexplorer.collection.model import Photo
from nmfexplorer.collection.pixels import photo_pixels
from nmfexplorer.discovery.maps import grid_shape
from nmfexplorer.export import yolo_layout
from nmfexplorer.export.guard import OutputGuard, check_folder
from nmfexplorer.export.signatures import Signature, is_picture
from nmfexplorer.formats.images.pixels import SOFTWARE
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.pool import parallel_map
from nmfexplorer.runtime.progress import Progress

Value = TypeVar("Value")
#: (a photo's position, (rows, columns)) → the basis of each pixel, or -1.
LabelMap: TypeAlias = Callable[[int, tuple[int, int]], Array]

_DESCRIPTION = f"Every segment of some bases, from {SOFTWARE}"
_COCO_START = f'{{"info": {{"description": "{_DESCRIPTION}"}}'.encode()
_YAML_START = f"# {_DESCRIPTION}\n".encode()
_YOLO_LINES = re.compile(rb"(\d+( [01]\.\d{5})+\n)*")
_YOLO_LIST = re.compile(rb"(\./images/.+\.jpg\n)*")
_TRACED_ACROSS = 1024
_LONGEST_COPY = 8192  # pixels


@dataclass(frozen=True)
class OutlineClass:
    """One class of a training set."""

    name: str
    bases: tuple[int, ...]  # their numbers, less one
    suggested: bool = False  # the name is a network's guess


@dataclass(frozen=True)
class PixelExport:
    """Writes one kind of file in `folder`. `check` refuses, before any work, what `write` would."""

    guard: OutputGuard
    folder: Path
    photos: Sequence[Photo]

    def check(self) -> None:
        for path, signature in self._files():
            self.guard.check(path, signature)

    def write(self, labels: LabelMap, classes: Sequence[OutlineClass], progress: Progress) -> int:
        """Write the maps or outlines and return their number, without photos that have gone."""
        raise NotImplementedError

    def _files(self) -> list[tuple[Path, Signature]]:
        raise NotImplementedError

    def _each(
        self, work: Callable[[int], Value], progress: Progress, label: str
    ) -> Iterator[tuple[int, Value]]:
        def attempt(photo: int) -> tuple[int, Value] | None:
            try:
                return photo, work(photo)
            except InputError as error:
                progress.warn(f"{self.photos[photo].path} was left out. {error}")
                return None

        return filter(None, parallel_map(attempt, range(len(self.photos)), progress, label))

    def _trace(
        self, labels: LabelMap, classes: Sequence[OutlineClass], photo: int
    ) -> list[tuple[int, Array]]:
        """Return the class and the polygon of each of a photo's segments."""
        from nmfexplorer.discovery.drawing.polygons import polygons

        shape = self.photos[photo].height, self.photos[photo].width
        bases = labels(photo, grid_shape(shape, min(max(shape), _TRACED_ACROSS)))
        masks = (np.isin(bases, each.bases) for each in classes)
        return [(n, each) for n, mask in enumerate(masks) if mask.any() for each in polygons(mask)]


class LabelMaps(PixelExport):
    """A writer of `<the photo's path>.png`, whose grey levels are basis numbers, or 0."""

    def write(self, labels: LabelMap, classes: Sequence[OutlineClass], progress: Progress) -> int:
        files, count = self._files(), 0
        depth = np.min_scalar_type(1 + max(max(each.bases) for each in classes))
        mark = PngImagePlugin.PngInfo()
        mark.add_text("Software", SOFTWARE)  # so that a map is never read back as a photo

        def numbers(photo: int) -> Image.Image:
            shape = self.photos[photo].height, self.photos[photo].width
            return Image.fromarray((labels(photo, shape) + 1).astype(depth))

        for photo, picture in self._each(numbers, progress, "Writing label maps"):
            with self.guard.writing(*files[photo]) as stream:
                picture.save(stream, "PNG", pnginfo=mark)
            count += 1
        return count

    def _files(self) -> list[tuple[Path, Signature]]:
        return [(self.folder / f"{photo.path}.png", is_picture) for photo in self.photos]


class CocoOutlines(PixelExport):
    """A writer of `outlines.json`, with polygons in the pixels of the upright photos."""

    def write(self, labels: LabelMap, classes: Sequence[OutlineClass], progress: Progress) -> int:
        categories = [
            {
                "id": number,
                "name": each.name,
                "supercategory": "basis",
                "bases": [basis + 1 for basis in each.bases],
                "name_is_suggested": each.suggested,
            }
            for number, each in enumerate(classes, 1)
        ]
        images, count, trace = [], 0, partial(self._trace, labels, classes)
        # Annotations are written as they come, since a large collection has millions of points.
        with self.guard.writing(*self._files()[0]) as stream:
            stream.write(_COCO_START + b', "licenses": [], "annotations": [')
            for position, outlines in self._each(trace, progress, "Tracing outlines"):
                photo = self.photos[position]
                size = {"width": photo.width, "height": photo.height}
                images.append({"id": position + 1, "file_name": photo.path, **size})
                for kind, points in outlines:
                    ids = {"id": count + 1, "image_id": position + 1, "category_id": kind + 1}
                    record = json.dumps(ids | _coco_shape(points, photo))
                    stream.write(f"{', ' * (count > 0)}{record}".encode())
                    count += 1
            rest = json.dumps({"images": images, "categories": categories})
            stream.write(f"], {rest[1:]}".encode())
        return count

    def _files(self) -> list[tuple[Path, Signature]]:
        return [(self.folder / "outlines.json", _starting_with(_COCO_START))]


class YoloOutlines(PixelExport):
    """A set that ultralytics trains on as it is: `data.yaml`, two lists, `images` and `labels`.

    The images are our own upright JPEG copies. ultralytics rewrites any JPEG that it takes for
    damaged, reads few formats, and turns only some of them as their EXIF says.
    """

    def check(self) -> None:
        folder = check_folder(self.folder)
        if self.guard.is_inside(folder):
            raise InputError(
                f"{self.folder} is inside the collection, where YOLO files would be read as its "
                "true outlines. Choose a folder outside it."
            )
        parents = {path.parent.relative_to(self.folder) for path, _ in self._files()}
        for parent in sorted({each for path in parents for each in (path, *path.parents)}):
            if os.path.normcase((folder / parent).resolve()) != os.path.normcase(folder / parent):
                raise InputError(
                    f"{self.folder / parent} is a link, and nothing is written through it. Remove "
                    "the link or choose a new folder: the set has its own copies of the photos."
                )
            self.guard.check_outside(folder / parent)
        super().check()

    def write(self, labels: LabelMap, classes: Sequence[OutlineClass], progress: Progress) -> int:
        def sample(photo: int) -> tuple[bytes, list[tuple[int, Array]]]:
            return _training_copy(self.photos[photo]), self._trace(labels, classes, photo)

        self._save("data.yaml", _YAML_START + _yolo_index(classes).encode())
        places, written, count = yolo_layout.places(self.photos), [], 0
        for photo, (copy, outlines) in self._each(sample, progress, "Writing the training set"):
            lines = (f"{kind} {' '.join(f'{x:.5f}' for x in xy.flat)}\n" for kind, xy in outlines)
            self._save(places[photo].image, copy)
            self._save(places[photo].labels, "".join(lines).encode())
            written.append(photo)
            count += len(outlines)
        sides = yolo_layout.split([self.photos[photo] for photo in written])
        for name, side in zip(("train.txt", "val.txt"), sides, strict=True):
            listed = (f"./{places[photo].image}\n" for photo in itertools.compress(written, side))
            self._save(name, "".join(listed).encode())
        return count

    def _save(self, name: str, content: bytes) -> None:
        with self.guard.writing(self.folder / name, self._signature(name)) as stream:
            stream.write(content)

    def _files(self) -> list[tuple[Path, Signature]]:
        names = ["data.yaml", "train.txt", "val.txt"]
        for place in yolo_layout.places(self.photos):
            names += [place.labels, place.image]
        return [(self.folder / name, self._signature(name)) for name in names]

    def _signature(self, name: str) -> Signature:
        if name == "data.yaml":
            return _starting_with(_YAML_START)
        if name.endswith(".jpg"):
            return lambda stream: _DESCRIPTION.encode() in stream.read(256)
        # A text file has no room for a mark, so it goes by its form and the index beside it.
        form, index = _YOLO_LINES if "/" in name else _YOLO_LIST, self.folder / "data.yaml"
        return lambda stream: index.is_file() and form.fullmatch(stream.read()) is not None


OUTLINE_FORMATS: dict[str, type[PixelExport]] = {"coco": CocoOutlines, "yolo": YoloOutlines}


def _starting_with(start: bytes) -> Signature:
    return lambda stream: stream.read(len(start)) == start


def _yolo_index(classes: Sequence[OutlineClass]) -> str:
    import yaml

    names = {number: each.name for number, each in enumerate(classes)}
    document = {"train": "train.txt", "val": "val.txt", "names": names}
    text = yaml.safe_dump(document, allow_unicode=True, sort_keys=False)
    if guesses := [str(number) for number, each in enumerate(classes) if each.suggested]:
        return f"# These names are a network's guesses: {', '.join(guesses)}.\n{text}"
    return text


def _training_copy(photo: Photo) -> bytes:
    """Return the upright picture as a JPEG, with our mark and none of the photo's metadata."""
    stream = io.BytesIO()
    picture = Image.fromarray(photo_pixels(photo, _LONGEST_COPY))
    picture.save(stream, "JPEG", quality=95, comment=_DESCRIPTION)
    return stream.getvalue()


def _coco_shape(points: Array, photo: Photo) -> dict[str, Any]:
    from pycocotools import mask as rle

    polygon = (points * (photo.width, photo.height)).round(1).ravel().tolist()
    (encoded,) = rle.frPyObjects([polygon], photo.height, photo.width)
    box, area = rle.toBbox(encoded).tolist(), int(rle.area(encoded))
    return {"segmentation": [polygon], "area": area, "bbox": box, "iscrowd": 0}
