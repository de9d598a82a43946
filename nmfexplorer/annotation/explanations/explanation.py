"""Why a photo was given a keyword, or was not, by the arithmetic of the method that decided."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import logit

from nmfexplorer.annotation.auto.explanation import explain_auto
from nmfexplorer.annotation.auto.text import ZeroShotAnnotator
from nmfexplorer.annotation.decide import decide, vote_weights
from nmfexplorer.annotation.lexicon import Lexicon
from nmfexplorer.annotation.model import (
    Annotator,
    Breakdown,
    Contribution,
    Explainer,
    Observations,
    Prediction,
    Response,
)
from nmfexplorer.annotation.settings import Decision
from nmfexplorer.annotation.training import Model
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.pool import single_threaded_blas
from nmfexplorer.runtime.progress import Progress

NOT_GIVEN = "Not given"

_VOTERS_NAMED = 5
_SIMILARITIES_SHOWN = 3
_LEAST_CORRECTION = 0.01  # in log odds; anything less is rounding
_REJECTIONS, _FEW_EXAMPLES = "Your rejections of it", "Correction for few examples"
_OF_VOTES = "The i-th nearest photo counts 1 / i, and all of them together count 1."


@dataclass(frozen=True)
class DecidingMeasure:
    """The number that decides a keyword, for any version of the photo. Higher favours it."""

    name: str
    of: Callable[[Observations, Progress], Array]
    format: str = "{:.2f}"
    note: str = ""  # what it is, if its name does not say


@dataclass(frozen=True)
class Explanation:
    """A verdict in words, and the sums behind it if the method gives any."""

    method: str  # its title
    given: bool
    verdict: str
    breakdowns: tuple[Breakdown, ...] = ()
    measure: DecidingMeasure | None = None

    def with_photos(self, positions: Array) -> "Explanation":
        """Return a copy in which training photo i is numbered `positions[i]`."""

        def moved(part: Contribution) -> Contribution:
            return part if part.photo is None else replace(part, photo=int(positions[part.photo]))

        sums = (replace(each, parts=tuple(map(moved, each.parts))) for each in self.breakdowns)
        return replace(self, breakdowns=tuple(sums))


def explain(
    model: Model,
    explainer: Explainer | None,
    query: Observations,
    word: int,
    decision: Decision,
    shown: Prediction,
    progress: Progress,
) -> Explanation:
    """Explain one word for one photo. `shown` has one row: what was predicted for that photo."""
    method, given = model.settings.part.title, bool(shown.chosen[0, word])
    if word not in model.known:
        reason = "no training photo has this keyword, so the method does not know of it."
        return Explanation(method, given, f"{NOT_GIVEN}: {reason}")
    if explainer is None:
        return Explanation(method, given, f"{method} gives no reason for its keywords.")
    response = model.respond(query, progress.quiet())
    voters = decide(response, model.keywords, decision, np.ones(1, int)).neighbours
    has_word = model.keywords[:, word]
    sums: Sequence[Breakdown]
    with single_threaded_blas():
        if voters:
            verdict = _verdict_of_vote(response, has_word, voters, given)
            sums = _vote(response, explainer, query, has_word, voters)
            measure = _lead(model, response, has_word, voters)
        elif response.scores is None:
            sums = _vote(response, explainer, query, has_word, None)
            measure = _share_of_vote(model, word)
            verdict = _verdict_of_rank(shown, word, decision, measure, sums[0].total)
        elif explainer.score:
            sums, measure = explainer.score(query, word), _score(model, response, word)
            values = response.scores if response.confidences is None else response.confidences
            value = float(values[0, word])
            if response.confidences is not None and model.settings.part.takes_background:
                modelled, value = value, float(shown.confidences[0, word])
                cause = _FEW_EXAMPLES if has_word.any() or value > modelled else _REJECTIONS
                sums = _corrected(sums, value, cause)
            verdict = _verdict_of_rank(shown, word, decision, measure, value)
        else:
            return Explanation(method, given, f"{method} gives no reason for its scores.")
    return Explanation(
        method, given, f"{_outcome(given)}: {verdict} {_examples(has_word)}", tuple(sums), measure
    )


def explain_name(
    method: str, lexicon: Lexicon, query: Observations, shown: Prediction
) -> Explanation:
    """Explain a word from the built-in list. `lexicon` and `shown` hold just that word."""
    annotator, given = ZeroShotAnnotator(lexicon), bool(shown.chosen[0, 0])
    score = explain_auto(annotator).score
    assert score
    verdict = (
        f"{_outcome(given)}: no photo has this keyword yet, so its text score "
        "alone decides. A photo gets the few built-in words that fit it best, without synonyms."
    )
    sums = _corrected(score(query, 0), float(shown.confidences[0, 0]), _REJECTIONS)
    measure = DecidingMeasure("text score", _confidence(annotator, 0))
    return Explanation(method, given, verdict, sums, measure)


# The sums


def _vote(
    response: Response,
    explainer: Explainer,
    query: Observations,
    has_word: Array,
    count: int | None,
) -> list[Breakdown]:
    """Break down the vote of the `count` nearest photos, or of all, and why they are near."""
    assert response.neighbours is not None
    (nearest,) = response.neighbours
    voters = nearest[:count]
    votes = vote_weights(len(voters)) * has_word[voters]
    # Those that gave the word, or on a miss those that were asked in their place.
    places = (np.flatnonzero(votes) if votes.any() else np.arange(len(voters))).tolist()
    named, rest = places[:_VOTERS_NAMED], places[_VOTERS_NAMED:]
    if not votes.any() and has_word[nearest].any():
        named = [*named[: _VOTERS_NAMED - 1], int(has_word[nearest].argmax())]

    def part(place: int) -> Contribution:
        photo, voted = int(nearest[place]), place < len(voters)
        fact = ("has it" if voted else "has it, too far") if has_word[photo] else "lacks it"
        return Contribution(f"{_nearest(place)}: {fact}", float(voted and votes[place]), photo)

    parts = [*map(part, named)]
    if rest and votes.any():
        parts.append(Contribution(f"{len(rest)} more with it", float(votes[rest].sum())))
    sums = [Breakdown("Share of the vote", tuple(parts), _OF_VOTES)]
    if explainer.similarity:
        compared = named[:_SIMILARITIES_SHOWN] if votes.any() else sorted({named[0], named[-1]})
        for place in compared:
            found = explainer.similarity(query, int(nearest[place]))
            sums.append(replace(found, title=f"{found.title} with the {_nearest(place).lower()}"))
    return sums


def _corrected(sums: Sequence[Breakdown], confidence: float, cause: str) -> tuple[Breakdown, ...]:
    """Add to the sums what changed the model's log odds into those of the `confidence` shown."""
    first, *others = sums
    limits = 1e-7, 1 - 1e-4  # beyond these, float32 loses the odds
    chance = np.clip(confidence, *limits)
    change = float(logit(chance) - np.clip(first.total, *logit(limits)))
    if abs(change) > _LEAST_CORRECTION:
        first = replace(first, parts=(*first.parts, Contribution(cause, change)))
    return first, *others


