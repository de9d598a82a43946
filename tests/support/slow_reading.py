"""A collection whose reading a test lets go on, a number of photos at a time."""

import threading
from collections import Counter
from dataclasses import replace

import numpy as np
from PIL import Image

from nmfexplorer.features import words
from nmfexplorer.features.settings import FEATURE_TYPES
from nmfexplorer.keywords.everyday import QUALITIES, everyday_words
from tests.support import colour_models

MODELS = "dinov2+siglip2"
#: The built-in word that each colour looks like.
THINGS = {"red": "fire", "green": "grass", "blue": "sky"}


def albums(folder, count=150):
    """Pictures that are mostly of the colour that names their folder, with a patch of another."""
    colours, random = colour_models.COLOURS, np.random.default_rng(0)
    names = list(colours)
    for number in range(count):
        name, other = names[number % 3], names[(number + 1 + number // 3 % 2) % 3]
        pixels = np.tile(np.array(colours[name], float), (64, 80, 1))
        left, top = random.integers(0, 36, 2)
        pixels[top : top + 24, left : left + 24] = colours[other]
        pixels += random.normal(0, 12, pixels.shape)
        (folder / name).mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(folder / name / f"{number}.png")
    return folder


class Gate:
    """Installs the stand-in models. They wait at each photo until it is allowed."""

    def __init__(self, monkeypatch):
        self.hub = colour_models.install(monkeypatch)
        self.hub.here.update(("dinov2", "siglip2"))
        self.extracted = Counter()  # by feature type and picture
        self._allowed, self._turns, self._changed = np.inf, {}, threading.Condition()
        kinds = {name: self._gated(kind) for name, kind in FEATURE_TYPES.items()}
        monkeypatch.setattr(FEATURE_TYPES, "_loaded", (kinds, []))
        embed, looks = kinds["siglip2"].text.embed_text, {v: k for k, v in THINGS.items()}
        shipped = {
            words.caption(w): embed(looks.get(w, w)) for w in (*everyday_words(), *QUALITIES)
        }
        monkeypatch.setattr(words, "_shipped", lambda _: shipped)

    @property
    def photos(self):
        return len({picture for _, picture in self.extracted})

    def allow(self, photos=np.inf, order=None):
        """The first so many of `order`, a list of photos, which is remembered; and all others."""
        with self._changed:
            if order:
                pictures = (np.asarray(Image.open(photo.file)) for photo in order)
                self._turns = {hash(each.tobytes()): n for n, each in enumerate(pictures)}
            self._allowed = photos
            self._changed.notify_all()

    def _gated(self, kind):
        def extract(pixels):
            picture = hash(pixels.tobytes())
            with self._changed:
                self._changed.wait_for(lambda: self._turns.get(picture, 0) < self._allowed)
                self.extracted[kind.name, picture] += 1
            return kind.extract(pixels)

        return replace(kind, extract=extract, extract_batch=None) if kind.networks else kind
