from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from nmfexplorer.cli import console, options
from nmfexplorer.cli.invocation import Invocation, Output, SaveAs, Source, command
from nmfexplorer.cli.levels import LevelChoice, open_level
from nmfexplorer.discovery.identity import BasisTracker
from nmfexplorer.discovery.result import Discovery
from nmfexplorer.discovery.settings import DEFAULT_TOP
from nmfexplorer.export.model import NamedBases
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.bases import basis_names
from nmfexplorer.session.files import exports, outline_export
from nmfexplorer.session.files.saver import check_new_project
from nmfexplorer.session.session import Session

_TRY_COLOUR = (
    "The models do not know pictures like these. For stains, scans and maps, try --features colour."
)
_ODDEST_LISTED = 10
_BEST_BASIS = "Each class is scored by its best basis, a choice that uses the ground truth."


@command(*options.READING, *options.for_settings("features", "discovery"), task="discovery")
def run(
    call: Invocation,
    path: Source,
    out: Annotated[Path, typer.Option(metavar="DIR", help="For the montages and segments.json.")],
    top: Annotated[int, typer.Option(min=1, help="Segments for each basis.")] = DEFAULT_TOP,
    names: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Names to suggest for the bases, one a line; needs the siglip2 features.  "
            "[default: the collection's keywords and a built-in list]",
        ),
    ] = None,
    label_maps: Annotated[
        bool,
        typer.Option(
            "--label-maps",
            help="Also write DIR/maps/PHOTO.png for every photo: each pixel's basis number, or 0.",
        ),
    ] = False,
    unexplained: Annotated[
        bool,
        typer.Option(
            "--unexplained",
            help="Also give, for every photo, the share of it that the bases do not explain.",
        ),
    ] = False,
    outlines: Annotated[
        str | None,
        typer.Option(
            metavar="coco|yolo",
            help="Also write every segment in every photo, to start a training set.",
        ),
    ] = None,
    bases: Annotated[
        list[str] | None,
        typer.Option(
            metavar="LIST",
            help="The bases to outline, or without --outlines those to draw montages of, by "
            "number or name, as 3,7,sky.  [default: all not hidden]",
        ),
    ] = None,
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="GLOB", help="Fit on these photos or folders alone. Repeatable."),
    ] = None,
    inside: Annotated[
        list[str] | None,
        typer.Option(
            metavar="BASIS",
            help="Find the bases within this one, given by its number or name. --rank is then "
            "theirs. Repeat it to go deeper.",
        ),
    ] = None,
    openings: Annotated[
        list[str] | None,
        typer.Option(
            "--as",
            metavar="kinds|parts",
            help="What the last --inside opens into, or with one for each, what each does.  "
            "[default: kinds]",
        ),
    ] = None,
    model: Annotated[
        Path | None,
        typer.Option(
            metavar="PROJECT",
            help="Apply this project's bases, unchanged. --only and --inside choose among them.  "
            "[default: fit to PATH]",
        ),
    ] = None,
    save: SaveAs = None,
) -> Output:
    """Find the bases, write their montages and segments, and score them against any outlines."""
    progress = call.progress
    if save:
        check_new_project(save, out)
    if outlines is not None and outlines not in outline_export.OUTLINE_FORMATS:
        raise InputError(f"--outlines must be coco or yolo, not {outlines!r}.")
    words = basis_names.given_words(names, progress, call.given.get("encoding"))
    level = LevelChoice(only or [], inside or [], openings or [])
    session = open_level(call, path, level, words, model, whole_tree=bool(save))
    results = session.results
    folders = {outline_export.MAPS: out / "maps"} if label_maps else {}
    folders |= {outlines: out} if outlines else {}
    extras = [outline_export.PixelRequest(results, *each) for each in folders.items()]
    for extra in extras:
        extra.check()
    drawn = None
    if bases:  # refuse a wrong one before anything is written
        found_bases = exports.named_bases(
            results, results.bases.tracked()(progress), words, progress
        )
        chosen = {b for each in bases for b in outline_export.bases_meant(each, found_bases)}
        drawn = None if outlines else sorted(chosen)
    tracker, named = exports.export_discovery(results, out, top, words, progress, drawn)
    session.keep_bases(tracker)
    call.save(session, save)
    found = tracker.discovery
    classes = outline_export.chosen_classes(named, bases or None)
    written = {extra.kind: extra.write(found, named.numbers, classes, progress) for extra in extras}
    if results.bases.suits_colour(found)(progress):
        progress.warn(_TRY_COLOUR)
    document = _bases_document(session, tracker, named)
    if model or unexplained:
        document["images"] = _images(session, found, progress)
    if label_maps:
        document["label_maps"] = written[outline_export.MAPS]
    if outlines:
        kinds = [each.name for each in classes]
        document["outlines"] = {"format": outlines, "count": written[outlines], "classes": kinds}
    if any(photo.outlines for photo in session.photos) and any(named.ranking):
        document |= _scores(session, found, named.numbers, progress)
    montages = len(drawn or document["bases"])
    return Output(document, lambda: _show(document, montages, out))


