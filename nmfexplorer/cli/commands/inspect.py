from collections import Counter
from dataclasses import asdict
from typing import Any

from nmfexplorer.cli import console, options
from nmfexplorer.cli.invocation import Invocation, Output, Source, command
from nmfexplorer.collection.model import Collection, Photo
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.pool import parallel_map
from nmfexplorer.runtime.progress import Progress

_COMMONEST = 12


@command(*options.READING)
def run(call: Invocation, path: Source) -> Output:
    """Show what was read, what was skipped and why."""
    progress = call.progress
    session = call.read(path)
    collection, photos = session.collection, session.results.photos()(progress)
    # Drawing every outline at full size is slow, and only the JSON holds them.
    wanted = photos if call.given.get("json") else ()
    images = parallel_map(lambda photo: _describe(photo, progress), wanted, progress, "Listing")
    warnings = [*session.warnings(), *collection.warnings]
    document = {
        "images": list(images),
        "skipped": [asdict(problem) for problem in collection.skipped],
        "unmatched": [asdict(problem) for problem in collection.unmatched],
        "warnings": [
            *warnings,
            *(f"{problem.path}: {problem.reason}" for problem in collection.unmatched),
        ],
        "sources": [asdict(source) for source in collection.sources],
        "dataset": collection.dataset,
        "orphans": len(session.orphans()),
    }
    return Output(document, lambda: _summarise(collection, photos, warnings))


def _describe(photo: Photo, progress: Progress) -> dict[str, Any]:
    try:
        regions = photo.outlines.areas((photo.height, photo.width)) if photo.outlines else []
    except InputError as error:
        progress.warn(f"The outlines of {photo.path} were left out. {error}")
        regions = []
    return {
        "path": photo.path,
        "width": photo.width,
        "height": photo.height,
        "keywords": photo.keywords,
        "keyword_paths": [word.levels for word in photo.keywords],
        "taken": photo.taken and photo.taken.isoformat(),
        "suggestions": photo.suggestions,
        "split": photo.split,
        "regions": [{"label": label, "area": area} for label, area in regions],
    }


def _summarise(collection: Collection, photos: tuple[Photo, ...], warnings: list[str]) -> None:
    counts = Counter(word for photo in photos for word in photo.keywords)
    console.say(
        f"{len(photos)} photos: {sum(bool(photo.keywords) for photo in photos)} with keywords, "
        f"{sum(photo.outlines is not None for photo in photos)} with outlines"
    )
    if counts:
        commonest = ", ".join(f"{word} ({count})" for word, count in counts.most_common(_COMMONEST))
        console.say(f"{len(counts)} keywords; the commonest: {commonest}")
    for source in collection.sources:
        use = "Using" if source.used else "Not using"
        console.say(f"{use} {source.name}: {source.description}, {source.matched} photos")
    for kind, problems in (("Skipped", collection.skipped), ("Unmatched", collection.unmatched)):
        for problem in problems:
            console.say(f"{kind} {problem.path}: {problem.reason}")
    for warning in warnings:
        console.note(f"Warning: {warning}")
