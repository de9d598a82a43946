"""Metadata as photo managers write it."""

import re
import struct
import subprocess
from xml.sax.saxutils import escape

from tests.support.tagging import exiftool

NAMESPACES = {
    "dc": "http://purl.org/dc/elements/1.1/",
    "lr": "http://ns.adobe.com/lightroom/1.0/",
    "digiKam": "http://www.digikam.org/ns/1.0/",
    "acdsee": "http://ns.acdsee.com/iptc/1.0/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "exif": "http://ns.adobe.com/exif/1.0/",
    "xmp": "http://ns.adobe.com/xap/1.0/",
    "darktable": "http://darktable.sf.net/",
}


def packet(**fields):
    """`dc_subject=["a"]` is a list, and `xmp_Rating="4"` a single value."""

    def element(name, value):
        name = name.replace("_", ":", 1)
        items = "".join(f"<rdf:li>{escape(item)}</rdf:li>" for item in value)
        content = escape(value) if isinstance(value, str) else f"<rdf:Bag>{items}</rdf:Bag>"
        return f"<{name}>{content}</{name}>"

    declared = " ".join(f'xmlns:{prefix}="{uri}"' for prefix, uri in NAMESPACES.items())
    return (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/">'
        '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        f'<rdf:Description rdf:about="" {declared}>'
        f"{''.join(map(element, fields, fields.values()))}</rdf:Description></rdf:RDF></x:xmpmeta>"
    ).encode()


def iptc_record(*keywords, caption=None):
    fields = [(25, word) for word in keywords] + [(120, caption)] * bool(caption)
    return b"".join(struct.pack(">BBBH", 0x1C, 2, tag, len(text)) + text for tag, text in fields)


def add_iptc(jpeg, record, digest=None):
    resources = {0x0404: record} | ({0x0425: digest} if digest else {})
    body = b"Photoshop 3.0\0" + b"".join(
        struct.pack(">4sHHI", b"8BIM", number, 0, len(data)) + data + bytes(len(data) % 2)
        for number, data in resources.items()
    )
    content = jpeg.read_bytes()
    jpeg.write_bytes(content[:2] + struct.pack(">HH", 0xFFED, len(body) + 2) + body + content[2:])
    return jpeg


def set_tags(file, *assignments):
    """Have ExifTool write `Tag=value`s."""
    exiftool(file)  # skips the test if it is not installed
    options = [f"-{each}" for each in assignments]
    subprocess.run(["exiftool", "-q", "-m", "-overwrite_original", *options, file], check=True)
    return file


def items(tags, name):
    """ExifTool gives one item bare, and an empty list as an empty text."""
    value = tags.get(name, [])
    return [str(item) for item in (value if isinstance(value, list) else [value]) if item != ""]


def mentions(tags, word):
    """The names of the tags that hold a word."""
    return [name for name, value in tags.items() if re.search(rf"\b{word}\b", str(value))]
