"""Tiny photos and label files for testing the readers."""

import json

import numpy as np
from PIL import ExifTags, Image


def photo(path, size=(40, 30), orientation=None, **options):
    """Noise of a stored `size`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    pixels = np.random.default_rng(0).integers(256, size=(*size[::-1], 3), dtype=np.uint8)
    if orientation:
        options["exif"] = Image.Exif()
        options["exif"][ExifTags.Base.Orientation] = orientation
    Image.fromarray(pixels).save(path, **options)
    return path


def photos(folder, *names):
    for name in names:
        photo(folder / name)
    return folder


def write(path, content, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, np.ndarray):
        Image.fromarray(content).save(path)
    else:
        text = content if isinstance(content, str) else json.dumps(content)
        path.write_bytes(text.encode(encoding))
    return path


def lay_out(folder, files):
    for name, content in files.items():
        write(folder / name, content)
    return folder


def problems(collection):
    """Everything that the Problems panel lists."""
    listed = (*collection.skipped, *collection.unmatched)
    return [*collection.warnings, *(f"{each.path}: {each.reason}" for each in listed)]


def xmp(*keywords, field="dc:subject"):
    items = "".join(f"<rdf:li>{word}</rdf:li>" for word in keywords)
    return (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/">'
        '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        '<rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/" '
        'xmlns:lr="http://ns.adobe.com/lightroom/1.0/">'
        f"<{field}><rdf:Bag>{items}</rdf:Bag></{field}></rdf:Description></rdf:RDF></x:xmpmeta>"
    )


def coco(*annotations, name="a.jpg", size=(40, 30)):
    return {
        "images": [{"id": 1, "file_name": name, "width": size[0], "height": size[1]}],
        "categories": [{"id": 7, "name": "car"}],
        "annotations": [{"image_id": 1, "category_id": 7, **record} for record in annotations],
    }


def keywords(collection):
    return {photo.path: photo.keywords for photo in collection.photos}


def regions(photo):
    return photo.outlines.regions((photo.height, photo.width)) if photo.outlines else []


def boxes(photo):
    """(label, left, top, right, bottom) of each region; the last two are past its end."""
    found = []
    for region in regions(photo):
        rows, columns = np.nonzero(region.mask)
        found.append((region.label, columns.min(), rows.min(), columns.max() + 1, rows.max() + 1))
    return sorted(found)
