"""Tang & Lewis 2008, section 4: Table 2, Figures 2 to 7, and the constraints and solvers."""

from nmfexplorer.annotation.settings import ANNOTATORS, AnnotationSettings, Decision
from nmfexplorer.collection.model import Collection
from nmfexplorer.evaluation.cells import Store
from nmfexplorer.evaluation.charts import point_label, precision_recall_chart
from nmfexplorer.factorisation.settings import SOLVERS
from nmfexplorer.papers import published
from nmfexplorer.papers.claims import alike, beats
from nmfexplorer.papers.experiment import (
    AS_PUBLISHED,
    IMPROVED,
    Experiment,
    ScoreTable,
    make_experiment,
    measured,
)
from nmfexplorer.papers.model import Exhibit, Findings, Measure, Protocol, ReportTable, TableRow
from nmfexplorer.papers.tang_lewis_curves import (
    NEIGHBOURS,
    announce_time,
    curves,
    papers_settings,
)
from nmfexplorer.runtime.progress import Progress

_PAPERS_SPLITS, _QUICK_SPLITS = 100, 10
_SPLITS_FOR_SOLVERS = {False: 2, True: 10}  # by `full`; Hoyer's solver is slow
_MEASURES = ("words", "precision", "recall", "e_ns")
_BY_M = tuple(f"E_ns, {decision}" for decision in NEIGHBOURS)
_PAPERS_SOLVERS = {"nmf": "projected-gradient", "nmfsc": "hoyer"}


def reproduce_annotation(
    collection: Collection, protocol: Protocol, store: Store, progress: Progress
) -> Findings:
    repeats = _PAPERS_SPLITS if protocol.full else _QUICK_SPLITS
    experiment = make_experiment(collection, protocol, 1, repeats, store, progress)
    if protocol.full:
        announce_time(experiment)
    methods = {name: papers_settings(name, protocol) for name in published.PROPAGATION}
    results = experiment.scores(list(methods.values()), NEIGHBOURS)
    return (
        experiment.describe_data(published.DICTIONARY, _PAPERS_SPLITS)
        + _table_2(experiment, methods, results)
        + curves(experiment)
        + _figures_6_and_7(experiment, methods, results)
        + _constraints(experiment, methods["nmfsc"])
        + _solvers(experiment)
        + _held_out_folders(experiment, methods, results)
    )


def _label(experiment: Experiment, settings: AnnotationSettings) -> str:
    return point_label(experiment.study.resolve(settings))


def _table_2(
    experiment: Experiment, methods: dict[str, AnnotationSettings], results: ScoreTable
) -> Findings:
    rows = []
    for name, settings in methods.items():
        for decision, theirs in zip(NEIGHBOURS, published.PROPAGATION[name], strict=True):
            result = results[settings, decision]
            cells = (measured(result, *pair) for pair in zip(_MEASURES, theirs, strict=True))
            rows.append(
                TableRow(_label(experiment, settings), (str(decision), *cells), AS_PUBLISHED)
            )
    seed, sparse = experiment.protocol.seed, methods["nmfsc"]
    extras = (
        ("Random photo", AnnotationSettings("random", seed=seed), NEIGHBOURS),
        ("Sparse NMF, square-rooted counts", sparse.using(weighting="sqrt"), NEIGHBOURS),
        (
            "Auto, on the same terms",
            AnnotationSettings(seed=seed),
            [Decision(words=count) for count in (5, 7, 10)],
        ),
    )
    for label, settings, decisions in extras:
        for (_, decision), result in experiment.scores([settings], decisions).items():
            cells = (measured(result, name) for name in _MEASURES)
            rows.append(TableRow(label, (str(decision), *cells), IMPROVED))
    table = ReportTable(("Method", "Rule", "Words", "Precision", "Recall", "E_ns"), tuple(rows))
    note = "Each method at the settings that the paper chose, on unweighted counts."
    one, _, three = NEIGHBOURS
    lsi, classic = methods["lsi"], methods["nmf"]
    claims = (
        beats("Sparse NMF beats classic NMF (M = 1).", results[sparse, one], results[classic, one]),
        alike("Sparse NMF is level with LSI at M = 1.", results[sparse, one], results[lsi, one]),
        beats("Sparse NMF edges past LSI at M = 3.", results[sparse, three], results[lsi, three]),
    )
    return Findings((Exhibit("table-2", "Table 2. Propagating keywords", note, table),), claims)


