from pathlib import Path
from typing import Annotated, Any

import typer

from nmfexplorer.cli import console, options
from nmfexplorer.cli.invocation import Invocation, Output, Source, command
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.session.files.outline_export import MAPS, OUTLINE_FORMATS, PixelRequest
from nmfexplorer.session.files.word_outlines import WordOutlines, numbered_words, outline_features

_NAMES = "The words to outline, one a line."
_OUT = "For maps/PHOTO.png: each pixel's line in FILE, from 1, or 0 where no word fits."
_FILL = "Give every pixel its best word, however poor."
_OUTLINES = "Also write every outline, to start a training set."


@command(*options.READING)
def run(
    call: Invocation,
    path: Source,
    names: Annotated[Path, typer.Option(metavar="FILE", help=_NAMES)],
    out: Annotated[Path, typer.Option(metavar="DIR", help=_OUT)],
    fill: Annotated[bool, typer.Option("--fill", help=_FILL)] = False,
    outlines: Annotated[str | None, typer.Option(metavar="coco|yolo", help=_OUTLINES)] = None,
) -> Output:
    """Outline any words in every photo. Downloads both models once."""
    progress = call.progress
    if outlines is not None and outlines not in OUTLINE_FORMATS:
        raise InputError(f"--outlines must be coco or yolo, not {outlines!r}.")
    numbers = numbered_words(names, progress, call.given.get("encoding"))
    session = call.read(path)
    session.report_problems(progress)
    if not session.photos:
        root = session.collection.root
        raise InputError(f"{root} holds no readable photos. Choose another folder.")
    folders = {MAPS: out / "maps"} | ({outlines: out} if outlines else {})
    requests = [PixelRequest(session.results, *each) for each in folders.items()]
    for request in requests:
        request.check()
    features = outline_features(session.settings.features)
    call.fetch_networks(features)
    found = WordOutlines.of(session.results, features, numbers, fill, progress)
    written = {request.kind: found.write(request, progress) for request in requests}
    document: dict[str, Any] = {
        "settings": {"features": features.features, "fill": fill},
        "names": [{"name": word, "line": line} for word, line in numbers.items()],
        "label_maps": written[MAPS],
    }
    summary = f"Wrote {written[MAPS]:,} label maps to {out / 'maps'}"
    if outlines:
        count = written[outlines]
        document["outlines"] = {"format": outlines, "count": count, "classes": list(numbers)}
        summary += f", and {count:,} {outlines.upper()} outlines to {out}"
    return Output(document, lambda: console.say(summary))
