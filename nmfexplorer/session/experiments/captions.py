"""The line below a figure that names its data, features, method and split."""

from nmfexplorer.discovery.result import Discovery
from nmfexplorer.evaluation.study import describe_data
from nmfexplorer.features.settings import FeatureSettings
from nmfexplorer.session.results import Results


def collection_caption(results: Results, *features: FeatureSettings) -> str:
    """Describe the photos and their `features`, which by default are the chosen ones."""
    return describe_data(results.workspace.collection, features or [results.settings.features])


def bases_caption(results: Results, found: Discovery) -> str:
    """Return the caption for a figure of the bases `found`, or of anything drawn from them."""
    settings = found.bases.settings
    method = [settings.part.title, f"r = {found.bases.rank}"]
    for symbol, value in (("S_w", settings.sparseness), ("S_h", settings.sparseness_h)):
        method += [] if value is None else [f"{symbol} = {value:g}"]
    method += [f"{len(found.steered)} steered by hand"] * bool(found.steered)
    method += [] if found.read is None else [f"on {len(found.read):,} of the photos"]
    method += [f"the {found.inside.opening} of one basis"] if found.inside else []
    state = "no split" if found.stage == "settled" else "no split · unfinished fit"
    return f"{collection_caption(results, found.features)} · {', '.join(method)} · {state}"


def split_caption(results: Results, split: int | None = None, *features: FeatureSettings) -> str:
    """Return the caption for results on held-out photos, of one `split` (from 0) or of all."""
    return f"{collection_caption(results, *features)} · {results.settings.splits.describe(split)}"


def learning_caption(results: Results, *features: FeatureSettings) -> str:
    """Return the caption for a learning curve, which chooses its own training sizes."""
    splits = results.settings.splits.using(train_size=None)
    return f"{collection_caption(results, *features)} · {splits.describe()}"
