"""Light and dark colours, and the style sheet that uses them."""

import functools
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from string import Template

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QGuiApplication, QPalette
from PySide6.QtWidgets import QApplication

from nmfexplorer.runtime.paths import bundled

THEMES = ("system", "light", "dark")
#: Blue, orange, green, red, purple, cyan, yellow, pink, brown and slate.
HUES = (
    *("#2f7be5", "#f5871f", "#2fa84f", "#e0353b", "#9358e0"),
    *("#17bfd1", "#d9b800", "#ee6cc0", "#a0663f", "#7f8c9f"),
)
_SHADES = (100, 72, 135, 86, 118)  # as percentages of the hue's lightness


@dataclass(frozen=True)
class Colours:
    window: str  # behind the views
    panel: str  # side panels, cards and fields
    raised: str  # buttons, chips and placeholders
    border: str
    text: str
    muted: str
    accent: str
    on_accent: str
    selection: str
    right: str
    wrong: str
    missed: str


LIGHT = Colours(
    window="#f3f4f6",
    panel="#ffffff",
    raised="#eaecf0",
    border="#d5d9e0",
    text="#1b1f27",
    muted="#5f6877",
    accent="#2566d4",
    on_accent="#ffffff",
    selection="#dbe7fb",
    right="#17733f",
    wrong="#bf2f2f",
    missed="#8f5e00",
)
DARK = Colours(
    window="#15181d",
    panel="#1e2229",
    raised="#2b313b",
    border="#3a414d",
    text="#e7eaef",
    muted="#9aa4b3",
    accent="#6aa5ff",
    on_accent="#0d1521",
    selection="#273a58",
    right="#62cf91",
    wrong="#ff8a80",
    missed="#e9b955",
)


class _Theme(QObject):
    changed = Signal()
    colours = LIGHT


@functools.cache
def theme() -> _Theme:
    """Connect a bound method to `theme().changed` where colours are not read while painting."""
    return _Theme()


def colours() -> Colours:
    return theme().colours


@contextmanager
def light_colours() -> Iterator[None]:
    """Make `colours` those of the light theme within the block, for painting on paper."""
    chosen, theme().colours = theme().colours, LIGHT
    try:
        yield
    finally:
        theme().colours = chosen


def series_colour(number: int) -> QColor:
    """Return a colour that is legible in both themes: the `HUES`, and then shades of them."""
    shade, hue = divmod(number, len(HUES))
    return QColor(HUES[hue]).lighter(_SHADES[shade % len(_SHADES)])


def apply_theme(name: str) -> None:
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    system_is_dark = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
    dark = name == "dark" or (name == "system" and system_is_dark)
    chosen = DARK if dark else LIGHT
    if chosen == theme().colours and application.styleSheet():
        return
    theme().colours = chosen
    resources = bundled("resources")
    sheet = Template((resources / "style.qss").read_text(encoding="utf-8"))
    if not application.styleSheet():
        application.setStyle("Fusion")
    application.setPalette(_palette(chosen))
    application.setStyleSheet(sheet.substitute(asdict(chosen), resources=resources.as_posix()))
    theme().changed.emit()


def _palette(chosen: Colours) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(QColor(chosen.raised), QColor(chosen.window))
    for colour, roles in {
        chosen.panel: [role.Base, role.ToolTipBase],
        chosen.window: [role.AlternateBase],
        chosen.text: [role.Text, role.WindowText, role.ButtonText, role.ToolTipText],
        chosen.muted: [role.PlaceholderText],
        chosen.accent: [role.Highlight, role.Accent, role.Link],
        chosen.on_accent: [role.HighlightedText],
    }.items():
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in (role.Text, role.WindowText, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(chosen.muted))
    return palette
