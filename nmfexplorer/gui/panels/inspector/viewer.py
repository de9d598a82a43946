"""The top of the inspector: the photo, the choice of overlay and its legend."""

import html

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QDialog, QWidget

from nmfexplorer.discovery.settings import LEVELS, SINGLE_LEVEL
from nmfexplorer.gui.kit.colour_bar import ColourBar
from nmfexplorer.gui.kit.keyword_field import KeywordField
from nmfexplorer.gui.kit.theme import series_colour
from nmfexplorer.gui.kit.widgets import DropDown, button, column, label, row
from nmfexplorer.gui.panels.inspector.canvas import Canvas
from nmfexplorer.gui.panels.inspector.overlays import heat_ramp
from nmfexplorer.gui.panels.inspector.rendering import OVERLAYS, Rendering

_WORDS_TIP = "The words to outline. Separate them with commas, and press Enter."


class Viewer(QWidget):
    choice_changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.canvas = Canvas()
        self.overlay = DropDown(OVERLAYS, "What to draw on the photo").compact()
        self.level = DropDown(
            {n: f"{each.segments} segments, {each.across} px" for n, each in enumerate(LEVELS)},
            "Which of the 12 Normalized Cuts to show",
        ).compact()
        self.level.set_value(LEVELS.index(SINGLE_LEVEL))
        self.words = KeywordField("Its keywords, or type any words", _WORDS_TIP)
        self.legend = label(role="muted", wrap=True)
        self.legend.setTextFormat(Qt.TextFormat.RichText)
        self.colour_bar, self._large_bar = ColourBar(), ColourBar()
        self.shown: Rendering | None = None
        #: The words last entered. They stay from photo to photo.
        self.outlined: tuple[str, ...] = ()
        self.large = Canvas()
        self._enlarged = QDialog(self)
        self._enlarged.setWindowTitle("Photo")
        self._enlarged.setLayout(column(self.large, self._large_bar))
        self._enlarged.resize(960, 700)
        tools = row(
            self.overlay, button("Enlarge", "In a window of its own", self._enlarge, "flat")
        )
        tools.setStretch(0, 1)
        self.setLayout(
            column(
                self.canvas, self.colour_bar, tools, self.level, self.words, self.legend, spacing=6
            )
        )
        self.overlay.activated.connect(self.choice_changed)
        self.level.activated.connect(self.choice_changed)
        self.words.entered.connect(self._take_words)

    def show_rendering(self, rendering: Rendering | None, problem: str = "") -> None:
        self.level.setVisible(self.overlay.value == "cuts")
        self.words.setVisible(self.overlay.value == "words")
        entries = [
            f'<span style="color:{series_colour(number).name()}">■</span>&nbsp;{html.escape(name)}'
            for name, number in (rendering.legend if rendering else ())
        ]
        note = problem or (rendering.note if rendering else "")
        self.legend.setText(" &nbsp; ".join(entries) or html.escape(note))
        self.legend.setVisible(bool(entries or note))
        for bar in (self.colour_bar, self._large_bar):
            bar.setVisible(bool(rendering and rendering.scale))
            if rendering and rendering.scale:
                bar.set_scale(*rendering.scale, heat_ramp())
        if rendering is not self.shown:
            same = bool(rendering and self.shown and rendering.subject == self.shown.subject)
            for canvas in (self.canvas, self.large):
                canvas.show_image(rendering.image if rendering else QImage(), keep_zoom=same)
            self.shown = rendering

    def _take_words(self) -> None:
        self.outlined = self.words.words()
        self.choice_changed.emit()

    def _enlarge(self) -> None:
        self._enlarged.show()
        self._enlarged.raise_()
