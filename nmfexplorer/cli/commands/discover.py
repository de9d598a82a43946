from pathlib import Path
from typing import Annotated, Any

import typer

from nmfexplorer.cli import console, options
from nmfexplorer.cli.invocation import Invocation, Output, SaveAs, Source, command
from nmfexplorer.discovery.settings import DEFAULT_TOP
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.session.bases import basis_names
from nmfexplorer.session.files import exports, outline_export
from nmfexplorer.session.files.saver import check_new_project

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
            help="The bases to outline, by number or name, as 3,7,sky.  [default: all not hidden]",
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
    if bases and not outlines:
        raise InputError("--bases chooses what to outline. Add --outlines coco or --outlines yolo.")
    words = basis_names.given_words(names, progress, call.given.get("encoding"))
    session = call.open(path)
    basis_names.check_words(session.results.workspace, session.settings.features, words)
    call.check_rank(session)
    call.warn_of_unread_options(session.settings)
    results, photos = session.results, session.photos
    folders = {outline_export.MAPS: out / "maps"} if label_maps else {}
    folders |= {outlines: out} if outlines else {}
    extras = [outline_export.PixelRequest(results, *each) for each in folders.items()]
    for extra in extras:
        extra.check()
    if bases:  # refuse a wrong one before anything is written
        found_bases = exports.named_bases(
            results, results.bases.tracked()(progress), words, progress
        )
        outline_export.chosen_classes(found_bases, bases)
    tracker, named = exports.export_discovery(results, out, top, words, progress)
    session.keep_bases(tracker)
    call.save(session, save)
    found, ranking = tracker.discovery, named.ranking
    classes = outline_export.chosen_classes(named, bases or None)
    written = {extra.kind: extra.write(found, named.numbers, classes, progress) for extra in extras}
    used = found.bases.settings
    document: dict[str, Any] = {
        "settings": call.settings_used(session)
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
                "photos": [photos[segment.photo].path for segment in ranking[basis]],
            }
            for basis, identity in enumerate(tracker.identities)
        ],
    }
    if label_maps:
        document["label_maps"] = written[outline_export.MAPS]
    if outlines:
        kinds = [each.name for each in classes]
        document["outlines"] = {"format": outlines, "count": written[outlines], "classes": kinds}
    if any(photo.outlines for photo in photos) and any(ranking):
        best = results.bases.overlaps(found)(progress).best
        pixels = results.bases.pixel_overlaps(found)(progress)
        document["overlap"] = {name: each.row(named.numbers) for name, each in best.items()}
        document["overlap_note"] = _BEST_BASIS
        document["pixel_iou"] = {
            name: each.row(named.numbers) for name, each in pixels.classes.items()
        }
        document["mean_iou"] = pixels.mean_iou
    return Output(document, lambda: _show(document, out))


def _show(document: dict[str, Any], out: Path) -> None:
    console.say(f"Wrote the montages and segments of {len(document['bases'])} bases to {out}")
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
