"""The app's terms in plain words."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QTextBrowser, QWidget

from nmfexplorer.gui.kit.widgets import column
from nmfexplorer.runtime.paths import bundled


class GuideDialog(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("What the Words Mean")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        text = QTextBrowser()
        text.document().setDocumentMargin(16)
        text.setMarkdown((bundled("resources") / "guide.md").read_text(encoding="utf-8"))
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        buttons.rejected.connect(self.reject)
        self.setLayout(column(text, buttons, margin=16))
        self.resize(620, 560)
