"""Finding bases, and predicting, scoring and explaining keywords.

Beside the commands' options, `features` may be a function from a PIL image to a vector or to a grid
of rows × columns × values, an array of those for all the photos, or a `FeatureType`. For keywords,
`method` may be a scikit-learn classifier.
"""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from nmfexplorer.annotation.settings import NEIGHBOURS, Decision
from nmfexplorer.api.bases import Bases
from nmfexplorer.api.evaluation import Evaluation
from nmfexplorer.api.photos import PathLike, Photos, checked_words, open_collection
from nmfexplorer.api.progress import run
from nmfexplorer.discovery.tree import OWN_OPTIONS
from nmfexplorer.evaluation.evaluation import Result
from nmfexplorer.features.model import FeatureType
from nmfexplorer.features.settings import FEATURE_TYPES
from nmfexplorer.formats.word_list import read_word_list
from nmfexplorer.project.settings import Settings, TaskName
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.session.audit.grouping import AuditQuestion, own_groups
from nmfexplorer.session.audit.reports import public_audit
from nmfexplorer.session.bases import basis_names, descent
from nmfexplorer.session.experiments import own_parts, sweep_lists
from nmfexplorer.session.keywords.explanations import explanation_document
from nmfexplorer.session.reading import own_features
from nmfexplorer.session.results import Results


def discover(
    photos: Photos | PathLike,
    *,
    names: PathLike | Iterable[str] | None = None,
    only: str | Iterable[str] | None = None,
    **settings: Any,
) -> Bases:
    """Find the bases, as `nmfexplorer discover` does.

    `names` is a list of words, or a file of them, from which to suggest names for the bases.
    `only` is a pattern for paths, or several: the bases are then fitted on those photos alone.

    Examples
    --------
    >>> nmfexplorer.discover(photos, rank=20).montage(1).save("basis-1.png")
    """
    photos = _opened(photos)
    if only is None:
        results = _discovering(photos, settings)
    else:
        own = {name: settings.pop(name) for name in OWN_OPTIONS if name in settings}
        results = descent.only(_discovering(photos, settings), _listed(only))
        results = descent.with_options(results, own)
    encoding = results.project.reading.encoding
    words = run(lambda progress: basis_names.given_words(names, progress, encoding))
    basis_names.check_words(results.workspace, results.settings.features, words)
    return Bases(photos, results, run(results.bases.discovery()), words)


def audit(
    photos: Photos | PathLike,
    by: str | Mapping[Any, Any] | None = None,
    *,
    between: tuple[str, str] | None = None,
    out: PathLike | None = None,
    **settings: Any,
) -> dict[str, list[Any]]:
    """Return the tables of `nmfexplorer audit --json`.

    Parameters
    ----------
    by
        "keywords", "folders", "split" or "dates"; or a mapping from each photo's path to its
        group or groups. By default, the first of those that the photos have.
    between
        Two groups to compare. By default the only two, or else train and test.
    out
        A folder for the page, the figure and the tables.
    settings
        Those of `discover`.

    Returns
    -------
    A dictionary of lists: `associations`, `differences`, `shortcuts`, `doubtful` and `leaks`.

    Examples
    --------
    >>> nmfexplorer.audit(photos, by="folders")["associations"][0]["sentence"]
    """
    photos = _opened(photos)
    if between is not None and (isinstance(between, str) or len(between) != 2):
        raise InputError("between must be the names of two groups, such as ('train', 'test').")
    pair = between and (str(between[0]), str(between[1]))
    if by is None or isinstance(by, str):
        question = AuditQuestion(by, pair)
    elif hasattr(by, "items"):  # a pandas Series is no Mapping
        given = ((photos._position(path), groups) for path, groups in by.items())
        question = AuditQuestion(own_groups(given), pair)
    else:
        raise InputError("by must be the name of a grouping, or map photos' paths to groups.")
    folder = None if out is None else Path(out).expanduser()
    results = _discovering(photos, settings)
    return run(partial(public_audit, results, question, folder, None))[0].document()


