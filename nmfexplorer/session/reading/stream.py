"""Taking a collection's photos through their steps, each photo once, in an order that is fair."""

import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import cached_property

from nmfexplorer.collection.model import Photo
from nmfexplorer.features.descriptors import Extractor
from nmfexplorer.features.steps import CacheStep, fill_cache
from nmfexplorer.runtime import cache
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.reading.preparation import Need, photo_steps

_VERSION = 2  # of the marks; raise it when a step has new keys
_SECONDS_BETWEEN_CHECKS = 0.05
_MOST_FAILURES = 0.1  # as a share of the photos; with more, their drive may just be away


def spread_order(photos: Sequence[Photo]) -> list[Photo]:
    """Return one photo of each folder, and then all folders at the same pace, without copies."""
    pictures = {photo.pixels_key: photo for photo in photos}
    folders: defaultdict[str, list[str]] = defaultdict(list)
    for key in sorted(pictures):  # which is as good as random
        folders[pictures[key].folder].append(key)
    turns = ((n / len(each), key) for each in folders.values() for n, key in enumerate(each))
    return [pictures[key] for _, key in sorted(turns)]


class Stream:
    """Fills the cache with what one set of feature types needs of each photo.

    Any thread may call `read`. One reads while the others wait, and if it is cancelled, another
    carries on. It only saves time: a stage computes whatever it then finds missing.
    """

    def __init__(self, photos: Sequence[Photo], extractors: Callable[[], list[Extractor]]) -> None:
        self._photos, self._extractors = photos, extractors
        #: What any reading does besides, since it will be wanted.
        self.standing = Need(0)
        #: The `pixels_key` of each photo that is ready, in order. It only grows.
        self.ready: list[str] = []
        #: How many photos are still to be read. None until the cache has been looked at.
        self.remaining: int | None = None
        self._met = Need(0)
        self._reading = threading.Lock()
        self._queue: list[Photo] = []
        self._queued_for = Need(0)
        self._failures = 0

    @property
    def finished(self) -> bool:
        """Whether every photo has what is `standing`."""
        return (Need.DESCRIPTORS | self.standing) in self._met

    def read(
        self, need: Need, progress: Progress, until: Callable[[], object] = lambda: False
    ) -> None:
        """Return when every photo has what is needed, or as soon as `until` holds."""

        def enough() -> bool:
            return need in self._met or bool(until())

        while not enough():
            with progress.waiting():
                progress.check()
                if self._reading.acquire(timeout=_SECONDS_BETWEEN_CHECKS):
                    try:
                        with progress.in_background():
                            self._read(need | self.standing, progress, enough)
                    finally:
                        self._reading.release()

    @cached_property
    def _order(self) -> list[Photo]:
        return spread_order(self._photos)

    def _read(self, need: Need, progress: Progress, until: Callable[[], object]) -> None:
        extractors = self._extractors()
        pictures = [photo.pixels_key for photo in self._photos]
        made_by = cache.fingerprint(_VERSION, [each.key for each in extractors], pictures)
        # A mark says that every photo has been read, which saves looking at each one's entries.
        marks = {each: cache.fingerprint("read", each.name, made_by) for each in need & ~self._met}
        unmarked = Need(sum(each.value for each, key in marks.items() if cache.load(key) is None))
        self._met |= need & ~unmarked
        # A thumbnail is made only of a photo that is decoded anyway.
        steps = photo_steps(extractors, unmarked & ~Need.THUMBNAILS)
        if until():
            return
        # With one step, no batches and no window, the stages read each photo once by themselves.
        if len(steps) > 1 or any(self.standing or step.batch_size() > 1 for step in steps):
            if self._queued_for != unmarked:
                self._look_at_cache(steps, progress)
                self._queued_for = unmarked
            steps = photo_steps(extractors, unmarked)
            if self._queue and not self._work_through(steps, progress, until):
                return
            if not self._queue and self._failures <= _MOST_FAILURES * len(self._order):
                for each in unmarked:
                    cache.store(marks[each], {})
        self._met |= need

    def _look_at_cache(self, steps: Sequence[CacheStep], progress: Progress) -> None:
        queue, ready = [], []
        for photo in self._order:
            progress.check()
            if all(step.is_cached(photo) for step in steps):
                ready.append(photo.pixels_key)
            else:
                queue.append(photo)
        self._queue, self._failures = queue[::-1], 0
        self.ready, self.remaining = ready, len(queue)

    def _work_through(
        self, steps: Sequence[CacheStep], progress: Progress, until: Callable[[], object]
    ) -> bool:
        """Read the queued photos, and return False if `until` stopped that."""
        photos, first = self._queue[::-1], None
        done = len(self._order) - len(photos)
        with closing(fill_cache(steps, photos, progress, "Describing photos", done)) as outcomes:
            for photo, failure in outcomes:
                self._queue.pop()
                self.remaining = len(self._queue)
                if failure is not None:
                    self._failures += 1  # the stages meet the same photo, and warn
                else:
                    first = first or photo
                    if not steps[0].is_cached(first):  # the cache is full or unwritable
                        return True
                    self.ready.append(photo.pixels_key)
                if self._queue and until():
                    return False
        return True
