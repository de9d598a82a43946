"""Gathering what each kind of output needs, for the window, the commands and Python alike."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import TypeVar

from nmfexplorer.annotation.suggestions.prediction import probability
from nmfexplorer.collection.exclusion import Exclusion
from nmfexplorer.collection.model import Photo
from nmfexplorer.discovery.identity import BasisTracker
from nmfexplorer.discovery.members import without_copies
from nmfexplorer.discovery.settings import DEFAULT_TOP
from nmfexplorer.export.bases import check_discovery_folder, write_discovery, write_montages
from nmfexplorer.export.exiftool import EXIFTOOL
from nmfexplorer.export.formats import (
    EXPORT_OPTIONS,
    FORMATS,
    ExportInput,
    ExportJob,
    ExportRequest,
)
from nmfexplorer.export.model import (
    FileChange,
    NamedBases,
    PhotoKeywords,
    Written,
    accept_suggestions,
)
from nmfexplorer.export.tables import check_predictions, write_predictions
from nmfexplorer.export.transfer import Transfer
from nmfexplorer.keywords.keyword import is_within
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.files.saver import save_merge_bases
from nmfexplorer.session.keywords import keyword_edits
from nmfexplorer.session.keywords.annotation import Predicted
from nmfexplorer.session.results import Results
from nmfexplorer.session.session import Session

Word = TypeVar("Word", bound=str)

FOR_LIGHTROOM = EXIFTOOL.name
RUN_COMMAND = (
    "To write the keywords into your originals, run this before you change them in another "
    "program. ExifTool keeps each old file as NAME_original."
)

_SETTINGS = "export"  # among the project's findings
_CONFLICTS_NAMED = 10
_MANY_FILES = 10
_LOSSES_NAMED = 3
_KEYWORDS_INSIDE = (".jpg", ".jpeg", ".jpe", ".jfif", ".tif", ".tiff", ".png", ".dng")


def check_export(results: Results, request: ExportRequest) -> Path:
    """Refuse a destination without writing anything. Returns the file or folder to be written."""
    request.check(results.guard, results.level_settings.discovery.rank)
    if (reason := results.project.missing_labels) and ExportInput.KEYWORDS in FORMATS[
        request.format
    ].needs:
        raise InputError(
            f"Keywords cannot be exported while one of their sources is missing. {reason} Bring it "
            "back, or choose other sources."
        )
    return request.target()


def export_now(
    session: Session,
    request: ExportRequest,
    progress: Progress,
    announce: Callable[[str], None] | None = None,
    numbered_by_weight: bool = False,
) -> Written:
    """Export for a script, which is warned of conflicts as it cannot be asked.

    `announce` is told first if many files will lose keywords, and may raise to stop the export.
    """
    session.catch_up()
    job = prepare_export(session.results, request, progress)
    if job.bases and numbered_by_weight:
        job = replace(job, bases=job.bases.numbered_by_weight())
    if not request.dry_run and (notice := loss_notice(job)):
        (announce or progress.warn)(notice)
    save = partial(save_merge_bases, session)
    keep_results(session, job, save, progress.warn)
    try:
        written = write(job, progress)
    finally:
        keep_results(session, job, save, progress.warn)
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
    if not kind.merges:
        return text
    changed = len({each.path for each in written.changes})
    return f"{text} ({changed:,} with changes)"


def remember_settings(session: Session, request: ExportRequest) -> None:
    """Keep an export's settings in the project, for the next one in that format."""

    def settings(each: ExportRequest) -> dict[str, object]:
        root, out = session.collection.root, each.destination
        out = out.relative_to(root) if out.is_relative_to(root) else out  # to move with the photos
        return {"out": str(out), **{name: getattr(each, name) for name in EXPORT_OPTIONS}}

    earlier = [each for each in remembered(session).values() if each.format != request.format]
    session.keep_finding(_SETTINGS, {each.format: settings(each) for each in (*earlier, request)})


def remembered(session: Session) -> dict[str, ExportRequest]:
    """Return the last settings for each format that was used, the latest last."""
    found, stored = {}, session.project.findings.get(_SETTINGS)
    for name, settings in stored.items() if isinstance(stored, dict) else ():
        with suppress(InputError, KeyError, TypeError, ValueError):  # from another version
            options = dict(settings)
            out = session.collection.root / options.pop("out")
            found[name] = ExportRequest.of(name, out, options)
    return found


