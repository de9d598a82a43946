"""The menus, as one table: what each action is called, when it is enabled and what it does."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QAction, QActionGroup, QGuiApplication, QKeyEvent, QKeySequence
from PySide6.QtWidgets import (
    QAbstractSpinBox,
    QApplication,
    QLineEdit,
    QMenu,
    QMenuBar,
    QWidget,
)

from nmfexplorer.gui import late_imports
from nmfexplorer.gui.kit.theme import THEMES, apply_theme
from nmfexplorer.gui.kit.widgets import literal, show_message
from nmfexplorer.gui.preferences import preferences
from nmfexplorer.gui.prompts import Prompts
from nmfexplorer.gui.state.opener import Opener
from nmfexplorer.gui.tabs import TABS
from nmfexplorer.project.backups import Backup, backups_of
from nmfexplorer.project.recent import recent_projects
from nmfexplorer.runtime.errors import InputError

if TYPE_CHECKING:
    from nmfexplorer.gui.explorer import Explorer
    from nmfexplorer.gui.state.session import QtSession

Keys = QKeySequence.StandardKey
_RECENT_SHOWN = 10
_EXPORT_KEYS = "Ctrl+E"  # on X11 a text field takes this as End


@dataclass(frozen=True)
class Action:
    name: str
    text: str
    run: Callable[[], object]
    shortcut: str | Keys = ""
    needs_collection: bool = True


class _ShortcutsPastFields(QObject):
    """Lets menu shortcuts past a text field: Export, and Undo and Redo unless it holds typing."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        application.focusChanged.connect(self._watch)

    def _watch(self, _old: QWidget | None, new: QWidget | None) -> None:
        if isinstance(new, QLineEdit | QAbstractSpinBox):
            new.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QKeyEvent) or event.type() != QEvent.Type.ShortcutOverride:
            return False
        if QKeySequence(event.keyCombination()) == QKeySequence(_EXPORT_KEYS):
            return True
        typing = isinstance(watched, QLineEdit) and bool(watched.text()) and watched.isModified()
        return not typing and (event.matches(Keys.Undo) or event.matches(Keys.Redo))


