"""The controls for the settings. Few are shown until more are asked for."""

from collections.abc import Mapping
from functools import partial
from itertools import combinations
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QDoubleSpinBox, QFormLayout, QFrame, QSpinBox, QWidget

from nmfexplorer.annotation.registry import METHODS
from nmfexplorer.annotation.settings import KERNELS, MAX_NEIGHBOURS, PROJECTIONS
from nmfexplorer.discovery import settings as discovery
from nmfexplorer.evaluation.evaluation import spelled_out
from nmfexplorer.factorisation.settings import SOLVERS
from nmfexplorer.features.settings import FEATURE_TYPES, WEIGHTING
from nmfexplorer.gui.dialogs.model_download import ModelDownload
from nmfexplorer.gui.kit.folding import Folding
from nmfexplorer.gui.kit.slider_box import SliderBox
from nmfexplorer.gui.kit.widgets import STRETCH, Choice, column, frame, label, scrolling, tooltip
from nmfexplorer.gui.panels import wording
from nmfexplorer.gui.state.session import Session
from nmfexplorer.gui.tabs import TABS
from nmfexplorer.runtime.limits import MAX_TERMS

_SLIDER_END_RANK = 200
_SLIDER_END_NEIGHBOURS = 10
_OFFERED_WORD_COUNTS = (1, 2, 3, 4, 5, 6, 8, 10, 15, 20)
#: Shown only for the methods that read them.
_OF_SOME_METHODS = ("variant", "projection", "tau", "cost", "kernel", "rarity")


