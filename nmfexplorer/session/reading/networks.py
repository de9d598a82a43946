"""The pretrained networks that the feature types need."""

from nmfexplorer.features.settings import FEATURE_TYPES, FeatureSettings
from nmfexplorer.models.weights import Network
from nmfexplorer.runtime.errors import InputError


def known_networks() -> list[Network]:
    """Return every network that an installed feature type needs."""
    return list({n.name: n for kind in FEATURE_TYPES.values() for n in kind.networks}.values())


def network_named(name: str) -> Network:
    """Return the known network with this name, or raise `InputError`."""
    networks = {network.name: network for network in known_networks()}
    if name.lower() not in networks:
        raise InputError(f"There is no model {name!r}. Choose from {', '.join(networks)}.")
    return networks[name.lower()]


def missing_networks(features: FeatureSettings) -> list[Network]:
    """Return the networks that these features need and that are not on this machine."""
    needed = dict.fromkeys(network for kind in features.types for network in kind.networks)
    return [network for network in needed if not network.is_available()]
