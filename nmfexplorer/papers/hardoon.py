"""Hardoon et al. 2006: Tables 2 to 7 and the run times."""

from dataclasses import dataclass, replace

from nmfexplorer.annotation.settings import AnnotationSettings, Decision
from nmfexplorer.collection.model import Collection
from nmfexplorer.evaluation.cells import Store
from nmfexplorer.evaluation.charts import precision_recall_chart
from nmfexplorer.evaluation.evaluation import Result
from nmfexplorer.evaluation.splits import SplitPositions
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
from nmfexplorer.papers.model import (
    Claim,
    Exhibit,
    Findings,
    Measure,
    Protocol,
    ReportTable,
    TableRow,
)
from nmfexplorer.runtime.progress import Progress

_SPLITS, _MIN_COUNT, _SPLITS_TIMED = 10, 2, 3
_RETRIEVE, _GENERATE = Decision(neighbours=1), Decision(words="truth")
_NEIGHBOURS = (_RETRIEVE, Decision(neighbours=2), Decision(neighbours=3))
_MEASURES = ("precision", "recall", "e_ns")
_WEIGHTINGS = {"tfidf": "TF-IDF", "none": "frequencies"}
_PRINTED = {"kcca": ("KCCA", "printed"), "mmr": ("MMR", "uncentred"), "lsi": ("LSI", "whitened")}
_IMPROVED = (
    ("KCCA, improved", "kcca", "regression"),
    ("MMR, with a bias", "mmr", "bias"),
    ("MMR, centred", "mmr", "centred"),
    ("LSI, cosine", "lsi", "cosine"),
)

_NOTES = (
    "Rows under “As in the paper” follow the printed rules: KCCA (τ = 0.2, 10 directions) "
    "retrieves by inner product and generates by c = f′W_y′; LSI (k = 40) compares whitened "
    "coordinates. MMR has C = 10, as the paper gives none, and no bias: the printed free bias "
    "would meet every margin by itself and leave W = 0.",
    "Under “Beyond the paper”, improved KCCA retrieves by cosine and regresses the keywords on "
    "the image variates; centred MMR centres the image features; MMR's bias is penalised "
    "like W.",
    "The paper prints percentages; they are shown here as fractions.",
)


@dataclass(frozen=True)
class _Entry:
    label: str
    settings: AnnotationSettings
    group: str


def reproduce_hardoon(
    collection: Collection, protocol: Protocol, store: Store, progress: Progress
) -> Findings:
    experiment = make_experiment(collection, protocol, _MIN_COUNT, _SPLITS, store, progress)
    entries = _entries(protocol.seed)
    points = [entry.settings for entry in entries]
    tested = experiment.scores(points, (*_NEIGHBOURS, _GENERATE))
    on_itself = experiment.with_splits(
        [SplitPositions(split.train, split.train) for split in experiment.study.splits]
    )
    trained = on_itself.scores(points, (_RETRIEVE, _GENERATE))
    shown = {e.label: e.settings for e in entries if e.settings.weighting == "tfidf"}
    generators = {label: s for label, s in shown.items() if s.method != "lsi"}
    itself = "A query is among the training photos, so a method that ranks by cosine finds itself."
    counted = "Each photo gets as many words as it truly has, so precision equals recall."
    drawn = "Test photos of the first split, drawn at random."
    times, speed = _run_times(experiment)
    exhibits = (
        Exhibit(
            "table-2", "Table 2. Retrieval, training half", itself, _table(2, entries, trained)
        ),
        Exhibit("table-3", "Table 3. Retrieval, test half", "", _table(3, entries, tested)),
        Exhibit(
            "table-4", "Table 4. Retrieved keywords", drawn, experiment.gallery(shown, _RETRIEVE)
        ),
        Exhibit(
            "table-5", "Table 5. Generation, training half", counted, _table(5, entries, trained)
        ),
        Exhibit("table-6", "Table 6. Generation, test half", counted, _table(6, entries, tested)),
        Exhibit(
            "table-7",
            "Table 7. Generated keywords",
            drawn,
            experiment.gallery(generators, _GENERATE),
        ),
        _chart(entries, tested),
        times,
        *_held_out_folders(experiment, entries, tested),
    )
    data = experiment.describe_data(published.DICTIONARY_WITHOUT_SINGLES, _SPLITS)
    return data + Findings(exhibits, (*_claims(tested, protocol.seed), speed), _NOTES)


def _printed(method: str, weighting: str, seed: int) -> AnnotationSettings:
    variant = _PRINTED[method][1] if method in _PRINTED else None
    return AnnotationSettings(method, weighting=weighting, variant=variant, seed=seed)


def _entries(seed: int) -> list[_Entry]:
    entries = [
        _Entry(f"{title}, {shown}", _printed(method, weighting, seed), AS_PUBLISHED)
        for weighting, shown in _WEIGHTINGS.items()
        for method, (title, _) in _PRINTED.items()
    ]
    entries.append(_Entry("Random", _printed("random", "none", seed), AS_PUBLISHED))
    entries += [
        _Entry(
            f"{title}, {shown}",
            AnnotationSettings(method, weighting=weighting, variant=variant, seed=seed),
            IMPROVED,
        )
        for weighting, shown in _WEIGHTINGS.items()
        for title, method, variant in _IMPROVED
    ]
    entries.append(_Entry("Keyword frequency", AnnotationSettings("prior"), IMPROVED))
    entries.append(_Entry("Auto, on the same terms", AnnotationSettings(seed=seed), IMPROVED))
    return entries