def matching(session: Session, patterns: Sequence[str]) -> frozenset[str]:
    """Return the paths of the photos that fit a glob pattern, or lie in a folder that does."""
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
    """Return a warning if the request is for sidecars that Lightroom ignores, or else ""."""
    chosen = (each for each in photos if request.only is None or each.path in request.only)
    count = sum(each.path.lower().endswith(_KEYWORDS_INSIDE) for each in chosen)
    if not FORMATS[request.format].sidecars or not count:
        return ""
    return (
        f"Lightroom ignores the sidecars of JPEG, TIFF, PNG and DNG files: that is {count:,} of "
        "these photos."
    )


def darktable_notice(request: ExportRequest, photos: Sequence[Photo]) -> str:
    """Return a warning if darktable may write over the requested sidecars, or else ""."""
    chosen = (each for each in photos if request.only is None or each.path in request.only)
    known = any(snapshot.darktable for each in chosen for snapshot in each.snapshots.values())
    if not FORMATS[request.format].sidecars or not known:
        return ""
    return (
        "darktable writes over sidecars without reading them, unless “look for updated XMP files "
        "on startup” is on in its preferences."
    )


def prepare_export(results: Results, request: ExportRequest, progress: Progress) -> ExportJob:
    """Gather what an export needs, and compare the keywords with the files. It writes nothing."""
    kind, collection = FORMATS[request.format], results.workspace.collection
    target = check_export(results, request)
    job = ExportJob(request, results.guard, collection, progress)
    if request.dry_run and not kind.merges:
        return job
    if ExportInput.KEYWORDS in kind.needs:
        job = replace(job, rows=_rows(results, request, progress))
    if ExportInput.BASES in kind.needs:
        tracker = results.bases.tracked()(progress)
        bases = named_bases(results, tracker, None, progress, public=True)
        if ExportInput.MEMBERS in kind.needs:
            bases = replace(bases, members=results.bases.members(tracker.discovery)(progress))
        job = replace(job, bases=bases)
        if ExportInput.MATRIX in kind.needs:
            job = replace(job, V=results.bases.matrix(tracker.discovery)(progress))
    if kind.destination:
        destination = kind.destination(target, collection.root)
        transfer = Transfer(results.project, collection, destination, request.winner)
        job = replace(job, transfer=transfer)
        if kind.check_photos:
            kind.check_photos(job)
        transfer.compare(job.rows, progress)
    return job


def write(job: ExportJob, progress: Progress) -> Written:
    """Write a prepared export, or in a dry run say what that would do."""
    request, kind = job.request, FORMATS[job.request.format]
    if request.dry_run and not kind.merges:
        count, target = len(request.only or job.collection.photos), request.target()
        return Written(count, changes=(FileChange("", target, (), (), not target.exists()),))
    return kind.write(replace(job, progress=progress))


def dry_run(results: Results, request: ExportRequest, progress: Progress) -> Written:
    return write(prepare_export(results, replace(request, dry_run=True), progress), progress)


def keep_results(
    session: Session, job: ExportJob, save: Callable[[], object], warn: Callable[[str], None]
) -> None:
    """Keep what an export has found and done so far, and `save` that in the project's file."""
    if job.transfer and not job.request.dry_run:
        outcome = job.transfer.collect()
        session.keep_export(outcome)
        try:
            if outcome.tags or outcome.bases:
                save()
        except InputError as error:
            warn(f"The project has no record of this export. {error}")


def loss_notice(job: ExportJob) -> str:
    """Return a warning if a prepared export will take keywords from many files, or else ""."""
    transfer = job.transfer
    if not transfer or transfer.losing < _MANY_FILES:
        return ""
    commonest = transfer.losses.most_common(_LOSSES_NAMED)
    words = ", ".join(f"“{word}” from {count:,}" for word, count in commonest)
    if others := len(transfer.losses) - len(commonest):
        words += f", and {others:,} more"
    return f"This export removes keywords from the files of {transfer.losing:,} photos: {words}."


def put_back_removed(session: Session, request: ExportRequest) -> None:
    """Put back in the project the keywords that the last such export removed."""
    kind, before = FORMATS[request.format], session.history
    if kind.destination:
        keyword_edits.take_back_export(
            session, kind.destination(request.target(), session.collection.root).name
        )
    if session.history is before:
        raise InputError(
            f"The project knows of no keyword that the last export to {request.target()} removed."
        )


