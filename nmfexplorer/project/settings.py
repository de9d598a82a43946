"""Every choice that decides a result, in one set for each task.

Commands, Python and the window name a setting by its option, such as `terms`. An option that
both tasks have, such as `rank`, can be qualified: `discovery.rank` or `annotation.rank`.
"""

import functools
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any, Literal, NamedTuple, Self, TypeAlias

from nmfexplorer.annotation.settings import ANNOTATORS, AnnotationSettings, Decision, LabelSettings
from nmfexplorer.discovery.settings import DISCOVERY_METHODS, DiscoverySettings
from nmfexplorer.evaluation.splits import SplitSettings
from nmfexplorer.factorisation.methods import MethodSettings
from nmfexplorer.factorisation.settings import RANK, SOLVER
from nmfexplorer.features.settings import FEATURE_TYPES, FeatureSettings
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.registry import Part, Registry
from nmfexplorer.runtime.settings import SEED, Parameter, SettingsModel

TaskName: TypeAlias = Literal["discovery", "annotation"]
TASKS: tuple[TaskName, ...] = ("discovery", "annotation")

FEATURES = Parameter(
    "features",
    FeatureSettings().features,
    "How small patches of a photo are described. Several types can be joined by +.",
)
DISCOVERY = Parameter(
    "discovery",
    "auto",
    "How the bases are found and their segments ranked.",
    title="Method",
    choices=DISCOVERY_METHODS,
)
METHOD = Parameter(
    "method",
    "auto",
    "How keywords are predicted. Automatic is the strongest of those built in.",
    choices=ANNOTATORS,
)


_METHOD_NAME = Parameter("method", "", "Any text, which its registry then checks.")


class Location(NamedTuple):
    """Where in `Settings` an option is kept."""

    section: str
    field: str


_CHOICES_OF_PART = {
    Location("features", "features"): FEATURES,
    Location("discovery", "method"): DISCOVERY,
    Location("annotation", "method"): METHOD,
}
REGISTRIES: dict[str, Registry[Any]] = {
    "features": FEATURE_TYPES,
    "discovery": DISCOVERY_METHODS,
    "annotation": ANNOTATORS,
}


