import pytest
from hypothesis import given
from hypothesis import strategies as st

from nmfexplorer.project.settings import Settings
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.session.bases.discovery import DiscoveryInputs

KEYWORD_MOVES = [
    *(("method", name) for name in ("auto", "nmf", "nmfsc", "lsi", "kcca")),
    *(("annotation.solver", name) for name in ("hals", "multiplicative")),
    ("annotation.rank", 7),
    ("annotation.sparseness", 0.6),
    ("annotation.weighting", "tfidf"),
    ("variant", "printed"),
    ("tau", 0.5),
    ("neighbours", 3),
    ("words", "truth"),
    ("threshold", 0.2),
]


@given(st.lists(st.sampled_from(KEYWORD_MOVES), max_size=12))
def test_no_keyword_setting_changes_the_bases_and_all_survive_json(moves):
    settings = Settings()
    for name, value in moves:
        try:
            settings = settings.adjusted(name, value)
        except InputError as error:
            assert "cannot constrain" in str(error) or "no variant" in str(error)
        else:
            assert settings.value(name) == value
        settings.annotation.resolve(100, 100)
    assert DiscoveryInputs.of(settings) == DiscoveryInputs.of(Settings())
    again = Settings(**settings.model_dump(mode="json"))
    assert again == settings and hash(again) == hash(settings)


def test_an_option_goes_to_the_task_that_it_is_meant_for():
    def ranks(settings):
        return settings.discovery.rank, settings.annotation.rank

    assert ranks(Settings().with_options({"rank": 5}, "discovery")) == (5, None)
    assert ranks(Settings().with_options({"rank": 5}, "annotation")) == (None, 5)
    assert ranks(Settings().with_options({"rank": 5, "annotation.rank": 9})) == (5, 9)
    seeded = Settings().with_options({"seed": "4"}, "discovery", text=True)
    assert {each.seed for _, each in seeded if hasattr(each, "seed")} == {4}


def test_the_newer_of_solver_and_sparseness_wins():
    sparse = Settings().adjusted("discovery.sparseness", 0.7)
    plain = sparse.adjusted("discovery.solver", "multiplicative")
    assert (plain.discovery.solver, plain.discovery.sparseness) == ("multiplicative", None)
    assert plain.adjusted("discovery.sparseness", 0.7) == sparse


def test_settings_that_a_method_does_not_read_do_not_refit_it():
    plsa = Settings().with_options({"discovery": "plsa"})
    moved = plsa.with_options({"sparseness": 0.5, "weighting": "tfidf"})
    assert DiscoveryInputs.of(moved) == DiscoveryInputs.of(plsa)
    assert Settings().with_options({"tau": 0.2}) == Settings()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"rank": True}, "rank must be a whole number"),
        ({"rank": "5"}, "rank must be a whole number"),
        ({"tau": float("nan")}, "tau must be a number"),
        ({"method": 3}, "method"),
        ({"features": None}, "features"),
        ({"method": "lsi", "variant": "printed"}, "no variant 'printed'"),
        ({"discovery.tau": 0.1}, "no setting"),
        ({"neighbours": 1, "words": 2}, "not both"),
    ],
)
def test_a_bad_value_names_its_setting(options, cause):
    with pytest.raises(InputError, match=cause):
        Settings().with_options(options)
