"""The command that gives the same result as some settings do in the window."""

import os
import shlex
import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path

from nmfexplorer.project.model import Project
from nmfexplorer.project.settings import DECISION, Settings

TERMS = ("features", "terms", "weighting", "seed")
FIT = ("rank", "sparseness", "sparseness_h", "solver")


def flags(settings: Settings, names: Iterable[str]) -> list[str]:
    """Defaults are spelt out too, so that the command means the same in a later version."""
    values = {name: getattr(settings, name) for name in names}
    return [
        part
        for name, value in values.items()
        if value is not None
        for part in (
            "--method" if name == "discovery" else f"--{name.replace('_', '-')}",
            str(value),
        )
    ]


def discovery_flags(settings: Settings) -> list[str]:
    return flags(settings, ["discovery", *TERMS, *FIT, "segmentations"])


def annotation_flags(settings: Settings) -> list[str]:
    always = ["method", "features", "terms", "seed", "min_count", *DECISION]
    return flags(settings, dict.fromkeys([*always, *settings.read_by_method()]))


def command_line(project: Project, file: Path, command: Sequence[str], options: list[str]) -> str:
    """On the folder if that is enough; on the project `file` if the result needs what it holds."""
    needs_project = project.edits.labelling or project.outgrown
    source = [str(file)] if needs_project else [str(project.folder), *_reading_flags(project)]
    words = ["nmfexplorer", *command, *source, *options]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def _reading_flags(project: Project) -> list[str]:
    reading = project.reading
    pairs = [("--labels", reading.labels), ("--aliases", reading.aliases)]
    chosen = [part for flag, file in pairs if file for part in (flag, str(file))]
    chosen += [part for name in reading.sources or () for part in ("--source", name)]
    return chosen + ["--folder-keywords"] * reading.folder_keywords
