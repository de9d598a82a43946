"""The stages that judge bases without labels: rank advice, stability and lineage."""

from dataclasses import dataclass, replace

from nmfexplorer.discovery.model import Bases, Segment
from nmfexplorer.evaluation.advice import HIGHEST_RANK, Advice, advise
from nmfexplorer.evaluation.lineage import Generation, lineage_ranks, trace_lineage
from nmfexplorer.evaluation.stability import basis_stability
from nmfexplorer.factorisation.model import Factorisation
from nmfexplorer.factorisation.sharing import shared_stages
from nmfexplorer.project.results import Discovery
from nmfexplorer.project.settings import Settings
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.pool import parallel_map
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session import discovering
from nmfexplorer.session.workspace import Workspace

_OTHER_SEEDS = 3
_RESULTS_KEPT = 12


@dataclass(frozen=True, eq=False)
class Lineage:
    generations: tuple[Generation, ...]
    #: For each generation and basis, its best segment, if it has one.
    faces: tuple[tuple[Segment | None, ...], ...]
    #: The bases that it was traced around; one generation is theirs.
    around: Discovery


def advice_inputs(settings: Settings) -> tuple[object, ...]:
    """Equal for settings that get the same advice."""
    return discovering.inputs(replace(settings, rank=None, solver=Settings.solver))


def rank_advice(
    workspace: Workspace, settings: Settings, progress: Progress, highest: int = HIGHEST_RANK
) -> Advice:
    """On the matrix that the discovery method itself factorises."""
    finder = discovering.discoverer(workspace, settings, progress)
    wanted = replace(settings, rank=1).for_discovery()
    documents = finder.documents(wanted, progress)
    # Keywords are learnt from half of the photos, and the rank must suit that fit too.
    return advise(documents, wanted.fit, progress, min(highest, finder.max_rank // 2))


def stability(
    workspace: Workspace, settings: Settings, found: Discovery, progress: Progress
) -> Array:
    """For each basis, from 0 to 1: how closely fits from other seeds find it again."""

    def compute() -> Array:
        fit = found.bases.settings.fit
        seeds = range(fit.seed + 1, fit.seed + 1 + _OTHER_SEEDS)
        changes = [{"seed": seed} for seed in seeds]
        others = _refits(workspace, settings, found, changes, progress, "Trying other seeds")
        return basis_stability(found.bases.W, [other.W for other in others])

    return workspace.memo.get("stability", found, compute, progress, _RESULTS_KEPT)


def lineage(workspace: Workspace, settings: Settings, progress: Progress) -> Lineage:
    """From 2 bases, through those of `settings`, to half as many again."""
    found = discovering.discover(workspace, settings, progress)
    finder = discovering.discoverer(workspace, settings, progress)

    def face_of_each(bases: Bases) -> tuple[Segment | None, ...]:
        # Unsettled bases are ranked among the photos already segmented, which is enough here.
        ranking = finder.rank(replace(bases, settled=False), 1, progress.quiet())
        return tuple(segments[0] if segments else None for segments in ranking)

    def compute() -> Lineage:
        ranks = lineage_ranks(found.bases.rank, finder.max_rank)
        changes = [{"rank": rank} for rank in ranks if rank != found.bases.rank]
        others = _refits(workspace, settings, found, changes, progress, "Fitting other ranks")
        fits = sorted([found.bases, *others], key=lambda bases: bases.rank)
        generations = trace_lineage([Factorisation(bases.W, bases.H) for bases in fits])
        return Lineage(generations, tuple(map(face_of_each, fits)), found)

    return workspace.memo.get("lineage", found, compute, progress)


def _refits(
    workspace: Workspace,
    settings: Settings,
    found: Discovery,
    changes: list[dict],
    progress: Progress,
    label: str,
) -> list[Bases]:
    """Over the same terms as `found`, with each change to its `FitSettings`."""
    finder = discovering.discoverer(workspace, settings, progress)
    base = found.bases.settings
    finder.documents(base, progress)  # once, and with progress shown, rather than in each worker

    def refit(change: dict) -> Bases:
        return finder.fit(replace(base, fit=replace(base.fit, **change)), progress.quiet())

    with shared_stages.sharing():
        return list(parallel_map(refit, changes, progress, label))