# The number to watch while parts of the photo are removed


def _score(model: Model, response: Response, word: int) -> DecidingMeasure:
    if response.confidences is not None:
        return DecidingMeasure("confidence", _confidence(model, word), "{:.0%}")

    def of(photos: Observations, progress: Progress) -> Array:
        return np.asarray(model.respond(photos, progress).scores)[:, word]

    return DecidingMeasure("score", of)


def _confidence(annotator: Annotator, word: int) -> Callable[[Observations, Progress], Array]:
    def of(photos: Observations, progress: Progress) -> Array:
        return np.asarray(annotator.respond(photos, progress).confidences)[:, word]

    return of


def _share_of_vote(model: Model, word: int) -> DecidingMeasure:
    def of(photos: Observations, progress: Progress) -> Array:
        response = model.respond(photos, progress)
        return decide(response, model.keywords, Decision(words=1)).strengths[:, word]

    return DecidingMeasure("share of the vote", of)


def _lead(model: Model, response: Response, has_word: Array, count: int) -> DecidingMeasure | None:
    """Return how much more similar the nearest photo with the word is than the M-th without it.

    The word is given while this is positive. Unlike the vote, it moves with every small change.
    """
    assert response.neighbours is not None
    if response.similarities is None or not has_word[response.neighbours].any():
        return None

    def of(photos: Observations, progress: Progress) -> Array:
        found = model.respond(photos, progress)
        similarities, held = np.asarray(found.similarities), has_word[found.neighbours]
        # A photo that is not in the response is at most as similar as the last that is.
        last = similarities[:, -1:]
        rivals = np.sort(np.where(held, last, similarities), axis=1)[:, ::-1]
        best = np.where(held, similarities, last).max(axis=1)
        return best - rivals[:, min(count, rivals.shape[1]) - 1]

    rival = f"the {_nearest(count - 1).lower()} without"
    note = f"The lead is how much closer the nearest photo with the keyword is than {rival}."
    return DecidingMeasure("lead", of, "{:+.3f}", note)


# The verdict


def _verdict_of_vote(response: Response, has_word: Array, count: int, given: bool) -> str:
    held = has_word[np.asarray(response.neighbours)[0]]
    count, votes = min(count, len(held)), int(held[:count].sum())
    if count == 1:
        fact = f"the nearest training photo {'has' if votes else 'lacks'} it."
    else:
        fact = f"{votes or 'none'} of the {count} nearest training photos "
        fact += "have it." if votes > 1 else "has it."
    if votes:
        return fact + " The suggestions still leave it out." * (not given)
    if held.any():
        return f"{fact} The nearest that has it comes {_ordinal(held.argmax() + 1)}."
    return fact + f" None of the {len(held)} nearest has it." * (count < len(held))


def _verdict_of_rank(
    shown: Prediction, word: int, decision: Decision, measure: DecidingMeasure, value: float
) -> str:
    given, count = shown.chosen[0, word], int(shown.chosen[0].sum())
    place = np.argsort(-shown.strengths[0], kind="stable").tolist().index(word) + 1
    fact = f"its {measure.name} of {measure.format.format(value)}"
    if decision.threshold is not None and (given or value <= decision.threshold):
        fact += f" is {'' if given else 'not '}above T = {decision.threshold:g}."
    else:
        gets = {0: "none is", 1: "1 is"}.get(count, f"{count} are")
        fact += f" ranks {_ordinal(place)} among the keywords, and {gets} given."
    return fact


def _outcome(given: bool) -> str:
    return "Given" if given else NOT_GIVEN


def _examples(has_word: Array) -> str:
    if not (count := int(has_word.sum())):
        return "No training photo has it, so it is judged by its name."
    return f"It is on {count:,} of {len(has_word):,} training photos."


def _nearest(place: int) -> str:
    return f"{_ordinal(place + 1)} nearest" if place else "Nearest"


def _ordinal(number: int) -> str:
    ending = {1: "st", 2: "nd", 3: "rd"}.get(0 if 10 < number % 100 < 14 else number % 10, "th")
    return f"{number:,}{ending}"
