"""SigLIP 2's patch tokens, and its vector for the whole photo, which can be compared with text."""

from collections.abc import Sequence
from dataclasses import replace

from nmfexplorer.collection.pixels import DECODED_SIDE
from nmfexplorer.features.model import Descriptors, FeatureType, Summary, TextSpace, on_grid
from nmfexplorer.models import siglip2
from nmfexplorer.models.encoder import batch_size
from nmfexplorer.runtime.arrays import Array

_CAPTIONS = "this is a photo of {}.", "a photo of a {}.", "{}", "a close-up photo of the {}."


def _extract(batch: Sequence[Array]) -> list[Descriptors]:
    grids = (on_grid(tokens, cells_across=2) for tokens in siglip2.image_encoder().embed(batch))
    return [replace(found, whole=_pool(found.values)) for found in grids]


def _pool(tokens: Array) -> Array:
    return siglip2.pooling_head()(tokens)


FEATURE = FeatureType(
    "siglip2",
    "SigLIP 2",
    "A pretrained network that also knows words, for names, search and keywords without tagging; "
    "needs one large download.",
    lambda pixels: _extract([pixels])[0],
    extract_batch=_extract,
    batch_size=lambda: batch_size(siglip2.SIGLIP2),
    version=2,
    default_terms=100,
    longest_side=DECODED_SIDE,
    stored_step=5.0,
    stored_rank=14,
    summary=Summary(siglip2.WIDTH, lambda found: found.whole),
    term_weight=0.3,
    networks=(siglip2.SIGLIP2,),
    text=TextSpace(
        embed_text=lambda text: siglip2.text_encoder()(text),
        pool=_pool,
        calibration=siglip2.calibration,
        embed_patches=lambda tokens: siglip2.patch_head()(tokens),
        captions=_CAPTIONS,
    ),
)
