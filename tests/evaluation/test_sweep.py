import subprocess
import sys
from contextlib import suppress
from dataclasses import replace

import pytest

from nmfexplorer.annotation.settings import AnnotationSettings, Decision
from nmfexplorer.evaluation import cells
from nmfexplorer.evaluation.evaluation import evaluate
from nmfexplorer.evaluation.grid import SweepGrid
from nmfexplorer.evaluation.sweep import expected_seconds, sweep
from nmfexplorer.export.guard import OutputGuard
from nmfexplorer.export.sweeps import CellFile
from nmfexplorer.runtime import pool
from nmfexplorer.runtime.errors import Cancelled, InputError
from nmfexplorer.runtime.progress import Progress
from tests.support.studies import planted_study

POINTS = SweepGrid((2, 4, 8), (0.6,), references=("vsm",)).points(AnnotationSettings(), 30)
DECISIONS = (Decision(neighbours=1), Decision(neighbours=2))

KILLED_PART_WAY = """
import os, pathlib, sys
from nmfexplorer.export.guard import OutputGuard
from nmfexplorer.export.sweeps import CellFile
from tests.evaluation.test_sweep import Progress, planted_study, run

def die_after_five(so_far):
    if so_far.done == 5:
        os._exit(9)

store = CellFile(OutputGuard(), pathlib.Path(sys.argv[1]))
run(planted_study(), store, Progress(on_partial=die_after_five))
"""


def run(study, store, progress=None, points=POINTS):
    return sweep(study, points, DECISIONS, store, progress or Progress())


def stored(study, store, points=POINTS, decisions=DECISIONS):
    """What a sweep publishes before it runs any cell."""
    published = []
    progress = Progress(on_partial=lambda so_far: (published.append(so_far), progress.cancel()))
    with suppress(Cancelled):
        sweep(study, points, decisions, store, progress)
    return published[0]


@pytest.fixture
def fits(monkeypatch):
    """The settings of every cell that is really run."""
    seen, score_split = [], cells.score_split

    def counted(study, split, settings, *rest):
        seen.append(settings)
        return score_split(study, split, settings, *rest)

    monkeypatch.setattr(cells, "score_split", counted)
    return seen


def test_gives_the_numbers_of_evaluate_with_any_number_of_jobs(monkeypatch):
    study = planted_study()
    monkeypatch.setattr(pool, "_requested_jobs", 1)
    expected = [r for point in POINTS for r in evaluate(study, point, DECISIONS, Progress())]
    monkeypatch.setattr(pool, "_requested_jobs", 3)
    assert list(run(study, {}).results) == expected


def test_goes_from_coarse_to_fine_and_publishes_each_cell(fits, monkeypatch):
    monkeypatch.setattr(pool, "_requested_jobs", 1)
    published = []
    points = SweepGrid(tuple(range(1, 10)), methods=("lsi",)).points(AnnotationSettings(), 30)
    run(planted_study(repeats=2), {}, Progress(on_partial=published.append), points)
    assert [settings.rank for settings in fits] == [1, 9, 5, 3, 7, 2, 4, 6, 8] * 2
    assert [so_far.done for so_far in published] == list(range(19))


def test_resumes_after_a_kill_with_the_same_result(tmp_path, fits, pytestconfig):
    path = tmp_path / "cells.jsonl"
    command = [sys.executable, "-c", KILLED_PART_WAY, tmp_path]
    assert subprocess.run(command, cwd=pytestconfig.rootpath).returncode == 9
    with path.open("ab") as stream:
        stream.write(b'\n["a line cut short", [0.1, \xff')
    resumed = run(planted_study(), CellFile(OutputGuard(), tmp_path))
    assert len(fits) == resumed.total - 5
    assert resumed == run(planted_study(), {})
    assert resumed == stored(planted_study(), CellFile(OutputGuard(), tmp_path))


def test_cancelling_keeps_the_finished_cells():
    store = {}
    progress = Progress(on_partial=lambda so_far: so_far.done == 4 and progress.cancel())
    with pytest.raises(Cancelled):
        run(planted_study(), store, progress)
    assert stored(planted_study(), store).done == 4


def test_more_repeats_run_only_the_new_splits(fits):
    store = {}
    run(planted_study(repeats=2), store)
    assert expected_seconds(planted_study(repeats=2), POINTS, DECISIONS, store, Progress()) == 0
    run(planted_study(repeats=3), store)
    assert len(fits) == 3 * len(POINTS)


def test_never_reuses_cells_of_other_data_or_settings():
    study, store, point = planted_study(), {}, AnnotationSettings("nmf", rank=4)
    run(study, store, points=[point])
    other = planted_study(seed=1)

    def reused(study, point, decisions=DECISIONS):
        return stored(study, store, [point], decisions).done

    assert reused(study, point.using(tau=0.9)) == 3  # which NMF does not read
    assert not reused(replace(study, observations=other.observations), point)
    assert not reused(replace(study, labels=other.labels), point)
    assert not reused(planted_study(split="folder"), point)
    assert not reused(study, point, [Decision(words=1)])
    for change in ({"seed": 1}, {"weighting": "none"}, {"solver": "hoyer"}, {"rank": 5}):
        assert not reused(study, point.using(**change))


def test_survives_a_failing_cell_and_tries_it_again_later(monkeypatch):
    study, store, warnings, score_split = planted_study(), {}, [], cells.score_split

    def flaky(study, split, settings, *rest):
        if settings.method == "vsm" and split is study.splits[1]:
            raise MemoryError("no room")
        return score_split(study, split, settings, *rest)

    with monkeypatch.context() as patch:
        patch.setattr(cells, "score_split", flaky)
        finished = run(study, store, Progress(on_warning=warnings.append))
    assert warnings == ["Vector space failed on split 2: MemoryError: no room"]
    assert (finished.done, len(finished.failures)) == (finished.total - 1, 1)
    assert finished.results[0].row()["repeats"] == 2
    assert run(study, store) == run(study, {})


def test_a_rank_too_high_is_refused_before_any_fit(fits):
    with pytest.raises(InputError, match="30 or less"):
        run(planted_study(), {}, points=[*POINTS, AnnotationSettings("nmf", rank=31)])
    assert not fits


def test_a_store_that_cannot_be_written_says_so_at_once(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="Cannot write"):
        CellFile(OutputGuard(), tmp_path / "file")
