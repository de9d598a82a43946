from pathlib import Path
from typing import Annotated

import typer

from nmfexplorer.annotation.suggestions.prediction import probability
from nmfexplorer.annotation.suggestions.review import confident_words
from nmfexplorer.cli import console, options
from nmfexplorer.cli.invocation import Invocation, Output, SaveAs, Source, command
from nmfexplorer.formats.word_list import read_word_list
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.session.files import exports
from nmfexplorer.session.files.saver import check_new_project
from nmfexplorer.session.keywords import keyword_edits
from nmfexplorer.session.keywords.borrowed_model import borrowed_tagger

_ALL = "Photos with keywords too, each by a model that has not seen them."
_KEYWORDS = (
    "Words, one a line, that may be suggested though no photo has them; needs siglip2.  "
    "[default: the built-in list]"
)
_BUILT_IN = (
    "Whether to suggest the built-in words too; needs siglip2.  "
    "[default: unless you give a list, or the photos have a vocabulary of their own]"
)
_ACCEPT = "In the project that --save writes, accept every confident suggestion under this branch."
_MODEL = "Tag PATH with what this project has learnt.  [default: learn from PATH's own keywords]"


@command(*options.READING, *options.for_settings("features", "annotation", "decision", "labels"))
def run(
    call: Invocation,
    path: Source,
    out: Annotated[Path, typer.Option(metavar="F.csv", help="The table to write.")],
    model: Annotated[Path | None, typer.Option(metavar="PROJECT", help=_MODEL)] = None,
    keywords: Annotated[Path | None, typer.Option(metavar="FILE", help=_KEYWORDS)] = None,
    built_in: Annotated[
        bool | None, typer.Option("--built-in/--no-built-in", help=_BUILT_IN, show_default=False)
    ] = None,
    accept_under: Annotated[str | None, typer.Option(metavar="BRANCH", help=_ACCEPT)] = None,
    everything: Annotated[bool, typer.Option("--all", help=_ALL)] = False,
    save: SaveAs = None,
) -> Output:
    """Predict keywords for the photos that have none."""
    progress = call.progress
    if save:
        check_new_project(save, out)
    if call.given.get("words") == "truth":
        raise InputError("Photos without keywords have no true word count. Give --words a number.")
    if accept_under is not None and (model or not save):
        raise InputError("--accept-under needs --save to keep the keywords in, and no --model.")
    if model and built_in is not None:
        raise InputError("A model keeps its own choice of words. Leave out --built-in, or --model.")
    listed = read_word_list(keywords, progress, call.given.get("encoding")) if keywords else None
    session = call.open(path)
    out = exports.check_table(session.results, out)
    if model:
        moved, collection = call.given.get("photos"), session.collection
        settings, tagger = borrowed_tagger(
            model, moved, call.configure, collection, call.grid_file, listed, progress
        )
        # The folder's own bases stay as they were.
        session.set_settings(settings.using(discovery=session.project.settings.discovery))
    else:
        call.check_rank(session)
        if listed:
            session.edit("Change the word list", session.results.listing(listed).project.edits)
        if built_in is not None:
            keyword_edits.list_words(session, session.labelling.listed, built_in)
        tagger = session.results.keywords.tagger()(progress)
    predicted = session.results.keywords.predictions(everything, tagger if model else None)(
        progress
    )
    call.warn_of_unread_options(session.settings)
    if not predicted:
        progress.warn("No photo lacks keywords, so the table is empty. --all predicts for all.")
    exports.export_predictions(session.results, out, predicted)
    session.keep_training_set(tagger.training if tagger.training.examples.labels.words else None)
    if accept_under is not None:
        confident = confident_words(session.results.keywords.suggestions()(progress))
        keyword_edits.accept_under(session, accept_under, confident)
    call.save(session, save)
    document = {
        "settings": session.settings.options(call.task)
        | {"terms": tagger.training.examples.observations.counts.shape[0]}
        | tagger.settings.filled_in,
        "out": out,
        "built_in_words": bool(tagger.everyday),
        "images": [
            {
                "path": photo.path,
                "keywords": [word for word, _ in words],
                "confidences": [confidence for _, confidence in words],
                "by_name": [probability(confidence) is None for _, confidence in words],
            }
            for photo, words in predicted
        ],
    }
    given = sum(bool(words) for _, words in predicted)
    among = "" if given == len(predicted) else f"{given:,} of "
    summary = f"Wrote keywords for {among}{len(predicted):,} photos to {out}"
    if tagger.wording and not (tagger.everyday or listed or model) and built_in is None:
        summary += "\nOnly your own words were suggested. --built-in adds the built-in ones."
    return Output(document, lambda: console.say(summary))
