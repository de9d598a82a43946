"""Typesetting the papers' symbols, which plain text writes as E_ns, S_w and S_h."""

import html
import re

_SYMBOL = re.compile(r"\b(E(?=_ns)|S(?=_[wh]))_(ns|w|h)\b")


def as_html(text: str) -> str:
    """Escape plain text, and set the symbols with subscripts."""
    return _SYMBOL.sub(r"<i>\1</i><sub>\2</sub>", html.escape(text)).replace("\n", "<br>")


def as_mathtext(text: str) -> str:
    """Format symbols for Matplotlib, which reads text between dollar signs as mathematics."""
    return _SYMBOL.sub(r"$\1_\\mathrm{\2}$", text.replace("$", r"\$"))
