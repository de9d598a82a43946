"""Choosing where keywords and outlines come from, with a preview of how they match the photos."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt, QTimer
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import (
    QDialog,
    QHBoxLayout,
    QLabel,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QWidget,
)

from nmfexplorer.collection.model import FOLDERS, Collection, LabelSource, ReadOptions
from nmfexplorer.collection.reader import read_collection
from nmfexplorer.formats.text import CODE_PAGES
from nmfexplorer.gui.kit.files import choose_file, choose_folder
from nmfexplorer.gui.kit.grid import PhotoGrid
from nmfexplorer.gui.kit.pages import Pages
from nmfexplorer.gui.kit.tasks import Task
from nmfexplorer.gui.kit.widgets import (
    STRETCH,
    DropDown,
    ElidedLabel,
    button,
    column,
    counted,
    label,
    row,
    tooltip,
)
from nmfexplorer.gui.state.session import QtSession
from nmfexplorer.runtime.progress import Progress

_LABEL_FILES = (
    "Labels (*.csv *.tsv *.txt *.xlsx *.json *.jsonl *.xml *.yaml *.yml *.npz);;All files (*)"
)
_ALIAS_FILES = "Tables (*.csv *.tsv *.xlsx)"
_ENCODINGS = {name: f"{title} ({name})" for name, title in CODE_PAGES.items()}
_LETTERS_SHOWN = 12


@dataclass(frozen=True)
class _Preview:
    sources: tuple[LabelSource, ...]
    outcome: str
    letters: str  # keywords in which a wrong encoding would show
    guessed_encoding: str | None


class LabelSourcesDialog(QDialog):
    def __init__(self, session: QtSession, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Keyword Sources")
        self._session = session
        self._options = session.project.reading
        self._positions = {photo.path: at for at, photo in enumerate(session.photos)}
        self._captions: dict[int, str] = {}
        self._sources: tuple[LabelSource, ...] = ()
        self._task: Task[_Preview] = session.task(self)
        self._task.finished.connect(self._show_sources)
        self._task.changed.connect(self._refresh)
        self.finished.connect(self._task.cancel)

        self.list = QListWidget()
        self.list.setSpacing(7)
        self.list.setFixedWidth(330)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setToolTip(tooltip("Tick the sources to use; select one to preview it"))
        self.list.currentRowChanged.connect(self._show_examples)
        self.list.itemChanged.connect(self._ticked)
        self.grid = PhotoGrid(session.pictures, session.photos, self._captions.__getitem__, 190)
        self.pages = Pages(self.grid)
        self.outcome = label(wrap=True)
        self.error = label(role="error", wrap=True)
        self._labels = ElidedLabel("muted", path=True)
        self._aliases = ElidedLabel("muted", path=True)
        self.apply = button("Apply", "Read the collection in this way", self._apply, "primary")
        self.reset = button(
            "Choose Automatically",
            "Forget these choices, and use what is found in the folder",
            self._reset,
        )
        hint = "Tick the sources to use. Where two label the same photo, the upper one wins."
        cancel = button("Cancel", "Change nothing", self.reject)
        body = row(self.list, self.pages, spacing=12)
        footer = row(self.reset, STRETCH, cancel, self.apply)
        layout = column(label(hint, "muted"), body, self._file_row(), margin=16)
        layout.addLayout(self._encoding_row())
        layout.addLayout(self._exclude_row())
        layout.addLayout(column(self.outcome, self.error, footer))
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.resize(1000, 620)
        self._show_options()
        self._task.request(partial(_summarise, session.collection))

    def _file_row(self) -> QHBoxLayout:
        self.file = button("Labels from a File…", "A table, COCO file or matrix", self._pick_file)
        folder = button("From a Folder…", "Masks, sidecars or outline files", self._pick_folder)
        aliases = button("Aliases…", "A table of keywords to rename or drop", self._pick_aliases)
        return row(self.file, folder, self._labels, aliases, self._aliases, STRETCH)

    def _encoding_row(self) -> QHBoxLayout:
        titles: dict[str | None, str] = {None: "Guess"}
        self.encoding = DropDown(
            titles | _ENCODINGS, "The encoding of label files that are not Unicode"
        )
        self.encoding.activated.connect(lambda: self._change(encoding=self.encoding.value))
        self.letters = ElidedLabel("muted")
        self.confirm = button(
            "Letters Are Right",
            "Confirm the guessed encoding, so that these keywords can be exported",
            self._confirm_guess,
        )
        layout = row(_caption("Encoding", self.encoding), self.encoding, self.letters, self.confirm)
        layout.setStretch(2, 1)
        return layout

    def _confirm_guess(self) -> None:
        if self._task.result:
            self._change(encoding=self._task.result.guessed_encoding)
            self._show_options()

    def _exclude_row(self) -> QHBoxLayout:
        self.exclude = QLineEdit()
        self.exclude.setPlaceholderText("Files or folders, as in: drafts; *_small.jpg")
        self.exclude.setToolTip(tooltip("Patterns to leave out, with a semicolon between them"))
        self.exclude.editingFinished.connect(self._excluded)
        # Apply must be within reach before the field has lost the focus.
        self._typing = QTimer(self, singleShot=True, interval=600)
        self.exclude.textEdited.connect(lambda: self._typing.start())
        self._typing.timeout.connect(self._excluded)
        self.finished.connect(self._typing.stop)
        return row(_caption("Leave out", self.exclude), self.exclude)

    def _excluded(self) -> None:
        self._typing.stop()
        if not self.exclude.isModified():
            return
        patterns = tuple(filter(None, map(str.strip, self.exclude.text().split(";"))))
        if patterns != self._options.exclude and self.isVisible():
            self._change(exclude=patterns)

    def _reset(self) -> None:
        self._options = ReadOptions()
        self._show_options()
        self._change()

    def _show_options(self) -> None:
        if encoding := self._options.encoding:
            self.encoding.offer(encoding, encoding)
        self.encoding.set_value(encoding)
        self.exclude.setText("; ".join(self._options.exclude))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Return in the field of patterns shows their effect, and does not press a button."""
        entered = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        if not (entered and self.focusWidget() is self.exclude):
            super().keyPressEvent(event)

    def _pick_file(self) -> None:
        if file := choose_file(self, "Choose a file of labels", _LABEL_FILES):
            self._change(labels=file, sources=None)

    def _pick_folder(self) -> None:
        if folder := choose_folder(self, "Choose a folder of labels"):
            self._change(labels=folder, sources=None)

    def _pick_aliases(self) -> None:
        if file := choose_file(self, "Choose a table of aliases", _ALIAS_FILES):
            self._change(aliases=file)

    def _ticked(self, item: QListWidgetItem) -> None:
        self.list.setCurrentItem(item)
        ticked = [
            source.name
            for at, source in enumerate(self._sources)
            if self.list.item(at).checkState() == Qt.CheckState.Checked
        ]
        changes: dict[str, Any] = {"folder_keywords": FOLDERS in ticked}
        if self._options.sources is not None or self._sources[self.list.row(item)].name != FOLDERS:
            changes["sources"] = tuple(name for name in ticked if name != FOLDERS)
        self._change(**changes)

    def _change(self, **changes: Any) -> None:
        self._options = replace(self._options, **changes)
        self._task.request(partial(_read, self._session.collection.root, self._options))

    def _refresh(self) -> None:
        task = self._task
        self.outcome.setText("Reading…" if task.stale or not task.result else task.result.outcome)
        self.outcome.setVisible(not task.message)
        self.error.setText(task.message)
        self.error.setVisible(bool(task.message))
        self.apply.setEnabled(not task.stale and self._options != self._session.project.reading)
        guessed = task.result and task.result.guessed_encoding
        self.confirm.setVisible(bool(guessed) and not task.stale and not self._options.encoding)
        self.reset.setEnabled(self._options != ReadOptions())
        self._labels.setText(str(self._options.labels or ""))
        self._aliases.setText(str(self._options.aliases or ""))

    def _show_sources(self, preview: _Preview) -> None:
        same = [s.name for s in preview.sources] == [s.name for s in self._sources]
        current = self.list.currentRow() if same else 0
        self._sources = preview.sources
        self.letters.setText(preview.letters)
        with QSignalBlocker(self.list):
            self.list.clear()
            for source in self._sources:
                item = QListWidgetItem(_described(source), self.list)
                item.setToolTip(tooltip(item.text()))
                item.setCheckState(
                    Qt.CheckState.Checked if source.used else Qt.CheckState.Unchecked
                )
            self.list.setCurrentRow(current)
        self._show_examples(self.list.currentRow())

    def _show_examples(self, at: int) -> None:
        examples = self._sources[at].examples if at >= 0 else ()
        self.grid.set_items([])
        self._captions.clear()
        for path, words in examples:
            if path in self._positions:
                self._captions[self._positions[path]] = ", ".join(words) or "no keywords"
        self.grid.set_items(list(self._captions))
        if self._captions:
            self.pages.show_content()
        elif self._sources:
            self.pages.explain("No match", "No name in this source fits one of the photos.")
        else:
            self.pages.explain("No labels were found", "Choose a file or a folder that holds some.")

    def _apply(self) -> None:
        self.accept()
        self._session.read_again(self._options)


