"""Which model one level of bases is fitted in: cuts, pixels, regions or patches."""

from dataclasses import replace
from functools import cached_property

from nmfexplorer.discovery.basis_model import BasisModel
from nmfexplorer.discovery.cuts.cut_model import CutModel
from nmfexplorer.discovery.cuts.kinds import CutKinds
from nmfexplorer.discovery.model import FittedBases
from nmfexplorer.discovery.parent import Parent
from nmfexplorer.discovery.patches.patch_model import PatchModel
from nmfexplorer.discovery.patches.source import PatchSource
from nmfexplorer.discovery.patches.terms import PatchTerms
from nmfexplorer.discovery.pixel_model import PixelModel
from nmfexplorer.discovery.regions.level import RegionLevel
from nmfexplorer.discovery.regions.region_model import RegionModel
from nmfexplorer.discovery.regions.source import RegionSource
from nmfexplorer.discovery.settings import DiscoverySettings, Opening
from nmfexplorer.features.index import TermIndex
from nmfexplorer.runtime.arrays import Arrays
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.latest import Latest
from nmfexplorer.runtime.progress import Progress


class LevelModels:
    """Gives the model in which to fit a level's bases, and the model of any that were fitted.

    Parts, and bases of colour alone, are of patches. Kinds are in the same kind of model as their
    parent. At the top, a method that seeks objects uses regions if there is a network.
    """

    def __init__(
        self, index: TermIndex, cuts: CutModel, regions: RegionLevel | None, parent: Parent | None
    ) -> None:
        self.index, self.parent = index, parent
        self._cuts, self._regions = cuts, regions
        self._latest = Latest()

    @classmethod
    def at_the_top(cls, index: TermIndex, most_segmented: int) -> "LevelModels":
        cuts = PixelModel if index.vocabulary.picture_shape else CutModel
        regions = None
        if source := RegionSource.among(index.vocabulary.extractors.values()):
            regions = RegionLevel(index, replace(source, unreadable=index.unreadable))
        return cls(index, cuts(index, most_segmented), regions, None)

    def inside(self, bases: FittedBases, basis: int, opening: Opening) -> "LevelModels":
        """Return the models of the level inside one of this level's bases."""
        if opening == "parts" and not self.index.has_positions:
            raise InputError(
                "These features do not say where in a photo anything lies, so a basis has no "
                "parts. Open it into kinds instead."
            )
        if opening == "parts" and self.index.vocabulary.picture_shape:
            raise InputError(
                "A basis of pixels is one picture, and has no patches. Raise the sparseness of W "
                "to get parts, or open it into kinds."
            )
        model, cuts, regions = self.of(bases), self._cuts, None
        if isinstance(model, PixelModel):
            cuts = model.within(bases, basis)
        elif isinstance(model, CutModel) and opening == "kinds":
            cuts = CutKinds(model, bases, basis)
        elif isinstance(model, RegionModel) and self._regions:
            regions = self._regions.inside(model, bases, basis)
        parent = Parent(model, bases, basis, opening, self.parent)
        return LevelModels(self.index, cuts, regions, parent)

    def resolve(self, settings: DiscoverySettings) -> DiscoverySettings:
        """Return the effective settings, with a default rank that suits what is to be fitted."""
        largest = self.largest_rank(settings)
        if self.parent and settings.rank is None:
            settings = settings.using(rank=min(self.parent.default_rank, largest))
        return settings.resolve(largest, self._uses_patches(settings))

    def largest_rank(self, settings: DiscoverySettings) -> int:
        """Return the smaller side of what is factorised. Patches are never fewer than terms."""
        if self._uses_patches(settings):
            return self._patches.most_terms
        return min(self.index.counts.shape)

    def check(self, settings: DiscoverySettings) -> None:
        """Raise `InputError` if nothing can be fitted with these resolved settings."""
        rank, largest = settings.fit().rank, self.largest_rank(settings)
        if rank > largest:
            terms, photos = self.index.counts.shape
            sides = f"{photos:,} photos and {terms:,} terms"
            if self._uses_patches(settings):
                sides = f"{largest:,} terms"
            raise InputError(
                f"A rank of {rank} is too high for {sides}. Choose a rank of at most {largest}."
            )
        if self.parent and not self.parent.bases.H[self.parent.basis].any():
            raise InputError("No photo holds any of this basis, so there is nothing inside it.")

    def to_fit(self, settings: DiscoverySettings, progress: Progress) -> BasisModel:
        """Return the model for a new fit, with any terms of its own learnt from these photos."""
        if self._uses_patches(settings):
            learnt = self._latest.get("patch terms", None, lambda: self._patches.learn(progress))
            return self._patch_model(learnt)
        if self._regions and (self.parent or settings.wants_regions):
            return self._regions.model_for(self.resolve(settings).fit().rank, progress)
        return self._cuts

    def of(self, bases: FittedBases) -> BasisModel:
        """Return the model that these bases were fitted in, over this index's photos."""
        # Finding it means hashing its terms, which takes longer than the work on one photo.
        return self._latest.get("model of", bases, lambda: self._restored(bases))

    def space(self, model: BasisModel) -> str:
        """Return a key for a model's terms."""
        if isinstance(model, RegionModel | PatchModel):
            return model.terms.key
        return self.index.vocabulary.key if self.index.has_positions else self.index.key

    def own_terms(self, model: BasisModel) -> Arrays:
        """Return a fit's `region_terms`, which are none if its terms are the vocabulary's."""
        if self._regions and isinstance(model, RegionModel):
            return self._regions.to_arrays(model)
        return model.terms.to_arrays() if isinstance(model, PatchModel) else {}

    def _restored(self, bases: FittedBases) -> BasisModel:
        if learnt := PatchTerms.among(bases.region_terms):
            return self._patch_model(learnt)
        if self._regions and bases.region_terms:
            return self._regions.model_of(bases.region_terms)
        return self._cuts

    @cached_property
    def _patches(self) -> PatchSource:
        return PatchSource(self.index, self.parent)

    def _patch_model(self, terms: PatchTerms) -> PatchModel:
        return self._latest.get("patches", terms.key, lambda: PatchModel(self._patches, terms), 2)

    def _uses_patches(self, settings: DiscoverySettings) -> bool:
        if self.parent:
            return self.parent.opening == "parts" or isinstance(self.parent.model, PatchModel)
        return settings.wants_regions and self._patches.dense is not None