class Parameters(QFrame):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._download = ModelDownload(session, self)
        #: By the name of the setting that each shows.
        self.controls: dict[str, Any] = {}
        self._forms: dict[str, QFormLayout] = {}
        self._hint = label(role="muted", wrap=True)
        self._view = ""
        features = self._form({"features": "Features"})
        self.sections = {"bases": self._about_bases(), "keywords": self._about_keywords()}
        content = column(features, *self.sections.values(), STRETCH, margin=12, spacing=12)
        self.controls["neighbours"].set_limits(1, _SLIDER_END_NEIGHBOURS, MAX_NEIGHBOURS)
        self.setProperty("role", "panel")
        self.setLayout(column(scrolling(frame(content))))
        self.setMinimumWidth(self.fontMetrics().horizontalAdvance("Sparseness S_w 0.000") + 104)
        session.settings_changed.connect(self._show_settings)
        session.bases.settled.connect(self._show_settings)
        session.navigation.moved.connect(self._follow_view)
        self._show_settings()
        self._follow_view()

    def _about_bases(self) -> Folding:
        content = column(
            self._slider("rank", "Rank r", (1, _SLIDER_END_RANK), discovery.DEFAULT_RANK),
            self._slider("sparseness", "Sparseness S_w", (0, 1), 0.8, step=0.05, optional=True),
            Folding("More", "More about finding bases", self._more_about_bases()),
            spacing=10,
        )
        return Folding("Finding bases", "How recurring looks are found", frame(content), "section")

    def _about_keywords(self) -> Folding:
        content = column(
            self._form({"method": "Method"}),
            self._hint,
            self._slider("neighbours", "Neighbours M", (1, 1), 1, optional=True),
            Folding("More", "More about predicting keywords", self._more_about_keywords()),
            spacing=10,
        )
        return Folding("Predicting keywords", "How photos get keywords", frame(content), "section")

    def _more_about_bases(self) -> QWidget:
        titles = {"discovery": "Method", "solver": "Solver", "segmentations": "Cuts"}
        titles |= {"weighting": "Weighting", "terms": "Terms", "seed": "Seed"}
        slider = self._slider(
            "sparseness_h", "Sparseness S_h", (0, 1), 0.5, step=0.05, optional=True
        )
        return frame(column(slider, self._form(titles)))

    def _more_about_keywords(self) -> QWidget:
        titles = {"words": "Words", "variant": "Variant", "projection": "Projection"}
        titles |= {"kernel": "Kernel", "tau": "τ", "cost": "C", "min_count": "Least count"}
        rarity = self._slider("rarity", "Rare words", (0, 1), 0.5, step=0.05, optional=True)
        threshold = self._slider("threshold", "Threshold T", (0, 1), 0.3, step=0.01, optional=True)
        return frame(column(rarity, threshold, self._form(titles)))

    def _slider(self, name: str, title: str, *arguments: Any, **options: Any) -> SliderBox:
        slider = self.controls[name] = SliderBox(title, wording.TIPS[name], *arguments, **options)
        if name in wording.CAPTIONS:
            slider.add_caption(wording.CAPTIONS[name])
        slider.edited.connect(partial(self._change, name))
        return slider

    def _form(self, titles: Mapping[str, str]) -> QFormLayout:
        form = QFormLayout(fieldGrowthPolicy=QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        for name, title in titles.items():
            options = _options(name)
            control = self._number(name) if options is None else self._choice(name, options)
            control.setAccessibleName(title)
            form.addRow(label(title, tip=wording.TIPS[name]), control)
            self.controls[name], self._forms[name] = control, form
        return form

    def _choice(self, name: str, options: Mapping[object, str]) -> Choice:
        choice = Choice(options, wording.TIPS[name]).compact(6)
        for place, value in enumerate(options):
            choice.setItemData(
                place, tooltip(wording.explain(name, value)), Qt.ItemDataRole.ToolTipRole
            )
        choice.activated.connect(lambda: self._change(name, choice.value))
        return choice

    def _number(self, name: str) -> QSpinBox | QDoubleSpinBox:
        boxes: dict[str, Any] = {
            "terms": partial(QSpinBox, maximum=MAX_TERMS, singleStep=100),
            "seed": partial(QSpinBox, maximum=999_999),
            "min_count": partial(QSpinBox, minimum=1, maximum=9999),
            "tau": partial(QDoubleSpinBox, maximum=1.0, singleStep=0.05),
            "cost": partial(QDoubleSpinBox, minimum=0.01, maximum=10_000.0),
        }
        box = boxes[name](keyboardTracking=False, toolTip=tooltip(wording.TIPS[name]))
        box.setSpecialValueText("Default" if name == "terms" else "")
        box.valueChanged.connect(
            lambda value: self._change(name, (value or None) if name == "terms" else value)
        )
        return box

    def _change(self, name: str, value: object) -> None:
        if name == "features" and "dinov2" in str(value):
            self._download.then(partial(self._session.change, features=value), self._show_settings)
            return
        before = self._session.settings
        self._session.change(**{name: value})
        if self._session.settings is before:
            self._show_settings()  # the control goes back

    def _follow_view(self) -> None:
        if self._view != (view := self._session.place.view):
            self._view = view
            for name, section in self.sections.items():
                section.set_open(name in TABS[view].sections)

    def _show_settings(self) -> None:
        settings, collection = self._session.settings, self._session.collection
        method, found = METHODS[settings.method], self._session.bases.discovery
        largest = min(len(collection.photos), settings.terms or MAX_TERMS)
        if found and found.features == settings.for_features():
            largest = min(len(collection.photos), len(found.bases.W))
        rank = settings.for_discovery(largest).fit.rank
        self.controls["rank"].set_limits(1, min(largest, _SLIDER_END_RANK), max(largest, rank))
        self.controls["variant"].set_options({name: name.title() for name in method.variants})
        decision = spelled_out(settings.decision(), settings.for_annotation())
        shown = vars(settings) | {"rank": rank, "neighbours": decision.neighbours}
        shown["features"] = settings.for_features().features
        shown["variant"] = settings.variant or next(iter(method.variants), None)
        for name, control in self.controls.items():
            _show_value(control, shown[name])
        for name in _OF_SOME_METHODS:
            if name in self._forms:
                self._forms[name].setRowVisible(self.controls[name], name in method.parameters)
            else:
                self.controls[name].setVisible(name in method.parameters)
        for name in ("features", "terms"):
            self.controls[name].setEnabled(collection.matrix is None)
        self._hint.setText(wording.hint(method))


def _show_value(control: Any, value: object) -> None:
    if isinstance(control, Choice | SliderBox):
        control.set_value(value)  # type: ignore[arg-type]
    else:
        with QSignalBlocker(control):
            control.setValue(value or 0)


def _options(name: str) -> Mapping[object, str] | None:
    """For a setting that is a choice: each value's title."""
    mixes = (mix for size in (1, 2, 3) for mix in combinations(FEATURE_TYPES, size))
    counts = {count: str(count) for count in _OFFERED_WORD_COUNTS}
    options: dict[str, Mapping[Any, str]] = {
        "features": {"+".join(mix): " + ".join(map(wording.title, mix)) for mix in mixes},
        "method": {method.name: method.title for method in METHODS.values()},
        "solver": {key: solver.title for key, solver in SOLVERS.items()},
        "words": {None: "Not fixed", **counts, "truth": "True number"},
        "variant": {},
    }
    names = {
        "discovery": discovery.METHODS,
        "segmentations": discovery.SEGMENTATIONS,
        "weighting": WEIGHTING.choices,
        "projection": PROJECTIONS,
        "kernel": KERNELS,
    }
    if name in names:
        return {value: wording.title(value) for value in names[name]}
    return options.get(name)
