"""What the front ends need besides a session: pictures, samples, networks and previews."""

from nmfexplorer.collection.datasets import Dataset, dataset_named, known_datasets
from nmfexplorer.collection.pixels import thumbnail_pixels
from nmfexplorer.collection.reader import read_collection
from nmfexplorer.discovery.montage import montage, segment_tile
from nmfexplorer.features.settings import FeatureSettings
from nmfexplorer.formats.images.pixels import load_pixels
from nmfexplorer.models.weights import Network
from nmfexplorer.samples.demo import make_demo
from nmfexplorer.samples.downloads import download as download_dataset
from nmfexplorer.samples.downloads import downloaded as downloaded_dataset

__all__ = [
    "Dataset",
    "Network",
    "dataset_named",
    "download_dataset",
    "downloaded_dataset",
    "known_datasets",
    "load_pixels",
    "make_demo",
    "missing_networks",
    "montage",
    "read_collection",
    "segment_tile",
    "thumbnail_pixels",
]


def missing_networks(features: FeatureSettings) -> list[Network]:
    """The networks that these features need and that are not on this machine."""
    needed = dict.fromkeys(network for kind in features.types for network in kind.networks)
    return [network for network in needed if not network.is_available()]
