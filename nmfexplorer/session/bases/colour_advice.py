"""Advice to use colour alone, for pictures that the models do not know."""

from nmfexplorer.discovery.result import Discovery
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.bases.basis_regions import unfamiliar_bases
from nmfexplorer.session.keywords.word_vectors import knows_words
from nmfexplorer.session.workspace import Workspace


def suits_colour(workspace: Workspace, found: Discovery, progress: Progress) -> bool:
    """Return whether most bases of the whole collection lie in scans, stains or the like."""
    is_whole = found.inside is None and found.read is None
    if not (is_whole and knows_words(workspace, found.features)):
        return False
    return 2 * len(unfamiliar_bases(workspace.whole, found, progress)) > found.bases.rank
