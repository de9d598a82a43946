"""Above the cards: which bases are shown, in what order and how large."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QLineEdit, QMenu, QPushButton, QWidget

from nmfexplorer.gui.kit.widgets import DropDown, button, row, tab_bar, tooltip
from nmfexplorer.gui.preferences import preferences
from nmfexplorer.gui.views.bases.cards import SIZES

_LAYOUTS = {
    "Cards": "A montage for each basis",
    "Map": "Bases that are alike lie together",
    "Tree": "These bases and those that you have opened inside them, sized by their shares",
}
_ORDERS = {
    "place": "Keep places",
    "number": "By number",
    "name": "By name",
    "weight": "By weight",
    "photos": "Most photos",
    "stability": "Most stable",
    "likeness": "By likeness",
}
_ORDER_TIP = "The order of the cards. With Keep places, a basis stays put when a slider moves."
_SIZE_TIP = "The size of the cards; + and − change it too. Overview fits them all in."


def menu_button(text: str, tip: str, menu: QMenu) -> QPushButton:
    """Return a button that opens a menu.

    Qt's own has a nested event loop, which would outlive a view that is closed meanwhile.
    """
    widget: QPushButton = button(
        f"{text} ▾", tip, lambda: menu.popup(widget.mapToGlobal(widget.rect().bottomLeft()))
    )
    return widget


class Toolbar(QWidget):
    changed = Signal()

    def __init__(self, *buttons: QWidget) -> None:
        super().__init__()
        self.layouts = tab_bar("Layout", _LAYOUTS)
        self.search = QLineEdit(placeholderText="Find a basis", clearButtonEnabled=True)
        self.search.setAccessibleName("Find a basis")
        self.search.setToolTip(tooltip("By its number, its name, or a word for it (Ctrl+F)"))
        self.order = DropDown(_ORDERS, _ORDER_TIP)
        self.sizes = DropDown({name: size.title for name, size in SIZES.items()}, _SIZE_TIP)
        self.sizes.set_value(preferences().value("card_size", "medium"))
        self.show_hidden = QCheckBox()
        self.show_hidden.setToolTip(tooltip("Also show the bases that you have hidden"))
        layout = row(self.layouts, self.search, self.order, self.sizes, *buttons, spacing=6)
        layout.setStretch(1, 1)
        layout.setContentsMargins(0, 0, 4, 0)
        self.setLayout(layout)
        self.layouts.currentChanged.connect(self._follow_layout)
        self.search.textChanged.connect(self.changed)
        self.order.activated.connect(self.changed)
        self.sizes.activated.connect(self._remember_size)
        self.show_hidden.toggled.connect(self.changed)

    @property
    def shows_map(self) -> bool:
        return self.layouts.currentIndex() == 1

    @property
    def shows_tree(self) -> bool:
        return self.layouts.currentIndex() == 2

    def show_tree(self) -> None:
        self.layouts.setCurrentIndex(2)

    def step_size(self, step: int) -> None:
        """Change the size of the cards. A positive step makes them smaller."""
        self.sizes.setCurrentIndex(min(max(self.sizes.currentIndex() + step, 0), len(SIZES) - 1))
        self._remember_size()

    def _remember_size(self) -> None:
        preferences().setValue("card_size", self.sizes.value)
        self.changed.emit()

    def _follow_layout(self) -> None:
        for choice in (self.order, self.sizes):
            choice.setVisible(not (self.shows_map or self.shows_tree))
        self.search.setEnabled(not self.shows_tree)
        self.changed.emit()