def _figures_6_and_7(
    experiment: Experiment, methods: dict[str, AnnotationSettings], results: ScoreTable
) -> Findings:
    chart = precision_recall_chart(
        {_label(experiment, s): [results[s, m] for m in NEIGHBOURS] for s in methods.values()}
    )
    shown = {ANNOTATORS.named(name).title: methods[name] for name in ("nmf", "nmfsc")}
    return Findings(
        (
            Exhibit(
                "figure-6",
                "Figure 6. Precision against recall",
                "M = 1, 2, 3 from left to right. Bars span the precision of all splits.",
                chart,
            ),
            Exhibit(
                "figure-7",
                "Figure 7. Sample annotations",
                "Test photos of the first split, drawn at random; M = 2.",
                experiment.gallery(shown, NEIGHBOURS[1]),
            ),
        )
    )


def _by_m(results: ScoreTable, settings: AnnotationSettings) -> tuple[Measure, ...]:
    return tuple(measured(results[settings, decision], "e_ns") for decision in NEIGHBOURS)


def _constraints(experiment: Experiment, sparse: AnnotationSettings) -> Findings:
    sparse = experiment.study.resolve(sparse)
    level = sparse.sparseness
    points = {
        "W": sparse,
        "H": sparse.using(sparseness=None, sparseness_h=level),
        "Both": sparse.using(sparseness_h=level),
        "Neither": papers_settings("nmf", experiment.protocol).using(rank=sparse.rank),
    }
    results = experiment.scores(list(points.values()), NEIGHBOURS)
    rows = tuple(TableRow(label, _by_m(results, settings)) for label, settings in points.items())
    note = f"r = {sparse.rank}, sparseness {level}. The paper gives no figures for this."
    exhibit = Exhibit(
        "constraints", "Constraining W, H or both", note, ReportTable(("Constrained", *_BY_M), rows)
    )
    of_w, of_h, of_both = (results[points[side], NEIGHBOURS[0]] for side in ("W", "H", "Both"))
    claims = (
        beats("Constraining W beats constraining H.", of_w, of_h),
        beats("Constraining W beats constraining both.", of_w, of_both),
    )
    return Findings((exhibit,), claims)


def _solvers(experiment: Experiment) -> Findings:
    experiment = experiment.with_splits(
        experiment.study.splits[: _SPLITS_FOR_SOLVERS[experiment.protocol.full]]
    )
    points = [
        papers_settings(method, experiment.protocol).using(solver=solver)
        for method, theirs in _PAPERS_SOLVERS.items()
        for solver in ("hals", theirs)
    ]
    results = experiment.scores(points, NEIGHBOURS)
    rows = tuple(
        TableRow(_label(experiment, point), (SOLVERS[point.solver].title, *_by_m(results, point)))
        for point in points
    )
    note = f"The fast solver beside the paper's, on {len(experiment.study.splits)} of the splits."
    table = ReportTable(("Method", "Solver", *_BY_M), rows)
    return Findings((Exhibit("solvers", "What the solver changes", note, table),))


def _held_out_folders(
    experiment: Experiment, methods: dict[str, AnnotationSettings], results: ScoreTable
) -> Findings:
    if (by_folder := experiment.with_folder_splits()) is None:
        return Findings()
    held_out = by_folder.scores(list(methods.values()), NEIGHBOURS)
    rows = tuple(
        TableRow(ANNOTATORS.named(name).title, (split, *_by_m(found, settings)))
        for name, settings in methods.items()
        for split, found in ((experiment.protocol.split, results), ("folder", held_out))
    )
    note = "Photos in one folder often show one scene, which flatters a random split."
    table = ReportTable(("Method", "Split", *_BY_M), rows)
    return Findings((Exhibit("folders", "Whole folders held out", note, table),))
