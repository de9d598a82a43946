"""Gathering what each kind of output needs, for the window, the commands and Python alike."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath

from nmfexplorer.annotation.suggestions.prediction import probability
from nmfexplorer.collection.exclusion import Exclusion
from nmfexplorer.collection.model import Photo
from nmfexplorer.export.bases import check_discovery_folder, write_discovery
from nmfexplorer.export.exiftool import EXIFTOOL
from nmfexplorer.export.formats import EXPORT_OPTIONS, FORMATS, ExportJob, ExportRequest, Need
from nmfexplorer.export.merge import Merge
from nmfexplorer.export.model import (
    FileChange,
    NamedBases,
    PhotoKeywords,
    Written,
    accept_suggestions,
)
from nmfexplorer.export.tables import check_predictions, write_predictions
from nmfexplorer.project.journal import Journal
from nmfexplorer.project.tracking import BasisTracker
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.annotating import Predicted
from nmfexplorer.session.discovering import discoverer
from nmfexplorer.session.results import Results
from nmfexplorer.session.session import Session

FOR_LIGHTROOM = EXIFTOOL.name
RUN_COMMAND = (
    "To write the keywords into your originals, run this before you change them in another "
    "program. ExifTool keeps each old file as NAME_original."
)

_SETTINGS = "export"  # among the project's findings
_CONFLICTS_NAMED = 10
_KEYWORDS_INSIDE = (".jpg", ".jpeg", ".jpe", ".jfif", ".tif", ".tiff", ".png", ".dng")


def check_export(results: Results, request: ExportRequest) -> Path:
    """Refuse a destination without writing anything. Returns the file or folder to be written."""
    request.check(results.guard, results.settings.discovery.rank)
    return request.target()


def export_now(session: Session, request: ExportRequest, progress: Progress) -> Written:
    """For a script. It is warned of conflicts, as it cannot be asked."""
    journal = session.new_journal()
    try:
        written = export(session.results, request, journal, progress)
    finally:
        session.take_journal(journal)
    undecided = [each for each in written.conflicts if not each.winner]
    for each in undecided[:_CONFLICTS_NAMED]:
        progress.warn(
            f"Conflict in {each.path}: you {each.here}, but another program {each.there}."
        )
    if undecided:
        progress.warn(
            f"In {len(undecided):,} conflict{'s' * (len(undecided) > 1)}, the keyword stays as the "
            "file has it. To decide, export with --conflicts project or --conflicts file."
        )
    return written


def summary(request: ExportRequest, written: Written) -> str:
    kind = FORMATS[request.format]
    verb = "Nothing was written. Would export" if request.dry_run else "Exported"
    unit = re.sub("ies$", "y", kind.unit).removesuffix("s") if written.count == 1 else kind.unit
    text = f"{verb} {written.count:,} {unit} to {request.target()}"
    if Need.MERGE not in kind.needs:
        return text
    changed = len({each.path for each in written.changes})
    return f"{text} ({changed:,} with changes)"


def remember(session: Session, request: ExportRequest) -> None:
    """Keep an export's settings in the project, for the next one in that format."""

    def settings(each: ExportRequest) -> dict[str, object]:
        root, out = session.collection.root, each.destination
        out = out.relative_to(root) if out.is_relative_to(root) else out  # to move with the photos
        return {"out": str(out), **{name: getattr(each, name) for name in EXPORT_OPTIONS}}

    earlier = [each for each in remembered(session).values() if each.format != request.format]
    session.keep_finding(_SETTINGS, {each.format: settings(each) for each in (*earlier, request)})


def remembered(session: Session) -> dict[str, ExportRequest]:
    """The last settings for each format that was used, the latest last."""
    found, stored = {}, session.project.findings.get(_SETTINGS)
    for name, settings in stored.items() if isinstance(stored, dict) else ():
        with suppress(InputError, KeyError, TypeError, ValueError):  # from another version
            options = dict(settings)
            out = session.collection.root / options.pop("out")
            found[name] = ExportRequest.of(name, out, options)
    return found


def matching(session: Session, patterns: Sequence[str]) -> frozenset[str]:
    """The paths of the photos that fit, or lie in a folder that fits, any of the glob patterns."""
    globs = Exclusion(patterns, session.collection.root)
    found = frozenset(
        photo.path
        for photo in session.photos
        for place in (photo.path, *PurePosixPath(photo.path).parents[:-1])
        if globs.matches(str(place))
    )
    if globs.unused or not found:
        raise InputError(f"No photo fits --only {next(iter(globs.unused), '')!r}.")
    return found


