"""Telling the user where the networks would run."""

from collections.abc import Callable

from nmfexplorer.models import dinov2, siglip2
from nmfexplorer.models.card import find_card
from nmfexplorer.models.encoder import Encoder
from nmfexplorer.models.weights import Network
from nmfexplorer.runtime.device import device_status, wanted_device
from nmfexplorer.runtime.progress import Progress


def planned_device(progress: Progress) -> tuple[str, str]:
    """Return "cpu" or "gpu", and the same in words. The models that are here try the card."""
    if wanted_device() == "cpu":
        return "cpu", "the processor, as chosen"
    card = find_card()
    if card is None:
        return "cpu", "the processor, since no graphics card was found"
    encoders: dict[Network, Callable[[], Encoder]] = {
        dinov2.DINOV2: lambda: dinov2.load().encoder,
        siglip2.SIGLIP2: lambda: siglip2.image_encoder().encoder,
    }
    here = {network.title: load for network, load in encoders.items() if network.is_available()}
    if not here:
        return "gpu", f"the graphics card ({card.name}), if it passes its check on first use"
    progress.begin("Trying the graphics card")
    on_card = [title for title, load in here.items() if load().card()]
    if device_status().failure:
        return "cpu", f"the processor, since the graphics card ({card.name}) cannot be used"
    if not on_card:
        return "cpu", f"the processor, which is faster than the graphics card ({card.name})"
    return "gpu", f"the graphics card ({card.name}), for {' and '.join(on_card)}"
