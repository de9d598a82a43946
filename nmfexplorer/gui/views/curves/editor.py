"""The form that says which settings a sweep tries, and where it runs."""

from dataclasses import dataclass

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QGridLayout, QLineEdit, QSpinBox, QWidget

from nmfexplorer.evaluation.grid import DEFAULT_RANKS, SweepGrid, parse_counts, parse_fractions
from nmfexplorer.evaluation.splits import REPEATS, SPLIT
from nmfexplorer.gui.kit.widgets import STRETCH, DropDown, button, column, label, row, tooltip
from nmfexplorer.gui.preferences import preferences
from nmfexplorer.gui.state.session import QtSession
from nmfexplorer.runtime.errors import InputError

_DEFAULT_SPARSENESS = "0.5:0.9:0.1"
_PAPERS_RANKS, _PAPERS_SPLITS = "2:200:2", 100
_MOST_CURVES = 12
_REFERENCES = ("vsm", "lsi", "prior", "random")
_SPLITS = {name: f"{name.title()} split" for name in SPLIT.choices}
_SCHEDULER_TIP = (
    "The address of a Dask scheduler, such as tcp://HOST:8786, to send the fits to a cluster. "
    "Leave it empty to use this machine."
)


@dataclass(frozen=True)
class SweepPlan:
    grid: SweepGrid
    scheduler: str | None = None


class GridEditor(QFrame):
    """The form for a sweep's grid, which is kept in the project.

    `plan` changes only when the user runs the form.
    """

    submitted = Signal()

    def __init__(self, session: QtSession) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._session = session
        self.ranks = self._field(
            "The numbers of bases to try: a list such as 10,40,100, or first:last:step.",
            ",".join(map(str, DEFAULT_RANKS)),
        )
        self.sparseness = self._field(
            "A curve for each of these values of S_w, from 0 to 1, beside classic NMF's.",
            "classic NMF only",
        )
        self.scheduler = self._field(_SCHEDULER_TIP, "this machine")
        self.scheduler.setText(str(preferences().value("scheduler", "")))
        self.repeats = QSpinBox(minimum=1, maximum=int(REPEATS.maximum or 1))
        self.repeats.setToolTip(
            tooltip("How many splits into training and test photos to average.")
        )
        self.split = DropDown(
            _SPLITS, "\n".join(f"{_SPLITS[k]}: {v}." for k, v in SPLIT.choices.items())
        )
        self.problem = label(role="error", wrap=True)
        self.run = button("Run", "Fit and score every point of this grid.", self._submit, "primary")
        self._lay_out()
        # A saved grid never brings a scheduler: only Run sends anything off this machine.
        self.plan = SweepPlan(self._restored_grid())
        self._splitting: tuple[str, int] | None = None
        self.follow_settings()

    def follow_settings(self) -> None:
        settings = self._session.settings.splits
        if self._splitting != (settings.split, settings.repeats):  # or typing would be undone
            self._splitting = settings.split, settings.repeats
            self.split.set_value(settings.split)
            self.repeats.setValue(settings.repeats)

    def _field(self, tip: str, when_empty: str) -> QLineEdit:
        field = QLineEdit(placeholderText=when_empty)
        field.setToolTip(tooltip(tip))
        field.returnPressed.connect(self._submit)
        return field

    def _lay_out(self) -> None:
        fields: dict[str, QWidget] = {
            "Ranks r": self.ranks,
            "Sparseness S_w": self.sparseness,
            "Test photos": self.split,
            "Splits": self.repeats,
            "Dask scheduler": self.scheduler,
        }
        form = QGridLayout()
        form.setVerticalSpacing(2)
        for place, (title, field) in enumerate(fields.items()):
            field.setAccessibleName(title)
            form.addWidget(label(title, "muted"), 0, place)
            form.addWidget(field, 1, place)
        presets = (
            button("Quick Grid", "Fill in a few ranks and 10 splits.", self._fill_quick, "flat"),
            button(
                "The Paper's Grid",
                "Fill in Tang & Lewis's: 60,000 fits, which take hours on one machine.",
                lambda: self._fill(_PAPERS_RANKS, _PAPERS_SPLITS),
                "flat",
            ),
        )
        form.addWidget(self.run, 1, len(fields))
        self.setLayout(column(form, row(*presets, STRETCH), self.problem, margin=10, spacing=4))
        self.problem.hide()

    def _fill_quick(self) -> None:
        self._fill("", REPEATS.default)

    def _fill(self, ranks: str, repeats: int) -> None:
        self.ranks.setText(ranks)
        self.sparseness.setText(_DEFAULT_SPARSENESS)
        self.repeats.setValue(repeats)

    def _restored_grid(self) -> SweepGrid:
        try:
            ranks, sparseness = self._session.project.findings["grid"]
            self.ranks.setText(ranks)
            self.sparseness.setText(sparseness)
            return self._read_grid()
        except (KeyError, TypeError, ValueError):
            self._fill_quick()
            return self._read_grid()

    def _read_grid(self) -> SweepGrid:
        ranks, sparseness = self.ranks.text().strip(), self.sparseness.text().strip()
        values = parse_fractions(sparseness, "sparseness values") if sparseness else ()
        if len(values) > _MOST_CURVES:
            raise InputError(f"Give at most {_MOST_CURVES} sparseness values, one for each curve.")
        counts = parse_counts(ranks, "ranks") if ranks else None
        methods = SweepGrid.methods if values else ("nmf",)
        return SweepGrid(counts, values, methods=methods, references=_REFERENCES)

    def _submit(self) -> None:
        try:
            grid = self._read_grid()
        except InputError as error:
            self.problem.setText(str(error))
            self.problem.show()
            return
        self.problem.hide()
        session, scheduler = self._session, self.scheduler.text().strip()
        self.plan = SweepPlan(grid, scheduler or None)
        preferences().setValue("scheduler", scheduler)
        written = [self.ranks.text(), self.sparseness.text()]
        session.keep_finding("grid", written)
        session.set_options({"split": self.split.value, "repeats": self.repeats.value()})
        self.submitted.emit()
