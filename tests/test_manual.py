"""The manual's links lead somewhere, and its generated tables are up to date."""

import json
import re
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from tests import option_tables

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", DOCS / "example.ipynb", *DOCS.rglob("*.md")]


@cache
def tokens(page):
    text = page.read_text(encoding="utf-8")
    if page.suffix == ".ipynb":
        cells = [cell for cell in json.loads(text)["cells"] if cell["cell_type"] == "markdown"]
        text = "\n\n".join("".join(cell["source"]) for cell in cells)
    return MarkdownIt().enable("table").parse(text)


def links(page):
    """Yield the file and the anchor of each link and picture that stays within the repository."""
    for block in tokens(page):
        for token in block.children or ():
            address = token.attrGet("href") or token.attrGet("src")
            if address and "://" not in address:
                path, _, anchor = address.partition("#")
                yield (page.parent / path if path else page).resolve(), anchor


def anchors(page):
    """Return the anchors that GitHub gives a page's headings."""
    parsed = tokens(page)
    titles = [parsed[at + 1].content for at, t in enumerate(parsed) if t.type == "heading_open"]
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", sorted(PAGES), ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links_lead_to_files_and_headings(page):
    broken = [
        f"{file}#{anchor}"
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert not broken


def test_every_page_and_picture_is_linked_from_another_page():
    linked = {file for page in PAGES for file, _ in links(page) if file != page.resolve()}
    files = {file.resolve() for pattern in ("*.md", "*.jpg") for file in DOCS.rglob(pattern)}
    assert not files - linked


def test_the_pages_that_the_source_cites_exist():
    sources = [ROOT / "pyproject.toml", *(ROOT / "nmfexplorer").rglob("*.py")]
    text = "\n".join(source.read_text(encoding="utf-8") for source in sources)
    cited = set(re.findall(r"\bdocs/[\w/-]+\.md", text))
    assert cited
    assert not [page for page in cited if not (ROOT / page).exists()]


def test_the_option_tables_are_up_to_date():
    written = option_tables.PAGE.read_text(encoding="utf-8")
    # In a new process, since the help of this one may name other tests' plug-ins.
    script = "from tests.option_tables import page; print(page(), end='')"
    made = subprocess.check_output([sys.executable, "-X", "utf8", "-c", script], cwd=ROOT)
    assert written.splitlines() == made.decode().splitlines(), (
        "Run `python -m tests.option_tables`."
    )