def _bases_document(session: Session, tracker: BasisTracker, named: NamedBases) -> dict[str, Any]:
    found, photos = tracker.discovery, session.photos
    used = found.bases.settings
    return {
        "settings": session.results.level_settings.options("discovery")
        | {"terms": found.vocabulary.size or len(found.bases.W)}
        | {"method": used.method, "rank": used.rank, "sparseness": used.sparseness},
        "bases": [
            {
                "basis": named.numbers[basis],
                "name": named.names[basis],
                "suggested_name": named.suggested[basis].title,
                "suggested_names": list(named.suggested[basis].words),
                "steered": held.kind if (held := session.edits.steered(identity)) else None,
                "weight": float(found.bases.H[basis].sum()),
                "prevalence": float(found.prevalence[basis]),
                "photos": [photos[segment.photo].path for segment in named.ranking[basis]],
                **named.members[basis].document(lambda each: [photos[s.photo].path for s in each]),
            }
            for basis, identity in enumerate(tracker.identities)
        ],
    }


def _images(session: Session, found: Discovery, progress: Progress) -> list[dict[str, Any]]:
    shares = session.results.bases.unexplained(found)(progress).tolist()
    return [
        {"path": photo.path, "weights": weights, "unexplained": share}
        for photo, weights, share in zip(
            session.photos, found.bases.H.T.tolist(), shares, strict=True
        )
    ]


def _scores(
    session: Session, found: Discovery, numbers: Sequence[int], progress: Progress
) -> dict[str, Any]:
    """Score the bases against the photos' true outlines."""
    best = session.results.bases.overlaps(found)(progress).best
    pixels = session.results.bases.pixel_overlaps(found)(progress)
    return {
        "overlap": {name: each.row(numbers) for name, each in best.items()},
        "overlap_note": _BEST_BASIS,
        "pixel_iou": {name: each.row(numbers) for name, each in pixels.classes.items()},
        "mean_iou": pixels.mean_iou,
    }


def _show(document: dict[str, Any], montages: int, out: Path) -> None:
    count = len(document["bases"])
    drawn = "the montages and" if montages == count else f"{montages} of the montages, and the"
    console.say(f"Wrote {drawn} segments of {count} bases to {out}")
    if mixed := [str(basis["basis"]) for basis in document["bases"] if basis["mixture"]]:
        console.say(f"These bases are mixtures: {', '.join(mixed)}")
    if images := document.get("images"):
        oddest = sorted(images, key=lambda image: -image["unexplained"])[:_ODDEST_LISTED]
        rows = ((image["path"], image["unexplained"]) for image in oddest)
        console.print_table(("least explained photos", "unexplained"), rows)
    if "label_maps" in document:
        console.say(f"Wrote {document['label_maps']:,} label maps to {out / 'maps'}")
    if traced := document.get("outlines"):
        classes = ", ".join(traced["classes"])
        console.say(f"Wrote {traced['count']:,} {traced['format'].upper()} outlines of: {classes}")
    if any(basis["suggested_name"] for basis in document["bases"]):
        console.print_table(
            ("basis", "name", "suggested name", "runners-up"),
            (
                (b["basis"], b["name"], b["suggested_name"], ", ".join(b["suggested_names"][1:]))
                for b in document["bases"]
            ),
        )
    if "overlap" in document:
        ious = document["pixel_iou"]
        console.print_table(
            ("class", "overlap of the top 20", "basis", "IoU over all pixels"),
            (
                (name, best["score"], best["basis"], ious.get(name, {}).get("score"))
                for name, best in document["overlap"].items()
            ),
        )
        console.say(f"{_BEST_BASIS} Mean IoU: {document['mean_iou']:.3f}")
