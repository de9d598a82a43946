"""What can be done to the chosen bases, for the menus and the keys alike."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QDialog, QInputDialog, QMenu, QWidget

from nmfexplorer.discovery.interpretation.likeness import Likeness
from nmfexplorer.discovery.steering.steps import Steerer, Steering, release
from nmfexplorer.discovery.tree import number_of
from nmfexplorer.gui.dialogs.basis_exports import OutlinesDialog, SheetDialog
from nmfexplorer.gui.dialogs.seed_region import SeedRegionDialog
from nmfexplorer.gui.kit.tasks import Task
from nmfexplorer.gui.kit.widgets import keyed_action, literal, show_message
from nmfexplorer.gui.state.session import QtSession
from nmfexplorer.gui.views.bases.steering_cost import SteeringCost
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.session.stages import Request

_OFFERED_TO_MERGE = 8
_NOT_SETTLED = "Bases can be steered once they have settled."
#: Name → its text, its key and its tooltip. An action also needs its function in `handlers`, its
#: condition in `suits`, and its place among the menus' `names`.
_ACTIONS = {
    "pin": ("Pin", "P", "Sliders and refits leave a pinned basis as it is"),
    "release": ("Release", "R", "Let sliders and refits change it again, or drop it"),
    "merge": ("Merge", "M", "Make one basis of those selected. Ctrl+click selects several"),
    "split": ("Split", "S", "Make two bases of this one"),
    "hide": ("Hide", "H", "Leave it out of the montages, or show it again"),
    "region": ("Seed from a Region…", "D", "Draw round something, and get a basis for it"),
    "word": ("Seed from a Word…", "W", "Name something, and get a basis for it"),
    "release_all": ("Release All", "", "Undo every pin, merge, split and seed; names stay"),
    "sheet": ("Sheet of Bases…", "", "A labelled figure of their top segments: PNG, PDF or SVG"),
    "outlines": ("Outlines, Maps or Montages…", "", "Files of the bases that you choose"),
}


class BasisCommands(QObject):
    """The actions that steer, hide and export bases.

    `chosen` gives the identities to act on, and `likeness` is None until it is known.
    """

    steered = Signal(object)  # the identities that a step made

    def __init__(
        self,
        session: QtSession,
        view: QWidget,
        chosen: Callable[[], list[int]],
        likeness: Callable[[], Likeness | None],
    ) -> None:
        super().__init__(view)
        self._session, self._view, self._chosen, self._likeness = session, view, chosen, likeness
        self.cost = SteeringCost(session)
        self.task: Task[Steering] = session.task(self)
        self.task.finished.connect(self._apply)
        self.task.failed.connect(self._refuse)
        session.settings_changed.connect(self.task.cancel)  # it is of other bases
        handlers = {
            "pin": self._pin,
            "release": self._release,
            "merge": self._merge,
            "split": self._split,
            "hide": self._hide,
            "region": self._region,
            "word": self._word,
            "release_all": self._release_all,
            "sheet": self._sheet,
            "outlines": self._outlines,
        }
        self.actions = {
            name: keyed_action(view, *look, handlers[name]) for name, look in _ACTIONS.items()
        }

    def update(self) -> None:
        """Enable what suits the chosen bases."""
        session, chosen = self._session, self._chosen()
        ready, edits = session.bases.current and not self.task.running, session.edits
        held = [edits.steered(identity) is not None for identity in chosen]
        has_positions = session.collection.matrix is None
        suits = {
            "pin": not all(held),
            "release": any(held),
            "merge": len(chosen) > 1,
            "split": len(chosen) == 1,
            "hide": bool(chosen),
            "region": has_positions,
            "outlines": has_positions,
        }
        for name, action in self.actions.items():
            action.setEnabled(ready and suits.get(name, True))
        if session.bases.provisional:
            self.actions["hide"].setEnabled(bool(chosen))
        self.actions["release_all"].setEnabled(bool(self._steered()))  # even if their fit fails
        hidden = bool(chosen) and edits.hidden.issuperset(chosen)
        self.actions["hide"].setText("Show" if hidden else "Hide")
        # A selected card may have been scrolled out of sight.
        numbers = ", ".join(
            str(number_of(identity)) for identity in sorted(chosen)[:_OFFERED_TO_MERGE]
        )
        more = "…" if len(chosen) > _OFFERED_TO_MERGE else ""
        self.actions["merge"].setText(f"Merge Bases {numbers}{more}" if chosen[1:] else "Merge")

    def menu(self, *groups: str) -> QMenu:
        """Return a menu of any of the groups basis, new and export. It is refilled as it opens."""
        menu = QMenu(self._view, toolTipsVisible=True)
        menu.aboutToShow.connect(partial(self._refill, menu, groups))
        return menu

    def fill(self, menu: QMenu, groups: Sequence[str]) -> None:
        self.update()
        menu.setToolTipsVisible(True)
        names = {
            "basis": ("pin", "release", "merge", "split", "hide"),
            "new": ("region", "word", "release_all"),
            "export": ("sheet", "outlines"),
        }
        for group in groups:
            menu.addSeparator()
            for name in names[group]:
                if name == "merge" and len(self._chosen()) == 1:
                    self._offer_partners(menu.addMenu("Merge With"))
                else:
                    menu.addAction(self.actions[name])

    def seed_word(self, word: str) -> None:
        if steerer := self._steerer():
            self._start(Request(steerer.seed_word, word))

    def seed_region(self, photo: int, mask: Array) -> None:
        if steerer := self._steerer():
            self._start(partial(steerer.seed_region, photo, mask))

    def _refill(self, menu: QMenu, groups: Sequence[str]) -> None:
        for submenu in menu.findChildren(QMenu):
            submenu.deleteLater()
        menu.clear()
        self.fill(menu, groups)

    def _offer_partners(self, menu: QMenu) -> None:
        session, alike, tracker = self._session, self._likeness(), self._session.bases.tracker
        ready = alike and tracker and self.actions["split"].isEnabled()
        if ready and alike and tracker:
            (basis,) = self._bases()
            for other in alike.nearest(basis, _OFFERED_TO_MERGE):
                text = f"{session.basis_title(other)}\t{alike.cosines[basis, other]:.0%} alike"
                pair = [tracker.identities[basis], tracker.identities[other]]
                menu.addAction(literal(text), partial(self._merge_these, pair))
            menu.addSeparator()
            menu.addAction("For any other, Ctrl+click both").setEnabled(False)
        menu.setEnabled(bool(ready))

    def _bases(self, identities: Sequence[int] | None = None) -> list[int]:
        bases = map(self._session.bases.basis_of, identities or self._chosen())
        return [basis for basis in bases if basis is not None]

    def _steerer(self) -> Steerer | None:
        live = self._session.bases
        if live.tracker and live.current:
            return self._session.results.bases.steerer(live.tracker)
        self._session.message_posted.emit(_NOT_SETTLED)
        return None

    def _start(self, work: Callable[..., Steering]) -> None:
        self.task.clear()  # or the same request after Undo would count as done
        self.task.request(work)

    def _apply(self, step: Steering) -> None:
        self.cost.steer(step)
        self.steered.emit([each.identity for each in step.added])

    def _refuse(self, reason: str) -> None:
        show_message(self._view, "The bases are unchanged", reason)

    def _pin(self) -> None:
        if steerer := self._steerer():
            self._session.steer(steerer.pin(self._bases()))

    def _release(self) -> None:
        self._session.steer(release(list(filter(self._session.edits.steered, self._chosen()))))

    def _steered(self) -> list[int]:
        return [each.identity for each in self._session.edits.at(self._session.level).steering]

    def _release_all(self) -> None:
        self._session.steer(release(self._steered()))

    def _merge(self) -> None:
        self._merge_these(self._chosen())

    def _merge_these(self, identities: list[int]) -> None:
        if (steerer := self._steerer()) and len(bases := self._bases(identities)) > 1:
            self._apply(steerer.merge(bases))

    def _split(self) -> None:
        if (steerer := self._steerer()) and (bases := self._bases()):
            self._start(Request(steerer.split, bases[0]))

    def _hide(self) -> None:
        chosen = self._chosen()
        hide = not self._session.edits.hidden.issuperset(chosen)
        self._session.hide_bases(chosen, hide)
        if hide:
            self._session.navigation.go(identity=None)

    def _region(self) -> None:
        dialog = SeedRegionDialog(self._session, self._view)
        dialog.drawn.connect(self.seed_region)
        _open(dialog)

    def _word(self) -> None:
        dialog = QInputDialog(self._view)
        dialog.setWindowTitle("Seed from a Word")
        knows = self._session.settings.features.knows_words
        asked = "What should it show?" if knows else "One of the photos' keywords:"
        dialog.setLabelText(f"The new basis takes this word as its name.\n{asked}")
        dialog.setOkButtonText("Seed")
        dialog.textValueSelected.connect(self.seed_word)
        _open(dialog)

    def _sheet(self) -> None:
        _open(SheetDialog(self._session, self._view, self._bases()))

    def _outlines(self) -> None:
        _open(OutlinesDialog(self._session, self._view, self._bases()))


def _open(dialog: QDialog) -> None:
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.open()
