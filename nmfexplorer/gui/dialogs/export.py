"""Choosing an export. The work itself runs behind the status bar."""

from pathlib import Path
from typing import cast

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QFormLayout, QLineEdit, QWidget

from nmfexplorer.export.model import Naming, Written
from nmfexplorer.gui.kit.files import choose_folder, choose_new_file
from nmfexplorer.gui.kit.slider_box import SliderBox
from nmfexplorer.gui.kit.tasks import State, Task
from nmfexplorer.gui.kit.widgets import STRETCH, DropDown, button, column, label, row, show_message
from nmfexplorer.gui.state.session import QtSession
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.files import reachable
from nmfexplorer.session.exporting import check_export, export
from nmfexplorer.session.stages import Request
from nmfexplorer.session.values import EXPORT_OPTIONS, FORMATS, ExportRequest, Need, SuggestedFor

_ACCEPT_TIP = "Without this, only confirmed keywords are written as keywords."


def _choices(option: str) -> dict[str, str]:
    return {name: str(title) for name, title in EXPORT_OPTIONS[option].choices.items()}


class _Export(Task[Written]):
    """Runs an export after the dialog has closed, and reports the outcome."""

    def __init__(self, session: QtSession, window: QWidget, request: ExportRequest) -> None:
        super().__init__(session.workers, session)
        self._session, self._window = session, window
        self._summary = f"{FORMATS[request.format].unit} to {request.target()}"
        self.request(Request(export, session.results, request))
        self.changed.connect(self._report)

    def _report(self) -> None:
        if self.result:
            summary, problems = (
                f"Exported {self.result.count:,} {self._summary}",
                self.result.problems,
            )
            self._session.message_posted.emit(summary)
            if problems:
                text = f"{summary}, but not {len(problems):,} more. {problems[0].reason}"
                details = "\n".join(f"{each.path}: {each.reason}" for each in problems)
                show_message(self._window, "Export", text, details)
        elif self.state is State.FAILED:
            show_message(self._window, "Export", self.message)
        else:
            self._session.message_posted.emit(
                "The export was cancelled. Files already written were kept."
            )
        self.deleteLater()


class ExportDialog(QDialog):
    def __init__(self, session: QtSession, parent: QWidget) -> None:
        super().__init__(parent)
        self._session, self._window = session, parent
        self._confirmed: Path | None = None  # a file that the save dialog asked about replacing
        self.format = DropDown(
            {name: each.title for name, each in FORMATS.items()}, "What to write"
        )
        self.destination = QLineEdit()
        self.destination.setAccessibleName("Destination")
        self.destination.setToolTip("Where to write it")
        self.naming = DropDown(
            _choices("naming"), "How the program that will read the sidecars names them"
        )
        self.suggestions = DropDown(
            _choices("suggestions"), "They are marked, and never pass for keywords"
        )
        title = "Also write suggestions as keywords, from a confidence of"
        self.accepting = SliderBox(title, _ACCEPT_TIP, (0, 1), 0.8, step=0.01, optional=True)
        self.accepting.set_value(None)
        self.export = button("Export", "Write the files", self._export, "primary")
        self._description, self.remark = label(role="muted", wrap=True), label(wrap=True)
        self._description.setAlignment(Qt.AlignmentFlag.AlignTop)
        self._form = QFormLayout()
        self._lay_out()
        self.format.currentIndexChanged.connect(self._follow_format)
        self.destination.textChanged.connect(self._check)
        self._follow_format()

    def _lay_out(self) -> None:
        self.setWindowTitle("Export")
        self.resize(620, 360)
        browse = button("Choose…", "Pick the file or folder", self._browse)
        self._form.addRow("Format", self.format)
        self._form.addRow("", self._description)
        self._form.addRow("To", row(self.destination, browse))
        self._form.addRow("Named", self.naming)
        self._form.addRow("Suggestions", self.suggestions)
        self._form.addRow("", self.accepting)
        self.export.setDefault(True)
        buttons = row(STRETCH, button("Cancel", "Write nothing", self.reject), self.export)
        self.setLayout(column(self._form, STRETCH, self.remark, buttons, margin=16, spacing=12))

    def _follow_format(self) -> None:
        name, root = str(self.format.value), self._session.collection.root
        kind = FORMATS[name]
        self._description.setText(kind.description)
        self._form.setRowVisible(self.naming, kind.sidecars)
        self._form.setRowVisible(self.suggestions, Need.SUGGESTIONS in kind.needs)
        self._form.setRowVisible(self.accepting, Need.KEYWORDS in kind.needs)
        usual = Path.home() / f"{root.name}-{kind.file_name or name}"
        self.destination.setText(str(root if kind.sidecars else usual))

    def _browse(self) -> None:
        if name := FORMATS[str(self.format.value)].file_name:
            chosen = choose_new_file(self, "Export", name, f"*{Path(name).suffix}")
            self._confirmed = chosen if chosen and reachable(chosen) else None
        else:
            chosen = choose_folder(self, "Export")
        if chosen:
            self.destination.setText(str(chosen))
            self._check()  # the text may be the same, and only now confirmed

    def _request(self) -> ExportRequest:
        destination = Path(self.destination.text().strip())
        if not destination.is_absolute():
            raise InputError("Give a full path, or use Choose.")
        kind = str(self.format.value)
        scope = self.suggestions.value if Need.SUGGESTIONS in FORMATS[kind].needs else "all"
        naming = cast(Naming, self.naming.value)
        return ExportRequest(
            kind,
            destination,
            naming,
            cast(SuggestedFor, scope),
            self.accepting.value,
            destination == self._confirmed,
        )

    def _check(self) -> None:
        try:
            target = check_export(self._session.results, self._request())
            remark = f"⚠ {target.name} exists, and will be replaced." if target.is_file() else ""
            usable = True
        except (ValueError, OSError) as error:
            remark, usable = f"⚠ {error}", False
        self.remark.setText(remark)
        self.export.setEnabled(usable)

    def _export(self) -> None:
        _Export(self._session, self._window, self._request())
        self.accept()
