"""Small builders for plain widgets. Whatever text they are given stays text."""

import html
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from itertools import pairwise
from typing import Any

from PySide6.QtCore import QPoint, QSignalBlocker, QSize, Qt
from PySide6.QtGui import QAction, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QMenu,
    QMessageBox,
    QPushButton,
    QScrollArea,
    QTabBar,
    QVBoxLayout,
    QWidget,
)

#: In a `row` or `column`, takes up the spare room.
STRETCH = None
Part = QWidget | QLayout | None


def tooltip(text: str) -> str:
    """Escaped, and marked as rich text so that Qt wraps it."""
    return f"<qt>{html.escape(text).replace(chr(10), '<br>')}</qt>" if text else ""


def literal(text: str) -> str:
    """Escape text for buttons, tabs and menus, which read `&` as a shortcut."""
    return text.replace("&", "&&")


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def label(text: str = "", role: str = "", *, wrap: bool = False, tip: str = "") -> QLabel:
    """Return a plain-text label. Its role may be title, heading, section, muted or error."""
    widget = QLabel()
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setText(text)
    widget.setProperty("role", role)
    widget.setWordWrap(wrap)
    widget.setToolTip(tooltip(tip))
    return widget


class ElidedLabel(QLabel):
    """A one-line label that is elided instead of widening the window."""

    def __init__(self, role: str = "", *, path: bool = False) -> None:
        super().__init__()
        # File names often differ only near their end.
        self._elide = Qt.TextElideMode.ElideMiddle if path else Qt.TextElideMode.ElideRight
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setProperty("role", role)

    def setText(self, text: str) -> None:
        super().setText(text)
        self.setToolTip(tooltip(text))

    def minimumSizeHint(self) -> QSize:
        return QSize(0, self.fontMetrics().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        text = self.fontMetrics().elidedText(self.text(), self._elide, self.width())
        with QPainter(self) as painter:
            painter.drawText(self.rect(), self.alignment(), text)


def button(text: str, tip: str, on_click: Callable[[], object], role: str = "") -> QPushButton:
    """Return a button. Its role may be primary or flat."""
    widget = QPushButton(literal(text))
    widget.setToolTip(tooltip(tip))
    widget.setProperty("role", role)
    widget.setAutoDefault(False)
    widget.clicked.connect(lambda: on_click())
    return widget


class DropDown(QComboBox):
    """A drop-down of values with titles. `activated` fires only for the user's own choice."""

    def __init__(self, titles: Mapping[Any, str], tip: str) -> None:
        super().__init__()
        self._values: list[object] = []
        self.setToolTip(tooltip(tip))
        self.setAccessibleDescription(tip)
        self.setMaxVisibleItems(20)
        self.set_options(titles)

    def set_options(self, titles: Mapping[Any, str]) -> None:
        kept = self.value
        with QSignalBlocker(self):
            self.clear()
            self._values = list(titles)
            self.addItems(list(titles.values()))
        self.set_value(kept)

    def offer(self, value: object, title: str) -> None:
        """Add a value at the end, unless it is there."""
        if value not in self._values:
            self._values.append(value)
            with QSignalBlocker(self):
                self.addItem(title)

    @property
    def value(self) -> object:
        return self._values[self.currentIndex()] if self._values else None

    def set_value(self, value: object) -> None:
        if value in self._values:
            with QSignalBlocker(self):
                self.setCurrentIndex(self._values.index(value))

    def compact(self, characters: int = 8) -> "DropDown":
        """Let the box be narrower than its longest title; the list stays wide enough."""
        self.setSizeAdjustPolicy(self.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(characters)
        return self

    def showPopup(self) -> None:
        self.view().setMinimumWidth(self.view().sizeHintForColumn(0) + 32)
        super().showPopup()


def _fill(layout: QBoxLayout, parts: tuple[Part, ...], margin: int, spacing: int) -> None:
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(spacing)
    for part in parts:
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part)
        else:
            layout.addWidget(part)


def row(*parts: Part, margin: int = 0, spacing: int = 8) -> QHBoxLayout:
    layout = QHBoxLayout()
    _fill(layout, parts, margin, spacing)
    return layout


def column(*parts: Part, margin: int = 0, spacing: int = 8) -> QVBoxLayout:
    layout = QVBoxLayout()
    _fill(layout, parts, margin, spacing)
    return layout


def frame(layout: QLayout, role: str = "plain") -> QFrame:
    """Return a frame round a layout. Its role may be plain, panel, bar, card or notice."""
    widget = QFrame()
    widget.setProperty("role", role)
    widget.setLayout(layout)
    return widget


def scrolling(content: QWidget) -> QScrollArea:
    area = QScrollArea()
    area.setWidgetResizable(True)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(content)
    return area


def tab_through_last(part: QWidget) -> None:
    """Move the controls of `part` to the end of its window's Tab order."""
    window, chain = part.window(), []
    widget = window.nextInFocusChain()
    while widget and widget is not window:
        if widget.focusPolicy() & Qt.FocusPolicy.TabFocus and not widget.focusProxy():
            chain.append(widget)
        widget = widget.nextInFocusChain()
    last_other = [each for each in chain if not part.isAncestorOf(each)][-1:]
    for first, second in pairwise([*last_other, *filter(part.isAncestorOf, chain)]):
        QWidget.setTabOrder(first, second)


def show_message(parent: QWidget, title: str, text: str, details: str = "") -> QMessageBox:
    """Show a message without stopping the event loop."""
    box = QMessageBox(parent)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    box.setContentsMargins(6, 10, 6, 6)
    box.setWindowTitle(title)
    box.setText(text)
    box.setDetailedText(details)
    box.open()
    return box


def confirm(
    parent: QWidget, title: str, text: str, verb: str, action: Callable[[], object]
) -> QMessageBox:
    """Ask before an action that removes something. Enter and Esc both cancel it."""
    box = show_message(parent, title, text)
    box.setStandardButtons(QMessageBox.StandardButton.Cancel)
    box.addButton(verb, QMessageBox.ButtonRole.AcceptRole).clicked.connect(lambda: action())
    box.setDefaultButton(QMessageBox.StandardButton.Cancel)
    return box


@contextmanager
def pop_up(parent: QWidget, place: QPoint) -> Iterator[QMenu]:
    """Yield a right-click menu to fill, and then show it without stopping the event loop."""
    menu = QMenu(parent)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    yield menu
    menu.popup(place)


class CollapsibleSection(QFrame):
    """A heading that shows or hides its content, closed at first. Roles: section, more."""

    def __init__(self, title: str, tip: str, content: QWidget, role: str = "more") -> None:
        super().__init__()
        self._title, self._content = title, content
        self.heading = button("", tip, lambda: self.set_open(content.isHidden()), role)
        self.setLayout(column(self.heading, content, spacing=6))
        self.set_open(False)

    def set_open(self, opened: bool) -> None:
        self._content.setVisible(opened)
        self.heading.setText(f"{'▾' if opened else '▸'} {literal(self._title)}")


def tab_bar(name: str, tips: Mapping[str, str]) -> QTabBar:
    """Return a tab bar. `tips` maps titles to tooltips, and screen readers announce `name`."""
    bar = QTabBar(expanding=False, usesScrollButtons=False)
    bar.setAccessibleName(name)
    for title, tip in tips.items():
        bar.setTabToolTip(bar.addTab(title), tooltip(tip))
    return bar


def keyed_action(
    view: QWidget, text: str, key: str, tip: str, run: Callable[[], object]
) -> QAction:
    """Return an action whose key works while the focus is within the view."""
    action = QAction(text, view)
    action.setShortcut(key)
    action.setShortcutContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
    action.setToolTip(tooltip(tip))
    action.triggered.connect(lambda: run())
    view.addAction(action)
    return action
