"""`acdsee:categories`: a tree of keywords, written as XML inside one string."""

import html
import re
from collections.abc import Iterable
from typing import TypeAlias

from nmfexplorer.keywords.keyword import SEPARATOR
from nmfexplorer.runtime.limits import MAX_NESTING

# Not an XML parser, since digiKam leaves `&` unescaped.
_TAG = re.compile(r"""<Category Assigned=["'](\d+)["']>([^<]*)|</Category>""")

_Tree: TypeAlias = dict[str, "_Tree"]


def parse(text: str) -> list[str]:
    """The paths of the categories that are assigned."""
    paths, levels = [], list[str]()
    for assigned, name in _TAG.findall(text):
        levels = [*levels, html.unescape(name)][:MAX_NESTING] if assigned else levels[:-1]
        if assigned.strip("0"):
            paths.append(SEPARATOR.join(levels))
    return paths


def serialise(paths: Iterable[str]) -> str:
    assigned = dict.fromkeys(tuple(path.split(SEPARATOR)) for path in paths)
    tree: _Tree = {}
    for path in assigned:
        node = tree
        for level in path:
            node = node.setdefault(level, {})

    def branches(node: _Tree, parent: tuple[str, ...]) -> str:
        return "".join(
            f'<Category Assigned="{int((*parent, name) in assigned)}">'
            f"{html.escape(name, quote=False)}{branches(below, (*parent, name))}</Category>"
            for name, below in node.items()
        )

    return f"<Categories>{branches(tree, ())}</Categories>"
