"""The same sweep with other features, to be drawn beside that of the chosen ones."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from nmfexplorer.evaluation.sweep import Sweep
from nmfexplorer.features.settings import FEATURE_TYPES, FeatureSettings
from nmfexplorer.gui.dialogs.model_download import ModelDownload
from nmfexplorer.gui.kit.tasks import Task
from nmfexplorer.gui.kit.widgets import DropDown, row
from nmfexplorer.gui.state.session import QtSession
from nmfexplorer.gui.views.curves.choices import Swept
from nmfexplorer.session.results import Results
from nmfexplorer.session.stages import Request


class SecondFeatures(QWidget):
    changed = Signal()
    grown = Signal()  # by another fit

    def __init__(self, session: QtSession) -> None:
        super().__init__()
        self._session = session
        self._name: str | None = None
        self._asked: Request[Sweep] | None = None
        self._download = ModelDownload(session, self)
        self._offered: dict[str | None, str] = {}
        self.choice = DropDown({}, "Draw the same scores for a second feature type.").compact(15)
        self.shown: Sweep | None = None
        self.task: Task[Sweep] = session.task(self)
        self.task.changed.connect(self.changed)
        self.task.partial.connect(self._take)
        self.task.finished.connect(self._take)
        self.choice.activated.connect(self._follow_choice)
        self.setLayout(row(self.choice))
        self.choice.setEnabled(session.collection.matrix is None)

    @property
    def features(self) -> FeatureSettings | None:
        chosen = self._session.settings.features
        if self._name in (None, chosen.features):
            return None
        return self._session.settings.with_options({"features": self._name}).available()[0].features

    @property
    def swept(self) -> Swept:
        features = self.features
        return (
            {features: self.shown.results} if features and self.shown and self.shown.results else {}
        )

    def choose(self, name: str | None) -> None:
        self._name = name
        self.changed.emit()

    def follow_settings(self) -> None:
        titles: dict[str | None, str] = {None: "One feature type"}
        extracted = (name for name, kind in FEATURE_TYPES.items() if not kind.store)
        for name in filter(None, (*extracted, self._name)):
            if name != self._session.settings.features.features:
                titles[name] = f"Beside {FeatureSettings(name).title}"
        if titles != self._offered:
            self._offered = titles
            self.choice.set_options(titles)
        self.choice.set_value(self._name if self._name in titles else None)

    def request(self, sweep_of: Callable[[Results], Request[Sweep]]) -> None:
        features, results = self.features, self._session.results
        request = features and sweep_of(results.using(results.settings.using(features=features)))
        if request != self._asked:
            self.clear()
        if request:
            self._asked = request
            self.task.request(request)

    def clear(self) -> None:
        self._asked = self.shown = None
        self.task.clear()

    def _follow_choice(self) -> None:
        if self.choice.value is None:
            self.choose(None)
        else:
            name = str(self.choice.value)
            self._download.then(
                FeatureSettings(name), partial(self.choose, name), self.changed.emit
            )

    def _take(self, so_far: object) -> None:
        if isinstance(so_far, Sweep):
            self.shown = so_far
            self.grown.emit()