def _table(number: int, entries: list[_Entry], results: ScoreTable) -> ReportTable:
    decision = _RETRIEVE if number in (2, 3) else _GENERATE
    rows = []
    for entry in entries:
        settings = entry.settings
        if decision.generates and settings.method == "lsi":
            continue
        cells = [measured(results[settings, decision], name) for name in _MEASURES]
        theirs = published.CORRELATION[number].get((settings.method, settings.weighting))
        if theirs and entry.group == AS_PUBLISHED:
            cells = [
                replace(cell, published=percent / 100, published_spread=spread / 100)
                for cell, (percent, spread) in zip(cells, theirs, strict=True)
            ]
        rows.append(TableRow(entry.label, tuple(cells), entry.group))
    return ReportTable(("Method", "Precision", "Recall", "E_ns"), tuple(rows))


def _chart(entries: list[_Entry], tested: ScoreTable) -> Exhibit:
    lines = {
        entry.label: [tested[entry.settings, decision] for decision in _NEIGHBOURS]
        for entry in entries
        if entry.settings.weighting == "tfidf" or entry.settings.method == "random"
    }
    return Exhibit(
        "precision-recall",
        "Retrieval from 1, 2 and 3 photos",
        "The paper retrieves one photo: the left end of each line. Bars span all splits.",
        precision_recall_chart(lines),
    )


def _run_times(experiment: Experiment) -> tuple[Exhibit, Claim]:
    timed = experiment.with_splits(experiment.study.splits[:_SPLITS_TIMED])
    experiment.progress.begin("Timing the methods", len(_PRINTED) * (len(timed.study.splits) + 1))
    times: dict[str, Measure] = {}
    for method, (title, _) in _PRINTED.items():
        settings = _printed(method, "tfidf", experiment.protocol.seed)
        experiment.with_splits(experiment.study.splits[:1]).seconds(
            settings
        )  # loads and compiles what it needs
        times[title] = replace(timed.seconds(settings), published=published.SECONDS[method])
    table = ReportTable(
        ("Method", "Seconds"), tuple(TableRow(title, (t,)) for title, t in times.items())
    )
    note = "Processor time to train and answer on one split. The paper's hardware was of 2006."
    kcca, mmr, lsi = (times[title].value for title in ("KCCA", "MMR", "LSI"))
    claim = Claim(
        "MMR is many times faster than KCCA, and LSI is by far the slowest.",
        "holds" if 2 * mmr < kcca < lsi / 2 else "does not hold",
        ", ".join(f"{title} {time.value:.3f} s" for title, time in times.items()) + ".",
    )
    return Exhibit("run-times", "Run times", note, table), claim


def _held_out_folders(
    experiment: Experiment, entries: list[_Entry], tested: ScoreTable
) -> list[Exhibit]:
    if (by_folder := experiment.with_folder_splits()) is None:
        return []
    entries = [e for e in entries if e.settings.weighting != "none" or e.label == "Random"]
    decisions = (_RETRIEVE, _GENERATE)
    held_out = by_folder.scores([entry.settings for entry in entries], decisions)
    rows = tuple(
        TableRow(
            entry.label,
            tuple(
                measured(results[entry.settings, decision], "e_ns")
                for decision in decisions
                for results in (tested, held_out)
            ),
            entry.group,
        )
        for entry in entries
    )
    split = experiment.protocol.split
    columns = [
        f"{way}, {kind}" for way in ("Retrieval", "Generation") for kind in (split, "folder")
    ]
    note = "E_ns. Photos in one folder often show one scene, which flatters a random split."
    return [
        Exhibit("folders", "Whole folders held out", note, ReportTable(("Method", *columns), rows))
    ]


def _claims(tested: ScoreTable, seed: int) -> list[Claim]:
    def printed(method: str, weighting: str = "tfidf", way: Decision = _RETRIEVE) -> Result:
        return tested[_printed(method, weighting, seed), way]

    kcca, mmr, lsi = printed("kcca"), printed("mmr"), printed("lsi")
    chance = printed("random", "none")
    return [
        beats("KCCA retrieves better than MMR.", kcca, mmr),
        beats("KCCA retrieves better than LSI.", kcca, lsi),
        beats("MMR retrieves better than LSI.", mmr, lsi),
        beats("MMR retrieves better than a random photo.", mmr, chance),
        alike("LSI is no better than a random photo.", lsi, chance),
        beats(
            "KCCA generates better than MMR.",
            printed("kcca", way=_GENERATE),
            printed("mmr", way=_GENERATE),
        ),
        beats("TF-IDF helps MMR.", mmr, printed("mmr", "none")),
        beats("TF-IDF helps LSI.", lsi, printed("lsi", "none")),
        alike("TF-IDF makes little difference to KCCA.", kcca, printed("kcca", "none")),
        alike("MMR generates about as well as it retrieves.", printed("mmr", way=_GENERATE), mmr),
        alike(
            "KCCA generates about as well as it retrieves.", printed("kcca", way=_GENERATE), kcca
        ),
    ]
