"""Every choice that decides a result. Each stage takes only its own part of them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

from nmfexplorer.annotation.registry import method_named
from nmfexplorer.annotation.settings import AnnotationSettings, Decision
from nmfexplorer.discovery.settings import DEFAULT_RANK, DEFAULT_SPARSENESS, DiscoverySettings
from nmfexplorer.evaluation.splits import MAX_REPEATS, SPLITS
from nmfexplorer.factorisation.settings import SOLVERS, FitSettings
from nmfexplorer.features.settings import DEFAULT_FEATURES, FeatureSettings
from nmfexplorer.runtime.errors import InputError

DECISION = ("neighbours", "words", "threshold")
_SEEDS = 2**32


@dataclass(frozen=True)
class Settings:
    features: str = DEFAULT_FEATURES
    terms: int | None = None
    weighting: str = DiscoverySettings.weighting
    seed: int = 0

    rank: int | None = None  # None: each method's own, shrunk to fit a small collection
    sparseness: float | None = None
    sparseness_h: float | None = None
    solver: str = FitSettings.solver

    discovery: str = DiscoverySettings.method
    segmentations: str = DiscoverySettings.segmentations

    method: str = AnnotationSettings.method
    variant: str | None = None
    projection: Literal["pinv", "nnls"] = AnnotationSettings.projection
    tau: float = AnnotationSettings.tau
    cost: float = AnnotationSettings.cost
    kernel: str = AnnotationSettings.kernel
    rarity: float | None = None
    neighbours: int | None = None
    words: int | Literal["truth"] | None = None
    threshold: float | None = None

    min_count: int = 1
    split: str = "random"
    repeats: int = 10

    def __post_init__(self) -> None:
        if not 0 <= self.seed < _SEEDS:
            raise InputError(f"The seed must be 0 to {_SEEDS - 1}, not {self.seed}.")
        if self.split not in SPLITS:
            raise InputError(f"There is no split {self.split!r}. Choose {', '.join(SPLITS)}.")
        if not 1 <= self.repeats <= MAX_REPEATS:
            raise InputError(f"The repeats must number 1 to {MAX_REPEATS:,}, not {self.repeats}.")
        if self.min_count < 1:
            raise InputError(f"The least keyword count must be 1 or more, not {self.min_count}.")
        # Each part checks its own fields.
        method_named(self.method)
        self.for_features().types, self.for_discovery(), self.for_annotation(), self.decision()

    def for_features(self) -> FeatureSettings:
        return FeatureSettings(self.features, self.terms, seed=self.seed)

    def for_discovery(self, largest_rank: int = 2 * DEFAULT_RANK) -> DiscoverySettings:
        """The default rank leaves each basis two photos: with one, nothing would recur."""
        rank = max(min(DEFAULT_RANK, largest_rank // 2), 1) if self.rank is None else self.rank
        fit = FitSettings(rank, self.sparseness, self.sparseness_h, self.solver, self.seed)
        return DiscoverySettings(self.discovery, self.weighting, fit, self.segmentations)

    def for_annotation(self) -> AnnotationSettings:
        return AnnotationSettings(
            method=self.method,
            weighting=self.weighting,
            rank=self.rank,
            sparseness_w=self.sparseness,
            sparseness_h=self.sparseness_h,
            solver=self.solver,
            projection=self.projection,
            tau=self.tau,
            cost=self.cost,
            kernel=self.kernel,
            variant=self.variant,
            rarity=self.rarity,
            seed=self.seed,
        )

    def decision(self) -> Decision:
        return Decision(self.neighbours, self.words, self.threshold)

    def read_by_method(self) -> list[str]:
        """The fields of `for_annotation` that the method reads, under their names here."""
        return [name.removesuffix("_w") for name in method_named(self.method).parameters]

    def overridden(self, chosen: Mapping[str, Any]) -> "Settings":
        """With options given by name. One way of choosing keywords displaces the others."""
        displaced = dict.fromkeys(DECISION if chosen.keys() & DECISION else ())
        if chosen.get("method", self.method) != self.method:
            displaced["variant"] = None
        return replace(self, **{**displaced, **chosen})

    def changed(self, **changes: Any) -> "Settings":
        """With these changes, and those that follow from them, as when a control is moved."""
        return replace(self, **(self._consequences(changes) | changes))

    def _consequences(self, changes: dict[str, Any]) -> dict[str, Any]:
        follows: dict[str, Any] = {}
        if changes.get("method", self.method) != self.method:
            follows["variant"] = None
        if changes.get("neighbours") is not None:
            follows |= {"words": None, "threshold": None}
        if changes.get("words") is not None or changes.get("threshold") is not None:
            follows["neighbours"] = None
        return follows | self._sparseness_consequences(changes)

    def _sparseness_consequences(self, changes: dict[str, Any]) -> dict[str, Any]:
        """Classic or sparse NMF, the two sparseness values and the solver must agree."""
        new = vars(self) | changes
        chosen = {changes.get("method"), changes.get("discovery")}
        sparse = new["sparseness"] is not None or new["sparseness_h"] is not None
        solver_refuses = new["solver"] in SOLVERS and not SOLVERS[new["solver"]].accepts_sparseness
        follows: dict[str, Any] = {}
        if "nmf" in chosen or ("solver" in changes and solver_refuses):
            follows, sparse = {"sparseness": None, "sparseness_h": None}, False
        elif "nmfsc" in chosen and not sparse:
            follows, sparse = {"sparseness": DEFAULT_SPARSENESS}, True
        elif not changes.keys() & {"sparseness", "sparseness_h", "method", "discovery"}:
            return {}
        if sparse and solver_refuses:
            follows["solver"] = FitSettings.solver
        for name in ("method", "discovery"):
            if new[name] in ("nmf", "nmfsc"):
                follows[name] = "nmfsc" if sparse else "nmf"
        return follows
