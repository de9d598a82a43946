"""Each keyword's scores over the test photos, sortable by any column."""

from PySide6.QtCore import QModelIndex, Qt, Signal
from PySide6.QtWidgets import QHeaderView

from nmfexplorer.gui.kit.table import Column, Table
from nmfexplorer.session.evaluating import SplitPredictions

_RIGHT = Qt.AlignmentFlag.AlignRight
_COUNTS = {"True": "Test photos that have it", "Predicted": "Test photos that were given it"}
_SCORES = {
    "Precision": "The share of those given it that have it",
    "Recall": "The share of those that have it that were given it",
    "F1": "The harmonic mean of precision and recall",
    "Avg. precision": "How near the top the right photos come when all are ranked for it",
}
_COLUMNS = (
    Column("Keyword", 160),
    *(Column(title, tip=tip, align=_RIGHT) for title, tip in _COUNTS.items()),
    *(Column(title, 0, tip, "{:.2f}".format, _RIGHT) for title, tip in _SCORES.items()),
)


class KeywordScoresTable(Table):
    word_picked = Signal(str)

    def __init__(self) -> None:
        super().__init__(_COLUMNS, "Double-click a keyword to see its photos")
        self.setAccessibleName("Scores of each keyword")
        self._shown: SplitPredictions | None = None
        header = self.horizontalHeader()
        header.setSortIndicator(1, Qt.SortOrder.DescendingOrder)
        for number in range(1, len(_COLUMNS)):
            header.setSectionResizeMode(number, QHeaderView.ResizeMode.Stretch)
        self.activated.connect(self._pick)

    def show_scores(self, predictions: SplitPredictions) -> None:
        if predictions is not self._shown:
            self._shown, s = predictions, predictions.by_keyword
            columns = s.true, s.predicted, s.precision, s.recall, s.f1, s.average_precision
            rows = zip(predictions.words, *(each.tolist() for each in columns), strict=True)
            self.set_rows([row for row in rows if row[1] or row[2]])

    def _pick(self, index: QModelIndex) -> None:
        self.word_picked.emit(index.siblingAtColumn(0).data())