def lightroom_notice(request: ExportRequest, photos: Sequence[Photo]) -> str:
    """Empty unless the request is for sidecars that Lightroom would not read."""
    chosen = (each for each in photos if request.only is None or each.path in request.only)
    count = sum(each.path.lower().endswith(_KEYWORDS_INSIDE) for each in chosen)
    if not FORMATS[request.format].sidecars or not count:
        return ""
    return (
        f"Lightroom ignores the sidecars of JPEG, TIFF, PNG and DNG files: that is {count:,} of "
        "these photos."
    )


def darktable_notice(request: ExportRequest, photos: Sequence[Photo]) -> str:
    """Empty unless the request is for sidecars that darktable may write over."""
    chosen = (each for each in photos if request.only is None or each.path in request.only)
    known = any(snapshot.darktable for each in chosen for snapshot in each.snapshots.values())
    if not FORMATS[request.format].sidecars or not known:
        return ""
    return (
        "darktable writes over sidecars without reading them, unless “look for updated XMP files "
        "on startup” is on in its preferences."
    )


def export(
    results: Results, request: ExportRequest, journal: Journal, progress: Progress
) -> Written:
    kind, collection = FORMATS[request.format], results.workspace.collection
    target = check_export(results, request)
    if request.dry_run and Need.MERGE not in kind.needs:
        count = len(collection.photos if request.only is None else request.only)
        return Written(count, changes=(FileChange("", target, (), (), not target.exists()),))
    rows = _rows(results, request, progress) if Need.KEYWORDS in kind.needs else []
    bases = None
    if Need.BASES in kind.needs:
        bases = named_bases(results, results.bases()(progress), None, progress)
    V = None
    if bases and Need.MATRIX in kind.needs:
        finder = discoverer(results.workspace, results.settings.features, progress)
        V = finder.matrix(bases.fit, progress)
    merge = Merge(results.project, collection, journal, progress, request.winner, request.dry_run)
    job = ExportJob(request, results.guard, collection, progress, merge, rows, bases, V)
    return kind.write(job)


def export_discovery(
    results: Results, folder: Path, top: int, words: tuple[str, ...] | None, progress: Progress
) -> tuple[BasisTracker, NamedBases]:
    """Find the bases, and write their montages and `top` segments. `words` are to name them."""
    check_discovery_folder(results.guard, folder, results.settings.discovery.rank)
    tracker = results.bases()(progress)
    ranking = results.ranking(tracker.discovery, top)(progress)
    bases = replace(named_bases(results, tracker, words, progress), ranking=ranking)
    write_discovery(results.guard, folder, results.workspace.collection.photos, bases, progress)
    return tracker, bases


def check_table(results: Results, out: Path) -> Path:
    """Refuse a destination for predictions. Returns the file to be written."""
    return check_predictions(results.guard, out)


def export_predictions(results: Results, file: Path, predicted: Predicted) -> None:
    rows = [
        PhotoKeywords(photo, suggested=tuple((word, probability(c)) for word, c in words))
        for photo, words in predicted
    ]
    write_predictions(results.guard, file, rows)


def _rows(results: Results, request: ExportRequest, progress: Progress) -> list[PhotoKeywords]:
    photos, labelling = results.photos()(progress), results.project.edits.labelling
    has_room = Need.SUGGESTIONS in FORMATS[request.format].needs or request.accept is not None
    scope = request.suggestions if has_room else "none"
    wanted = [scope == "all" or (scope == "untagged" and not photo.keywords) for photo in photos]
    found = results.suggestions(tagged_too=scope == "all")(progress) if any(wanted) else None
    rows = [
        PhotoKeywords(
            photo,
            photo.keywords,
            found.of(position, photo, answer, guess=True) if found and wanted[position] else (),
            answer.rejected,
        )
        for position, photo in enumerate(photos)
        if request.only is None or photo.path in request.only
        for answer in [labelling.answer(photo)]
    ]
    if request.accept is None:
        return rows
    if found and found.unlearnt and request.accept > 0:
        progress.warn(
            "A word that no photo has yet has no confidence, so it is not written as a keyword. "
            "Confirm it on a few photos first."
        )
    return accept_suggestions(rows, request.accept)


def named_bases(
    results: Results, tracker: BasisTracker, words: tuple[str, ...] | None, progress: Progress
) -> NamedBases:
    edits = results.project.edits
    hidden = frozenset(b for b, each in enumerate(tracker.identities) if each in edits.hidden)
    found = tracker.discovery
    suggested = results.suggested_names(found, words)(progress)
    return NamedBases(found.bases, found.ranking, tracker.names(edits.names), suggested, hidden)