def export_discovery(
    results: Results,
    folder: Path,
    top: int,
    words: tuple[str, ...] | None,
    progress: Progress,
    chosen: Sequence[int] | None = None,
) -> tuple[BasisTracker, NamedBases]:
    """Find the bases, and write their `top` segments and the `chosen` montages, or all of them.

    `words` are to name the bases.
    """
    check_discovery_folder(results.guard, folder, results.level_settings.discovery.rank)
    tracker = results.bases.tracked()(progress)
    ranking = results.bases.ranking(tracker.discovery, top)(progress)
    members = results.bases.members(tracker.discovery)(progress)
    if top != DEFAULT_TOP and any(ranking):
        copies = results.workspace.copies(progress)
        pairs = zip(members, ranking, strict=True)
        members = tuple(replace(each, best=without_copies(best, copies)) for each, best in pairs)
    bases = named_bases(results, tracker, words, progress, public=True)
    bases = replace(bases, ranking=ranking, members=members)
    write_discovery(
        results.guard, folder, results.workspace.collection.photos, bases, progress, chosen
    )
    return tracker, bases


def export_montages(
    results: Results, tracker: BasisTracker, folder: Path, chosen: Sequence[int], progress: Progress
) -> int:
    """Write the montages of some bases, and return their number."""
    bases = named_bases(results, tracker, None, progress, public=True)
    bases = replace(bases, members=results.bases.members(tracker.discovery)(progress))
    photos = results.workspace.collection.photos
    return len(write_montages(results.guard, folder, photos, bases, progress, chosen))


def check_table(results: Results, out: Path) -> Path:
    """Refuse a destination for predictions. Returns the file to be written."""
    return check_predictions(results.guard, out)


def export_predictions(results: Results, file: Path, predicted: Predicted) -> None:
    rows = [
        PhotoKeywords(photo, suggested=tuple((word, probability(c)) for word, c in words))
        for photo, words in predicted
    ]
    write_predictions(results.guard, file, _public(results, rows))


def _rows(results: Results, request: ExportRequest, progress: Progress) -> list[PhotoKeywords]:
    photos, labelling = results.photos()(progress), results.project.edits.labelling
    has_room = (
        ExportInput.SUGGESTIONS in FORMATS[request.format].needs or request.accept is not None
    )
    scope = request.suggestions if has_room else "none"
    wanted = [scope == "all" or (scope == "untagged" and not photo.keywords) for photo in photos]
    found = (
        results.keywords.suggestions(tagged_too=scope == "all")(progress) if any(wanted) else None
    )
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
    if not FORMATS[request.format].merges:  # those also take private keywords out of the files
        rows = _public(results, rows)
    if request.accept is None:
        return rows
    if found and found.unlearnt and request.accept > 0:
        progress.warn(
            "A word that no photo has yet has no confidence, so it is not written as a keyword. "
            "Confirm it on a few photos first."
        )
    return accept_suggestions(rows, request.accept)


def _public(results: Results, rows: list[PhotoKeywords]) -> list[PhotoKeywords]:
    """Return the rows without the keywords that are never to be exported."""
    if not (private := results.project.edits.labelling.never_exported):
        return rows

    def allowed(words: Iterable[Word]) -> tuple[Word, ...]:
        return tuple(word for word in words if not is_within(word, private))

    return [
        replace(
            row,
            photo=replace(row.photo, keywords=allowed(row.photo.keywords)),
            confirmed=allowed(row.confirmed),
            suggested=tuple(each for each in row.suggested if not is_within(each[0], private)),
            rejected=allowed(row.rejected),
        )
        for row in rows
    ]


def named_bases(
    results: Results,
    tracker: BasisTracker,
    words: tuple[str, ...] | None,
    progress: Progress,
    public: bool = False,
) -> NamedBases:
    """Return the bases with their names. If `public`, none is named by a private keyword."""
    edits, labelling = results.project.edits, results.project.edits.labelling
    if public and (private := labelling.never_exported):
        barred = replace(labelling, never_suggested=labelling.never_suggested + private)
        names = {each: name for each, name in edits.names.items() if not is_within(name, private)}
        edits = replace(edits, labelling=barred, names=names)
        results = replace(results, project=replace(results.project, edits=edits))
    hidden = frozenset(b for b, each in enumerate(tracker.identities) if each in edits.hidden)
    found = tracker.discovery
    suggested = results.bases.suggested_names(found, words)(progress)
    own = tracker.names(edits.names)
    return NamedBases(found.bases, found.ranking, own, suggested, tracker.numbers, hidden)
