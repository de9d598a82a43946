"""The XMP properties that name the people in a photo, outside its keywords."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element

from nmfexplorer.formats.metadata.fields import NAMESPACES, KeywordChange, tag_name


class PeopleField(NamedTuple):
    name_field: str  # the property itself, or the field inside it that holds a name
    exiftool_tag: str | None  # None if ExifTool cannot change a single name


PEOPLE_FIELDS = {
    "mwg-rs:Regions": PeopleField("mwg-rs:Name", "XMP-mwg-rs:RegionName"),
    "MP:RegionInfo": PeopleField("MPReg:PersonDisplayName", "XMP-MP:RegionPersonDisplayName"),
    "acdsee-rs:Regions": PeopleField("acdsee-rs:Name", "XMP-acdsee-rs:ACDSeeRegionName"),
    "Iptc4xmpExt:PersonInImage": PeopleField(
        "Iptc4xmpExt:PersonInImage", "XMP-iptcExt:PersonInImage"
    ),
    "Iptc4xmpExt:PersonInImageWDetails": PeopleField(
        "Iptc4xmpExt:PersonName", "XMP-iptcExt:PersonInImageName"
    ),
    "Iptc4xmpExt:ImageRegion": PeopleField("Iptc4xmpExt:PersonInImage", None),
    "mediapro:People": PeopleField("mediapro:People", "XMP-mediapro:People"),
    "expressionmedia:People": PeopleField("expressionmedia:People", "XMP-expressionmedia:People"),
}

_ITEM = f"{{{NAMESPACES['rdf']}}}li"
_NO_PERSON = {
    ("mwg-rs:Type", "Focus"),
    ("mwg-rs:Type", "BarCode"),
    ("mwg-rs:Name", "ffffffffffffffff"),  # a face that Picasa was told to ignore
    ("acdsee-rs:NameAssignType", "denied"),
}


def names_in(element: Element, name_field: str) -> Iterator[str]:
    """Yield the names inside a property, whether they are written as elements or attributes."""
    if tag_name(element.tag) == name_field:
        items = list(element.iter(_ITEM)) or [element]
        yield from (item.text for item in items if item.text and item.text.strip())
        return
    attributes = {tag_name(tag): text for tag, text in element.attrib.items()}
    fields = {*attributes.items(), *((tag_name(child.tag), child.text) for child in element)}
    if fields & _NO_PERSON:
        return
    if attributes.get(name_field):
        yield attributes[name_field]
    for child in element:
        yield from names_in(child, name_field)


def people_in(properties: Mapping[str, Sequence[str]]) -> dict[str, Sequence[str]]:
    """Return the names in each of `PEOPLE_FIELDS` that a file has, even if it is empty."""
    return {name: properties[name] for name in PEOPLE_FIELDS if name in properties}


def changed_people(properties: Mapping[str, Sequence[str]], change: KeywordChange) -> list[str]:
    """Return the people that a file names and that a change removes or renames."""
    names = (name for listed in people_in(properties).values() for name in listed)
    return [name for name in names if change.person_after(name) != name]
