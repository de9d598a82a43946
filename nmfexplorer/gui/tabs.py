"""The views, as one table. `late_imports.view_class` gives the class of each."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tab:
    title: str
    tip: str
    inspects: bool  # whether the inspector is shown beside it
    sections: tuple[str, ...] = ("bases", "keywords")  # of the parameters: those that start open
    tags: bool = False  # whether it is for tagging, so that the parameters start hidden
    in_levels: bool = False  # whether it shows the open level of the tree of bases, or the top one


TABS = {
    tab.title.lower(): tab
    for tab in (
        Tab(
            "Collection",
            "Browse, search and tag the photos",
            True,
            ("bases",),
            tags=True,
            in_levels=True,
        ),
        Tab("Bases", "What recurs in the photos", True, ("bases",), in_levels=True),
        Tab(
            "Factorisation",
            "The matrices V ≈ W H, and how a photo is built",
            False,
            ("bases",),
            in_levels=True,
        ),
        Tab(
            "Curves",
            "How well keywords are predicted, by rank and sparseness",
            False,
            ("keywords",),
        ),
        Tab(
            "Annotations",
            "Predicted beside true keywords, on photos held back",
            True,
            ("keywords",),
        ),
        Tab("Review", "Accept or reject suggested keywords", False, ("keywords",), tags=True),
        Tab("Runs", "Compare the settings that you have tried, and get advice on the rank", False),
        Tab(
            "Audit", "What goes with each group of photos, and what looks wrong", False, ("bases",)
        ),
    )
}
