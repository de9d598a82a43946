"""Labels that their photos do not look like.

Ridge regression predicts each picture's labels from all the other pictures, and a logistic curve
for each label turns that into a chance. A label is doubted when its chance is far below that of
a label which the photo lacks.
"""

import numpy as np
from scipy.special import expit

from nmfexplorer.annotation.auto.ridge import Ridge
from nmfexplorer.audits.model import Doubt, Groups
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.linalg import unit_rows
from nmfexplorer.runtime.progress import Progress

_FEWEST_PHOTOS = 5
_MOST_LABELS = 500  # the commonest are checked
_MOST_FOR_A_KERNEL, _KERNEL_PENALTY = 3000, 0.3
_WIDTH, _LINEAR_PENALTY = 512, 1.0  # for more pictures than that
_RECOGNISABLE = 5.0  # standard errors between the scores of photos with a label and without
_PHOTOS_TO_CALIBRATE, _NEWTON_STEPS = 10_000, 12
_LEAST_RIVAL = 0.2  # the chance from which another label is worth naming
_LEAST_SCORE = 0.75
_UNUSUAL = 0.25  # of the median chance on the photos that have the label


def doubtful_labels(
    summaries: Array, classes: Groups, copies: Array, progress: Progress
) -> list[Doubt]:
    """Return the labels that look wrong, the likeliest first. Labels given by lot yield none."""
    classes = classes.among(np.asarray(summaries.any(axis=1)))
    photos, sizes = np.flatnonzero(classes.known), np.array([*map(len, classes.members)], int)
    usable = np.flatnonzero((sizes >= _FEWEST_PHOTOS) & (sizes <= len(photos) - _FEWEST_PHOTOS))
    columns = usable[np.argsort(-sizes[usable], kind="stable")[:_MOST_LABELS]]
    if not len(columns):
        return []
    labels = np.column_stack([classes.mask(column)[photos] for column in columns])
    _, firsts, pictures = np.unique(copies[photos], return_index=True, return_inverse=True)
    scores = held_out_scores(summaries, photos[firsts], labels[firsts], progress)
    recognisable = _recognisable(scores, labels[firsts])
    chances = _chances(scores, labels[firsts])[pictures]
    # With one label to a photo, a label that fits well speaks against the one that it has.
    exclusive = sizes.sum() == len(photos)
    rivals = np.where(labels | ~(recognisable | exclusive), 0, chances)
    rival, rival_chance = rivals.argmax(axis=1), rivals.max(axis=1)
    rows, own = np.nonzero(labels)
    chance, against = chances[rows, own], np.maximum(rival_chance[rows], _LEAST_RIVAL)
    doubt = against / (against + chance)
    if exclusive:
        suspect = recognisable[own] | recognisable[rival[rows]]
    else:
        usual = np.array([np.median(chance[own == column]) for column in range(len(columns))])
        suspect = (recognisable & (usual >= _LEAST_RIVAL))[own] & (chance < _UNUSUAL * usual[own])
    found = np.flatnonzero(suspect & (doubt >= _LEAST_SCORE))
    names = [classes.names[column] for column in columns]
    has_rival = rival_chance > (0 if exclusive else _LEAST_RIVAL)
    return [
        Doubt(
            int(photos[rows[each]]),
            names[own[each]],
            names[rival[rows[each]]] if has_rival[rows[each]] else None,
            float(doubt[each]),
        )
        for each in found[np.argsort(-doubt[found], kind="stable")]
    ]


def held_out_scores(summaries: Array, photos: Array, labels: Array, progress: Progress) -> Array:
    """Return the ridge regression's leave-one-out prediction of each label of the `photos`."""
    targets = labels.astype(np.float32)
    if len(photos) <= _MOST_FOR_A_KERNEL:
        rows = _centred(summaries[photos])
        return Ridge(np.exp(rows @ rows.T - 1), _KERNEL_PENALTY, progress).fit(targets)[2]
    rows = _centred(_folded(summaries)[photos])
    gram = rows.T @ rows + _LINEAR_PENALTY * np.eye(rows.shape[1])
    progress.check()
    solved = rows @ np.linalg.inv(gram).astype(np.float32)
    leverage = np.vecdot(solved, rows)[:, None] + np.float32(1 / len(rows))
    centred = targets - targets.mean(axis=0)
    return targets - (centred - solved @ (rows.T @ centred)) / (1 - leverage)


def _centred(rows: Array) -> Array:
    return unit_rows((rows - rows.mean(axis=0)).astype(np.float32, copy=False))


def _folded(rows: Array) -> Array:
    """Fold long rows under fixed random signs, which keeps their inner products on average."""
    signs = np.random.default_rng(0).choice(np.array([-1, 1], np.float32), rows.shape[1])
    folded = np.zeros((len(rows), min(_WIDTH, rows.shape[1])), np.float32)
    for start in range(0, rows.shape[1], _WIDTH):
        part = rows[:, start : start + _WIDTH]
        folded[:, : part.shape[1]] += part * signs[start : start + _WIDTH]
    return folded


def _recognisable(scores: Array, labels: Array) -> Array:
    """Return whether each label's photos usually score clearly higher than the others."""
    found = np.zeros(labels.shape[1], bool)
    for column, (score, has) in enumerate(zip(scores.T.copy(), labels.T.copy(), strict=True)):
        inside, outside = score[has], score[~has]
        if min(len(inside), len(outside)) >= _FEWEST_PHOTOS:
            error = outside.std() * np.sqrt(1 / len(inside) + 1 / len(outside))
            found[column] = np.median(inside) - outside.mean() > _RECOGNISABLE * error
    return found


def _chances(scores: Array, labels: Array) -> Array:
    """Return the scores as chances, by Platt's scaling of all the labels at once."""
    standard = (scores - scores.mean(axis=0)) / np.maximum(scores.std(axis=0), 1e-9)
    sample = np.random.default_rng(0).permutation(len(labels))[:_PHOTOS_TO_CALIBRATE]
    x, y = standard[sample], labels[sample]
    share = (y.sum(axis=0, dtype=np.float32) + 0.5) / (len(y) + 1)
    slope, intercept = np.zeros_like(share), np.log(share / (1 - share))
    for _ in range(_NEWTON_STEPS):
        chances = expit(slope * x + intercept)
        errors, weights = y - chances, chances * (1 - chances)
        # A penalty on the slope keeps it finite where the scores part the photos perfectly.
        for_slope, for_intercept = (errors * x).sum(axis=0) - slope / 2, errors.sum(axis=0)
        xx, x1 = (weights * x * x).sum(axis=0) + 0.5, (weights * x).sum(axis=0)
        ones = weights.sum(axis=0) + 1e-3
        determinant = xx * ones - x1**2
        slope += np.clip((ones * for_slope - x1 * for_intercept) / determinant, -1, 1)
        intercept += np.clip((xx * for_intercept - x1 * for_slope) / determinant, -1, 1)
    # Leaving a photo out lowers its label's score, so a label that looks like nothing slopes down.
    return expit(np.maximum(slope, 0) * standard + intercept)
