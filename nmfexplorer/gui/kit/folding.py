"""A heading that shows or hides what is under it."""

from PySide6.QtWidgets import QFrame, QWidget

from nmfexplorer.gui.kit.widgets import button, column, literal


class Folding(QFrame):
    """Starts closed. Roles of the heading: section, more."""

    def __init__(self, title: str, tip: str, content: QWidget, role: str = "more") -> None:
        super().__init__()
        self._title, self._content = title, content
        self.heading = button("", tip, lambda: self.set_open(content.isHidden()), role)
        self.setLayout(column(self.heading, content, spacing=6))
        self.set_open(False)

    def set_open(self, opened: bool) -> None:
        self._content.setVisible(opened)
        self.heading.setText(f"{'▾' if opened else '▸'} {literal(self._title)}")
