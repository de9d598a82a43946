"""Where the backups of a project are, when the next is due, and which are kept."""

from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from nmfexplorer.project.recent import SUFFIX
from nmfexplorer.runtime.cache import fingerprint
from nmfexplorer.runtime.paths import data_folder

_TIME = "%Y-%m-%d %H.%M.%S"
_INTERVAL = timedelta(minutes=5)
_LATEST_KEPT = 3
#: The last backup of each of so many hours, days and months is kept too.
_PERIODS_KEPT = {"%Y%m%d%H": 3, "%Y%m%d": 3, "%Y%m": 2}


class Backup(NamedTuple):
    number: int  # orders them even if the clock is put back
    time: datetime
    path: Path


def backups_of(project: Path) -> list[Backup]:
    """Latest first."""
    found: list[Backup] = []
    with suppress(OSError):
        found += filter(None, map(_backup_at, _folder(project).iterdir()))
    return sorted(found, reverse=True)


def is_backup(path: Path) -> bool:
    return path.parent.parent == _root() and _backup_at(path) is not None


def is_due(project: Path, now: datetime) -> bool:
    return all(abs(now - backup.time) >= _INTERVAL for backup in backups_of(project)[:1])


def next_backup(project: Path, now: datetime) -> Path:
    number = max((backup.number for backup in backups_of(project)), default=0) + 1
    return _folder(project) / f"{number} {now:{_TIME}}{SUFFIX}"


def prune(project: Path) -> None:
    backups = backups_of(project)
    kept = set(backups[:_LATEST_KEPT])
    for period, count in _PERIODS_KEPT.items():
        last = {backup.time.strftime(period): backup for backup in reversed(backups)}
        kept.update(sorted(last.values())[-count:])
    for backup in set(backups) - kept:
        with suppress(OSError):
            backup.path.unlink()


def _root() -> Path:
    return data_folder().resolve() / "backups"


def _folder(project: Path) -> Path:
    project = project.resolve()
    return _root() / f"{project.stem[:40]}-{fingerprint(str(project))[:8]}"


def _backup_at(path: Path) -> Backup | None:
    number, _, time = path.name.partition(" ")
    try:
        return Backup(int(number), datetime.strptime(time, _TIME + SUFFIX), path)
    except ValueError:
        return None
