"""Choosing an export, and seeing what it will change. The work runs behind the status bar."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QApplication, QDialog, QFormLayout, QLineEdit, QMessageBox, QWidget

from nmfexplorer.export.formats import (
    EXPORT_OPTIONS,
    FORMATS,
    ExportInput,
    ExportJob,
    ExportRequest,
)
from nmfexplorer.export.model import Written
from nmfexplorer.gui.dialogs.export_preview import ExportPreview
from nmfexplorer.gui.kit.files import choose_folder, choose_new_file
from nmfexplorer.gui.kit.slider_box import SliderBox
from nmfexplorer.gui.kit.tasks import State, Task
from nmfexplorer.gui.kit.widgets import (
    STRETCH,
    DropDown,
    button,
    column,
    confirm,
    counted,
    frame,
    label,
    row,
    show_message,
)
from nmfexplorer.gui.state.session import QtSession
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.files import reachable
from nmfexplorer.session.files import exports
from nmfexplorer.session.stages import Request

_ACCEPT_TIP = "Without this, only confirmed keywords are written as keywords."


def _choices(option: str) -> dict[str, str]:
    return {name: str(title) for name, title in EXPORT_OPTIONS[option].choices.items()}


class ExportRun(QObject):
    """Runs an export after the dialog has closed, and reports the outcome."""

    def __init__(self, session: QtSession, window: QWidget, request: ExportRequest) -> None:
        super().__init__(session)
        self._session, self._window, self._request = session, window, request
        self._preparing: Task[ExportJob] = session.task(self)
        self._writing: Task[Written] = session.task(self)
        session.catch_up()
        self._preparing.request(Request(exports.prepare_export, session.results, request))
        self._preparing.changed.connect(self._take_prepared)

    def _take_prepared(self) -> None:
        if not (job := self._preparing.result):
            self._report_stop(self._preparing)
        elif notice := exports.loss_notice(job):
            text = f"{notice}\n\nAfterwards you can put them back under Edit ▸ History."
            box = confirm(self._window, "Export", text, "Export", partial(self._write, job))
            box.rejected.connect(self.deleteLater)
        else:
            self._write(job)

    def _write(self, job: ExportJob) -> None:
        exports.keep_results(
            self._session, job, self._session.autosave.save_now, self._session.message_posted.emit
        )
        self._writing.request(Request(exports.write, job))
        self._writing.changed.connect(partial(self._take_written, job))

    def _take_written(self, job: ExportJob) -> None:
        exports.keep_results(
            self._session, job, self._session.autosave.save_now, self._session.message_posted.emit
        )
        if self._writing.result:
            self._report_done(self._writing.result)
            self.deleteLater()
        else:
            self._report_stop(self._writing)

    def _report_stop(self, task: Task[Any]) -> None:
        if task.state is State.FAILED:
            show_message(self._window, "Export", task.message)
        else:
            self._session.message_posted.emit(
                "The export was cancelled. Files already written were kept."
            )
        self.deleteLater()

    def _report_done(self, written: Written) -> None:
        summary = exports.summary(self._request, written)
        self._session.message_posted.emit(summary)
        said, problems = [], written.problems
        if problems:
            said.append(f"Not exported: {counted(len(problems), 'photo')}. {problems[0].reason}")
        if undecided := sum(not each.winner for each in written.conflicts):
            said.append(
                f"{counted(undecided, 'keyword')} changed both here and in the files, which were "
                "left as they are in that respect. Open Export again to decide."
            )
        if written.command:
            said.append(f"{exports.RUN_COMMAND}\n\n{written.command}")
        if said:
            details = "\n".join(f"{each.path}: {each.reason}" for each in problems)
            box = show_message(self._window, "Export", "\n\n".join([summary, *said]), details)
            if command := written.command:
                copy = box.addButton("Copy Command", QMessageBox.ButtonRole.ActionRole)
                copy.clicked.connect(lambda: QApplication.clipboard().setText(command))


class ExportDialog(QDialog):
    def __init__(self, session: QtSession, parent: QWidget) -> None:
        super().__init__(parent)
        self._session, self._window = session, parent
        session.catch_up()
        self._confirmed: Path | None = None  # a file that the save dialog asked about replacing
        self._selection = frozenset(session.photos[photo].path for photo in session.selection)
        self._remembered = exports.remembered(session)
        self._usable = False
        self.format = DropDown(
            {name: each.title for name, each in FORMATS.items()}, "What to write"
        )
        self.destination = QLineEdit()
        self.destination.setAccessibleName("Destination")
        self.destination.setToolTip("Where to write it")
        scopes = {False: f"All {counted(len(session.photos), 'photo')}"}
        if self._selection:
            scopes[True] = f"The {counted(len(self._selection), 'selected photo')}"
        self.only_selected = DropDown(
            scopes, "To export only some, first select them in Collection"
        )
        self.naming = DropDown(
            _choices("naming"), "How the program that will read the sidecars names them"
        )
        self.suggestions = DropDown(
            _choices("suggestions"), "They are marked, and never pass for keywords"
        )
        title = "Also write suggestions as keywords, from a confidence of"
        self.accepting = SliderBox(title, _ACCEPT_TIP, (0, 1), 0.8, step=0.01, optional=True)
        self.lightroom, self.darktable = label(wrap=True), label(wrap=True)
        self.use_exiftool = button(
            "Use ExifTool",
            "Write a table with which ExifTool puts the keywords inside your originals",
            self._choose_format_for_lightroom,
        )
        self.preview = ExportPreview()
        self.export = button("Export", "Write the files", self._export, "primary")
        self._description, self.remark = label(role="muted", wrap=True), label(wrap=True)
        self._planning: Task[Written] = session.task(self)
        self._form = QFormLayout()
        self._lay_out()
        self.format.set_value(next(reversed(self._remembered), None))
        self._connect()
        self._follow_format()

    def _lay_out(self) -> None:
        self.setWindowTitle("Export")
        self.resize(880, 640)
        self._description.setAlignment(Qt.AlignmentFlag.AlignTop)
        browse = button("Choose…", "Pick the file or folder", self._browse)
        notice = row(self.lightroom, self.use_exiftool, margin=6)
        notice.setStretch(0, 1)
        self._notice = frame(notice, "notice")
        self._form.addRow("Format", self.format)
        self._form.addRow("", self._description)
        self._form.addRow("", self._notice)
        self._form.addRow("", self.darktable)
        self._form.addRow("To", row(self.destination, browse))
        self._form.addRow("Photos", self.only_selected)
        self._form.addRow("Named", self.naming)
        self._form.addRow("Suggestions", self.suggestions)
        self._form.addRow("", self.accepting)
        self.export.setDefault(True)
        buttons = row(self.remark, button("Cancel", "Write nothing", self.reject), self.export)
        buttons.setStretch(0, 1)
        layout = column(self._form, self.preview, STRETCH, buttons, margin=16, spacing=10)
        layout.setStretch(1, 1000)
        self.setLayout(layout)

    def _connect(self) -> None:
        self.format.currentIndexChanged.connect(self._follow_format)
        for signal in (
            self.destination.textChanged,
            self.only_selected.currentIndexChanged,
            self.naming.currentIndexChanged,
            self.accepting.edited,
            self.preview.decided,
        ):
            signal.connect(self._check)
        self._planning.changed.connect(self._show_plan)
        self.finished.connect(self._planning.cancel)

    def _follow_format(self) -> None:
        name, root = str(self.format.value), self._session.collection.root
        kind, last = FORMATS[name], self._remembered.get(name)
        self._description.setText(kind.description)
        self._form.setRowVisible(self.only_selected, kind.by_photo)
        self._form.setRowVisible(self.naming, kind.sidecars)
        self._form.setRowVisible(self.suggestions, ExportInput.SUGGESTIONS in kind.needs)
        self._form.setRowVisible(self.accepting, ExportInput.KEYWORDS in kind.needs)
        self.preview.tabs.setVisible(kind.merges)
        usual = root if kind.sidecars else Path.home() / f"{root.name}-{kind.file_name or name}"
        last = last or ExportRequest(name, usual)
        self.naming.set_value(last.naming)
        self.suggestions.set_value(last.suggestions)
        self.accepting.set_value(last.accept)
        self.destination.setText(str(last.destination))
        self._check()

    def _choose_format_for_lightroom(self) -> None:
        self.format.set_value(exports.FOR_LIGHTROOM)
        self._follow_format()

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
        kind, destination = FORMATS[str(self.format.value)], Path(self.destination.text().strip())
        options: dict[str, Any] = {
            "naming": self.naming.value,
            "suggestions": self.suggestions.value
            if ExportInput.SUGGESTIONS in kind.needs
            else "all",
            "accept": self.accepting.value,
        }
        return replace(
            ExportRequest.of(kind.name, destination, options),
            confirmed=destination == self._confirmed,
            winners=dict(self.preview.winners),
            only=self._selection if kind.by_photo and self.only_selected.value else None,
        )

    def _check(self) -> None:
        session, request = self._session, self._request()
        self.lightroom.setText(exports.lightroom_notice(request, session.photos))
        self._form.setRowVisible(self._notice, bool(self.lightroom.text()))
        self.darktable.setText(exports.darktable_notice(request, session.photos))
        self._form.setRowVisible(self.darktable, bool(self.darktable.text()))
        try:
            if not request.destination.is_absolute():
                raise InputError("Give a full path, or use Choose.")
            target = exports.check_export(session.results, request)
            remark = f"⚠ {target.name} exists, and will be replaced." if target.is_file() else ""
            self._usable = True
        except (ValueError, OSError) as error:
            remark, self._usable = f"⚠ {error}", False
        self.remark.setText(remark)
        kind = FORMATS[request.format]
        if self._usable and (kind.file or kind.merges):
            self._planning.request(Request(exports.dry_run, session.results, request))
        else:
            self._planning.clear()
        self._show_plan()

    def _show_plan(self) -> None:
        task, preview = self._planning, self.preview
        if task.running:
            preview.wait("Comparing with the files…")
        elif task.state is State.DONE and task.result:
            preview.show_plan(task.result, task.warnings)
        else:
            preview.clear(task.message and f"⚠ {task.message}")
        self.export.setEnabled(self._usable and not task.error and not preview.undecided)

    def _export(self) -> None:
        request = self._request()
        self._planning.cancel()
        exports.remember_settings(self._session, request)
        ExportRun(self._session, self._window, request)
        self.accept()
