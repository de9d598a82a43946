"""The sparseness that W reaches by itself, against which a constraint is to be judged."""

from nmfexplorer.evaluation.splits import SplitSettings
from nmfexplorer.features.weighting import fit_weighting
from nmfexplorer.project.settings import TaskName
from nmfexplorer.runtime.pool import single_threaded_blas
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.bases import discovery
from nmfexplorer.session.bases.discovery import DiscoveryInputs
from nmfexplorer.session.experiments import evaluation
from nmfexplorer.session.keywords.annotation import AnnotationInputs
from nmfexplorer.session.results import Results
from nmfexplorer.session.stages import Request, stage
from nmfexplorer.session.workspace import Workspace

_LEVELS_KEPT = 64
_TOLERANCE = 1e-3


def natural_sparseness(results: Results, task: TaskName) -> Request[float]:
    """Measure the mean S_w of a task's fit when neither factor is constrained."""
    settings, workspace = results.settings, results.workspace
    free = {"sparseness": None, "sparseness_h": None}
    if task == "discovery":
        inputs = DiscoveryInputs(settings.features, settings.discovery.effective().using(**free))
        return Request(_of_bases, workspace, inputs).quiet()
    settings = settings.using(annotation=settings.annotation.using(**free))
    annotating = AnnotationInputs.of(settings, results.project.edits.labelling)
    splits = settings.splits.using(repeats=1, open_vocabulary=False)
    return Request(_of_first_split, workspace, annotating, splits).quiet()


@stage(keep=_LEVELS_KEPT)
def _of_bases(workspace: Workspace, inputs: DiscoveryInputs, progress: Progress) -> float:
    if workspace.memo.has(discovery.discover, (inputs,)):
        return discovery.discover(workspace, inputs, progress).bases.sparseness[0]
    finder = discovery.discoverer(workspace, inputs.features, progress)
    return finder.fit(inputs.settings, progress).sparseness[0]


@stage(keep=_LEVELS_KEPT)
def _of_first_split(
    workspace: Workspace, inputs: AnnotationInputs, splits: SplitSettings, progress: Progress
) -> float:
    from nmfexplorer.factorisation.fit import factorise  # loads Numba

    data = evaluation.study(workspace, inputs, splits, progress)
    settings = data.resolve(inputs.settings).using(sparseness=None)
    counts = data.observations.take(data.splits[0].train).counts
    V = fit_weighting(counts, settings.weighting).apply(counts)
    with single_threaded_blas():
        return factorise(V, settings.fit(tol=_TOLERANCE), progress).sparseness_w
