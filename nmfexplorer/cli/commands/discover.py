from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from nmfexplorer.cli import console, options
from nmfexplorer.cli.invocation import Invocation, Output, SaveAs, Source, command
from nmfexplorer.discovery.settings import DEFAULT_TOP, Opening
from nmfexplorer.discovery.tree import OWN_OPTIONS
from nmfexplorer.project.settings import Settings, option_names
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.bases import basis_names, descent
from nmfexplorer.session.bases.borrowed_bases import Lender
from nmfexplorer.session.files import exports, outline_export
from nmfexplorer.session.files.saver import check_new_project
from nmfexplorer.session.session import Session

_TRY_COLOUR = (
    "The models do not know pictures like these. For stains, scans and maps, try --features colour."
)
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
    steps = _steps(inside or [], openings or [])
    own = {name: call.given[name] for name in OWN_OPTIONS if name in call.given and (only or steps)}
    call.configure(Settings())  # refuse a wrong one of those before the wait
    shared = {name: value for name, value in call.given.items() if name not in own}
    if model:
        session = _borrowing(call, path, model, only or [], tree=bool(steps or save))
    else:
        session = replace(call, given=shared).open(path)
        session.settings.features.check_stores()  # saved bases would hide the loss
        if not steps:  # the rank of parts is not limited by the photos
            call.check_rank(session)
        call.warn_of_unread_options(session.settings)
    basis_names.check_words(session.results.workspace, session.settings.features, words)
    levels = set(session.edits.levels)
    _descend(session, None if model else only, steps, own, words, progress)
    if model and steps and session.level not in levels:
        raise InputError(
            f"--model fits nothing, and {model} has not opened that basis into {steps[-1][1]}. "
            "Open it there first."
        )
    results, photos = session.results, session.photos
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
    found, ranking = tracker.discovery, named.ranking
    classes = outline_export.chosen_classes(named, bases or None)
    written = {extra.kind: extra.write(found, named.numbers, classes, progress) for extra in extras}
    if results.bases.suits_colour(found)(progress):
        progress.warn(_TRY_COLOUR)
    used = found.bases.settings
    document: dict[str, Any] = {
        "settings": results.level_settings.options("discovery")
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
                "photos": [photos[segment.photo].path for segment in ranking[basis]],
                **named.members[basis].document(lambda each: [photos[s.photo].path for s in each]),
            }
            for basis, identity in enumerate(tracker.identities)
        ],
    }
    if model:
        shares = results.bases.unexplained(found)(progress).tolist()
        document["images"] = [
            {"path": photo.path, "weights": weights, "unexplained": share}
            for photo, weights, share in zip(photos, found.bases.H.T.tolist(), shares, strict=True)
        ]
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
    montages = len(drawn or document["bases"])
    return Output(document, lambda: _show(document, montages, out))


def _borrowing(call: Invocation, path: Path, model: Path, only: list[str], tree: bool) -> Session:
    """Open the photos with another project's bases. A file of features is for these photos."""
    given, progress = dict(call.given), call.progress
    grids = given.pop("features") if call.grid_file else None
    lender = Lender.of_project(model, progress, only, tree)
    fitted = Settings(features=lender.top.features, discovery=lender.top.bases.settings)
    chosen = {
        name: given.pop(name) for name in option_names("features", "discovery") & given.keys()
    }
    asked = fitted.with_options(chosen, "discovery", text=True)
    if (asked.features, asked.discovery) != (fitted.features, fitted.discovery):
        flags = ", ".join(sorted(options.setting(name, "discovery").spelling for name in chosen))
        raise InputError(f"--model applies the project's bases as they are. Leave out {flags}.")
    session = replace(call, given=given).read(path)
    session.report_problems(progress)
    call.fetch_networks(fitted.features)
    return lender.applied(session.collection, grids, progress).session_from(session)


def _steps(bases: list[str], openings: list[str]) -> list[tuple[str, Opening]]:
    """Pair each --inside with its --as. Those that have none, which come first, give kinds."""
    if len(openings) > len(bases):
        raise InputError("--as says what a basis opens into. Give an --inside BASIS for each.")
    every = ["kinds"] * (len(bases) - len(openings)) + openings
    return list(zip(bases, map(descent.checked_opening, every), strict=True))


def _descend(
    session: Session,
    only: list[str] | None,
    steps: list[tuple[str, Opening]],
    options: dict[str, Any],
    words: tuple[str, ...] | None,
    progress: Progress,
) -> None:
    """Take the session to the level that is asked for, and give that level the `options`."""
    results = descent.only(session.results, only) if only else session.results
    for choice, opening in steps:
        tracker = results.bases.tracked()(progress)
        basis = descent.one_basis(choice, exports.named_bases(results, tracker, words, progress))
        results = descent.inside(results, tracker, basis, opening)
    session.adopt_levels(descent.with_options(results, options, text=True))
    session.use_level(results.level)


def _show(document: dict[str, Any], montages: int, out: Path) -> None:
    count = len(document["bases"])
    drawn = "the montages and" if montages == count else f"{montages} of the montages, and the"
    console.say(f"Wrote {drawn} segments of {count} bases to {out}")
    if mixed := [str(basis["basis"]) for basis in document["bases"] if basis["mixture"]]:
        console.say(f"These bases are mixtures: {', '.join(mixed)}")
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
