"""The page shown while no collection is open."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon, QShowEvent
from PySide6.QtWidgets import QLabel, QListWidget, QListWidgetItem, QWidget

from nmfexplorer.gui.kit.widgets import STRETCH, button, column, frame, label, row, tooltip
from nmfexplorer.gui.prompts import Prompts
from nmfexplorer.gui.state.opener import Opener
from nmfexplorer.project.recent import recent_projects
from nmfexplorer.runtime.paths import bundled

_RECENT_SHOWN = 6


class Welcome(QWidget):
    def __init__(self, opener: Opener, prompts: Prompts) -> None:
        super().__init__()
        self._opener = opener
        self.demo = button("Try the Demo", "Synthetic scenes; needs no network", opener.open_demo)
        self.recent = QListWidget()
        self.recent.setAccessibleName("Recent collections")
        self.recent.setSpacing(2)
        self.recent.setProperty("role", "grid")
        self.recent.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.recent.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.recent.setCursor(Qt.CursorShape.PointingHandCursor)
        self.recent.itemClicked.connect(self._open_recent)
        self.recent.itemActivated.connect(self._open_recent)
        self._recent_card = frame(
            column(label("Recent", "section"), self.recent, margin=16), "card"
        )
        logo = QLabel()
        logo.setPixmap(QIcon(str(bundled("resources") / "icon.svg")).pixmap(64))
        start = column(
            label("Open a folder of photos, or drop one here", "heading"),
            label(
                "Keywords and outlines are picked up if it has any. Your photos are never "
                "changed and never leave this computer.",
                "muted",
                wrap=True,
            ),
            row(
                button("Open Folder…", "Subfolders are read too", prompts.open_folder, "primary"),
                button("Open Project…", "A saved .nmfx file", prompts.open_project),
                self.demo,
                button("Get a Data Set…", "The papers' collections", prompts.get_dataset),
                STRETCH,
            ),
            margin=20,
            spacing=12,
        )
        names = column(
            label("NMF Explorer", "title"),
            label("See what recurs in your photos, and tag them in your own words.", "muted"),
            spacing=2,
        )
        content = frame(
            column(
                row(logo, names, STRETCH, spacing=16),
                frame(start, "card"),
                self._recent_card,
                spacing=18,
            )
        )
        content.setFixedWidth(620)
        self.setLayout(column(STRETCH, row(STRETCH, content, STRETCH), STRETCH, margin=16))

    def showEvent(self, event: QShowEvent) -> None:
        self.recent.clear()
        for entry in recent_projects()[:_RECENT_SHOWN]:
            item = QListWidgetItem(f"{entry.title}   ·   {entry.folder}", self.recent)
            item.setData(Qt.ItemDataRole.UserRole, str(entry.project))
            item.setToolTip(tooltip(str(entry.project)))
        count = self.recent.count()
        self._recent_card.setVisible(bool(count))
        self.recent.setFixedHeight(count * (self.recent.sizeHintForRow(0) + 4) + 4)

    def _open_recent(self, item: QListWidgetItem) -> None:
        self._opener.open(Path(item.data(Qt.ItemDataRole.UserRole)))
