"""The controls for the settings, which follow from the parts' declarations."""

from dataclasses import replace
from functools import partial
from itertools import combinations
from typing import Any, cast

from PySide6.QtWidgets import QFrame, QVBoxLayout, QWidget

from nmfexplorer.annotation.settings import NEIGHBOURS
from nmfexplorer.discovery.tree import TOP
from nmfexplorer.factorisation.settings import RANK
from nmfexplorer.features.dense import dense_type
from nmfexplorer.features.model import FeatureType
from nmfexplorer.features.own.reference import OWN
from nmfexplorer.features.settings import FEATURE_TYPES, FeatureSettings
from nmfexplorer.gui.dialogs.model_download import ModelDownload
from nmfexplorer.gui.kit.slider_box import SliderBox
from nmfexplorer.gui.kit.tasks import Task as BackgroundTask
from nmfexplorer.gui.kit.widgets import (
    STRETCH,
    CollapsibleSection,
    button,
    column,
    frame,
    label,
    scrolling,
)
from nmfexplorer.gui.panels.controls import ParameterControl
from nmfexplorer.gui.panels.grid_file import GridFileChoice
from nmfexplorer.gui.state.models import has_models, suits_models
from nmfexplorer.gui.state.session import QtSession
from nmfexplorer.gui.tabs import TABS
from nmfexplorer.project.settings import FEATURES, TASKS, TaskName
from nmfexplorer.runtime.limits import MAX_TERMS
from nmfexplorer.runtime.registry import Part
from nmfexplorer.runtime.settings import SEED, Parameter
from nmfexplorer.session.experiments.natural_sparseness import natural_sparseness
from nmfexplorer.session.stages import Request

_SLIDER_END_RANK, _SLIDER_END_RANK_INSIDE = 200, 30
_SLIDER_END_NEIGHBOURS = 10
_RANK_SLIDER = replace(RANK, default=1, maximum=2)  # its limits follow the collection
_KEYWORD_RANK_SLIDER = replace(_RANK_SLIDER, title="Keyword rank r")  # Runs shows both
_NATURAL = (
    "The bases reach this sparseness with no constraint, so a setting near it changes little. "
    "Go above it for narrower bases, or below it for broader ones."
)

#: What each section shows at once, with a caption. The rest is folded under More.
_PROMINENT = {
    "features": {"features": ""},
    "discovery": {
        "discovery.rank": "How many bases. Few give broad themes; more give finer ones.",
        "discovery.sparseness": "Higher makes each basis narrower: fewer kinds of patch.",
    },
    "annotation": {
        "method": "",
        "annotation.rank": "Of the fit that predicts keywords. The bases keep their own.",
        "annotation.sparseness": "",
        "neighbours": "Copy the keywords of the M most similar photos.",
    },
}


