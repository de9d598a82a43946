"""The inspector's picture: a photo under one overlay. Made on a worker thread."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from PySide6.QtGui import QImage

from nmfexplorer.annotation.explanations.occlusion import RemovalMap
from nmfexplorer.collection.model import Photo
from nmfexplorer.discovery.drawing.montage import cut_out
from nmfexplorer.discovery.drawing.snapping import segment_masks
from nmfexplorer.discovery.model import RankedSegment
from nmfexplorer.features.model import LocatedTerms
from nmfexplorer.formats.images.pixels import load_pixels
from nmfexplorer.gui.kit.pictures import to_image
from nmfexplorer.gui.kit.theme import series_colour
from nmfexplorer.gui.panels.inspector import overlays
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.bases.word_regions import Outliner
from nmfexplorer.session.photo.inspection import Subject
from nmfexplorer.session.stages import Request

OVERLAYS = {
    "none": "Photo alone",
    "segment": "Segment",
    "heat": "Heat map of a basis",
    "bases": "Coloured by basis",
    "unexplained": "What is unexplained",
    "words": "Outlines of words",
    "evidence": "Support for a keyword",
    "cuts": "Segmentation",
    "keypoints": "Keypoints",
    "outlines": "True outlines",
}
_NO_BASES = "The bases have not been found yet."
_LARGEST = 1600
_SMALLEST = 640  # so that lines drawn on a small photo stay thin
_LEAST_AREA_IN_LEGEND = 0.02


@dataclass(frozen=True)
class RenderInputs:
    subject: Subject
    overlay: str
    photo: Request[Photo]
    cuts: Request[Array]
    terms: Request[LocatedTerms]
    maps: Request[Array] | None
    unexplained: Request[Array] | None
    identities: tuple[int, ...]  # of the bases
    colours: tuple[int, ...]  # likewise, for `series_colour`
    titles: tuple[str, ...]
    basis: int | None
    segment: RankedSegment | None
    evidence: RemovalMap | None
    outliner: Request[Outliner] | None  # None with no word to outline


@dataclass(frozen=True)
class Rendering:
    subject: Subject
    image: QImage
    legend: tuple[tuple[str, int], ...] = ()  # a name, and the number of its colour
    note: str = ""
    scale: tuple[str, str, str] | None = None  # of a heat map: low, high and what it measures
    overlay: str = "none"  # the one that is drawn


class _Drawn(NamedTuple):
    pixels: Array
    legend: Sequence[tuple[str, int]] = ()
    scale: tuple[str, str, str] | None = None
    note: str = ""


def render(scene: RenderInputs, progress: Progress) -> Rendering:
    photo = scene.photo(progress)
    pixels = load_pixels(photo.file, _LARGEST, photo.orientation)
    if (scale := _SMALLEST / max(pixels.shape)) > 1:
        pixels = cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC)
    painter = _Painter(scene, photo, pixels, progress)
    draw = {
        "none": painter.none,
        "segment": painter.segment,
        "heat": painter.heat,
        "bases": painter.bases,
        "unexplained": painter.unexplained,
        "words": painter.words,
        "evidence": painter.evidence,
        "cuts": painter.cuts,
        "keypoints": painter.keypoints,
        "outlines": painter.outlines,
    }[scene.overlay]
    try:
        drawn = draw()
    except InputError as error:
        return Rendering(scene.subject, to_image(pixels), note=str(error))
    return Rendering(
        scene.subject,
        to_image(drawn.pixels),
        tuple(drawn.legend),
        drawn.note,
        drawn.scale,
        scene.overlay,
    )


@dataclass(frozen=True)
class _Painter:
    """A method for each of `OVERLAYS`. One with nothing to draw raises the reason."""

    scene: RenderInputs
    photo: Photo
    pixels: Array
    progress: Progress

    def none(self) -> _Drawn:
        return _Drawn(self.pixels)

    def segment(self) -> _Drawn:
        if self.scene.segment is None:
            raise InputError("Click a segment in the Bases view to see it here.")
        (mask,) = segment_masks([self.scene.segment], self.photo, self._shape)
        return _Drawn(cut_out(self.pixels, mask * np.uint8(255), context=0.45))

    def heat(self) -> _Drawn:
        maps = self._maps()
        basis = self.scene.basis
        basis = int(maps.sum(axis=(1, 2)).argmax()) if basis is None else basis
        legend = [(self.scene.titles[basis], self.scene.colours[basis])]
        scale = "0%", "100%", "the basis's share"
        return _Drawn(overlays.heat(self.pixels, maps[basis]), legend, scale)

    def bases(self) -> _Drawn:
        maps = self._maps()
        winners = overlays.strongest(maps, self._shape)
        areas = np.bincount(winners[winners >= 0], minlength=len(maps)) / winners.size
        present = [basis for basis in np.argsort(-areas) if areas[basis]]
        regions = [(winners == basis, _rgb(self.scene.colours[basis])) for basis in present]
        legend = [
            (self.scene.titles[basis], self.scene.colours[basis])
            for basis in present
            if areas[basis] >= _LEAST_AREA_IN_LEGEND
        ]
        return _Drawn(overlays.tinted(self.pixels, regions, 0.55), legend)

    def unexplained(self) -> _Drawn:
        if self.scene.unexplained is None:
            raise InputError(_NO_BASES)
        left = self.scene.unexplained(self.progress)
        return _Drawn(overlays.heat(self.pixels, left), scale=("0%", "100%", "unexplained"))

    def words(self) -> _Drawn:
        if self.scene.outliner is None:
            raise InputError("Type some words above to see where they lie.")
        outliner = self.scene.outliner(self.progress)
        labels = outliner.labels(self.photo, self._shape)
        present = [word for word in np.unique(labels).tolist() if word >= 0]
        if not present:
            raise InputError(f"Not seen in this photo: {', '.join(outliner.words)}.")
        regions = [(labels == word, _rgb(word)) for word in present]
        legend = [(outliner.words[word], word) for word in present]
        return _Drawn(overlays.tinted(self.pixels, regions, 0.4), legend)

    def evidence(self) -> _Drawn:
        found = self.scene.evidence
        if found is None:
            raise InputError("Click a predicted or missed keyword to see what supports it.")
        if not found.has_region:
            raise InputError(found.summary)
        most = float(found.falls.max())
        pixels = overlays.outlined(overlays.heat(self.pixels, found.falls / most), found.region)
        high = f"{100 * most:.2g} points" if found.measure.format.endswith("%}") else f"{most:.2g}"
        return _Drawn(pixels, scale=("0", high, "fall if removed"), note=found.summary)

    def cuts(self) -> _Drawn:
        labels = self.scene.cuts(self.progress)
        parts = overlays.strongest(
            [labels == each for each in range(labels.max() + 1)], self._shape
        )
        regions = [(parts == each, _rgb(each)) for each in range(labels.max() + 1)]
        return _Drawn(overlays.tinted(self.pixels, regions, 0.3))

    def keypoints(self) -> _Drawn:
        located = self.scene.terms(self.progress)
        if not len(located.terms):
            raise InputError("No keypoints were found in this photo.")
        return _Drawn(overlays.keypoints(self.pixels, located))

    def outlines(self) -> _Drawn:
        if self.photo.outlines is None:
            raise InputError("This photo has no true outlines.")
        regions = self.photo.outlines.regions(self._shape)
        numbers = {name: n for n, name in enumerate(sorted({each.label for each in regions}))}
        coloured = [(each.mask, _rgb(numbers[each.label])) for each in regions]
        return _Drawn(overlays.tinted(self.pixels, coloured, 0.35), list(numbers.items()))

    @property
    def _shape(self) -> tuple[int, int]:
        return self.pixels.shape[0], self.pixels.shape[1]

    def _maps(self) -> Array:
        if self.scene.maps is None:
            raise InputError(_NO_BASES)
        return self.scene.maps(self.progress)


def _rgb(number: int) -> overlays.Colour:
    colour = series_colour(number)
    return colour.red(), colour.green(), colour.blue()
