"""A tiny stand-in for a network that knows words: it sees colours, and knows a few things' own."""

import re
import zlib

import numpy as np
from PIL import Image

from nmfexplorer.features.model import FeatureType, Summary, TextSpace, on_grid
from nmfexplorer.features.settings import FEATURE_TYPES

#: What each word looks like. Any other word has a direction of its own, like nothing seen.
LOOKS = {
    "sky": [(70, 130, 240), (190, 190, 190)],
    "blue": [(70, 130, 240)],
    "grey": [(190, 190, 190)],
    "grass": [(40, 170, 40)],
    "<b>lawn</b>": [(40, 170, 40)],
    "tomato": [(220, 30, 30)],
}
UNKNOWN = (250, 0, 250)
_COLOURS = np.array([*sorted({colour for each in LOOKS.values() for colour in each}), UNKNOWN])
_WIDTH = 64


def _unit(vector):
    return (vector / np.linalg.norm(vector)).astype(np.float32)


def _pool(pixels):
    nearest = np.linalg.norm(pixels.reshape(-1, 1, 3) - _COLOURS, axis=2).argmin(axis=1)
    return _unit(np.bincount(nearest, minlength=_WIDTH))


def _embed_text(text):
    word = re.sub(r"^this is a photo of |\.$", "", text)
    vector = np.random.default_rng(zlib.crc32(text.encode())).uniform(-1, 1, _WIDTH)
    if word in LOOKS:
        return _unit(_pool(np.array(LOOKS[word])) + vector * 0.01)
    vector[len(_COLOURS) - 1] = 0  # no word means UNKNOWN
    return _unit(vector)


def _extract(pixels):
    return on_grid(pixels[4::8, 4::8].astype(np.float32))


def install(monkeypatch):
    """Adds the feature type `paint`."""
    kind = FeatureType(
        "paint",
        "Paint",
        "Colours.",
        _extract,
        default_terms=5,
        summary=Summary(_WIDTH, lambda found: _pool(found.values)),
        text=TextSpace(embed_text=_embed_text, pool=_pool, calibration=lambda: (20, -10)),
    )
    monkeypatch.setattr(FEATURE_TYPES, "_loaded", ({**FEATURE_TYPES, "paint": kind}, []))


def painted_folder(folder):
    """Twenty photos of two bands, in the five colours."""
    folder.mkdir()
    pairs = [(top, bottom) for top in _COLOURS for bottom in _COLOURS if (top != bottom).any()]
    for number, (top, bottom) in enumerate(pairs):
        pixels = np.repeat([[top], [bottom]], 48, axis=0).repeat(128, axis=1)
        Image.fromarray(pixels.astype(np.uint8)).save(folder / f"{number:02}.png")
    return folder
