"""How a series is drawn. That follows from what it shows, so it is the same in every chart.

The colours are of middling lightness, for white paper and both themes.
"""

from typing import NamedTuple

import numpy as np

from nmfexplorer.annotation.settings import ANNOTATORS, AnnotationSettings

_METHODS = (  # in the order of `ANNOTATORS`
    *("#1e9e57", "#2383d6", "#d04fb0", "#0aa5b0", "#b07646"),
    *("#8a9a1b", "#e5788d", "#6f7f9c", "#939393"),
)
_SPARSENESS = {
    0.0: "#6f9a80",
    0.4: "#93a325",
    0.5: "#d4a000",
    0.6: "#ee7a1a",
    0.7: "#dc3f3f",
    0.8: "#d04fb0",
    0.9: "#8f63e0",
    1.0: "#5f6cc9",
}
_RANKS = {2: "#b5a01c", 10: "#5aa832", 20: "#14a37f", 40: "#14a0c0", 100: "#4577e6", 200: "#a15fd6"}


class Style(NamedTuple):
    """Markers and dashes are numbers, which each way of drawing counts off its own list."""

    colour: str
    marker: int = 0
    dashes: int = 0  # 0 is a solid line


IN_USE, IN_USE_AT_ANOTHER_M = Style(_METHODS[0]), Style(_METHODS[0], dashes=3)


def method_style(settings: AnnotationSettings) -> Style:
    """Return a curve's style, by the sparseness if there is any and otherwise by the method."""
    of_w, of_h = settings.sparseness, settings.sparseness_h
    if (level := of_h if of_w is None else of_w) is None:
        return numbered_style(list(ANNOTATORS).index(settings.method))
    marker = round(10 * (level if of_h is None else of_h)) - 4
    return Style(_blend(level, _SPARSENESS), marker, int(of_h is not None))


def level_style(settings: AnnotationSettings) -> Style:
    """Dashed or dotted by turns, since neighbours such as the two baselines lie close together."""
    return method_style(settings)._replace(dashes=2 - list(ANNOTATORS).index(settings.method) % 2)


def rank_style(rank: int) -> Style:
    return Style(_blend(rank, _RANKS), round(2 * np.log2(rank)))


def numbered_style(number: int) -> Style:
    return Style(_METHODS[number % len(_METHODS)], number - 1, number // len(_METHODS))


def _blend(value: float, stops: dict[float, str] | dict[int, str]) -> str:
    channels = zip(*(bytes.fromhex(colour[1:]) for colour in stops.values()), strict=True)
    return "#" + bytes(round(np.interp(value, list(stops), each)) for each in channels).hex()
