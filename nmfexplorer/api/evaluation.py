"""The rows that `evaluate` and `sweep` return, with the splits and predictions behind them."""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple

from nmfexplorer.api.photos import PathLike, Photos
from nmfexplorer.api.progress import run
from nmfexplorer.evaluation.evaluation import Result
from nmfexplorer.session.experiments.error_analysis import Filter, analyse_errors
from nmfexplorer.session.experiments.evaluation import SplitPredictions, split_index
from nmfexplorer.session.keywords.explanations import explanation_document
from nmfexplorer.session.results import Results


class Split(NamedTuple):
    """The paths of the photos that a method learns from, and of those that it is scored on."""

    train: list[str]
    test: list[str]


class Evaluation(list[dict[str, Any]]):
    """A list of rows of mean scores, ready for `pandas.DataFrame`.

    The methods take a `split`, counted from 1, and the index of a `row`. They fit that row's
    method to that split again, with the keywords as they were when it was scored.
    """

    def __init__(
        self,
        photos: Photos,
        results: Results,
        scored: Sequence[Result],
        by_folder: Sequence[Result] = (),
    ) -> None:
        super().__init__(each.row() for each in scored)
        #: The rows with whole folders held out, if that scores very differently; otherwise none.
        self.by_folder = [each.row() for each in by_folder]
        self._photos, self._results = photos, results
        # By identity, so that sorting the list in place cannot pair a row with another's fit.
        self._scored = list(zip(self, scored, strict=True))

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickled and copied as its rows, without the open collection."""
        return list, (list(self),)

    @cached_property
    def splits(self) -> list[Split]:
        """The splits, which depend only on the tagged photos, `split`, `seed` and `train_size`."""
        paths = self._photos.paths
        return [
            Split(*([paths[photo] for photo in side] for side in (each.train, each.test)))
            for each in run(self._behind(self._scored[0][1]).experiments.splits())
        ]

    @property
    def split_scores(self) -> list[dict[str, Any]]:
        """The scores of each split alone, as a row for each of these rows and each `split`.

        If a row's fit failed on some split, its `split` numbers are None.
        """
        return [
            {name: value for name, value in result.row().items() if not name.endswith("_std")}
            | scores._asdict()
            | {"repeats": 1, "split": number if len(result.splits) == len(self.splits) else None}
            for result in map(self._result, range(len(self)))
            for number, scores in enumerate(result.splits, 1)
        ]

    def predictions(self, split: int = 1, row: int = 0) -> dict[str, list[tuple[str, float]]]:
        """Return each test photo's (keyword, confidence) pairs, best first."""
        found = self._predicted(split, row)
        return {
            self._photos.paths[photo]: [(str(word), p) for word, _, p in found.marked(at)]
            for at, photo in enumerate(found.photos)
        }

    def errors(self, split: int = 1, row: int = 0) -> dict[str, list[dict[str, Any]]]:
        """Return the tables of the Annotations view: `keywords`, `confusions` and `folders`."""
        photos, found = self._results.workspace.collection.photos, self._predicted(split, row)
        return run(partial(analyse_errors, photos, (found,), Filter())).document()

    def explain(self, path: PathLike, keyword: str, split: int = 1, row: int = 0) -> dict[str, Any]:
        """Explain why a test photo was given a keyword, or was not. See `nmfexplorer.explain`."""
        results, photo = self._behind(self._result(row)), self._photos._position(path)
        case = results.keywords.case(photo, keyword, split=self._split(split))
        return run(partial(explanation_document, results.workspace, case))

    def _predicted(self, split: int, row: int) -> SplitPredictions:
        return run(
            self._behind(self._result(row)).experiments.split_predictions(self._split(split))
        )[0]

    def _split(self, number: int) -> int:
        return split_index(self._results.settings.splits, number)

    def _result(self, row: int) -> Result:
        wanted = self[row]
        return next(result for each, result in self._scored if each is wanted)

    def _behind(self, result: Result) -> Results:
        settings = self._results.settings
        return self._results.using(
            settings.using(annotation=result.settings, decision=result.decision)
        )