def annotate(
    photos: Photos | PathLike, *, keywords: PathLike | Iterable[str] | None = None, **settings: Any
) -> dict[str, list[tuple[str, float]]]:
    """Return (keyword, confidence) pairs, best first, for each photo without keywords.

    `keywords` is a list of words, or a file of them, that may be suggested though no photo has
    them. It needs features that know words, and takes the place of the built-in list. The number
    beside such a word only ranks it, and is no probability.

    Examples
    --------
    >>> nmfexplorer.annotate(photos, words=5)
    """
    _refuse_true_count(settings)
    predicted = run(_annotating(_opened(photos), settings, keywords).keywords.predictions())
    return {photo.path: [(str(word), float(p)) for word, p in words] for photo, words in predicted}


def explain(
    photos: Photos | PathLike,
    path: PathLike,
    keyword: str,
    *,
    keywords: PathLike | Iterable[str] | None = None,
    **settings: Any,
) -> dict[str, Any]:
    """Explain why `annotate`, with the same settings, suggests a keyword for a photo or not.

    Returns
    -------
    A dictionary: the `verdict` in words; the `sums` behind it, each with `parts` that add up to
    its `total`; and the `region` whose removal lowers the score, or None.

    Examples
    --------
    >>> nmfexplorer.explain(photos, "park/01.jpg", "bush", method="nmfsc")["verdict"]
    """
    _refuse_true_count(settings)
    photos = _opened(photos)
    results = _annotating(photos, settings, keywords)
    case = results.keywords.case(photos._position(path), checked_words([keyword])[0])
    return run(partial(explanation_document, results.workspace, case))


def evaluate(
    photos: Photos | PathLike,
    *,
    neighbours: int | Sequence[int] | None = None,
    scheduler: str | None = None,
    **settings: Any,
) -> Evaluation:
    """Return the rows of `nmfexplorer evaluate --json`, one for each number of neighbours.

    The list also has the `splits`, the `split_scores` and the test `predictions`.

    Examples
    --------
    >>> nmfexplorer.evaluate(photos, method="lsi", rank=20, neighbours=[1, 2, 3])
    >>> nmfexplorer.evaluate(photos, features=embeddings, method=KNeighborsClassifier())
    """
    listed = np.ravel(() if neighbours is None else neighbours)
    counts = [count for count in map(NEIGHBOURS.check, listed) if count]
    if counts:
        settings["neighbours"] = counts[0]
    if scheduler and own_parts.is_estimator(settings.get("method")):
        raise InputError("An estimator of your own runs on this machine. Leave out the scheduler.")
    photos = _opened(photos)
    results = _annotating(photos, settings)
    scored = run(results.experiments.evaluation(counts, None, scheduler))
    return Evaluation(photos, results, scored.results, scored.by_folder)


