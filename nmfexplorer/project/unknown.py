"""What a project file holds that this version cannot use, to be written back as it was."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from nmfexplorer.project.edits import Labelling
from nmfexplorer.project.results import Run


@dataclass(frozen=True)
class AsRead:
    """A JSON value as it was read, and as we would have written what we understood of it."""

    found: Any = None
    understood: Any = None

    def updated(self, current: Any) -> Any:
        """Return what was found, with the changes that lead from `understood` to `current`."""
        if current == self.understood:
            return self.found
        if not all(isinstance(each, dict) for each in (self.found, self.understood, current)):
            return current
        merged = {key: value for key, value in self.found.items() if key not in self.understood}
        for key, value in current.items():
            if key in self.found and key in self.understood:
                value = AsRead(self.found[key], self.understood[key]).updated(value)
            elif key in self.understood and value == self.understood[key]:
                continue  # a default that the file never had
            merged[key] = value
        return merged


@dataclass(frozen=True, eq=False)
class Unknown:
    members: Mapping[str, bytes] = field(default_factory=dict)
    keys: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # of each part's index
    document: AsRead = AsRead()  # `project.json`
    #: Each run as it was read, and as a `Run` if it could be understood.
    runs: tuple[tuple[Any, Run | None], ...] = ()
    #: The members of parts that are whole but unreadable, kept until the part is computed anew.
    parts: Mapping[str, Mapping[str, bytes]] = field(default_factory=dict)
    labelling: Labelling | None = None  # that an unreadable training set is true of