class Settings(SettingsModel):
    """A stage takes only the sections that it reads."""

    features: FeatureSettings = FeatureSettings()
    discovery: DiscoverySettings = DiscoverySettings()
    annotation: AnnotationSettings = AnnotationSettings()
    decision: Decision = Decision()
    labels: LabelSettings = LabelSettings()
    splits: SplitSettings = SplitSettings()

    def with_options(
        self,
        options: Mapping[str, Any],
        task: TaskName | None = None,
        *,
        text: bool = False,
        checked: bool = True,
    ) -> Self:
        """Apply options given by name. One way of choosing keywords displaces the others.

        Parameters
        ----------
        options
            Option → value.
        task
            The task that unqualified options are meant for. With None, both.
        text
            Parse the values, as typed in a command.
        checked
            Refuse parts that are not installed, and values that no part accepts.
        """
        changes: dict[str, dict[str, Any]] = {section: {} for section in type(self).model_fields}
        for name, value in options.items():
            for section, field in _locations(name, task):
                changes[section][field] = value
        if changes["decision"]:
            changes["decision"] = dict(Decision()) | changes["decision"]
        sections = {
            section: self._changed(section, values, text)
            if checked
            else getattr(self, section).using(**values)
            for section, values in changes.items()
            if values
        }
        return self.using(**sections)

    def adjusted(self, name: str, value: object) -> Self:
        """Apply one option, and the changes that follow from it, as when a control is moved."""
        section, field = _locations(name, None)[0]
        options = {name: value}
        if section == "decision":
            displaced = ("words", "threshold") if field == "neighbours" else ("neighbours",)
            options = dict(self.decision) | dict.fromkeys(displaced * (value is not None)) | options
        elif section in TASKS:
            # The solver and the sparseness must agree, and the newer choice wins.
            with suppress(InputError):
                return self.with_options(options)
            others: dict[str, Any] = {"solver": SOLVER.default}
            if field == "solver":
                others = dict.fromkeys(("sparseness", "sparseness_h"))
            options |= {f"{section}.{other}": new for other, new in others.items()}
        return self.with_options(options)

    def options(self, task: TaskName | None = None) -> dict[str, Any]:
        """Return every option's value. The names are qualified unless a `task` is given."""
        values = {}
        for name, locations in _option_table().items():
            for section, field in _meant_for(locations, task):
                shared = task is None and len(locations) > 1 and name != SEED.name
                values[f"{section}.{name}" if shared else name] = self._value(section, field)
        return values

    def parameter(self, name: str, task: TaskName | None = None) -> Parameter[Any]:
        """Return an option's declaration, which is the chosen part's own if that has one."""
        return self._declarations(*_locations(name, task)[0])[0]

    def value(self, name: str) -> Any:
        return self._value(*_locations(name, None)[0])

    def section_of(self, name: str) -> str:
        return _locations(name, None)[0].section

    def reads(self, name: str, task: TaskName | None = None) -> bool:
        """Return whether an option has any effect with the parts that are chosen."""
        return any(self._reads(*location) for location in _locations(name, task))

    def missing(self) -> list[tuple[str, str]]:
        """Return the section and name of each chosen part that is not installed."""
        return [
            (section, name)
            for section, registry in REGISTRIES.items()
            for name in self._part_names(section)
            if name not in registry
        ]

    def available(self) -> tuple[Self, list[str]]:
        """Return these settings with defaults for parts that are not installed, and the reasons."""
        settings, reasons = self, []
        for (section, field), choice in _CHOICES_OF_PART.items():
            for name in (name for each, name in self.missing() if each == section):
                default = getattr(self, section).using(**{field: choice.default})
                settings = settings.using(**{section: default})
                reasons.append(
                    f"The {REGISTRIES[section].noun} {name!r} is not installed, so "
                    f"{choice.default} is used until it is."
                )
        # A plug-in may have been updated, and refuse a value that it once took.
        tasks = {task: getattr(settings, task) for task in TASKS}
        settings = settings.using(**{k: v.with_method(v.method) for k, v in tasks.items()})
        read = {each.name for kind in settings.features.types for each in kind.parameters}
        unread = dict.fromkeys((settings.features.model_extra or {}).keys() - read)
        return settings.using(features=settings.features.using(**unread)), reasons

    def _changed(self, section: str, values: dict[str, Any], text: bool) -> SettingsModel:
        part = getattr(self, section)
        if "method" in values:
            part = part.with_method(_METHOD_NAME.check(values.pop("method")))
        if "features" in values:
            part = part.using(features=FEATURES.check(values.pop("features")))
            part.types  # noqa: B018  (refuses unknown names)
        chosen = self.using(**{section: part})
        part = part.using(**{k: chosen._checked(section, k, v, text) for k, v in values.items()})
        if isinstance(part, MethodSettings) and part.method in part.methods:
            part.check()
        return part

    def _checked(self, section: str, field: str, value: object, text: bool) -> object:
        declarations = self._declarations(section, field)
        is_own = field not in type(getattr(self, section)).model_fields
        if value is None and is_own:
            return None
        errors = []
        for parameter in declarations:
            try:
                unset = text and value == "none" and parameter.default is None
                value = None if unset else parameter.check(value, text=text)
            except InputError as error:
                errors.append(error)
            else:
                # Unset and default are the same run in the history.
                same = is_own and value == _common_default(section, field)
                return None if same else value
        raise errors[0]

    def _part_names(self, section: str) -> Iterable[str]:
        return self.features.names if section == "features" else [getattr(self, section).method]

    def _parts(self, section: str) -> list[Part]:
        names = self._part_names(section)
        return [REGISTRIES[section][name] for name in names if name in REGISTRIES[section]]

    def _declarations(self, section: str, field: str) -> list[Parameter[Any]]:
        """Return the chosen parts' declarations of an option, or else those of any part."""
        if choice := _CHOICES_OF_PART.get(Location(section, field)):
            return [choice]
        if declared := type(getattr(self, section)).declared().get(field):
            return [declared]
        chosen = list(_declared_by(self._parts(section), field))
        return chosen or list(_declared_by(REGISTRIES[section].values(), field))

    def _reads(self, section: str, field: str) -> bool:
        is_of_terms = section == "discovery" and field in ("weighting", "segmentations")
        if is_of_terms and self.features.as_picture:  # pixels are neither weighted nor cut
            return False
        registry = REGISTRIES.get(section)
        if registry is None or field not in registry.parameters:
            return True
        always = Location(section, field) == ("discovery", RANK.name)
        return always or any(_declared_by(self._parts(section), field))

    def _value(self, section: str, field: str) -> object:
        values = dict(getattr(self, section))
        return values[field] if field in values else _common_default(section, field)


def option_names(*sections: str) -> list[str]:
    """Return the unqualified options that are kept in any of these sections."""
    return [
        name
        for name, locations in _option_table().items()
        if any(each.section in sections for each in locations)
    ]


def _declared_by(parts: Iterable[Part], name: str) -> Iterator[Parameter[Any]]:
    return (each for part in parts for each in part.parameters if each.name == name)


def _common_default(section: str, field: str) -> object:
    """Return an option's default, or None if the parts that declare it disagree."""
    defaults = {each.default for each in _declared_by(REGISTRIES[section].values(), field)}
    return defaults.pop() if len(defaults) == 1 else None


@functools.cache
def _option_table() -> dict[str, list[Location]]:
    table = {choice.name: [location] for location, choice in _CHOICES_OF_PART.items()}
    for section, model in Settings():
        own = REGISTRIES[section].parameters if section in REGISTRIES else {}
        for name in {**model.declared(), **own}:
            table.setdefault(name, []).append(Location(section, name))
    return table


def _locations(name: str, task: TaskName | None) -> list[Location]:
    table, (qualifier, _, option) = _option_table(), name.rpartition(".")
    found = [each for each in table.get(option, ()) if qualifier in ("", each.section)]
    if not found:
        raise InputError(f"There is no setting {name!r}. Choose from {', '.join(table)}.")
    return _meant_for(found, task)


def _meant_for(locations: list[Location], task: TaskName | None) -> list[Location]:
    """Leave out the other task's copy of an option. One seed serves all."""
    if task is None or locations[0].field == SEED.name:
        return locations
    return [each for each in locations if each.section == task or each.section not in TASKS] or (
        locations
    )
