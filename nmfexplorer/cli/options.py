"""The options that commands share. Those for settings follow from the parts' declarations."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from nmfexplorer.discovery.settings import DEFAULT_RANK
from nmfexplorer.evaluation.splits import OPEN_VOCABULARY
from nmfexplorer.factorisation.settings import RANK
from nmfexplorer.features.settings import FEATURE_TYPES
from nmfexplorer.project.settings import (
    DISCOVERY,
    FEATURES,
    REGISTRIES,
    Settings,
    TaskName,
    option_names,
)
from nmfexplorer.runtime.settings import Parameter

_METAVARS = {int: "N", float: "X", bool: "true|false", str: "NAME"}


@dataclass(frozen=True)
class Option:
    """An option of a command. Its value is None unless the user gives it."""

    name: str
    kind: Any
    metavar: str
    help: str
    default: str  # in words
    flag: str = ""  # where it is not the name

    @property
    def spelling(self) -> str:
        return self.flag or f"--{self.name.replace('_', '-')}"


READING = (
    Option("labels", Path, "FILE", "Where the keywords or outlines are.", "what is found in PATH"),
    Option("aliases", Path, "FILE", "A keyword clean-up table.", "what is found in PATH"),
    Option("source", list[str], "NAME", "Use a source that inspect lists; repeatable.", "the best"),
    Option("folder_keywords", bool, "", "Use folder names as keywords.", "off"),
    Option("encoding", str, "NAME", "The encoding of old label files, as cp1250.", "guessed"),
    Option("exclude", list[str], "GLOB", "Leave out what matches; repeatable.", "none"),
    Option("photos", Path, "DIR", "Where a project's photos have moved to.", "where they were"),
)
ALWAYS = (
    Option("jobs", int, "N", "Worker threads; results do not depend on it.", "one for each core"),
    Option("device", str, "auto|cpu|gpu", "Where the networks run.", "auto"),
    Option("json", bool, "", "Print one JSON document.", "off"),
)


def for_settings(*sections: str, but: Collection[str] = ()) -> list[Option]:
    """Return an option for each setting in these sections, including those of plug-ins."""
    task: TaskName = "discovery" if "discovery" in sections else "annotation"
    return [setting(name, task) for name in option_names(*sections) if name not in but]


def declared(parameter: Parameter[Any]) -> Option:
    """Return the option for a parameter. Its text is parsed later, by that parameter."""
    metavar, help = _METAVARS[parameter.value_type], parameter.description
    if parameter.value_type is not str:
        metavar = "|".join([metavar, *parameter.choices])
    elif parameter.choices:
        help += f" One of {parameter.expected}."
    default = parameter.unset if parameter.default is None else str(parameter.default)
    return Option(parameter.name, str, metavar, help, default)


def setting(name: str, task: TaskName = "annotation") -> Option:
    """Return the option for a setting, with help that covers every part that declares it."""
    parameter, parts = Settings().parameter(name, task), REGISTRIES[task].values()
    option = declared(parameter)
    owners = {part.name: each for part in parts for each in part.parameters if each.name == name}
    if parameter is DISCOVERY:
        return replace(option, flag="--method")
    if parameter is OPEN_VOCABULARY:
        return replace(option, kind=bool, metavar="", default="off")
    if parameter is FEATURES:
        names = ", ".join(name for name, kind in FEATURE_TYPES.items() if not kind.store)
        files = "FILE.npz gives a grid of your own features for each photo."
        return replace(option, help=f"{option.help} The types are {names}. {files}")
    if parameter is RANK:
        ranks = ", ".join(f"{p.name} {p.default_rank}" for p in parts if p.default_rank)
        return replace(option, default=f"{ranks or DEFAULT_RANK}; less for a small collection")
    if len(set(owners.values())) > 1:
        ranges = "; ".join(f"{part}: {each.expected}" for part, each in owners.items())
        defaults = ", ".join(f"{part} {each.default}" for part, each in owners.items())
        return replace(option, help=f"{parameter.description} {ranges}.", default=defaults)
    return option
