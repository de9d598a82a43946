"""The Runs view, which holds its four pages as tabs."""

from PySide6.QtWidgets import QTabWidget

from nmfexplorer.gui.kit.widgets import column, tooltip
from nmfexplorer.gui.state.session import QtSession
from nmfexplorer.gui.views.base import View
from nmfexplorer.gui.views.runs.advice import AdvicePage
from nmfexplorer.gui.views.runs.comparison import ComparisonPage
from nmfexplorer.gui.views.runs.convergence import ConvergencePage
from nmfexplorer.gui.views.runs.history import HistoryPage
from nmfexplorer.session.experiments.command_line import Command


class RunsView(View):
    """The Runs tab. Each page is a view of its own, so it works only while it is shown."""

    def __init__(self, session: QtSession) -> None:
        super().__init__(session)
        self.history = HistoryPage(session)
        self.comparison = ComparisonPage(session)
        self.advice = AdvicePage(session)
        self.convergence = ConvergencePage(session)
        self.tabs = QTabWidget()
        self.tabs.setAccessibleName("Pages of Runs")
        for page, title, tip in (
            (self.history, "History", "Every setting that you have tried, with its scores"),
            (self.comparison, "Compare", "Two runs side by side"),
            (self.advice, "Rank advice", "How many bases these photos call for"),
            (self.convergence, "Convergence", "How the error falls as the solver works"),
        ):
            self.tabs.setTabToolTip(self.tabs.addTab(page, title), tooltip(tip))
        self.tabs.setObjectName("runs")
        self.history.compare_wanted.connect(self._compare)
        self.setLayout(column(self.tabs))

    def refresh(self) -> None:
        self._page.invalidate()

    def command(self) -> Command | None:
        return self._page.command()

    @property
    def _page(self) -> View:
        page = self.tabs.currentWidget()
        assert isinstance(page, View)
        return page

    def _compare(self, first: int, second: int) -> None:
        self.comparison.choose(first, second)
        self.tabs.setCurrentWidget(self.comparison)
