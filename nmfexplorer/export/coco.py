"""The top segments of each basis, as COCO instances."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from nmfexplorer.collection.model import Photo
from nmfexplorer.discovery.model import Ranking, Segment
from nmfexplorer.runtime.files import replacing
from nmfexplorer.runtime.pool import parallel_map
from nmfexplorer.runtime.progress import Progress


def write_segments(
    path: Path, photos: Sequence[Photo], ranking: Ranking, names: Sequence[str], progress: Progress
) -> None:
    """Categories and images are numbered from 1; masks are upright and at full size."""
    placed = [(basis, segment) for basis, ranked in enumerate(ranking) for segment in ranked]
    shapes = parallel_map(
        lambda pair: _shape(pair[1], photos[pair[1].photo]), placed, progress, "Encoding masks"
    )
    document = {
        "info": {"description": "Top-ranked segments of each basis, from NMF Explorer"},
        "licenses": [],
        "images": [
            {"id": number, "file_name": photo.path, "width": photo.width, "height": photo.height}
            for number, photo in enumerate(photos, 1)
        ],
        "categories": [
            {"id": number, "name": name or f"basis {number}", "supercategory": "basis"}
            for number, name in enumerate(names, 1)
        ],
        "annotations": [
            {"id": number, "image_id": segment.photo + 1, "category_id": basis + 1, **shape}
            for number, ((basis, segment), shape) in enumerate(zip(placed, shapes, strict=True), 1)
        ],
    }
    with replacing(path) as stream:
        stream.write(json.dumps(document).encode())


def _shape(segment: Segment, photo: Photo) -> dict[str, Any]:
    from pycocotools import mask as rle

    # COCO runs down the columns, and transposing costs far less before the mask is enlarged.
    turned = replace(segment, mask=np.ascontiguousarray(segment.mask.T))
    encoded = rle.encode(turned.mask_at((photo.width, photo.height)).T.view(np.uint8))
    return {
        "segmentation": {"size": encoded["size"], "counts": encoded["counts"].decode()},
        "area": int(rle.area(encoded)),
        "bbox": rle.toBbox(encoded).tolist(),
        "iscrowd": 0,
        "score": round(float(segment.score), 6),
    }
