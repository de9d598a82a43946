"""The photos that have been read so far, as subsets that grow in steps."""

import threading
from typing import NamedTuple

from nmfexplorer.features.settings import FeatureSettings
from nmfexplorer.runtime.subset import Subset
from nmfexplorer.session.workspace import Workspace

#: How many photos the first steady results are from. Fewer than twice as many are waited for.
FIRST = 32
#: Until then, so many give a first glimpse.
GLIMPSE = 12
_MOST_FOR_BASES = 1024
_LEAST_AHEAD = 0.25  # of what has been read; with less to come, the whole is worth waiting for
_SEARCH_GROWTH = 1.1


class SoFar(NamedTuple):
    """The subsets that each task works on. The more a task costs, the less often its own grows."""

    bases: Subset
    keywords: Subset  # also for finding similar photos
    descriptions: Subset


class Portions:
    """Follows the reading of one collection with one set of feature types. Thread-safe."""

    def __init__(self, workspace: Workspace, features: FeatureSettings) -> None:
        self._workspace, self.stream = workspace, workspace.stream(features)
        self._lock = threading.Lock()
        self._latest: SoFar | None = None
        self._learnt = self._searched = 0  # how many of the stream's photos those two hold
        self._in_use: list[Workspace] = []  # held so that they remember their results

    def latest(self) -> SoFar | None:
        """Return None until enough has been read, and again once everything has."""
        with self._lock:
            if self.stream.finished:
                for workspace in self._in_use:  # a hidden view may hold on to it for long
                    workspace.memo.clear()
                self._latest, self._in_use = None, []
            elif self.stream.remaining is not None:
                self._grow(len(self.stream.ready), self.stream.remaining)
            return self._latest

    def _grow(self, ready: int, remaining: int) -> None:
        old = self._latest if self._learnt else None  # a glimpse does not count
        ahead = remaining >= max(FIRST, _LEAST_AHEAD * ready if old else 0)
        if ahead and ready >= max(FIRST, 2 * self._learnt):
            bases = subset = self._first(ready)
            if old and self._learnt >= _MOST_FOR_BASES:
                bases = old.bases
            elif ready > _MOST_FOR_BASES:
                bases = self._first(_MOST_FOR_BASES)
            self._use(SoFar(bases, subset, subset))
            self._learnt = self._searched = ready
        elif not self._latest and ready >= GLIMPSE and remaining >= 2 * FIRST - GLIMPSE:
            self._use(SoFar(*[self._first(GLIMPSE)] * 3))
        elif old and ready >= max(self._searched + FIRST, self._searched * _SEARCH_GROWTH):
            self._use(old._replace(descriptions=self._first(ready)))
            self._searched = ready

    def _first(self, count: int) -> Subset:
        read, photos = set(self.stream.ready[:count]), self._workspace.collection.photos
        positions = (position for position, photo in enumerate(photos) if photo.pixels_key in read)
        return Subset(positions, len(photos), provisional=True)

    def _use(self, so_far: SoFar) -> None:
        # The last suggestions stay on screen, and are asked about, until the next are learnt.
        shown = [self._latest.keywords] if self._latest else []
        self._in_use = [self._workspace.within(subset) for subset in (*so_far, *shown)]
        self._latest = so_far
