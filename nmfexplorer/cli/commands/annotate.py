from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated

import typer

from nmfexplorer.cli import console, options
from nmfexplorer.cli.request import (
    Answer,
    Request,
    SaveAs,
    Source,
    check_new_project,
    check_rank,
    command,
    save_if_asked,
)
from nmfexplorer.export.guard import OutputGuard
from nmfexplorer.export.model import PhotoKeywords
from nmfexplorer.export.tables import check_predictions, write_predictions
from nmfexplorer.project.archive import read_project
from nmfexplorer.project.settings import Settings
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session import annotating
from nmfexplorer.session.opening import load_project, open_workspace
from nmfexplorer.session.tagger import Tagger, can_teach, train_tagger

_MODEL = "Tag PATH with what this project has learnt.  [default: learn from PATH's own keywords]"


@command(
    *options.READING,
    *options.TERMS,
    *options.ANNOTATOR,
    *options.FIT,
    "neighbours",
    *options.GENERATION,
)
def run(
    request: Request,
    path: Source,
    out: Annotated[Path, typer.Option(metavar="F.csv", help="The table to write.")],
    model: Annotated[Path | None, typer.Option(metavar="PROJECT", help=_MODEL)] = None,
    everything: Annotated[bool, typer.Option("--all", help="Photos with keywords too.")] = False,
    save: SaveAs = None,
) -> Answer:
    """Predict keywords for the photos that have none."""
    progress = request.progress
    check_new_project(save)
    if request.given.get("words") == "truth":
        raise InputError("Photos without keywords have no true word count. Give --words a number.")
    workspace, project = request.open(path)
    guard = OutputGuard(workspace.collection, project.reading)
    out = check_predictions(guard, out)
    labelling = project.edits.labelling
    photos = workspace.photos(labelling, progress)
    wanted = [place for place, photo in enumerate(photos) if everything or not photo.keywords]
    chosen = [photos[place] for place in wanted]
    if model:
        settings, tagger = _saved_tagger(request, model, progress)
        tagged = tagger.tag_photos(chosen, annotating.tagging(settings), progress) if chosen else []
    else:
        check_rank(request, workspace)
        settings = project.settings
        tagger = annotating.tagger(workspace, settings, labelling, progress)
        tagged = annotating.predict(workspace, settings, labelling, wanted, progress)
    request.warn_of_unread_options(settings)
    if not wanted:
        progress.warn("No photo lacks keywords, so the table is empty. --all predicts for all.")
    rows = [
        PhotoKeywords(photo, suggested=words) for photo, words in zip(chosen, tagged, strict=True)
    ]
    write_predictions(guard, out, rows)
    save_if_asked(replace(project, settings=settings, training=tagger.training), save)
    resolved = tagger.model.settings
    document = {
        "settings": asdict(settings)
        | {"terms": tagger.training.observations.counts.shape[0], "rank": resolved.rank}
        | {"sparseness": resolved.sparseness_w, "variant": resolved.variant},
        "out": out,
        "images": [
            {
                "path": row.photo.path,
                "keywords": [word for word, _ in row.suggested],
                "confidences": [confidence for _, confidence in row.suggested],
            }
            for row in rows
        ],
    }
    return Answer(document, lambda: console.say(f"Wrote keywords for {len(rows)} photos to {out}"))


def _saved_tagger(request: Request, model: Path, progress: Progress) -> tuple[Settings, Tagger]:
    """From the examples in the project if they serve, so that its photos need not be at hand."""
    project, _ = read_project(model)
    settings = request.settings(project.settings)
    request.fetch_models(settings.for_features().features)
    same_words = settings.min_count == project.settings.min_count
    if project.training and same_words and can_teach(project.training, settings):
        return settings, train_tagger(project.training, settings, progress)
    stored = load_project(model, request.given.get("photos"))
    workspace, project = open_workspace(stored.project, progress)
    return settings, annotating.tagger(workspace, settings, project.edits.labelling, progress)
