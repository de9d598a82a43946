"""Changing an XMP packet's keywords, or some other properties, and nothing else in it."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from xml.dom.minidom import Element
from xml.sax.saxutils import escape

from nmfexplorer.formats.metadata import acdsee, rdf
from nmfexplorer.formats.metadata.fields import (
    NAMESPACES,
    SUBJECT,
    XMP_FIELDS,
    Adding,
    DamagedMetadata,
    Field,
    KeywordChange,
    property_name,
)
from nmfexplorer.formats.metadata.people import PEOPLE_FIELDS

_RDF = NAMESPACES["rdf"]
_DIGEST_DIGITS = 12


def with_keywords(packet: bytes | None, change: KeywordChange, *, adding: bool = True) -> bytes:
    """Return `packet`, or a new one, with the change made in every field of keywords or people.

    Without `adding`, keywords only leave it.
    """
    document, root = rdf.parse(packet)
    for field in XMP_FIELDS.values():
        elements = list(rdf.properties(root, field.name))
        # Even when empty, dc:subject says that the photo's embedded keywords no longer count.
        wanted = adding and field.adding is Adding.ALWAYS and (change.keywords or field is SUBJECT)
        if wanted and not elements:
            elements = [rdf.new_property(root, field.name, f"<rdf:{field.form}/>")]
        for element in elements:
            if field.form == "tree":
                _edit_tree(element, field, change)
            else:
                _edit_list(element, field, change, adding)
    for name, people in PEOPLE_FIELDS.items() if change.removed else ():
        for element in rdf.properties(root, name):
            _edit_people(element, people.name_field, change)
    return rdf.serialise(document)


def with_properties_of(
    packet: bytes | None, sources: Sequence[bytes], names: Iterable[str]
) -> bytes:
    """Give `packet` each named property as the first source with it has it, or else remove it."""
    document, root = rdf.parse(packet)
    source_roots = [rdf.parse(source)[1] for source in sources]
    for name in names:
        rdf.remove_property(root, name)
        originals = (element for each in source_roots for element in rdf.properties(each, name))
        if original := next(originals, None):
            rdf.copy_property(root, original)
    return rdf.serialise(document)


def property_digests(packets: Iterable[bytes]) -> dict[str, str]:
    """Return a digest of each property's texts, which is the same however a program lays it out."""
    digests: dict[str, str] = {}
    for packet in packets:
        for description in rdf.children(rdf.parse(packet)[1]):
            for name, text in rdf.attributes(description).items():
                digests.setdefault(name, text_digest([text]))
            for element in rdf.children(description):
                digests.setdefault(rdf.name_of(element), text_digest(rdf.all_texts(element)))
    return digests


def text_digest(texts: Iterable[str]) -> str:
    joined = "\0".join(sorted(filter(None, map(str.strip, texts))))
    return hashlib.sha256(joined.encode()).hexdigest()[:_DIGEST_DIGITS]


def added_by_release_2(packet: bytes) -> set[str]:
    """Return the properties that release 2 added, if no other program has saved the packet since.

    It gave each a description of its own that declares `rdf` again, as no photo manager does.
    """
    if packet.count(b"xmlns:rdf=") < 2:  # which spares most sidecars a second parsing
        return set()
    try:
        root = rdf.parse(packet)[1]
    except DamagedMetadata:  # so release 2 could not have changed it
        return set()
    own = (each for each in rdf.children(root) if each.hasAttribute("xmlns:rdf"))
    return {
        rdf.name_of(element)
        for each in own
        for element in rdf.children(each)
        if root.prefix == "rdf"
    }


def with_properties(
    packet: bytes | None, values: Mapping[str, tuple[str | None, Sequence[str]]]
) -> bytes:
    """Set each `prefix:name` to (its RDF container or None, its items), or with none remove it."""
    document, root = rdf.parse(packet)
    for name, (container, items) in values.items():
        rdf.remove_property(root, name)
        if not items:
            continue
        texts = [escape(rdf.NOT_XML.sub("", item), {"\r": "&#13;"}) for item in items]
        language = ' xml:lang="x-default"' if container == "Alt" else ""
        listed = "".join(f"<rdf:li{language}>{text}</rdf:li>" for text in texts)
        content = f"<rdf:{container}>{listed}</rdf:{container}>" if container else texts[0]
        rdf.new_property(root, name, content)
    return rdf.serialise(document)


def _edit_people(element: Element, name_field: str, change: KeywordChange) -> None:
    """Rename or remove the people in one property. A face keeps its place, without a name."""
    for part in [element, *element.getElementsByTagName("*")]:
        for attribute in list(part.attributes.values()):
            if property_name(attribute.namespaceURI, attribute.localName) == name_field:
                if name := change.person_after(attribute.value):
                    attribute.value = name
                else:
                    part.removeAttribute(attribute.name)
        if rdf.name_of(part) == name_field:
            _edit_names(part, change, is_property=part is element)


def _edit_names(element: Element, change: KeywordChange, is_property: bool) -> None:
    """An emptied property stays, since in a sidecar it hides the names inside the photo."""
    items = element.getElementsByTagNameNS(_RDF, "li") or [element]
    names = [change.person_after(rdf.text_of(item)) for item in items]
    for item, name in zip(items, names, strict=True):
        if name is None and item is not element:
            assert isinstance(item.parentNode, Element)
            rdf.set_children(
                item.parentNode, [e for e in rdf.children(item.parentNode) if e is not item]
            )
        elif name != rdf.text_of(item):
            rdf.set_children(item, [rdf.document_of(item).createTextNode(name or "")])
    if not is_property and all(name is None for name in names):
        assert element.parentNode
        element.parentNode.removeChild(element)


def _edit_tree(element: Element, field: Field, change: KeywordChange) -> None:
    paths = acdsee.parse(rdf.text_of(element))
    kept = [path for path in paths if not change.drops(field, path)]
    if kept != paths:
        rdf.set_children(element, [rdf.document_of(element).createTextNode(acdsee.serialise(kept))])


def _edit_list(element: Element, field: Field, change: KeywordChange, adding: bool) -> None:
    document = rdf.document_of(element)
    if not rdf.children(element):  # some programs write a lone keyword as bare text
        text, container = rdf.text_of(element), document.createElementNS(_RDF, f"rdf:{field.form}")
        container.setAttribute("xmlns:rdf", _RDF)
        rdf.set_children(container, [rdf.new_item(container, text)] if text.strip() else [])
        rdf.set_children(element, [container])
    container = rdf.children(element)[0]
    old = rdf.children(container)
    # A field that is never added to loses only removed keywords, and none that is to be respelt.
    field = field if adding else field._replace(adding=Adding.NEVER)
    items = [item for item in old if not change.drops(field, rdf.text_of(item))]
    items += [
        rdf.new_item(container, text) for text in change.additions(field, map(rdf.text_of, items))
    ]
    if items != old or not items:  # white space in an empty list would be read as a keyword
        lines = [node for item in items for node in (document.createTextNode("\n    "), item)]
        rdf.set_children(container, [*lines, document.createTextNode("\n   ")] if items else [])