def sweep(
    photos: Photos | PathLike,
    *,
    method: Any = None,
    rank: Any = None,
    sparseness: Any = None,
    sparseness_h: Any = None,
    reference: Any = None,
    neighbours: Any = None,
    scheduler: str | None = None,
    out: PathLike | None = None,
    **settings: Any,
) -> Evaluation:
    """Return the rows that `nmfexplorer sweep` writes, in a list like that of `evaluate`.

    Parameters
    ----------
    method, rank, sparseness, sparseness_h, neighbours
        What to vary: each a value, a sequence, or the command's text, such as "2:200:2". By
        default, NMF and sparse NMF over the usual ranks and sparseness, at M = 1, 2 and 3.
    reference
        Methods to score once, at their own rank. Estimators may be here or in `method`. They are
        scored on this machine, come last, and are not written to `out`.
    scheduler
        The address of a Dask scheduler.
    out
        A folder for the table and the charts, from which a later call resumes.

    Examples
    --------
    >>> nmfexplorer.sweep(photos, rank=range(10, 101, 10), sparseness=[0.7, 0.8], reference="vsm")
    """
    photos, methods, references = _opened(photos), _listed(method), _listed(reference)
    estimators = [each for each in (*methods, *references) if own_parts.is_estimator(each)]
    named, others, ranks, of_w, of_h = map(
        _text, (methods, references, rank, sparseness, sparseness_h)
    )
    results = _results(photos, settings, "annotation")
    grid = run(partial(sweep_lists.parse_grid, named, others, ranks, of_w, of_h))
    if not methods and sparseness is None and sparseness_h is None:
        grid = grid.for_solver(results.settings.annotation.solver)
    if methods and named is None:  # only estimators
        grid = replace(grid, methods=())
    given = {name: value for name, value in settings.items() if name in Decision.model_fields}
    decisions = sweep_lists.parse_decisions(
        Settings().with_options(given).decision, _text(neighbours)
    )
    scored: list[Result] = []
    if names := grid.methods + grid.references:
        own_parts.check_methods(results, names)
        folder = None if out is None else Path(out).expanduser()
        scored += sweep_lists.completed(
            run(results.experiments.sweep(grid, decisions, scheduler, folder))
        ).results
    for estimator in estimators:
        own = own_parts.with_estimator(results, estimator)
        own = own.using(own.settings.using(decision=decisions[0]))
        scored += run(
            own.experiments.evaluation([d.neighbours for d in decisions if d.neighbours])
        ).results
    return Evaluation(photos, results, scored)


def _refuse_true_count(settings: dict[str, Any]) -> None:
    if settings.get("words") == "truth":
        raise InputError("Photos without keywords have no true word count. Give words a number.")


def _opened(photos: Photos | PathLike) -> Photos:
    return photos if isinstance(photos, Photos) else open_collection(photos)


def _results(photos: Photos, settings: dict[str, Any], task: TaskName) -> Results:
    session, options = photos._session, dict(settings)
    if "discovery" in options:
        raise InputError("There is no setting 'discovery'. Give `discover` a method instead.")
    if task == "discovery" and "method" in options:
        options["discovery"] = options.pop("method")  # its name where both tasks have a method
    features = options.get("features", "")
    if isinstance(features, FeatureType) and FEATURE_TYPES.get(features.name) is features:
        features = options["features"] = features.name
    if not own_features.is_own(features):
        return session.results.using(session.settings.with_options(options, task))
    return run(partial(own_features.with_features, session.results, options, task))


def _discovering(photos: Photos, settings: dict[str, Any]) -> Results:
    results = _results(photos, settings, "discovery")
    own_parts.require_non_negative(results, "Finding bases")
    if results.workspace.collection.matrix is None:
        results.settings.features.check_stores()  # saved bases would hide the loss
    return results


def _annotating(
    photos: Photos, settings: dict[str, Any], keywords: PathLike | Iterable[str] | None = None
) -> Results:
    estimator = settings.pop("method") if own_parts.is_estimator(settings.get("method")) else None
    if isinstance(keywords, str | os.PathLike):
        keywords = run(partial(read_word_list, Path(keywords).expanduser()))
    results = _results(photos, settings, "annotation")
    if estimator is None:
        own_parts.check_methods(results, [results.settings.annotation.method])
    else:
        results = own_parts.with_estimator(results, estimator)
    return results if keywords is None else results.listing(checked_words(keywords))


def _listed(values: Any) -> list[Any]:
    single = isinstance(values, str) or own_parts.is_estimator(values)
    if values is None:
        return []
    return list(values) if isinstance(values, Iterable) and not single else [values]


def _text(values: Any) -> str | None:
    """Return the values as the command would be given them, without any estimators."""
    listed = (each for each in _listed(values) if not own_parts.is_estimator(each))
    # Ten digits, so that NumPy's 0.7000000000000001 is the command's 0.7.
    return ",".join(f"{v:.10g}" if isinstance(v, float) else str(v) for v in listed) or None
