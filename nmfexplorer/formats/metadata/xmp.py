"""Changing the keywords in an XMP packet, and nothing else in it."""

import re
from collections.abc import Sequence
from xml.dom.minidom import Document, Element, Node
from xml.parsers.expat import ExpatError
from xml.sax.saxutils import escape, quoteattr

from defusedxml.minidom import parseString

from nmfexplorer.keywords.keyword import fold

_RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_DC = "http://purl.org/dc/elements/1.1/"
_LIGHTROOM = "http://ns.adobe.com/lightroom/1.0/"
#: Lists that programs read in preference to dc:subject, with what parts their levels.
_HIERARCHIES = {
    (_LIGHTROOM, "hierarchicalSubject"): "|",
    ("http://www.digikam.org/ns/1.0/", "TagsList"): "/",
    ("http://ns.microsoft.com/photo/1.0/", "LastKeywordXMP"): "/",
    ("http://ns.microsoft.com/photo/1.0", "LastKeywordXMP"): "/",
    ("http://ns.iview-multimedia.com/mediapro/1.0/", "CatalogSets"): "|",
}
_MAX_DEPTH = 100
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_EMPTY = f"""<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/">
 <rdf:RDF xmlns:rdf="{_RDF}">
 </rdf:RDF>
</x:xmpmeta>
<?xpacket end="w"?>""".encode()


class DamagedMetadata(ValueError):
    """Metadata that cannot be changed without a risk of losing part of it."""


def with_keywords(packet: bytes | None, keywords: Sequence[str], rejected: Sequence[str]) -> bytes:
    """`packet`, or a new one, with `keywords` added and `rejected` taken out."""
    document = _parse(packet if packet and packet.strip() else _EMPTY)
    keywords = [_NOT_XML.sub("", word) for word in keywords]
    unwanted = set(map(fold, rejected))
    root = document.getElementsByTagNameNS(_RDF, "RDF")[0]
    for items in _lists(root, _DC, "subject") or [_new_subject(document, root)]:
        _edit(document, items, None, keywords, unwanted)
    for items in _lists(root, _LIGHTROOM, "weightedFlatSubject"):
        _edit(document, items, None, (), unwanted)
    for (namespace, name), separator in _HIERARCHIES.items():
        for items in _lists(root, namespace, name):
            _edit(document, items, separator, keywords, unwanted)
    return "\n".join(_serialised(node, 0) for node in document.childNodes).encode() + b"\n"


def _parse(packet: bytes) -> Document:
    wide = b"\0" in packet[:4]  # UTF-16; otherwise a NUL at the end is only padding
    try:
        document = parseString(packet if wide else packet.strip(b"\0 \t\r\n"), forbid_dtd=True)
        if document.getElementsByTagNameNS(_RDF, "RDF"):
            return document
    except (ExpatError, ValueError, LookupError, RecursionError) as error:
        raise DamagedMetadata(f"its XML cannot be read safely ({error})") from error
    raise DamagedMetadata("it holds no XMP")


def _children(parent: Element) -> list[Element]:
    return [node for node in parent.childNodes if isinstance(node, Element)]


def _lists(root: Element, namespace: str, name: str) -> list[Element]:
    """The rdf:Bag or rdf:Seq of each top-level property of that name."""
    found = []
    for description in _children(root):
        if description.hasAttributeNS(namespace, name):
            _attribute_to_element(description, namespace, name)
        for field in _children(description):
            if (field.namespaceURI, field.localName) == (namespace, name):
                found.append((_children(field) or [_text_to_bag(field)])[0])
    return found


# Some programs write a lone keyword as an attribute, or as bare text.
def _attribute_to_element(description: Element, namespace: str, name: str) -> None:
    attribute, document = description.getAttributeNodeNS(namespace, name), description.ownerDocument
    assert attribute and document
    field = description.appendChild(document.createElementNS(namespace, attribute.name))
    field.appendChild(document.createTextNode(attribute.value))
    description.removeAttributeNode(attribute)


def _text_to_bag(field: Element) -> Element:
    document, text = field.ownerDocument, _text(field)
    assert document
    for node in list(field.childNodes):
        field.removeChild(node)
    bag = field.appendChild(document.createElementNS(_RDF, "rdf:Bag"))
    bag.setAttribute("xmlns:rdf", _RDF)
    if text.strip():
        _append(document, bag, text)
    return bag


def _new_subject(document: Document, root: Element) -> Element:
    """In a description of its own, so that no prefix in use has to change its meaning."""
    about = next((part.getAttributeNS(_RDF, "about") for part in _children(root)), "")
    written = (
        f'<rdf:Description rdf:about={quoteattr(about)} xmlns:rdf="{_RDF}" xmlns:dc="{_DC}">\n'
        "   <dc:subject>\n    <rdf:Bag>\n    </rdf:Bag>\n   </dc:subject>\n  </rdf:Description>"
    )
    description = document.importNode(parseString(written).documentElement, deep=True)
    for node in (document.createTextNode(" "), description, document.createTextNode("\n ")):
        root.appendChild(node)
    return description.getElementsByTagNameNS(_RDF, "Bag")[0]


def _edit(
    document: Document,
    items: Element,
    separator: str | None,
    keywords: Sequence[str],
    unwanted: set[str],
) -> None:
    wanted, present = set(map(fold, keywords)), set[str]()
    for item in _children(items):
        levels = _text(item).split(separator) if separator else [_text(item)]
        if fold(levels[-1]) not in unwanted:
            present.update(map(fold, levels))
            continue
        items.removeChild(item)
        levels.pop()
        if separator and levels and fold(levels[-1]) in wanted:  # its parent keeps its place
            _append(document, items, separator.join(levels))
            present.update(map(fold, levels))
    for word in keywords:
        if fold(word) not in present and not (separator and separator in word):
            _append(document, items, word)


def _append(document: Document, items: Element, text: str) -> None:
    item = document.createElementNS(_RDF, f"{items.prefix}:li" if items.prefix else "li")
    item.appendChild(document.createTextNode(text))
    for node in (document.createTextNode(" "), item, document.createTextNode("\n    ")):
        items.appendChild(node)


def _text(element: Element) -> str:
    kinds = (Node.TEXT_NODE, Node.CDATA_SECTION_NODE)
    return "".join(node.nodeValue or "" for node in element.childNodes if node.nodeType in kinds)


def _serialised(node: Node, depth: int) -> str:
    """Not `toxml`, which before Python 3.13 loses the line breaks in an attribute."""
    if depth > _MAX_DEPTH:
        raise DamagedMetadata(f"it is nested more than {_MAX_DEPTH} levels deep")
    if node.nodeType == Node.TEXT_NODE:
        return escape(node.nodeValue or "", {"\r": "&#13;"})
    if not isinstance(node, Element):
        return node.toxml()
    fields = "".join(f" {name}={_quoted(value)}" for name, value in node.attributes.items())
    inside = "".join(_serialised(child, depth + 1) for child in node.childNodes)
    opening = f"<{node.tagName}{fields}"
    return f"{opening}>{inside}</{node.tagName}>" if inside else f"{opening}/>"


def _quoted(value: str) -> str:
    return quoteattr(value, {'"': "&quot;"})
