"""What the front ends need besides a session: pictures, samples, networks and previews."""

from nmfexplorer.collection.datasets import Dataset, dataset_named, known_datasets
from nmfexplorer.collection.pixels import thumbnail_pixels
from nmfexplorer.collection.reader import read_collection
from nmfexplorer.discovery.drawing.montage import montage, segment_tile
from nmfexplorer.discovery.drawing.snapping import segment_masks
from nmfexplorer.features.settings import FEATURE_TYPES, FeatureSettings
from nmfexplorer.formats.images.pixels import load_pixels
from nmfexplorer.formats.text import CODE_PAGES
from nmfexplorer.formats.word_list import read_word_list
from nmfexplorer.models.weights import Network
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.samples.demo import make_demo
from nmfexplorer.samples.downloads import download as download_dataset
from nmfexplorer.samples.downloads import downloaded as downloaded_dataset

__all__ = [
    "CODE_PAGES",
    "Dataset",
    "Network",
    "dataset_named",
    "download_dataset",
    "downloaded_dataset",
    "known_datasets",
    "known_networks",
    "load_pixels",
    "make_demo",
    "missing_networks",
    "montage",
    "network_named",
    "read_collection",
    "read_word_list",
    "segment_masks",
    "segment_tile",
    "thumbnail_pixels",
]


def known_networks() -> list[Network]:
    """Every network that an installed feature type needs."""
    return list({n.name: n for kind in FEATURE_TYPES.values() for n in kind.networks}.values())


def network_named(name: str) -> Network:
    """One of the `known_networks`. Raises `InputError`."""
    networks = {network.name: network for network in known_networks()}
    if name.lower() not in networks:
        raise InputError(f"There is no model {name!r}. Choose from {', '.join(networks)}.")
    return networks[name.lower()]


def missing_networks(features: FeatureSettings) -> list[Network]:
    """The networks that these features need and that are not on this machine."""
    needed = dict.fromkeys(network for kind in features.types for network in kind.networks)
    return [network for network in needed if not network.is_available()]
