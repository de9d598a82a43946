"""A short tour of the view, with settings to try. It puts them back when it ends."""

from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QLabel

from nmfexplorer.discovery.settings import DiscoverySettings
from nmfexplorer.gui.kit.widgets import button, row
from nmfexplorer.gui.state.session import QtSession
from nmfexplorer.gui.views.factorisation.faces import PARTS, WHOLE, FacesPage
from nmfexplorer.runtime.notation import as_html

_SYMBOLS = {"rank": "r", "sparseness": "S_w"}
_UNREAD = " The chosen method has no such setting; Automatic, under More, has."


@dataclass(frozen=True)
class TourStop:
    title: str
    text: str
    spotlight: str = ""  # a matrix
    page: int | None = None  # of those below the maps
    option: str = ""
    values: tuple[float, ...] = ()  # to try
    on_faces: bool = False  # whether painted faces take the place of the collection


STEPS = (
    TourStop(
        "V is the data.",
        "Each column is a photo, and each row a visual term: one typical look of a part of it. "
        "Stronger colour means more of that term in that photo. Point at V to see both.",
        "V",
    ),
    TourStop(
        "W holds the bases.",
        "Each column is a basis: a recipe of terms that turn up together, such as those of sky. "
        "The rows are sorted by their main basis, which makes the staircase.",
        "W",
    ),
    TourStop(
        "H holds the weights.",
        "Each column says how much of every basis one photo has. Nothing in W or H is negative, "
        "so bases can only be added, and that is why they come out as parts.",
        "H",
    ),
    TourStop(
        "A photo is a sum of bases.",
        "Below, move Bases added and watch the histogram fill up. Click any column of V for "
        "another photo. What the whole sum gets wrong is the residual.",
        "residual",
        page=0,
    ),
    TourStop(
        "The rank r is the number of bases.",
        "A few give broad themes and leave much in the residual. Many are finer and rebuild more "
        "of V, but some may only fit noise. Try both, and watch the figures above.",
        "residual",
        option="rank",
        values=(3, 60),
    ),
    TourStop(
        "Sparseness S_w is how few terms a basis uses.",
        "Low smears each column of W over many terms, and high leaves it only a few. "
        "Far from the natural level marked on the slider, either rebuilds less of V.",
        "W",
        option="sparseness",
        values=(0.3, 0.95),
    ),
    TourStop(
        "On faces, you can see the bases.",
        "Here a term is one pixel, so a basis is a picture. Raise S_w, and whole faces turn into "
        "eyes, brows and mouths. For pictures of your own, choose the features Pixels.",
        option="sparseness",
        values=(WHOLE, PARTS),
        on_faces=True,
    ),
    TourStop(
        "Segments show what a basis is.",
        "Each piece of each photo is scored against a column of W, and the best make the basis's "
        "card. Click a column of W, and then a segment below, to see how its score comes about.",
        "W",
        page=1,
    ),
)


class Tour(QFrame):
    moved = Signal()

    def __init__(self, session: QtSession) -> None:
        super().__init__()
        self.setProperty("role", "notice")
        self._session = session
        self._place = 0
        #: Shown in place of the view's maps at the stop on faces.
        self.faces = FacesPage(session)
        #: The settings before the tour changed them, and as it left them.
        self._tried: tuple[DiscoverySettings, DiscoverySettings] | None = None
        self.text = QLabel(textFormat=Qt.TextFormat.RichText, wordWrap=True)
        self.text.setMinimumHeight(2 * self.fontMetrics().height() + 6)
        tip = "The tour puts the setting back afterwards."
        self.trials = [button("", tip, partial(self._try, which)) for which in range(2)]
        self._back = button("Back", "The step before", partial(self._step_by, -1), "flat")
        self._next = button("Next", "The next step", partial(self._step_by, 1), "primary")
        close = button("✕", "End the tour", self.end, "flat")
        layout = row(self.text, *self.trials, self._back, self._next, close, margin=8)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self.hide()

    @property
    def step(self) -> TourStop | None:
        return None if self.isHidden() else STEPS[self._place]

    def begin(self) -> None:
        self._place = 0
        self.show()
        self._step_by(0)
        self._next.setFocus()

    def end(self) -> None:
        self._put_back()
        self.hide()
        self.moved.emit()

    def _step_by(self, count: int) -> None:
        self._put_back()
        if (place := self._place + count) == len(STEPS):
            self.end()
            return
        self._place, step = place, STEPS[place]
        title = f"{place + 1} of {len(STEPS)} · {step.title}"
        values = self._values(step)
        text = step.text + _UNREAD * bool(step.option and not values)
        self.text.setText(f"<b>{as_html(title)}</b> {as_html(text)}")
        for which, trial in enumerate(self.trials):
            trial.setVisible(bool(values))
            trial.setText(f"Try {_SYMBOLS[step.option]} = {values[which]:g}" if values else "")
        self._back.setEnabled(place > 0)
        self._next.setText("Next" if place + 1 < len(STEPS) else "Done")
        self.moved.emit()

    def _values(self, step: TourStop) -> tuple[float, ...]:
        """Return the values that a stop tries, or none if the method does not read the option."""
        session, found = self._session, self._session.bases.discovery
        if step.on_faces:
            return step.values
        if not (found and step.option and session.settings.reads(step.option, "discovery")):
            return ()
        largest = min(len(session.photos), len(found.bases.W))
        return tuple(min(value, largest) for value in step.values)

    def _try(self, which: int) -> None:
        session, step = self._session, STEPS[self._place]
        if step.on_faces:
            self.faces.fit(step.values[which])
        elif values := self._values(step):
            before = self._tried[0] if self._tried else session.project.settings.discovery
            session.change(f"discovery.{step.option}", values[which])
            self._tried = before, session.project.settings.discovery

    def _put_back(self) -> None:
        """Restore the earlier settings, unless the user has since chosen their own."""
        settings = self._session.project.settings
        if self._tried and self._tried[1] == settings.discovery:
            self._session.set_settings(settings.using(discovery=self._tried[0]))
        self._tried = None
