"""From a folder with no keywords to a tagged and exported one, with real clicks and keys."""

import csv
import shutil

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from tests.support.collections import read


def keys(driver, *pressed):
    """Type into whatever has the focus, as a keyboard does."""
    for each in pressed:
        for key in each if isinstance(each, str) else [each]:
            QTest.keyClick(driver.window.focusWidget(), key)
        driver.settle()


def having(session, word):
    return {n for n in range(len(session.photos)) if word in session.keywords(n)}


def test_the_archivists_whole_job(driver, scenes, tmp_path):
    folder = tmp_path / "archive"
    for number, photo in enumerate(read(scenes).photos):
        (folder / f"box {number % 2}").mkdir(parents=True, exist_ok=True)
        shutil.copyfile(photo.file, folder / f"box {number % 2}" / f"{number:02}.jpg")
    session = driver.open(folder).session
    assert not session.has_keywords

    # With nothing to learn from, the queue asks for words; then it suggests them.
    mode = driver.view("review").by_photo
    first = mode.page
    assert not mode.checklist.items
    keys(driver, "outdoors, =1+1", Qt.Key.Key_Return, Qt.Key.Key_Return)
    assert session.keywords(first) == ("outdoors", "=1+1")
    while "outdoors" not in (asked := [line.word for line in mode.checklist.items]):
        assert mode.page is not None
        keys(driver, Qt.Key.Key_Right)  # one example speaks only for the photos that are like it
    second = mode.page
    assert second != first
    if mode.checklist.words(True):
        keys(driver, "0")
    keys(driver, str(asked.index("outdoors") + 1), Qt.Key.Key_Return)
    assert session.keywords(second) == ("outdoors",)
    assert {*session.answer(second).rejected} == {*asked} - {"outdoors"}

    # A basis becomes a keyword for the photos above a threshold.
    bases = driver.view("bases")
    driver.click(
        bases.cards, bases.cards.cell_area(0).topLeft() + bases.cards.cell_area(0).center() / 10
    )
    identity = session.place.identity
    driver.click(bases.detail.make_keyword)
    dialog = driver.dialog()
    QTest.keyClicks(dialog.field, "<b>")
    driver.settle()
    before = len(dialog.above.items)
    QTest.keyClick(dialog.threshold.slider, Qt.Key.Key_Home)
    chosen = {*dialog.above.items}
    assert len(chosen) > before and chosen.isdisjoint(dialog.below.items)
    driver.click(dialog.add)
    assert having(session, "<b>") == chosen

    # A search, tagged in bulk.
    collection = driver.view("collection")
    driver.type(collection.search, "box 1/")
    driver.click(collection.tag_bar.all)
    keys(driver, "1987", Qt.Key.Key_Return)
    assert having(session, "1987") == {*range(20, 40)}

    exporting = driver.menu("export")
    driver.type(exporting.destination, str(tmp_path / "keywords.csv"))
    with (tmp_path / "keywords.csv").open(newline="") as table:
        sources = {line["image"]: line["source"] for line in csv.DictReader(table)}
    final = [session.keywords(n) for n in range(40)]
    assert [sources[photo.path] for photo in session.photos] == [
        "confirmed" if words else "predicted" for words in final
    ]

    answers = session.labelling.tags
    driver.window.opener.save(tmp_path / "archive.nmfx")
    driver.menu("close")
    session = driver.open(tmp_path / "archive.nmfx").session
    assert session.labelling.tags == answers
    assert [session.keywords(n) for n in range(40)] == final
    assert session.edits.names == {identity: "<b>"}

    exporting = driver.menu("export")
    driver.choose(exporting.format, "xmp")
    driver.click(exporting.export)
    assert [photo.keywords for photo in read(folder).photos] == final
