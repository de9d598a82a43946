"""The current view and selection, with the history for Back and Forward."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal

from nmfexplorer.discovery.model import RankedSegment
from nmfexplorer.discovery.tree import TOP, level_of

_STEPS_KEPT = 200


@dataclass(frozen=True)
class Search:
    """What a link asks the Collection view to find: a text, a basis, or the like of a photo."""

    text: str = ""
    keyword: str | None = None  # exactly this one, and those beneath it
    identity: int | None = None  # of a basis
    photo: int | None = None
    box: tuple[float, float, float, float] | None = None  # left, top, right, bottom in `photo`


@dataclass(frozen=True)
class SplitModel:
    """A model of one split's training half."""

    method: str | None  # None: whichever is chosen
    split: int


@dataclass(frozen=True)
class Place:
    view: str = "bases"
    level: int = TOP  # of the tree of bases
    identity: int | None = None  # of the basis opened in the Bases view
    search: Search | None = None
    enlarged: bool = False  # whether the Collection view shows `photo` in its viewer
    audited: tuple[frozenset[int], ...] = ()  # one or two selections, for the Audit view
    # The rest is what the inspector shows.
    photo: int | None = None
    dropped: Path | None = None  # a photo from outside the collection
    segment: RankedSegment | None = None
    heat: int | None = None  # the identity of the basis whose heat map is offered
    explained: str | None = None  # a predicted keyword
    model: SplitModel | None = None  # what predicted it; None for the model of all photos


_INSPECTED = dict.fromkeys(("photo", "dropped", "segment", "heat", "explained", "model"))


class Navigation(QObject):
    moved = Signal()
    linked = Signal(object)  # the changes that a link asked for, even if the place already had them

    def __init__(self, parent: QObject, start: Place) -> None:
        super().__init__(parent)
        self.place = start
        self._behind: list[Place] = []
        self._ahead: list[Place] = []

    @property
    def can_go_back(self) -> bool:
        return bool(self._behind)

    @property
    def can_go_forward(self) -> bool:
        return bool(self._ahead)

    def go(self, **changes: Any) -> None:
        """Follow a link: Back returns here."""
        place = self._changed(changes)
        if place != self.place:
            self._behind = [*self._behind[-_STEPS_KEPT:], self.place]
            self._ahead.clear()
            self._arrive(place)
        self.linked.emit(changes)

    def select(self, **changes: Any) -> None:
        """Move as `go` does but without a step of history, as when moving through a grid."""
        self._arrive(self._changed(changes))
        self.linked.emit(changes)

    def back(self) -> None:
        if self._behind:
            self._ahead.append(self.place)
            self._arrive(self._behind.pop())

    def forward(self) -> None:
        if self._ahead:
            self._behind.append(self.place)
            self._arrive(self._ahead.pop())

    def _changed(self, changes: dict[str, Any]) -> Place:
        changes = self._with_level(changes)
        elsewhere = changes.get("view", self.place.view) != self.place.view
        if elsewhere or changes.keys() & {"search", "dropped"}:
            changes = {"enlarged": False} | changes
        another_photo = changes.keys() & {"photo", "dropped"}
        return replace(self.place, **(_INSPECTED | changes if another_photo else changes))

    def _with_level(self, changes: dict[str, Any]) -> dict[str, Any]:
        """Go to the level of a basis that is opened, and drop what refers to the level before."""
        if (identity := changes.get("identity")) is not None:
            changes = changes | {"level": level_of(identity)}
        if changes.get("level", self.place.level) == self.place.level:
            return changes
        search = self.place.search
        by_basis = {"search": None} if search and search.identity is not None else {}
        return dict.fromkeys(("identity", "segment", "heat")) | by_basis | changes

    def _arrive(self, place: Place) -> None:
        self.place = place
        self.moved.emit()
