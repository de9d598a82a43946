import pytest
from scipy import stats

from tests.support.cli import run, run_json
from tests.support.collections import synthetic_folder

CLASSIC = ("--method", "nmf", "--repeats", 4)


@pytest.fixture(scope="module")
def scenes(tmp_path_factory):
    return synthetic_folder(tmp_path_factory.mktemp("cli") / "scenes", 24)


def test_advise_prints_what_its_json_holds(scenes):
    advice = run_json("advise", scenes, "--highest", 6)
    assert [point["rank"] for point in advice["points"]] == [1, 2, 3, 4, 5, 6]
    printed = run("advise", scenes, "--highest", 6, "--rank", 3)
    assert f"Suggested rank: {advice['suggested']}." in printed.out
    assert "--rank matters only with --bases" in printed.err


def test_advise_judges_each_basis(scenes):
    judged = run_json("advise", scenes, "--bases", "--rank", 4)
    assert len(judged["stability"]) == 4
    assert all(0 < value <= 1 for value in judged["stability"])
    assert set(judged["lineage"][2]["parents"]) <= {1, 2, 3, None}
    assert "basis at r = 3" in run("advise", scenes, "--bases", "--rank", 4).out


def test_compare_scores_each_run_as_evaluate_does(scenes):
    compared = run_json("compare", scenes, *CLASSIC, "--a", "rank=2", "--b", "rank=8")["keywords"]
    for side, rank in (("a", 2), ("b", 8)):
        alone = run_json("evaluate", scenes, *CLASSIC, "--rank", rank, "--neighbours", 1)
        assert compared[side] == alone["results"][0]
    gap = compared["b"]["e_ns"] - compared["a"]["e_ns"]
    assert compared["test"]["difference"] == pytest.approx(gap)
    assert compared["changed"]
    assert all(each["only_a"] or each["only_b"] for each in compared["changed"])


def test_one_split_is_tested_over_its_photos(scenes):
    compared = run_json(
        "compare", scenes, "--method", "nmf", "--repeats", 1, "--a", "rank=2", "--b", "rank=8"
    )["keywords"]
    gains = [each["gain"] for each in compared["changed"]]
    gains += [0] * (compared["test"]["pairs"] - len(gains))
    assert compared["test"]["p_value"] == pytest.approx(stats.ttest_1samp(gains, 0).pvalue)


def test_runs_with_other_seeds_and_terms_still_share_splits(scenes):
    compared = run_json(
        "compare", scenes, *CLASSIC, "--rank", 3, "--b", "seed=5", "--b", "terms=60"
    )
    assert any(pair["relation"] == "same" for pair in compared["bases"])
    tested = run_json("compare", scenes, *CLASSIC, "--rank", 3, "--b", "neighbours=5")
    images = [{each["image"] for each in c["keywords"]["changed"]} for c in (compared, tested)]
    assert images[0]
    assert len(images[0] | images[1]) <= 12


def test_a_side_can_undo_a_shared_option(scenes):
    arguments = "compare", scenes, "--method", "nmfsc", "--rank", 3, "--sparseness", 0.5
    compared = run_json(*arguments, "--b", "sparseness=none", "--b", "weighting=none")
    assert (compared["a"]["sparseness"], compared["b"]["sparseness"]) == (0.5, None)
    assert compared["b"]["weighting"] == "none"
    assert "E_ns is" in run(*arguments, "--b", "words=truth").out


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        ((), "--a rank=20"),
        (("--a", "ranks=3"), "no setting 'ranks'"),
        (("--a", "rank=few"), "--rank must be a whole number"),
        (("--b", "solver=magic"), "Choose hals"),
        (("--b", "run=2"), "no run 2"),
    ],
)
def test_compare_explains_mistakes(scenes, arguments, remedy):
    outcome = run("compare", scenes, *arguments)
    assert outcome.status == 2
    assert remedy in outcome.err
