"""The command that gives the same result as some settings do in the window."""

import os
import shlex
import subprocess
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import TypeAlias

from nmfexplorer.annotation.settings import ANNOTATORS
from nmfexplorer.discovery.tree import number_of, path_to
from nmfexplorer.evaluation.grid import SweepGrid
from nmfexplorer.evaluation.learning import DEFAULT_METHODS, curve_decision
from nmfexplorer.evaluation.splits import OPEN_VOCABULARY, TRAIN_SIZE
from nmfexplorer.factorisation.settings import SPARSENESS
from nmfexplorer.features.own.reference import OWN
from nmfexplorer.project.model import Project
from nmfexplorer.project.settings import Settings, TaskName, option_names
from nmfexplorer.runtime.settings import SEED
from nmfexplorer.session.experiments.comparison import differing
from nmfexplorer.session.results import Results

#: A command's name, and its options. The path goes between them.
Command: TypeAlias = tuple[list[str], list[str]]


def discovery_flags(settings: Settings, but: Collection[str] = ()) -> list[str]:
    options = {"method": settings.discovery.method} | _read(settings, "discovery")
    return _flags(options, but)


def annotation_flags(settings: Settings, but: Collection[str] = ()) -> list[str]:
    options = {"method": settings.annotation.method} | _read(settings, "annotation")
    return _flags(
        options | {**dict(settings.decision), **dict(settings.labels), **dict(settings.splits)}, but
    )


def discover_command(results: Results) -> Command:
    levels, place = results.project.edits.levels, []
    for level in (levels[key] for key in path_to(results.level, levels) if key in levels):
        if level.parent is None:
            place += [part for each in level.only or [level.title] for part in ("--only", each)]
        else:
            place += ["--inside", str(number_of(level.parent)), "--as", level.opening]
    return ["discover"], [*place, *discovery_flags(results.level_settings), "--out", "bases"]


def annotate_command(settings: Settings) -> Command:
    unread = list(dict(settings.splits))
    unread.remove(SEED.name)
    unread += ["words"] * (settings.decision.words == "truth")  # untagged photos have no such count
    return ["annotate"], [*annotation_flags(settings, unread), "--out", "keywords.csv"]


def sweep_flags(settings: Settings, grid: SweepGrid) -> list[str]:
    options: dict[str, object] = {}
    for method in grid.methods + grid.references:
        annotation = settings.annotation.with_method(method)
        options |= _read(settings.using(annotation=annotation), "annotation")
    constrains = any(ANNOTATORS[method].reads(SPARSENESS) for method in grid.methods)
    lists = {
        "method": grid.methods,
        "reference": grid.references,
        "rank": grid.ranks or (),
        "sparseness": grid.sparseness if constrains else (),
    }
    options |= {name: ",".join(map(str, values)) or None for name, values in lists.items()}
    return _flags(options | {**dict(settings.labels), **dict(settings.splits)}, ["sparseness_h"])


def curve_command(settings: Settings) -> Command:
    options: dict[str, object] = {}
    for method in DEFAULT_METHODS:
        annotation = settings.annotation.with_method(method)
        options |= _read(settings.using(annotation=annotation), "annotation")
    options |= {"method": ",".join(DEFAULT_METHODS), **dict(curve_decision(settings.decision))}
    options |= {**dict(settings.labels), **dict(settings.splits)}
    unread = ["rank", "sparseness", "sparseness_h", TRAIN_SIZE.name, OPEN_VOCABULARY.name]
    return ["curve"], [*_flags(options, unread), "--out", "learning-curve.png"]


def comparison_flags(settings: Settings, first: Settings, second: Settings) -> list[str]:
    names = differing([Settings(), settings, first, second])
    return [
        part
        for flag, options in (("--a", first.options()), ("--b", second.options()))
        for name in names
        for part in (flag, f"{name}={'none' if options[name] is None else options[name]}")
    ]


def command_line(project: Project, file: Path, command: Command) -> str:
    """Return a command that reads the folder, or the project `file` if it needs what is there."""
    needs_project = project.edits.labelling or project.edits.steering or project.outgrown
    needs_project = needs_project or not {"--inside", "--only"}.isdisjoint(command[1])
    needs_project = needs_project or OWN in project.settings.features.names  # it knows the file
    # The folder alone would number the bases by weight, and not as their cards do.
    if command[0] == ["discover"] and (tracker := project.stand_in or project.tracker):
        needs_project = needs_project or tracker.identities != tuple(range(len(tracker.identities)))
    source = [str(file)] if needs_project else [str(project.folder), *_reading_flags(project)]
    words = ["nmfexplorer", *command[0], *source, *command[1]]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def _read(settings: Settings, task: TaskName) -> dict[str, object]:
    """Return the features, and every option that they or the task's method read."""
    names = option_names("features", task)
    options = settings.options(task).items()
    return {
        name: value
        for name, value in options
        if name in names and name not in ("discovery", "method") and settings.reads(name, task)
    }


def _flags(options: Mapping[str, object], but: Collection[str]) -> list[str]:
    """Return the options as flags.

    Defaults are spelt out too, so that the command means the same in a later version.
    """
    switch = OPEN_VOCABULARY.name  # the one option that takes no value
    return [
        part
        for name, value in options.items()
        if value is not None and name not in (*but, switch)
        for part in (f"--{name.replace('_', '-')}", str(value))
    ] + [OPEN_VOCABULARY.flag] * (bool(options.get(switch)) and switch not in but)


def _reading_flags(project: Project) -> list[str]:
    reading = project.reading
    pairs = [("--labels", reading.labels), ("--aliases", reading.aliases)]
    chosen = [part for flag, file in pairs if file for part in (flag, str(file))]
    chosen += [part for name in reading.sources or () for part in ("--source", name)]
    chosen += ["--encoding", reading.encoding] if reading.encoding else []
    chosen += [part for pattern in reading.exclude for part in ("--exclude", pattern)]
    return chosen + ["--folder-keywords"] * reading.folder_keywords
