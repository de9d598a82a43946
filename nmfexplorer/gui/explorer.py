"""The window's content while a collection is open: parameters, a view and the inspector."""

from collections.abc import Callable
from functools import cached_property

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QSizePolicy, QSplitter, QStackedWidget, QWidget

from nmfexplorer.gui.kit.widgets import (
    STRETCH,
    ElidedLabel,
    button,
    column,
    counted,
    frame,
    row,
    tab_bar,
    tab_through_last,
)
from nmfexplorer.gui.late_imports import view_class
from nmfexplorer.gui.panels.breadcrumb import Breadcrumb
from nmfexplorer.gui.panels.inspector.panel import Inspector
from nmfexplorer.gui.panels.parameters import Parameters
from nmfexplorer.gui.preferences import preferences
from nmfexplorer.gui.state.session import QtSession
from nmfexplorer.gui.tabs import TABS
from nmfexplorer.gui.views.base import View
from nmfexplorer.runtime.progress import Progress

_MILLISECONDS_BEFORE_IMPORTS = 1500  # the first montages go first
_START_WIDTHS = [230, 840, 296]


class Explorer(QWidget):
    def __init__(self, session: QtSession) -> None:
        super().__init__()
        session.setParent(self)
        self.session = session
        self.tabs = tab_bar("Views", {tab.title: tab.tip for tab in TABS.values()})
        self._views: dict[str, View] = {}
        self._stack = QStackedWidget()
        self.breadcrumb = Breadcrumb(session)
        self._back = button("←", "Back", session.navigation.back, "flat")
        self._forward = button("→", "Forward", session.navigation.forward, "flat")
        self._splitter = QSplitter(childrenCollapsible=False, handleWidth=1)
        self._shows_parameters = {False: True, True: False}  # by whether the view is for tagging
        self._lay_out()
        self.tabs.currentChanged.connect(self._choose_tab)
        session.navigation.moved.connect(self._follow_place)
        QTimer.singleShot(_MILLISECONDS_BEFORE_IMPORTS, self, self._load_views)
        # Styling all the widgets at once would stall the window, so each part has its own turn.
        self._to_build: list[Callable[[], object]] = [
            lambda: self.parameters,
            lambda: self.inspector,
            self._restore_layout,
            self._follow_place,
        ]
        QTimer.singleShot(0, self, self._build_next)

    @cached_property
    def parameters(self) -> Parameters:
        self._splitter.insertWidget(0, panel := Parameters(self.session))
        panel.setVisible(not TABS[self.session.place.view].tags)
        return panel

    @cached_property
    def inspector(self) -> Inspector:
        self._splitter.addWidget(panel := Inspector(self.session))
        panel.hide()  # until the place says otherwise
        return panel

    @property
    def view(self) -> View:
        """The view on screen. Each is built when it is first wanted."""
        name = self.session.place.view
        if name not in self._views:
            self._views[name] = view_class(name)(self.session)
            self._stack.addWidget(self._views[name])
            tab_through_last(self.inspector)
        return self._views[name]

    @property
    def built(self) -> bool:
        return not self._to_build

    def toggle_parameters(self) -> None:
        """Show or hide them: in the views for tagging, or else in the others."""
        self._shows_parameters[TABS[self.session.place.view].tags] ^= True
        self._follow_place()

    def remember_layout(self) -> None:
        if self.built:
            preferences().setValue("splitter", self._splitter.saveState())

    def _build_next(self) -> None:
        self._to_build.pop(0)()
        if self._to_build:
            QTimer.singleShot(1, self, self._build_next)

    def _restore_layout(self) -> None:
        self._splitter.setStretchFactor(1, 1)
        if not self._splitter.restoreState(preferences().value("splitter", b"")):  # type: ignore[arg-type]
            self._splitter.setSizes(_START_WIDTHS)

    def _lay_out(self) -> None:
        collection = self.session.collection
        summary = ElidedLabel("muted")
        name = "Demo (synthetic scenes)" if collection.synthetic else collection.root.name
        summary.setText(f"{name} · {counted(len(collection.photos), 'photo')}")
        bar = row(self._back, self._forward, self.tabs, STRETCH, summary, spacing=4)
        bar.setContentsMargins(8, 0, 12, 0)
        self._splitter.addWidget(frame(column(self.breadcrumb, self._stack, spacing=0)))
        layout = column(frame(bar, "bar"), self._splitter, spacing=0)
        layout.setStretch(1, 1)
        self.setLayout(layout)

    def _load_views(self) -> None:
        if self.session.bases.busy and self.session.bases.discovery is None:
            QTimer.singleShot(_MILLISECONDS_BEFORE_IMPORTS, self, self._load_views)
        else:
            self.session.task(self).request(_import_views)

    def _choose_tab(self, index: int) -> None:
        self.session.navigation.go(view=list(TABS)[index])

    def _follow_place(self) -> None:
        navigation = self.session.navigation
        name = navigation.place.view
        self._back.setEnabled(navigation.can_go_back)
        self._forward.setEnabled(navigation.can_go_forward)
        self.tabs.setCurrentIndex(list(TABS).index(name))
        panels: dict[QWidget, bool] = {
            self.parameters: self._shows_parameters[TABS[name].tags],
            self.inspector: TABS[name].inspects and not navigation.place.enlarged,
        }
        # A wide view must never be counted beside another's panels: the window would grow past
        # a small screen. So panels leave first, and hidden views ask for no room.
        for panel, shown in panels.items():
            if not shown:
                panel.hide()
        self._stack.setCurrentWidget(self.view)
        for view in self._views.values():
            policy = (
                QSizePolicy.Policy.Preferred if view is self.view else QSizePolicy.Policy.Ignored
            )
            view.setSizePolicy(policy, policy)
        for panel, shown in panels.items():
            panel.setVisible(shown)


def _import_views(progress: Progress) -> None:
    """Import every view, so that the first click on a tab need not wait."""
    with progress.in_background():
        for tab in TABS:
            progress.check()
            view_class(tab)
