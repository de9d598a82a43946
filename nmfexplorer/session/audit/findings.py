"""The stages from bases and groups to an audit's findings and their outlined examples."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nmfexplorer.audits.backdrops import misnamed_backdrops
from nmfexplorer.audits.doubts import doubtful_labels
from nmfexplorer.audits.findings import run_audit
from nmfexplorer.audits.model import Audit, Doubt, Groups
from nmfexplorer.discovery.identity import BasisTracker
from nmfexplorer.discovery.model import RankedSegment, whole_photo
from nmfexplorer.discovery.result import Discovery
from nmfexplorer.features.settings import FeatureSettings
from nmfexplorer.keywords.everyday import Kind, concepts, everyday_words
from nmfexplorer.keywords.keyword import fold, is_within
from nmfexplorer.project.edits import Labelling
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.pool import single_threaded_blas
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.audit.grouping import AuditQuestion, Grouping, grouping
from nmfexplorer.session.bases import discovery
from nmfexplorer.session.bases.basis_names import suggested_names
from nmfexplorer.session.bases.basis_regions import unfamiliar_bases
from nmfexplorer.session.keywords.word_vectors import knows_words
from nmfexplorer.session.stages import Request, stage
from nmfexplorer.session.workspace import Workspace

_LEAST_OUTLINED = 0.5  # of the basis's greatest share in a photo where it is nowhere the strongest


class ShownAudit(NamedTuple):
    """An audit with the bases and the groups that it is of."""

    tracker: BasisTracker
    grouping: Grouping
    audit: Audit
    places: dict[int, str]  # see `place_names`


def shown(
    tracker: BasisTracker,
    groups: Request[Grouping],
    found: Request[Audit],
    places: Request[dict[int, str]],
    progress: Progress,
) -> ShownAudit:
    return ShownAudit(tracker, groups(progress), found(progress), places(progress))


@stage()
def audit(
    workspace: Workspace,
    found: Discovery,
    labelling: Labelling,
    question: AuditQuestion,
    hidden: frozenset[int],
    checked: frozenset[tuple[str, str]],
    public: bool,
    progress: Progress,
) -> Audit:
    """Return the findings. `checked` holds the digest and keyword of labels known to be right."""
    chosen = grouping(workspace, labelling, question, public, progress)
    doubtful = [
        each
        for each in _doubts(workspace, found.features, chosen.classes, progress)
        if (workspace.digests[each.photo], fold(each.keyword)) not in checked
    ]
    with single_threaded_blas():
        return run_audit(
            found.weights,
            workspace.copies(progress),
            chosen.groups,
            classes=chosen.classes,
            splits=chosen.splits,
            sides=chosen.sides,
            doubtful=doubtful,
            hidden=hidden,
        )


@stage()
def _doubts(
    workspace: Workspace, features: FeatureSettings, classes: Groups, progress: Progress
) -> list[Doubt]:
    if not classes.can_differ:
        return []
    summaries, copies = workspace.summaries(features, progress), workspace.copies(progress)
    progress.begin("Checking the labels", 1)
    with single_threaded_blas():
        return doubtful_labels(summaries, classes, copies, progress)


@stage()
def place_names(
    workspace: Workspace, labelling: Labelling, found: Discovery, progress: Progress
) -> dict[int, str]:
    """Return a name such as "sky" or "field" for each backdrop that was named after its subject."""
    if not knows_words(workspace, found.features):
        return {}
    usual = suggested_names(workspace, labelling, found, None, progress)
    unfamiliar = unfamiliar_bases(workspace.whole, found, progress)
    backdrops = [
        each for each in misnamed_backdrops(found.ranking, usual) if each not in unfamiliar
    ]
    barred = labelling.never_suggested + labelling.never_exported
    stuff = (word for word in everyday_words() if concepts()[word].kind is Kind.STUFF)
    words = tuple(word for word in stuff if not is_within(word, barred))
    if not (backdrops and words):
        return {}
    places = suggested_names(workspace, labelling, found, words, progress)
    return {basis: places[basis].words[0] for basis in backdrops if places[basis].words}


def outlined(
    workspace: Workspace, found: Discovery, basis: int, photos: Sequence[int], progress: Progress
) -> list[RankedSegment]:
    """Return the part of each photo that a basis makes up, or all of it if that is not known."""
    finder, segments = discovery.discoverer_for(workspace, found, progress), []
    for photo in photos:
        progress.check()
        share = float(found.weights[basis, photo])
        maps = finder.basis_maps(found.bases, photo) if finder.index.has_positions else None
        if maps is None or not maps[basis].any():
            segments.append(whole_photo(photo, share))
        else:
            segments.append(RankedSegment(photo, share, _mask(maps, basis)))
    return segments


def _mask(maps: Array, basis: int) -> Array:
    strongest = (maps.argmax(axis=0) == basis) & (maps[basis] > 0)
    return strongest if strongest.any() else maps[basis] >= _LEAST_OUTLINED * np.max(maps[basis])
