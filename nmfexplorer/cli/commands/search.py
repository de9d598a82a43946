from typing import Annotated, Any

import typer

from nmfexplorer.cli import console, options
from nmfexplorer.cli.invocation import Invocation, Output, Source, command
from nmfexplorer.keywords.keyword import tidy
from nmfexplorer.runtime.errors import InputError

_TEXT = 'What to find, as in "red boat at sunset, -people". Each text is searched for by itself.'


@command(*options.READING, options.setting("features"))
def run(
    call: Invocation,
    path: Source,
    texts: Annotated[list[str], typer.Argument(metavar="TEXT...", help=_TEXT)],
    top: Annotated[int, typer.Option(metavar="N", min=1, help="Photos for each text.")] = 50,
) -> Output:
    """Rank the photos for texts in plain words. Downloads SigLIP 2 once."""
    if not all(map(tidy, texts)):
        raise InputError("A text to search for is blank. Describe the photos that you want.")
    session = call.read(path)
    session.report_problems(call.progress)
    if not session.photos:
        root = session.collection.root
        raise InputError(f"{root} holds no readable photos. Choose another folder.")
    call.fetch_networks(session.settings.features.for_words())
    results = []
    for text in texts:
        found = session.results.search.find_text(text, by_look=True)(call.progress)
        ranked = found.ranked(top)
        photos = tuple(session.photos[position] for position, _, _ in ranked)
        boxes = found.boxes(photos, call.progress.quiet())
        images = [
            {"path": photo.path, "score": score, "match": kind.name.lower(), "box": box}
            for photo, (_, score, kind), box in zip(photos, ranked, boxes, strict=True)
        ]
        results.append({"query": text, "good_matches": len(found.photos), "images": images})
    return Output({"results": results}, lambda: _show(results))


def _show(results: list[dict[str, Any]]) -> None:
    for result in results:
        good = result["good_matches"]
        console.say(f"{result['query']}: {good or 'no'} good match{'es' * (good > 1)}")
        for place, image in enumerate(result["images"]):
            if place == good:
                console.say("  The good matches end here." if good else "  The closest:")
            console.say(f"  {image['score']:.3f}  {image['match']:7}  {image['path']}")
