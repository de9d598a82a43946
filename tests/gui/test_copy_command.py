"""Copy as Command gives what the view shows. The tests of Runs cover its other pages."""

import pytest

from tests.support.cli import run_json

OPTIONS = {
    "seed": 3,
    "repeats": 3,
    "discovery": "nmfsc",
    "discovery.rank": 5,
    "discovery.weighting": "none",
    "method": "nmf",
    "annotation.rank": 7,
    "annotation.solver": "multiplicative",
    "neighbours": 2,
}


@pytest.mark.parametrize("edited", [False, True])
def test_each_view_copies_a_command_with_its_result(demo, tmp_path, monkeypatch, edited):
    def run_copied(needs_project=edited):
        words = demo.copied_command()
        assert any(word.endswith(".nmfx") for word in words) == needs_project
        return run_json(*words)

    monkeypatch.chdir(tmp_path)
    session = demo.session
    session.set_options(OPTIONS)
    session.keep_finding("grid", ["3", "0.6"])
    if edited:
        session.tag(range(0, 40, 3), ["mine"])
    paths = [photo.path for photo in session.photos]

    demo.view("collection")
    listed = [tuple(image["keywords"]) for image in run_copied()["images"]]
    assert listed == [session.keywords(photo) for photo in range(40)]

    demo.view("bases")
    found, printed = session.bases.discovery, run_copied(needs_project=True)["bases"]
    numbers = session.bases.tracker.numbers  # which the refit has left out of order
    assert tuple(each["basis"] for each in printed) == numbers != (1, 2, 3, 4, 5)
    assert [each["weight"] for each in printed] == pytest.approx(found.bases.H.sum(axis=1))
    assert [each["photos"] for each in printed] == [
        [paths[segment.photo] for segment in segments] for segments in found.ranking
    ]

    curves = demo.view("curves")
    assert run_copied()["results"] == [result.row() for result in curves.shown.results]

    annotations = demo.view("annotations")
    demo.type(annotations.number, "2")
    (printed,), shown = run_copied()["results"], annotations.rows.predictions[0].scores
    assert (printed["e_ns"], printed["recall"]) == pytest.approx((shown.e_ns, shown.recall))

    demo.view("review")
    assert {image["path"]: image["keywords"] for image in run_copied()["images"]} == {
        path: [w for w, _ in session.suggested(photo, session.suggestions.result, guess=True)]
        for photo, path in enumerate(paths)
        if not session.keywords(photo)
    }

    demo.click(demo.view("runs").history.score)
    (current,) = (run for run in session.project.runs if run.settings == session.settings)
    assert run_copied()["results"][0]["e_ns"] == pytest.approx(current.scores["e_ns"])
