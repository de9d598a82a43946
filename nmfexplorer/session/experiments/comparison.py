"""Two runs side by side: their bases, their scores, and the photos that they tag differently."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from nmfexplorer.annotation.scores import photo_scores
from nmfexplorer.discovery.result import Discovery
from nmfexplorer.evaluation.evaluation import Result, fit_split, run_trial
from nmfexplorer.evaluation.paired import PairedTest, paired_test
from nmfexplorer.evaluation.study import Study, keywords_key
from nmfexplorer.evaluation.sweep import sweep
from nmfexplorer.factorisation.matching import basis_cosines, match_bases, photo_profiles
from nmfexplorer.project.edits import Labelling
from nmfexplorer.project.results import RunScores
from nmfexplorer.project.settings import REGISTRIES, Settings
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.bases import discovery
from nmfexplorer.session.bases.discovery import DiscoveryInputs
from nmfexplorer.session.experiments.evaluation import study
from nmfexplorer.session.keywords.annotation import AnnotationInputs
from nmfexplorer.session.workspace import Workspace

_MORE_WORDS = 1.1  # a ratio of word counts beyond which E_ns is no fair judge


@dataclass(frozen=True)
class BasisPair:
    """A basis of each run, or of only one. A basis that split or grew is in several pairs."""

    first: int | None
    second: int | None
    relation: Literal["same", "split", "merged", "appeared", "vanished"]
    cosine: float | None = None


@dataclass(frozen=True, eq=False)
class BasesComparison:
    first: Discovery
    second: Discovery
    pairs: tuple[BasisPair, ...]  # those in both runs, the most changed first; then the rest

    @property
    def kept(self) -> int:
        return sum(pair.relation == "same" for pair in self.pairs)


@dataclass(frozen=True)
class Disagreement:
    """A test photo of the first split that the runs tag differently."""

    photo: int
    truth: tuple[str, ...]
    only_first: tuple[str, ...]
    only_second: tuple[str, ...]
    gain: float  # in E_ns, from the first run to the second


@dataclass(frozen=True, eq=False)
class KeywordsComparison:
    first: Result
    second: Result
    test: PairedTest  # of E_ns: over the splits, or over the test photos if there is only one
    changes: tuple[Disagreement, ...]  # the greatest first
    tested: int  # photos on the test side of the first split
    scores: tuple[RunScores, ...]  # of each run that was scored just as it would be alone

    @property
    def verdict(self) -> str:
        test, splits = self.test, len(self.first.splits)
        scores = f"E_ns is {self.first.mean.e_ns:.3f} for A and {self.second.mean.e_ns:.3f} for B"
        if not self.changes and not test.difference:
            return f"{scores}: they predict the same keywords."
        if test.margin is None or test.p_value is None:
            return f"{scores}, on too few photos to test.\n{self._trade_off}"
        better = "B" if test.difference > 0 else "A"
        outcome = f"{better} scores higher" if test.significant else "the gap could be chance"
        chance = "p < 0.001" if test.p_value < 0.001 else f"p = {test.p_value:.3f}"
        over = f"{splits} shared splits" if splits > 1 else f"{test.pairs} test photos"
        return (
            f"{scores}: {outcome}. B − A = {test.difference:+.3f} ± {test.margin:.3f} "
            f"(95% interval; {chance}, paired over {over}).\n"
            f"{self._trade_off}"
        )

    @property
    def _trade_off(self) -> str:
        """A remark on precision and recall, since E_ns favours the run that gives more words."""
        runs = {"A": self.first.mean, "B": self.second.mean}
        figures = " ".join(
            f"{name} gives {mean.words:.1f} words a photo, with precision {mean.precision:.3f} "
            f"and recall {mean.recall:.3f}."
            for name, mean in runs.items()
        )
        lower, higher = sorted(runs, key=lambda name: runs[name].e_ns)
        if runs[higher].words <= _MORE_WORDS * runs[lower].words:
            return figures
        cost = ", and a larger share are wrong" * (runs[higher].precision < runs[lower].precision)
        return (
            f"{figures}\n{higher} gives more words{cost}. E_ns favours more words, so compare the "
            "runs at the same number of words too."
        )


def differing(runs: Sequence[Settings]) -> list[str]:
    """Return the qualified names of the options on which the runs do not all agree."""
    options = [run.options() for run in runs]
    return [name for name in options[0] if any(each[name] != options[0][name] for each in options)]


def require_installed(settings: Settings, *sections: str) -> None:
    """Raise `InputError` if a run chose a missing part in these sections, or with none in any."""
    for section, name in settings.missing():
        if section in sections or not sections:
            raise InputError(
                f"The run used the {REGISTRIES[section].noun} {name!r}, which is not installed. "
                "Install the package that provides it, and start NMF Explorer again."
            )


def compare_bases(
    workspace: Workspace, first: Settings, second: Settings, progress: Progress
) -> BasesComparison:
    for each in (first, second):
        require_installed(each, "features", "discovery")
    old, new = (
        discovery.discover(workspace, DiscoveryInputs.of(each), progress)
        for each in (first, second)
    )
    same_terms = old.space == new.space
    sides = [each.bases.W if same_terms else photo_profiles(each.bases.H) for each in (old, new)]
    matching, cosines = match_bases(*sides), basis_cosines(*sides).tolist()
    same = [(a, b) for b, a in enumerate(matching.previous) if a is not None]
    related = [
        *(BasisPair(a, b, "same", cosines[a][b]) for a, b in same),
        *(BasisPair(a, b, "split", cosines[a][b]) for a, b in matching.split),
        *(BasisPair(a, b, "merged", cosines[a][b]) for a, b in matching.merged),
    ]
    pairs = (
        *sorted(related, key=lambda pair: pair.cosine or 0),
        *(BasisPair(a, None, "vanished") for a in matching.vanished),
        *(BasisPair(None, b, "appeared") for b in matching.appeared),
    )
    return BasesComparison(old, new, pairs)


def compare_keywords(
    workspace: Workspace,
    first: Settings,
    second: Settings,
    labelling: Labelling,
    progress: Progress,
) -> KeywordsComparison:
    """Score both on the splits and the dictionary of `first`."""
    for each in (first, second):
        require_installed(each, "features", "annotation")
    shared = study(workspace, AnnotationInputs.of(first, labelling), first.splits, progress)
    inputs = AnnotationInputs.of(second.using(labels=first.labels), labelling)
    other = study(workspace, inputs, first.splits, progress)
    runs = (shared, first), (other, second)
    a, b = (_score(workspace, data, settings, progress) for data, settings in runs)
    chosen = [_chosen_on_first_split(data, settings, progress) for data, settings in runs]
    truth = shared.labels.confirmed[shared.splits[0].test]
    before, after = (photo_scores(words, truth).e_ns for words in chosen)
    if len(shared.splits) > 1:
        test = paired_test(a.values("e_ns"), b.values("e_ns"), shared.splits)
    else:
        test = paired_test(before, after)
    changes = _changes(shared, chosen[0], chosen[1], after - before)
    scores = [RunScores(first, {"e_ns": a.mean.e_ns}, shared.keywords_key)]
    if (first.splits, first.labels) == (second.splits, second.labels):
        scores.append(RunScores(second, {"e_ns": b.mean.e_ns}, other.keywords_key))
    return KeywordsComparison(a, b, test, changes, len(truth), tuple(scores))


def score_runs(
    workspace: Workspace, runs: Sequence[Settings], labelling: Labelling, progress: Progress
) -> None:
    """Publish the `RunScores` of each run, over its own splits."""
    refusals = []
    for settings in runs:
        try:
            require_installed(settings, "features", "annotation")
            inputs = AnnotationInputs.of(settings, labelling)
            data = study(workspace, inputs, settings.splits, progress)
            result = _score(workspace, data, settings, progress)
        except InputError as error:  # one impossible run must not hold up the others
            refusals.append(error)
        else:
            progress.publish(RunScores(settings, {"e_ns": result.mean.e_ns}, data.keywords_key))
    if refusals:
        count = f"{len(refusals)} run{'s' * (len(refusals) > 1)}"
        raise InputError(f"{count} could not be scored. {refusals[0]}")


def keywords_keys(
    workspace: Workspace, labelling: Labelling, min_counts: frozenset[int], progress: Progress
) -> dict[int, str]:
    """Return, for each least count, the key with which a new score would be recorded."""
    return {n: keywords_key(workspace.labels(labelling, n, progress)) for n in sorted(min_counts)}


def _score(workspace: Workspace, data: Study, settings: Settings, progress: Progress) -> Result:
    swept = sweep(data, [settings.annotation], [settings.decision], workspace.cells, progress)
    if swept.failures:
        raise InputError(str(swept.failures[0]))
    return swept.results[0]


def _chosen_on_first_split(data: Study, settings: Settings, progress: Progress) -> Array:
    split, annotation = data.splits[0], settings.annotation
    trial = run_trial(data, split, fit_split(data, split, annotation, progress), progress)
    return trial.predict(settings.decision.spelled_out(annotation)).chosen


def _changes(data: Study, first: Array, second: Array, gains: Array) -> tuple[Disagreement, ...]:
    def words(chosen: Array) -> tuple[str, ...]:
        return tuple(data.labels.words[word] for word in np.flatnonzero(chosen))

    photos = data.splits[0].test
    changes = [
        Disagreement(
            int(photos[row]),
            data.labels.keywords_of(photos[row]),
            words(first[row] & ~second[row]),
            words(second[row] & ~first[row]),
            float(gains[row]),
        )
        for row in np.flatnonzero((first != second).any(axis=1))
    ]
    return tuple(sorted(changes, key=lambda change: -abs(change.gain)))
