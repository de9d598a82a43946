"""One photo at a time and large, with its name, date and keywords."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QImage, QKeyEvent, QPixmap, QShortcut
from PySide6.QtWidgets import QWidget

from nmfexplorer.gui.kit.chips import Chip
from nmfexplorer.gui.kit.keyword_field import KeywordField
from nmfexplorer.gui.kit.widgets import (
    STRETCH,
    ElidedLabel,
    button,
    column,
    frame,
    label,
    pop_up,
    row,
    scrolling,
)
from nmfexplorer.gui.panels.inspector.canvas import Canvas
from nmfexplorer.gui.panels.keyword_chips import KeywordChips, tag_and_say
from nmfexplorer.gui.panels.photo_menu import add_photo_actions
from nmfexplorer.gui.state.navigation import Search
from nmfexplorer.gui.state.session import QtSession

_PANEL_WIDTH = 300
_KEYS = "← and → go through the photos, letters add a keyword, and Esc returns."


class PhotoViewer(QWidget):
    """Shows the place's photo. Its list stays as it was on opening, whatever is then tagged."""

    def __init__(self, session: QtSession) -> None:
        super().__init__()
        self._session = session
        self._photos: Sequence[int] = ()
        self._photo: int | None = None
        self._drawn: QPixmap | None = None
        self.canvas = Canvas()
        self.name, self.folder = ElidedLabel("heading", path=True), ElidedLabel("muted", path=True)
        self.date, self.count = label(role="muted", wrap=True), label(role="muted")
        self.keywords, self.suggested = KeywordChips(session), KeywordChips(session)
        self.field = KeywordField("Add a keyword", "Separate keywords with commas, and press Enter")
        self.previous = button("←", "The previous photo (Left, Page Up)", partial(self._step, -1))
        self.next = button("→", "The next photo (Right, Page Down)", partial(self._step, 1))
        self._suggestions = frame(column(label("Suggested", "section"), self.suggested, spacing=4))
        self._lay_out()
        self._connect()

    def browse(self, photos: Sequence[int]) -> None:
        self._photos = photos

    def refresh(self) -> None:
        session, position = self._session, self._session.place.photo
        assert position is not None
        if position not in self._photos:
            self._photos = [position]
        if position != self._photo:
            self._photo, self._drawn = position, None
            self.field.clear()
            self.canvas.show_image(QImage(), keep_zoom=False)
        at, photo, one = self._photos.index(position), session.photos[position], (position,)
        self.name.setText(photo.path.rpartition("/")[2])
        self.folder.setText(photo.folder)
        self.count.setText(f"{at + 1:,} of {len(self._photos):,}")
        self.previous.setEnabled(at > 0)
        self.next.setEnabled(at + 1 < len(self._photos))
        self.field.set_known(session.keyword_tree.words)
        tip = "Click to find its photos. Right-click, or press Delete, to remove it."
        self.keywords.set_chips([Chip(w, tip=tip, photos=one) for w in session.keywords(position)])
        suggested = session.suggestions_to_answer(position)
        self.suggested.set_chips(
            [Chip(word, "suggested", f"{p:.0%}" if p else "", photos=one) for word, p in suggested]
        )
        self._suggestions.setVisible(bool(suggested))
        for neighbour in self._photos[max(at - 1, 0) : at + 2]:
            session.pictures.large(session.photos[neighbour])
        self._show_picture()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.text().strip() and event.text().isprintable():
            self.field.setFocus()
            self.field.insert(event.text())
        else:
            super().keyPressEvent(event)

    def _lay_out(self) -> None:
        about = column(self.name, self.folder, self.date, spacing=2)
        keywords = column(label("Keywords", "section"), self.field, self.keywords, spacing=6)
        details = column(about, keywords, self._suggestions, STRETCH, spacing=14)
        close = button("Close", "Return to where you were (Esc)", self._close)
        steps = row(self.previous, self.next, self.count, STRETCH, close)
        hint = label(_KEYS, "muted", wrap=True)
        panel = frame(column(scrolling(frame(details)), hint, steps, margin=12), "panel")
        panel.setFixedWidth(_PANEL_WIDTH)
        self.setLayout(row(self.canvas, panel, spacing=0))
        self.setFocusProxy(self.canvas)

    def _connect(self) -> None:
        keys, context = Qt.Key, Qt.ShortcutContext
        alone, within = context.WidgetShortcut, context.WidgetWithChildrenShortcut
        for key, step in ((keys.Key_Left, -1), (keys.Key_Right, 1)):
            QShortcut(key, self.canvas, partial(self._step, step), context=alone)
        for key, step in ((keys.Key_PageUp, -1), (keys.Key_PageDown, 1)):
            QShortcut(key, self, partial(self._step, step), context=within)
        QShortcut(keys.Key_Escape, self, self._close, context=within)
        for each in (self.previous, self.next):  # so that the keys go on working after a click
            each.clicked.connect(self.canvas.setFocus)
        self.canvas.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.canvas.customContextMenuRequested.connect(self._show_menu)
        self.field.entered.connect(self._add_typed)
        self.keywords.clicked.connect(self._find)
        self._session.pictures.arrived.connect(self._show_picture)

    def _show_picture(self) -> None:
        if self._photo is None or not self._session.place.enlarged:
            return
        pictures, photo = self._session.pictures, self._session.photos[self._photo]
        picture = pictures.large(photo)
        gone = picture is not None and picture.isNull()
        taken = f"Taken {photo.taken:%Y-%m-%d %H:%M}" if photo.taken else "No date"
        size = "The file cannot be read now" if gone else f"{photo.width} × {photo.height}"
        self.date.setText(f"{taken} · {size}")
        picture = picture or pictures.thumbnail(photo)
        if picture and picture is not self._drawn:
            self._drawn = picture
            self.canvas.show_image(picture.toImage(), keep_zoom=True)

    def _step(self, by: int) -> None:
        photo = self._session.place.photo
        if photo in self._photos and 0 <= (at := self._photos.index(photo) + by) < len(
            self._photos
        ):
            self._session.navigation.select(photo=self._photos[at])
            self.refresh()  # at once, so that the next key lands on this photo

    def _close(self) -> None:
        navigation, photo = self._session.navigation, self._photo
        navigation.back()
        if navigation.place.view == "collection":
            navigation.select(photo=photo, enlarged=False)

    def _add_typed(self) -> None:
        if self._photo is not None and not self.field.ask_which():
            tag_and_say(self._session, [self._photo], self.field.words(), True)
            self.field.clear()
            self.canvas.setFocus()

    def _find(self, chip: Chip) -> None:
        self._session.navigation.go(search=Search(keyword=chip.word))

    def _show_menu(self, point: QPoint) -> None:
        if self._photo is not None:
            with pop_up(self, self.canvas.mapToGlobal(point)) as menu:
                add_photo_actions(menu, self._session, self._photo, [self._photo])