class Menus(QObject):
    def __init__(
        self,
        bar: QMenuBar,
        opener: Opener,
        prompts: Prompts,
        explorer: "Callable[[], Explorer | None]",
    ) -> None:
        super().__init__(bar)
        self._bar, self._opener, self._prompts, self._explorer = bar, opener, prompts, explorer
        self._recent = QMenu("Open &Recent", bar)
        self._recent.aboutToShow.connect(self._list_recent)
        self.backups = QMenu("Restore a Back&up", bar)
        self.backups.aboutToShow.connect(self._list_backups)
        self._shortcut_filter = _ShortcutsPastFields(self)
        self._dependent: list[QAction] = [self.backups.menuAction()]
        self.actions: dict[str, QAction] = {}
        for title, entries in self._table().items():
            menu = bar.addMenu(title)
            for entry in entries:
                self._add(menu, entry)
        self.actions["quit"].setMenuRole(QAction.MenuRole.QuitRole)
        self.actions["about"].setMenuRole(QAction.MenuRole.AboutRole)
        opener.session_changed.connect(self._follow_session)
        self._follow_session()

    def _table(self) -> dict[str, list[Action | QMenu | None]]:
        opener, prompts, dialog = self._opener, self._prompts, self._dialog
        return {
            "&File": [
                Action("open", "&Open Folder…", prompts.open_folder, Keys.Open, False),
                Action("project", "Open &Project…", prompts.open_project, "Ctrl+Shift+O", False),
                self._recent,
                Action("demo", "Open the &Demo", opener.open_demo, "", False),
                Action("datasets", "&Get a Data Set…", prompts.get_dataset, "", False),
                None,
                Action(
                    "reread",
                    "Look for &New Photos",
                    lambda: self._session.read_again(),
                    Keys.Refresh,
                ),
                Action("sources", "&Keyword Sources…", dialog(late_imports.label_sources_dialog)),
                Action("problems", "Pro&blems…", dialog(late_imports.problems_dialog)),
                Action(
                    "orphans", "Keywords of &Missing Photos…", dialog(late_imports.orphans_dialog)
                ),
                None,
                Action("save", "&Save", opener.save, Keys.Save),
                Action("save_as", "Save &As…", prompts.save_as, "Ctrl+Shift+S"),
                self.backups,
                Action("export", "&Export…", dialog(late_imports.export_dialog), _EXPORT_KEYS),
                None,
                Action("close", "&Close Collection", opener.close, Keys.Close),
                Action("quit", "&Quit", self._bar.window().close, "Ctrl+Q", False),
            ],
            "&Edit": [
                Action("undo", "&Undo", partial(self._step, back=True), Keys.Undo),
                Action("redo", "&Redo", partial(self._step, back=False), Keys.Redo),
                Action("history", "&History…", dialog(late_imports.history_dialog)),
                None,
                Action("keywords", "&Keywords…", dialog(late_imports.keywords_dialog), "Ctrl+K"),
                Action("command", "Copy as &Command", self._copy_command, "Ctrl+Shift+C"),
            ],
            "&View": [
                *(
                    Action(name, tab.title, partial(self._show_view, name), f"Ctrl+{number}")
                    for number, (name, tab) in enumerate(TABS.items(), 1)
                ),
                None,
                Action("back", "&Back", lambda: self._session.navigation.back(), Keys.Back),
                Action(
                    "forward", "&Forward", lambda: self._session.navigation.forward(), Keys.Forward
                ),
                None,
                Action("parameters", "Show or Hide &Parameters", self._toggle_parameters, "F9"),
                self._theme_menu(),
            ],
            "&Run": [
                Action("cancel", "&Cancel", opener.workers.cancel_all, "Ctrl+.", False),
                Action(
                    "refit", "&Refit on All Photos", lambda: self._session.read_again(refit=True)
                ),
                Action("models", "Use the &Models…", lambda: self._session.models_wanted.emit()),
                Action("photo", "&Try a New Photo…", prompts.try_photo),
                Action("borrow", "Use Another Project's &Bases…", prompts.borrow_bases),
                Action("reproduce", "Reproduce a &Paper…", dialog(late_imports.reproduce_dialog)),
            ],
            "&Help": [
                Action("guide", "&What the Words Mean", prompts.guide, Keys.HelpContents, False),
                Action("log", "Show the &Log", prompts.show_log, "", False),
                Action("about", "&About NMF Explorer", prompts.about, "", False),
            ],
        }

    @property
    def _session(self) -> "QtSession":
        assert self._opener.session
        return self._opener.session

    def _add(self, menu: QMenu, entry: Action | QMenu | None) -> None:
        if entry is None:
            menu.addSeparator()
        elif isinstance(entry, QMenu):
            menu.addMenu(entry)
        else:
            action = self.actions[entry.name] = QAction(entry.text, self)
            if isinstance(entry.shortcut, str):
                action.setShortcut(entry.shortcut)
            else:
                action.setShortcuts(entry.shortcut)
            action.triggered.connect(lambda: entry.run())
            menu.addAction(action)
            if entry.needs_collection:
                self._dependent.append(action)

    def _dialog(self, load: Callable[[], late_imports.DialogClass]) -> Callable[[], None]:
        """Return a function that opens a dialog of the class that `load` imports."""

        def show() -> None:
            explorer = self._explorer()
            assert explorer
            dialog = load()(self._session, explorer)
            dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            dialog.open()

        return show

    def _theme_menu(self) -> QMenu:
        menu = QMenu("&Theme", self._bar)
        group = QActionGroup(menu)
        for name in THEMES:
            action = self.actions[name] = group.addAction(name.title())
            action.setCheckable(True)
            action.setChecked(name == preferences().value("theme", "system"))
            action.triggered.connect(partial(self._choose_theme, name))
            menu.addAction(action)
        return menu

    def _choose_theme(self, name: str) -> None:
        preferences().setValue("theme", name)
        apply_theme(name)

    def _follow_session(self) -> None:
        session = self._opener.session
        for action in self._dependent:
            action.setEnabled(session is not None)
        if session:
            session.edits_changed.connect(self._follow_history)
        self._follow_history()

    def _follow_history(self) -> None:
        history = self._opener.session and self._opener.session.history
        steps = (history.to_undo, history.to_redo) if history else (None, None)
        for name, step in zip(("undo", "redo"), steps, strict=True):
            what = literal(" ".join(step.description.split())) if step else ""
            self.actions[name].setText(f"&{name.title()} {what}".strip())
            self.actions[name].setEnabled(step is not None)

    def _step(self, back: bool) -> None:
        session = self._session
        if step := session.history.to_undo if back else session.history.to_redo:
            (session.undo if back else session.redo)()
            session.message_posted.emit(f"{'Undone' if back else 'Redone'}: {step.description}")

    def _list_backups(self) -> None:
        self.backups.clear()
        for backup in backups_of(self._session.autosave.path):
            self.backups.addAction(
                f"{backup.time:%a %d %b %Y, %H:%M:%S}", partial(self._restore, backup)
            )
        if self.backups.isEmpty():
            self.backups.addAction("None yet").setEnabled(False)

    def _restore(self, backup: Backup) -> None:
        from nmfexplorer.session.keywords import keyword_edits  # the window must not wait for it

        try:
            keyword_edits.restore_backup(self._session, backup)
        except InputError as error:
            show_message(self._bar.window(), "Cannot restore", str(error))
        else:
            self._session.message_posted.emit(
                "The keywords and names are now as in that backup. Undo takes this back."
            )

    def _list_recent(self) -> None:
        self._recent.clear()
        for entry in recent_projects()[:_RECENT_SHOWN]:
            self._recent.addAction(literal(entry.title), partial(self._opener.open, entry.project))
        if self._recent.isEmpty():
            self._recent.addAction("Nothing yet").setEnabled(False)

    def _show_view(self, name: str) -> None:
        self._session.navigation.go(view=name)

    def _toggle_parameters(self) -> None:
        if explorer := self._explorer():
            explorer.toggle_parameters()

    def _copy_command(self) -> None:
        from nmfexplorer.session.experiments.command_line import command_line

        session, explorer = self._session, self._explorer()
        command = (explorer and explorer.view.command()) or (["inspect"], [])
        self._opener.save()
        line = command_line(session.project, session.autosave.path, command)
        QGuiApplication.clipboard().setText(line)
        self._opener.message_posted.emit(f"Copied: {line}")
