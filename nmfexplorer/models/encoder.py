"""Choosing the device for a network, checking the card, and falling back to the processor."""

import functools
import os
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from nmfexplorer.models.card import CardFailed, CardProcess, OnCard, find_card
from nmfexplorer.models.precision import Precision
from nmfexplorer.models.transformer import Encoded, OnProcessor, Transformer
from nmfexplorer.models.weights import Network
from nmfexplorer.runtime import cache, device
from nmfexplorer.runtime.arrays import Array, Arrays

#: The most photos that the card takes at once. Larger batches gain little, and need more memory.
BATCH = 8

_LEAST_COSINE = 0.999
# The card also frees the cores for decoding, which takes about as long as the networks do. So it
# saves time unless it is twice as slow as all the cores together.
_ALLOWANCE = 2
_FEW_TOKENS = 64
_PROBE_SHAPE = 294, 392  # a 4:3 photo at DINOv2's working size
_VERSION = 1  # of the remembered reference and timings


def batch_size(network: Network) -> int:
    """Return how many photos a network is best given at once. This loads and starts nothing."""
    wanted = device.wanted_device()
    if wanted == "cpu" or device.device_status().failure or not (found := find_card()):
        return 1
    race = cache.load(_race_key(network, found))
    return 1 if wanted == "auto" and race and not race["won"] else BATCH


class Encoder:
    """A network's layers, on whichever device is to be used. Any thread may call it.

    Parameters
    ----------
    network, transformer
        Whose layers they are, and their definition.
    embed
        Makes the input tokens of a picture, for the check of the card.
    """

    def __init__(
        self, network: Network, transformer: Transformer, embed: Callable[[Array], Array]
    ) -> None:
        self._network, self._transformer, self._embed = network, transformer, embed
        self._lock = threading.RLock()
        self._card: OnCard | None = None
        self._processor: OnProcessor | None = None
        self._faster: bool | None = None

    def __call__(self, sequences: Sequence[Array]) -> list[Encoded]:
        """Encode float32 sequences of any lengths. None depends on the others."""
        if card := self.card():
            try:
                encoded = _in_batches(card, sequences)
            except CardFailed as error:
                device.report_failure(str(error))
            else:
                device.report_use(self._network.title, "gpu")
                return encoded
        processor = self._on_processor()
        device.report_use(self._network.title, "cpu")
        return [processor(tokens) for tokens in sequences]

    def card(self) -> OnCard | None:
        """Return the layers on the card, started and checked, if they are to run there."""
        wanted = device.wanted_device()
        if wanted == "cpu":
            return None
        with self._lock:
            if not device.device_status().failure:
                try:
                    return self._chosen_card(insist=wanted == "gpu")
                except CardFailed as error:
                    device.report_failure(str(error))
            self._card = None  # which ends its process
            return None

    def _chosen_card(self, insist: bool) -> OnCard | None:
        found = find_card()
        if found is None:
            if insist:
                raise CardFailed("no graphics card was found")
            return None
        if insist or self._is_faster(found):
            return self._started()
        self._card = None
        return None

    def _on_processor(self) -> OnProcessor:
        with self._lock:
            if self._processor is None:
                with self._network.loading(self._transformer.file):
                    self._processor = OnProcessor(self._transformer, Precision.INT8)
            return self._processor

    def _started(self) -> OnCard:
        if self._card is None or not self._card.is_open:
            key = cache.fingerprint("card reference", _VERSION, self._network.checksum())
            reference = cache.cached(key, self._reference)["tokens"]
            try:
                self._card = self._checked(Precision.FLOAT16, reference)
            except CardFailed:  # some cards have no float16, and some weights overflow it
                self._card = self._checked(Precision.FLOAT32, reference)
        return self._card

    def _reference(self) -> Arrays:
        with self._network.loading(self._transformer.file):
            return {"tokens": OnProcessor(self._transformer, Precision.FLOAT32)(self._probe).tokens}

    def _checked(self, precision: Precision, reference: Array) -> OnCard:
        card = OnCard(self._transformer, precision)
        # The layers ignore the order of tokens, so one reference checks a batch of two.
        forwards, backwards = _in_batches(card, [self._probe, self._probe[::-1]])
        tokens = np.stack([forwards.tokens, backwards.tokens[::-1]])
        lengths = np.linalg.norm(tokens, axis=2) * np.linalg.norm(reference, axis=1)
        cosines = np.vecdot(tokens, reference) / np.maximum(lengths, np.finfo(np.float32).tiny)
        if not cosines.mean(axis=1).min() >= _LEAST_COSINE:
            card.close()
            raise CardFailed("the graphics card's answer differs from the processor's")
        return card

    def _is_faster(self, found: CardProcess) -> bool:
        """The answer is remembered, so that a close race does not change results between runs."""
        if self._faster is None:
            key = _race_key(self._network, found)
            self._faster = bool(cache.cached(key, lambda: {"won": np.array(self._race())})["won"])
        return self._faster

    def _race(self) -> bool:
        processor = self._on_processor()
        one_core = min(_seconds(processor, self._probe, time.thread_time) for _ in range(2))
        allowed = _ALLOWANCE * BATCH * one_core / (os.cpu_count() or 1)
        # A few tokens first. A virtual machine's card may be a software driver, on which the
        # check alone would take minutes.
        few = self._probe[None, :_FEW_TOKENS]
        if not _within(allowed, OnCard(self._transformer, Precision.FLOAT32), few):
            return False
        return _within(allowed, self._started(), np.stack([self._probe] * BATCH))

    @functools.cached_property
    def _probe(self) -> Array:
        """The tokens of a picture with ramps, edges and noise."""
        y, x = np.indices(_PROBE_SHAPE)
        pixels = np.dstack([x // 2, y // 2, (x // 40 + y // 60) % 2 * 200])
        pixels[np.hypot(x - 240, y - 120) < 70] = 200, 30, 20
        noise = np.random.default_rng(0).integers(30, size=pixels.shape)
        return self._embed((pixels + noise).astype(np.uint8))


def _race_key(network: Network, card: CardProcess) -> str:
    rivals = card.identity, os.cpu_count()
    return cache.fingerprint("card race", _VERSION, network.checksum(), rivals)


def _in_batches(card: OnCard, sequences: Sequence[Array]) -> list[Encoded]:
    by_length = defaultdict(list)
    for position, tokens in enumerate(sequences):
        by_length[len(tokens)].append(position)
    encoded = {}
    for length, positions in by_length.items():
        for start in range(0, len(positions), BATCH):
            batch = positions[start : start + BATCH]
            answers = card(np.stack([sequences[position] for position in batch]))
            for position, stacked in zip(batch, answers, strict=True):
                encoded[position] = Encoded(stacked[:-length], stacked[-length:])
    return [encoded[position] for position in range(len(sequences))]


def _within(seconds: float, card: OnCard, batch: Array) -> bool:
    """Return whether the card can do a batch in that time. Its first try also compiles."""
    return any(_seconds(card, batch, time.perf_counter) < seconds for _ in range(3))


def _seconds(work: Callable[[Array], object], tokens: Array, clock: Callable[[], float]) -> float:
    began = clock()
    work(tokens)
    return clock() - began
