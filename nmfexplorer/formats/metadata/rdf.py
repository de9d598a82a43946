"""An XMP packet as an XML tree that can be edited and written out with nothing else changed."""

import re
from collections.abc import Iterator, Mapping, Sequence
from xml.dom import XML_NAMESPACE, XMLNS_NAMESPACE
from xml.dom.minidom import Document, Element, Node, Text
from xml.parsers.expat import ExpatError
from xml.sax.saxutils import escape, quoteattr

from defusedxml.minidom import parseString

from nmfexplorer.formats.metadata.fields import (
    NAMESPACES,
    DamagedMetadata,
    property_name,
)

_RDF = NAMESPACES["rdf"]
_MAX_DEPTH = 100
_SYNTAX = (_RDF, XML_NAMESPACE, XMLNS_NAMESPACE, None)  # the namespaces of what is no property
NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_EMPTY = f"""<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/">
 <rdf:RDF xmlns:rdf="{_RDF}">
 </rdf:RDF>
</x:xmpmeta>
<?xpacket end="w"?>""".encode()


def parse(packet: bytes | None) -> tuple[Document, Element]:
    """Return the document and its `rdf:RDF` element. An empty packet gives a new one."""
    packet = packet if packet and packet.strip(b"\0 \t\r\n") else _EMPTY
    wide = b"\0" in packet[:4]  # UTF-16; otherwise a NUL at the end is only padding
    try:
        content = packet if wide else packet.strip(b"\0 \t\r\n")
        document = parseString(content, forbid_dtd=True)  # type: ignore[arg-type]
        if roots := document.getElementsByTagNameNS(_RDF, "RDF"):
            return document, roots[0]
    except (ExpatError, ValueError, LookupError, RecursionError) as error:
        raise DamagedMetadata(f"its XML cannot be read safely ({error})") from error
    raise DamagedMetadata("it holds no XMP")


def children(parent: Element) -> list[Element]:
    return [node for node in parent.childNodes if isinstance(node, Element)]


def document_of(element: Element) -> Document:
    assert element.ownerDocument
    return element.ownerDocument


def properties(root: Element, name: str) -> Iterator[Element]:
    """Yield each top-level property of that name. One that is an attribute becomes an element."""
    document = document_of(root)
    for description in children(root):
        for attribute in list(description.attributes.values()):
            if property_name(attribute.namespaceURI, attribute.localName) == name:
                element = document.createElementNS(attribute.namespaceURI, attribute.name)
                element.appendChild(document.createTextNode(attribute.value))
                description.appendChild(element)
                description.removeAttribute(attribute.name)
        for element in children(description):
            if name_of(element) == name:
                yield element


def name_of(element: Element) -> str:
    return property_name(element.namespaceURI, element.localName)


def attributes(element: Element) -> dict[str, str]:
    """Return the properties or fields that are written as attributes."""
    fields = (each for each in element.attributes.values() if each.namespaceURI not in _SYNTAX)
    return {property_name(each.namespaceURI, each.localName): each.value for each in fields}


def all_texts(element: Element, depth: int = 0) -> Iterator[str]:
    _check_depth(depth)
    yield text_of(element)
    yield from attributes(element).values()
    for child in children(element):
        yield from all_texts(child, depth + 1)


def remove_property(root: Element, name: str) -> None:
    for element in list(properties(root, name)):
        description = element.parentNode
        assert isinstance(description, Element)
        description.removeChild(element)
        if not children(description) and not attributes(description):
            root.removeChild(description)


def new_property(root: Element, name: str, content: str) -> Element:
    prefix = name.partition(":")[0]
    declarations = {"xmlns:rdf": _RDF, f"xmlns:{prefix}": NAMESPACES[prefix]}
    declared = " ".join(f'{key}="{uri}"' for key, uri in declarations.items())
    parsed = parseString(f"<holder {declared}><{name}>{content}</{name}></holder>")
    element = document_of(root).importNode(parsed.getElementsByTagName(name)[0], deep=True)
    _add_description(root, declarations, element)
    return element


def copy_property(root: Element, original: Element) -> None:
    """Add a property from another packet, with the namespaces that it uses."""
    copy = document_of(root).importNode(original, deep=True)
    _add_description(root, _declarations_above(original), copy)


def _declarations_above(element: Element) -> dict[str, str]:
    declarations: dict[str, str] = {}
    parent = element.parentNode
    while isinstance(parent, Element):
        own = {name: uri for name, uri in parent.attributes.items() if name.startswith("xmlns")}
        declarations, parent = own | declarations, parent.parentNode
    written = _serialised(element, 0)
    return {
        name: uri
        for name, uri in declarations.items()
        if name == "xmlns" or f"{name.removeprefix('xmlns:')}:" in written
    }


def _add_description(root: Element, declarations: Mapping[str, str], element: Element) -> None:
    """Give a property a description of its own, so that no prefix in use changes its meaning."""
    document = document_of(root)
    description = document.createElementNS(_RDF, "rdf:Description")
    about = next((part.getAttributeNS(_RDF, "about") for part in children(root)), "")
    for name, uri in {**declarations, "xmlns:rdf": _RDF}.items():
        if name != "xmlns:rdf" or root.prefix != "rdf":
            description.setAttributeNS(XMLNS_NAMESPACE, name, uri)
    description.setAttributeNS(_RDF, "rdf:about", about)
    indented: list[Element | Text] = [
        document.createTextNode("\n   "),
        element,
        document.createTextNode("\n  "),
    ]
    set_children(description, indented)
    for node in (document.createTextNode(" "), description, document.createTextNode("\n ")):
        root.appendChild(node)


def new_item(container: Element, text: str) -> Element:
    document = document_of(container)
    item = document.createElementNS(_RDF, f"{container.prefix}:li" if container.prefix else "li")
    item.appendChild(document.createTextNode(NOT_XML.sub("", text)))
    return item


def set_children(parent: Element, nodes: Sequence[Element | Text]) -> None:
    for old in list(parent.childNodes):
        parent.removeChild(old)
    for node in nodes:
        parent.appendChild(node)


def text_of(element: Element) -> str:
    kinds = (Node.TEXT_NODE, Node.CDATA_SECTION_NODE)
    return "".join(node.nodeValue or "" for node in element.childNodes if node.nodeType in kinds)


def serialise(document: Document) -> bytes:
    return "\n".join(_serialised(node, 0) for node in document.childNodes).encode() + b"\n"


def _serialised(node: Node, depth: int) -> str:
    """Not `toxml`, which before Python 3.13 loses the line breaks in an attribute."""
    _check_depth(depth)
    if node.nodeType == Node.TEXT_NODE:
        return escape(node.nodeValue or "", {"\r": "&#13;"})
    if not isinstance(node, Element):
        return node.toxml()
    fields = "".join(f" {name}={_quoted(value)}" for name, value in node.attributes.items())
    inside = "".join(_serialised(child, depth + 1) for child in node.childNodes)
    opening = f"<{node.tagName}{fields}"
    return f"{opening}>{inside}</{node.tagName}>" if inside else f"{opening}/>"


def _check_depth(depth: int) -> None:
    if depth > _MAX_DEPTH:
        raise DamagedMetadata(f"it is nested more than {_MAX_DEPTH} levels deep")


def _quoted(value: str) -> str:
    return quoteattr(value, {'"': "&quot;"})
