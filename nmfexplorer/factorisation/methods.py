"""What the methods of both tasks share: how they are declared, chosen and tuned."""

from dataclasses import KW_ONLY, dataclass
from typing import Annotated, Any, ClassVar, Self

from nmfexplorer.factorisation.settings import RANK, SOLVER, SPARSENESS, SPARSENESS_H, FitSettings
from nmfexplorer.features.settings import WEIGHTING
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.registry import Part, Registry
from nmfexplorer.runtime.settings import SEED, Parameter, PartSettings


@dataclass(frozen=True, eq=False)
class Method(Part):
    """A way of finding bases or of predicting keywords."""

    _: KW_ONLY
    default_rank: int | None = None
    default_sparseness: float | None = None  # of W, when neither W nor H is constrained


class MethodSettings(PartSettings):
    """A method, and values for its parameters and for those of the task's other methods.

    The method need not be installed until it is used.
    """

    methods: ClassVar[Registry[Any]]

    method: str = "auto"
    weighting: Annotated[str, WEIGHTING] = WEIGHTING.default
    rank: Annotated[int | None, RANK] = None
    sparseness: Annotated[float | None, SPARSENESS] = None
    sparseness_h: Annotated[float | None, SPARSENESS_H] = None
    solver: Annotated[str, SOLVER] = SOLVER.default
    seed: Annotated[int, SEED] = SEED.default

    def __init__(self, method: str = "auto", **values: Any) -> None:
        super().__init__(method=method, **values)

    @property
    def part(self) -> Method:
        return self.methods.named(self.method)

    def with_method(self, name: str) -> Self:
        """Switch method, dropping values that the new one refuses, such as another's variant."""
        refused: dict[str, None] = {}
        for parameter in self.methods.named(name).parameters:
            try:
                self[parameter]
            except InputError:
                refused[parameter.name] = None
        return self.using(method=name, **refused)

    def effective(self) -> Self:
        """Keep only what the method reads, with its defaults but for the rank's.

        Settings that give the same result are then equal.
        """
        part = self.part
        values = {parameter.name: self[parameter] for parameter in part.parameters}
        if values.get("sparseness") is None and values.get("sparseness_h") is None:
            values["sparseness"] = part.default_sparseness
        return type(self)(self.method, **values)

    def check(self) -> None:
        """Refuse a solver that cannot keep to the sparseness."""
        self.effective().fit(1)

    def fit(self, rank: int | None = None, **limits: Any) -> FitSettings:
        """The settings of the factorisation, at `rank` if it is not this one's."""
        rank = rank or self.rank
        assert rank, "resolve the settings first"
        return FitSettings(
            rank, self.sparseness, self.sparseness_h, self.solver, self.seed, **limits
        )


#: The parameters of NMF without a constraint, and with Hoyer's.
CLASSIC_NMF: tuple[Parameter[Any], ...] = (RANK, WEIGHTING, SOLVER, SEED)
SPARSE_NMF: tuple[Parameter[Any], ...] = (*CLASSIC_NMF, SPARSENESS, SPARSENESS_H)