class Parameters(QFrame):
    """A control is shown only while the chosen parts read its parameter."""

    def __init__(self, session: QtSession) -> None:
        super().__init__()
        self._session = session
        self._download = ModelDownload(session, self)
        self._grid_file = GridFileChoice(session, self)
        self._controls: dict[str, ParameterControl] = {}
        self._hint = label(role="muted", wrap=True)
        self._view = ""
        self._training_photos = len(session.photos)  # of the split that Annotations shows
        self._features = _feature_choices()
        self._levels: dict[TaskName, BackgroundTask[float]] = {t: session.task(self) for t in TASKS}
        self._asked: dict[TaskName, Request[float]] = {}

        features = self._section("features", "More about features", ["features"])
        tip = "DINOv2 and SigLIP 2: search in plain words, named bases and better keywords"
        self.use_models = button("Use the Models…", tip, session.models_wanted.emit, "flat")
        features.insertWidget(1, self.use_models)
        features.insertWidget(1, self._grid_file)
        bases = self._section("discovery", "More about finding bases", ["discovery"])
        keywords = self._section(
            "annotation", "More about predicting keywords", ["annotation", "decision", "labels"]
        )
        keywords.insertWidget(1, self._hint)
        self.sections = {
            "bases": CollapsibleSection(
                "Finding bases", "How recurring looks are found", frame(bases), "section"
            ),
            "keywords": CollapsibleSection(
                "Predicting keywords", "How photos get keywords", frame(keywords), "section"
            ),
        }
        content = column(features, *self.sections.values(), STRETCH, margin=12, spacing=12)
        self._slider("neighbours").set_limits(1, _SLIDER_END_NEIGHBOURS, NEIGHBOURS.maximum)
        self.setProperty("role", "panel")
        self.setLayout(column(scrolling(frame(content))))
        self.setMinimumWidth(self.fontMetrics().horizontalAdvance("Sparseness S_w 0.000") + 104)
        session.settings_changed.connect(self._show_settings)
        session.bases.settled.connect(self._show_settings)
        session.navigation.moved.connect(self._follow_view)
        session.split_shown.connect(self._follow_split)
        session.edits_changed.connect(self._request_levels)
        for section in self.sections.values():
            section.heading.clicked.connect(self._request_levels)
        for level in self._levels.values():
            level.changed.connect(self._show_levels)
        self._follow_view()

    @property
    def controls(self) -> dict[str, QWidget]:
        """The editors, by the qualified names of their options."""
        return {name: control.editor for name, control in self._controls.items()}

    def _section(self, key: str, tip: str, sections: list[str]) -> QVBoxLayout:
        settings, prominent = self._session.settings, _PROMINENT[key]
        names = [name for name in settings.options() if settings.section_of(name) in sections]
        first = [self._control(name, caption) for name, caption in prominent.items()]
        rest = [self._control(name) for name in names if name not in prominent]
        return column(*first, CollapsibleSection("More", tip, frame(column(*rest))), spacing=10)

    def _control(self, name: str, caption: str = "") -> ParameterControl:
        control = self._controls[name] = ParameterControl(self._parameter(name), caption)
        control.edited.connect(partial(self._change, name))
        return control

    def _parameter(self, name: str) -> Parameter[Any]:
        parameter = self._session.settings.parameter(name)
        rank = _KEYWORD_RANK_SLIDER if name == "annotation.rank" else _RANK_SLIDER
        shown: dict[Parameter[Any], Parameter[Any]] = {FEATURES: self._features, RANK: rank}
        return shown.get(parameter, parameter)

    def _slider(self, name: str) -> SliderBox:
        return cast(SliderBox, self._controls[name].editor)

    def _change(self, name: str, value: object) -> None:
        if name == FEATURES.name and value == OWN:
            self._show_settings()  # the control goes back until the file has been read
            self._grid_file.choose()
            return
        if name == FEATURES.name:
            change = partial(self._session.change, name, value)
            self._download.then(FeatureSettings(str(value)), change, self._show_settings)
            return
        before = self._session.project
        self._session.change(name, value)
        if self._session.project is before:
            self._show_settings()  # the control goes back
        if value is None and self._defaults_in_use().get(name) is not None:
            title = self._controls[name].parameter.label
            self._session.message_posted.emit(f"This method needs {title}, so it has its default.")

    def _follow_view(self) -> None:
        if self._view != (view := self._session.place.view):
            self._view = view
            for name, section in self.sections.items():
                section.set_open(name in TABS[view].sections)
            self._show_settings()

    def _follow_split(self, training_photos: int) -> None:
        self._training_photos = training_photos
        self._show_settings()

    def _show_settings(self) -> None:
        settings = self._session.results.level_settings
        values = settings.options() | self._defaults_in_use()
        for name, control in list(self._controls.items()):
            if control.parameter is not self._parameter(name):  # another part declares it otherwise
                old, control = control, self._control(name)
                old.parentWidget().layout().replaceWidget(old, control)  # type: ignore[union-attr]
                old.hide()
                old.deleteLater()
            value = values[name]
            control.show_value(control.parameter.default if value is None else value)
            control.setVisible(settings.reads(name))
            if settings.section_of(name) == "features" and name != SEED.name:
                control.setEnabled(self._session.collection.matrix is None)
        suitable = suits_models(self._session.collection)
        self.use_models.setVisible(suitable and not has_models(settings.features))
        self._hint.setText(settings.annotation.part.description)
        self._request_levels()

    def _request_levels(self) -> None:
        """Ask for the natural sparseness once the bases and its slider show.

        Finding it may take a fit.
        """
        session = self._session
        for task, level in self._levels.items():
            seen = self._slider(f"{task}.sparseness").isVisibleTo(self) and session.level == TOP
            request = natural_sparseness(session.results, task)
            if not seen or (request != self._asked.get(task) and not session.bases.current):
                self._asked.pop(task, None)
                level.clear()
            else:
                self._asked[task] = request
                level.request(request)
        self._show_levels()

    def _show_levels(self) -> None:
        for task, level in self._levels.items():
            value = None if level.stale else level.result
            text = "" if value is None else f"natural {value:.2f}"
            self._slider(f"{task}.sparseness").set_mark(value, text, _NATURAL)

    def _defaults_in_use(self) -> dict[str, object]:
        """Return what unset values come to on this collection, and set the rank sliders' ends."""
        settings, found = self._session.results.level_settings, self._session.bases.discovery
        terms = settings.features.terms or MAX_TERMS
        if found and found.features == settings.features:
            terms = found.vocabulary.size or len(found.bases.W)  # region terms grow with the rank
        largest = min(len(self._session.photos), terms)
        discovery = settings.discovery
        pixelwise = discovery.is_pixelwise(settings.features.names)
        limits = dict.fromkeys(TASKS, largest)
        if found and found.features == settings.features and found.bases.of_patches:
            limits["discovery"] = len(found.bases.W)
        elif pixelwise:
            limits["discovery"] = terms
        if found and self._session.level != TOP and discovery.rank is None:
            discovery = discovery.using(rank=found.bases.settings.rank)
        annotation = settings.annotation.effective()
        default = min(annotation.part.default_rank or largest, largest)
        if self._view == "annotations":
            default = min(default, self._training_photos)
        used = (
            discovery.resolve(limits["discovery"], pixelwise),
            annotation.using(rank=annotation.rank or default),
        )
        values: dict[str, object] = {
            "neighbours": settings.decision.spelled_out(annotation).neighbours
        }
        for task, each in zip(TASKS, used, strict=True):
            values |= {f"{task}.rank": each.rank, f"{task}.sparseness": each.sparseness}
            is_inside = task == "discovery" and found is not None and found.inside is not None
            end = min(limits[task], _SLIDER_END_RANK_INSIDE if is_inside else _SLIDER_END_RANK)
            self._slider(f"{task}.rank").set_limits(1, end, max(limits[task], each.rank or 1))
        return values


def _feature_choices() -> Parameter[str]:
    """Return a parameter that offers each feature type alone, and mixes of a few."""
    kinds = list(FEATURE_TYPES.values())
    sizes = (1, 2, 3) if len(kinds) <= 3 else (1, 2)
    choices = {
        FeatureSettings("+".join(kind.name for kind in mix)).features: Part(
            "mix",
            " + ".join(kind.title for kind in mix),
            " ".join(kind.description for kind in mix),
        )
        for size in sizes
        for mix in combinations(kinds, size)
        if size == 1 or all(map(_can_be_mixed, mix))
    }
    choices[OWN] = replace(choices.pop(OWN), title="From a file…")
    return replace(FEATURES, choices=choices)


def _can_be_mixed(kind: FeatureType) -> bool:
    return not (kind.as_picture or kind.store or dense_type([kind.name]))
