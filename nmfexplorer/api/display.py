"""How collections and bases draw themselves in a notebook."""

import base64
import html
import io
from collections.abc import Iterable

from PIL import Image


def gallery(heading: str, pictures: Iterable[tuple[Image.Image, str]], left_out: int) -> str:
    """Return self-contained HTML with a heading, and the pictures above their captions."""
    figures = "".join(
        f'<figure style="margin:0;width:{picture.width}px">'
        f'<img alt="{html.escape(caption)}" src="data:image/jpeg;base64,{_encoded(picture)}">'
        f'<figcaption style="font-size:small;white-space:pre-line;overflow-wrap:anywhere">'
        f"{html.escape(caption)}</figcaption></figure>"
        for picture, caption in pictures
    )
    page = (
        f"<p><b>{html.escape(heading)}</b></p>"
        f'<div style="display:flex;flex-wrap:wrap;gap:10px">{figures}</div>'
    )
    page += f"<p>and {left_out:,} more</p>" * (left_out > 0)
    page = page.encode(errors="replace").decode()  # a file's name may not be Unicode
    # Jupyter would set what lies between two dollar signs as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore">{page}</div>'


def _encoded(picture: Image.Image) -> str:
    stream = io.BytesIO()
    picture.save(stream, "JPEG", quality=80)
    return base64.b64encode(stream.getvalue()).decode()
