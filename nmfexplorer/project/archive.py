"""A `.nmfx` file → a project. Only what the user made is essential; the rest may be left out."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter

from nmfexplorer.collection.model import ReadOptions
from nmfexplorer.discovery.identity import BasisTracker, KnownBases
from nmfexplorer.discovery.tree import TreeLevel
from nmfexplorer.keywords.keyword import Keyword, distinct
from nmfexplorer.keywords.renaming import Renamed
from nmfexplorer.project import fits, level_fits, schema, snapshots, version_2
from nmfexplorer.project.edits import Edits, Labelling
from nmfexplorer.project.history import History
from nmfexplorer.project.history_lines import decode_history
from nmfexplorer.project.model import Project
from nmfexplorer.project.pictures import PictureIndex
from nmfexplorer.project.recovery import part_of, recover, title_of
from nmfexplorer.project.results import Run
from nmfexplorer.project.schema import Manifest
from nmfexplorer.project.settings import Settings
from nmfexplorer.project.tag_log import TagLog
from nmfexplorer.project.unknown import AsRead, Unknown
from nmfexplorer.project.writing import encode_parts, project_document
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.sync.base import MergeBases
from nmfexplorer.sync.encoding import MALFORMED, decode_merge_bases

Index = TypeVar("Index", bound=schema.Document)
Part = TypeVar("Part")


def read_project(path: Path) -> tuple[Project, Manifest]:
    """Read a project of any version, without changing its file.

    `Project.notices` says what was damaged or could not be used. Raises `InputError` if the
    user's own work is neither in the file nor in a backup, or the file is of a newer version.
    """
    manifest, members, notices = recover(path)
    parts = _Parts(members, notices)
    log = TagLog()
    try:
        is_earlier = version_2.is_earlier(members)
        version_2.migrate(members, manifest)
        found = json.loads(members.pop("project.json"))
        document = schema.ProjectDocument.model_validate(found)
        labelling = Labelling(
            log.decode(members.pop("answers.jsonl")),
            tuple(Renamed(at, Keyword(old), distinct(new)) for at, old, new in document.renamed),
            distinct(document.word_list),
            document.everyday_words,
            distinct(document.never_suggested),
            distinct(document.never_exported),
        )
        anchors = {key: snapshots.decode_snapshot(each) for key, each in document.anchors.items()}
        steering = tuple(map(snapshots.decode_steered, document.steering))
        levels = {key: snapshots.decode_tree_level(each) for key, each in document.levels.items()}
    except MALFORMED as error:
        raise InputError(
            f"{path} is damaged or is not a project ({error}). Open a backup, or open the "
            "folder of photos instead. The file has not been changed."
        ) from error
    tracker = parts.indexed("bases", schema.BasesDocument, fits.decode_bases)
    known = parts.indexed("traces", schema.KnownBasesDocument, fits.decode_known_bases)
    if tracker:
        tracker = replace(tracker, known=_completed(known or KnownBases(), tracker))
    training = parts.indexed("training", schema.TrainingDocument, fits.decode_training)
    pictures = parts.indexed("pictures", schema.PicturesDocument, fits.decode_pictures)
    runs = tuple((raw, _run(raw)) for raw in parts.plain("runs.json", list[Any]) or ())
    project = Project(
        folder=manifest.folder,
        landmarks=manifest.landmarks,
        reading=_reading(document.reading, manifest.folder),
        settings=_settings(document.settings, notices),
        edits=Edits(
            labelling,
            document.names,
            frozenset(document.hidden),
            anchors,
            steering,
            frozenset(document.checked_keywords),
            levels,
        ),
        pictures=pictures or PictureIndex(),
        history=parts.lines("history.jsonl", decode_history) or History(),
        merge_bases=parts.lines("files.jsonl", decode_merge_bases) or MergeBases(),
        tracker=tracker,
        level_fits=parts.levels(tracker, levels),
        lost_bases=None if tracker else known,
        training=training,
        outgrown=document.outgrown and bool(tracker or training),
        flat_names=document.flat_names,
        runs=tuple(run for _, run in runs if run),
        cells=parts.plain("cells.json", dict[str, tuple[float, ...]]) or {},
        findings=parts.plain("findings.json", dict[str, Any]) or {},
        outdated=manifest.version < schema.VERSION,
        saves=manifest.all_saves,
        tag_log=log,
    )
    unknown = Unknown(
        keys={**parts.unknown_keys, "manifest": manifest.model_extra or {}},
        document=AsRead(found | {"outgrown": project.outgrown}, project_document(project)),
        runs=runs,
        parts=parts.unreadable,
        labelling=labelling,
    )
    project = replace(project, id=manifest.id or manifest.revision or project.id, unknown=unknown)
    ours = encode_parts(project)
    if is_earlier:
        project = version_2.renumbered(project)
    others = {
        name: data
        for name, data in members.items()
        if name not in ours and part_of(name) != level_fits.PART
    }
    return replace(
        project, unknown=replace(unknown, members=others), notices=tuple(notices)
    ), manifest


class _Parts:
    """Decodes the parts that a project can do without, and notes those that it cannot."""

    def __init__(self, members: Mapping[str, bytes], notices: list[str]) -> None:
        self._members = members
        self._notices = notices
        self.unknown_keys: dict[str, Mapping[str, Any]] = {}
        self.unreadable: dict[str, Mapping[str, bytes]] = {}

    def indexed(
        self, part: str, model: type[Index], decode: Callable[[Index, Mapping[str, bytes]], Part]
    ) -> Part | None:
        members = {name: data for name, data in self._members.items() if part_of(name) == part}
        if not members:
            return None
        try:
            index = model.decode(members[f"{part}/index.json"])
            self.unknown_keys[part] = index.model_extra or {}
            return decode(index, members)
        except Exception as error:  # pydantic, NumPy and SciPy each have many ways to refuse
            self.unreadable[part] = members
            self._note(part, error)
            return None

    def levels(
        self, top: BasisTracker | None, levels: Mapping[int, TreeLevel]
    ) -> dict[int, BasisTracker]:
        try:
            return level_fits.decode_levels(self._members, top, levels)
        except Exception as error:  # as in `indexed`
            self._note(level_fits.PART, error)
            return {}

    def plain(self, member: str, kind: type[Part]) -> Part | None:
        try:
            written = json.loads(self._members.get(member, b"null"))
            return None if written is None else TypeAdapter(kind).validate_python(written)
        except (ValueError, RecursionError) as error:
            self._note(member, error)
            return None

    def lines(self, member: str, decode: Callable[[bytes], Part]) -> Part | None:
        try:
            return decode(self._members[member]) if member in self._members else None
        except MALFORMED as error:
            self._note(member, error)
            return None

    def _note(self, part: str, error: Exception) -> None:
        cause = str(error).partition("\n")[0]
        self._notices.append(
            f"Set aside until it is computed again, since it is damaged or cannot be used here: "
            f"{title_of(part)}. {cause}"
        )


def _completed(known: KnownBases, tracker: BasisTracker) -> KnownBases:
    """Fill in from the fit what was damaged, or what an earlier format did not keep."""
    with_columns = {identity for identity, each in known.pairs if len(each.column)}
    lacking = (pair for pair in tracker.snapshots.items() if pair[0] not in with_columns)
    return KnownBases.of([*known.pairs, *lacking])


def _reading(reading: schema.Reading, folder: Path) -> ReadOptions:
    values = {field.name: getattr(reading, field.name) for field in fields(ReadOptions)}
    files = {name: values[name] and folder / values[name] for name in ("labels", "aliases")}
    return ReadOptions(**values | files)


def _settings(written: Mapping[str, Any], notices: list[str]) -> Settings:
    """Read the settings, with the default in place of each value that is refused."""
    with suppress(InputError, TypeError):
        return Settings(**written)
    settings, refused = Settings(), []
    for section, values in written.items():
        for name, value in values.items() if isinstance(values, dict) else [(section, values)]:
            try:
                changed = getattr(settings, section).using(**{name: value})
                settings = settings.using(**{section: changed})
            except (AttributeError, InputError, TypeError):
                refused.append(f"{name} = {value!r}")
    notices.append(f"Settings that this version cannot use are kept aside: {', '.join(refused)}.")
    return settings


def _run(written: Any) -> Run | None:
    with suppress(InputError, TypeError, ValueError):
        run = schema.RunDocument.model_validate(written)
        return Run(Settings(**run.settings), run.time, run.scores, run.keywords)
    return None
