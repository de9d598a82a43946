"""The projects opened lately. Light enough to read before the window is up."""

import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.files import reachable, replacing
from nmfexplorer.runtime.paths import data_folder

SUFFIX = ".nmfx"


@dataclass(frozen=True)
class Recent:
    project: Path
    folder: Path

    @property
    def title(self) -> str:
        return self.folder.name if self.project.parent == own_folder() else self.project.stem


def own_folder() -> Path:
    """Return the folder where projects are kept until the user chooses Save As."""
    return data_folder().resolve() / "projects"


def recent_projects() -> list[Recent]:
    """Return the recent projects whose files still exist, the latest first."""
    return [entry for entry in _listed() if reachable(entry.project)]


def add_recent(project: Path, folder: Path) -> None:
    entries = [Recent(project, folder), *(each for each in _listed() if each.project != project)]
    written = json.dumps([[str(entry.project), str(entry.folder)] for entry in entries], indent=1)
    with suppress(InputError), replacing(data_folder() / "recent.json") as stream:
        stream.write(written.encode())


def _listed() -> list[Recent]:
    try:
        written = json.loads((data_folder() / "recent.json").read_bytes())
        return [Recent(Path(project), Path(folder)) for project, folder in written]
    except (OSError, ValueError, TypeError):
        return []
