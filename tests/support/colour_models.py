"""Stand-ins for the pretrained models, which know three colours and are fetched from nowhere."""

import threading
import zlib
from dataclasses import dataclass, field, replace

import numpy as np
from PIL import Image

from nmfexplorer.features.model import Summary, TextSpace, on_grid
from nmfexplorer.features.settings import FEATURE_TYPES
from nmfexplorer.models.weights import Network
from nmfexplorer.runtime.errors import InputError

COLOURS = {"red": (255, 0, 0), "green": (0, 255, 0), "blue": (0, 0, 255)}
WIDTH = 64


@dataclass
class Hub:
    """What the stand-ins have been asked for. Clear `flowing` to stall a download."""

    here: set = field(default_factory=set)
    downloads: list = field(default_factory=list)
    texts: list = field(default_factory=list)
    flowing: threading.Event = field(default_factory=threading.Event)
    offline: bool = False


@dataclass(frozen=True, eq=False, kw_only=True)
class FakeNetwork(Network):
    hub: Hub

    def is_available(self):
        return self.name in self.hub.here

    def checksum(self):
        return "colours"

    def path(self, name):
        if not self.is_available():
            raise InputError(f"{self.title} is not on this machine.")

    def download(self, progress):
        self.hub.downloads.append(self.name)
        if self.hub.offline:
            raise InputError(f"{self.title} could not be downloaded (no connection).")
        progress.begin(f"Downloading {self.title}", self.megabytes)
        while not self.hub.flowing.wait(0.01):
            progress.check()
        self.hub.here.add(self.name)


def install(monkeypatch):
    """Put the stand-ins in the place of every feature type that needs a network."""
    hub, kinds = Hub(), dict(FEATURE_TYPES)
    hub.flowing.set()

    def embed_text(text):
        hub.texts.append(text)
        named = [colour in text.strip(".").split() for colour in COLOURS]
        noise = np.random.default_rng(zlib.crc32(text.encode())).normal(size=WIDTH)
        return _unit(np.pad(named, (0, WIDTH - 3)) if any(named) else noise)

    space = TextSpace(
        embed_text=embed_text,
        pool=_pool,
        calibration=lambda: (10.0, -5.0),
    )
    for name, kind in FEATURE_TYPES.items():
        if kind.networks:
            kinds[name] = replace(
                kind,
                extract=_extract,
                extract_batch=None,
                batch_size=lambda: 1,
                parameters=(),
                stored_step=None,
                summary=Summary(WIDTH, lambda found: _pool(found.values)),
                networks=tuple(FakeNetwork(**vars(each), hub=hub) for each in kind.networks),
                text=kind.text and space,
            )
    monkeypatch.setattr(FEATURE_TYPES, "_loaded", (kinds, []))
    return hub


def colour_folder(folder):
    """Photos 0 and 1 are red, 2 and 3 green and 4 blue; 5 is red and blue."""
    halves = ["red red", "red red", "green green", "green green", "blue blue", "red blue"]
    folder.mkdir(parents=True)
    for number, pair in enumerate(halves):
        left, right = (COLOURS[name] for name in pair.split())
        picture = Image.new("RGB", (160 + number, 120), left)
        picture.paste(right, (80, 0, 160 + number, 120))
        picture.save(folder / f"{number}.png")
    return folder


def _extract(pixels):
    return on_grid(pixels[::8, ::8] / 255)


def _pool(values):
    return _unit(np.pad(values.mean(axis=0) + 1e-3, (0, WIDTH - 3)))


def _unit(vector):
    return (vector / np.linalg.norm(vector)).astype(np.float32)