def _caption(text: str, control: QWidget) -> QLabel:
    caption = label(text)
    caption.setBuddy(control)
    caption.setMinimumWidth(70)
    control.setAccessibleName(text)
    return caption


def _described(source: LabelSource) -> str:
    unmatched = f", {source.unmatched:,} unmatched" if source.unmatched else ""
    photos = counted(source.matched, "photo")
    doubt = "\nNothing shows that it holds keywords" if source.doubtful else ""
    return f"{source.name}\n{source.description}\n{photos}{unmatched}{doubt}"


def _read(root: Path, options: ReadOptions, progress: Progress) -> _Preview:
    return _summarise(read_collection(root, options, progress), progress)


def _summarise(collection: Collection, progress: Progress) -> _Preview:
    photos = collection.photos
    outcome = (
        f"Of {counted(len(photos), 'photo')}, {sum(bool(p.keywords) for p in photos):,} get "
        f"keywords and {sum(bool(p.outlines) for p in photos):,} get outlines. "
        f"{counted(len(collection.spellings), 'different keyword')}."
    )
    guessed = dict.fromkeys(word for photo in photos for word in photo.guessed_keywords)
    accented = [word for word in guessed or collection.spellings.values() if not word.isascii()]
    letters = f"Check the letters: {', '.join(accented[:_LETTERS_SHOWN])}" if accented else ""
    if guessed:
        letters = f"Guessed as {collection.guessed_encoding}. {letters}"
    return _Preview(collection.sources, outcome, letters, collection.guessed_encoding)
