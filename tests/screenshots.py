"""Remake the pictures in docs/images, by doing the guide's jobs in the real window.

    NMFEXPLORER_DATA=… python -m tests.screenshots [JOB…]

They show only the painted demo and the public-domain Washington photos.
"""

import logging
import os
import shutil
import sys
import tempfile
from pathlib import Path

from PIL import Image
from PySide6.QtCore import QPointF, QSignalBlocker, Qt
from PySide6.QtTest import QTest

import nmfexplorer
from nmfexplorer.gui import application
from nmfexplorer.gui.state.models import RECOMMENDED, missing_models, remember_models_answer
from nmfexplorer.runtime.progress import Progress
from tests.support.driver import Driver

IMAGES = Path(__file__).parents[1] / "docs" / "images"
SHOWN_HOME = "/home/you"  # stands for the temporary folder in a dialog
HOLIDAY = "cannonbeach", "cherries", "geneva", "japan", "sanjuans", "swissmountains"
SECONDS_TO_READ = 3600


def washington():
    return Path(os.environ["NMFEXPLORER_DATA"], "washington")


def save(driver, name, widget=None):
    """Save a picture of the window, or of one of its dialogs."""
    driver.settle()
    driver.window.status.say("")
    picture = (widget or driver.window).grab()
    assert picture.save(str(IMAGES / f"{name}.jpg"), quality=75)


def open_with_models(driver, folder):
    for network in missing_models(Progress()):
        network.download(Progress())
    remember_models_answer(True)
    driver.window.opener.open(folder)
    driver.settle(SECONDS_TO_READ)
    assert driver.session.settings.features.features == RECOMMENDED.features


def show_path(field, path):
    """Hide the temporary folder's path, without making the dialog look at the made-up one."""
    with QSignalBlocker(field):
        field.setText(f"{SHOWN_HOME}/{path}")


def select_first(driver, grid, count):
    driver.click_cell(grid, 0)
    driver.click_cell(grid, count - 1, modifier=Qt.KeyboardModifier.ShiftModifier)


def demo(driver, scratch):
    driver.menu("demo")
    cards = driver.view("bases").cards
    driver.wait_until(lambda: "stable" in cards.items[0].statistics, SECONDS_TO_READ)
    driver.click(cards, cards.tile_area(cards.cell_area(1), 0).center())
    save(driver, "demo")


def bases(driver, scratch):
    open_with_models(driver, washington())
    view = driver.view("bases")
    cards = view.cards
    driver.wait_until(lambda: "stable" in cards.items[0].statistics, SECONDS_TO_READ)
    driver.click(cards, cards.tile_area(cards.cell_area(3), 0).center())
    save(driver, "bases")

    driver.type(view.toolbar.search, "water")
    driver.click(cards, cards.cell_area(0).topLeft() + QPointF(60, 14))
    driver.type(view.detail.name, "water")
    driver.click_cell(view.detail.segments, 0)
    save(driver, "basis")
    driver.click(view.detail.all_bases)
    view.toolbar.search.clear()

    driver.click(view.toolbar.layouts, view.toolbar.layouts.tabRect(2).center())
    driver.press("Open Every Basis")
    save(driver, "tree")

    search = driver.view("collection").search
    driver.type(search, "sailing boat")
    driver.click_cell(driver.window.explorer.view.grid, 0)
    save(driver, "search")
    search.clear()

    maps = driver.view("factorisation").maps
    maps.point_at(maps.entry_at(maps.areas["W"].topLeft() + QPointF(1, 1)))
    save(driver, "factorisation")

    driver.view("audit")
    save(driver, "audit")

    dialog = driver.menu("sources")
    save(driver, "sources", dialog)
    dialog.reject()

    driver.menu("dark")
    tabs = driver.view("collection").layouts
    driver.click(tabs, tabs.tabRect(1).center())
    save(driver, "map")
    driver.menu("light")


def tagging(driver, scratch):
    """Tag and export some of the photos, copied without their keywords."""
    folder = scratch / "holiday"
    for name in HOLIDAY:
        shutil.copytree(washington() / name, folder / name, ignore=shutil.ignore_patterns("desc*"))
    open_with_models(driver, folder)
    view = driver.view("collection")
    for text, count, keywords in (
        ("japan", 8, "Places|Japan"),
        ("geneva", 8, "Places|Switzerland|Geneva"),
        ("snowy mountains", 8, "mountain, snow"),
        ("sailing boat", 4, "boat, water"),
        ("cherry blossom", 8, "blossom, tree"),
    ):
        driver.type(view.search, text)
        select_first(driver, view.grid, count)
        driver.type(view.tag_bar.field, keywords)
    view.tree.expandAll()
    save(driver, "tagging")
    view.search.clear()

    review = driver.view("review")
    save(driver, "review-photo")
    driver.click(review.tabs, review.tabs.tabRect(1).center())
    driver.type(review.new_word, "boat")
    save(driver, "review")
    QTest.keyClick(review.by_keyword.grid, Qt.Key.Key_Return)

    driver.view("collection")
    dialog = driver.menu("export")
    driver.choose(dialog.format, "xmp")
    typed = dialog.destination.text()
    show_path(dialog.destination, "Pictures/holiday")
    save(driver, "export", dialog)
    dialog.destination.setText(typed)
    driver.settle().click(dialog.export)
    assert list(folder.rglob("*.jpg.xmp"))

    dialog = driver.menu("history")
    dialog.resize(940, 360)
    save(driver, "history", dialog)
    dialog.reject()

    # A photo with a new name and new pixels is offered as a look-alike.
    for sidecar in sorted(folder.glob("geneva/*.xmp"))[:3]:
        photo = sidecar.with_suffix("")
        with Image.open(photo) as picture:
            picture.save(photo.with_name(f"lake-{photo.stem[-2:]}.jpg"), quality=70)
        photo.unlink()
        sidecar.unlink()
    driver.menu("reread")
    dialog = driver.menu("orphans")
    save(driver, "missing", dialog)
    dialog.reject()


def scores(driver, scratch):
    remember_models_answer(False)
    driver.open(washington())
    driver.choose(driver.controls["features"], "colour-texture")
    annotations = driver.view("annotations")
    driver.type(annotations.filters.text, "mountain")
    rows = annotations.rows
    chips = rows.chips(rows.cell_area(0), rows.items[0])
    driver.click(rows, next(place for _, chip, place in chips if chip.word == "mountain").center())
    save(driver, "annotations")
    driver.view("curves")
    save(driver, "curves")


def script(driver, scratch):
    found = nmfexplorer.discover(washington(), features=RECOMMENDED.features, rank=20)
    montage = found.montage(4).convert("RGB")
    montage.thumbnail((800, 800))
    montage.save(IMAGES / "montage.jpg", quality=80)


JOBS = {job.__name__: job for job in (demo, bases, tagging, scores, script)}


def main(names, scratch):
    os.environ["NMFEXPLORER_HOME"] = str(scratch / "home")
    window = application.start(None)
    window.resize(1366, 768)
    driver = Driver(window).settle(SECONDS_TO_READ)
    for name in names or JOBS:
        JOBS[name](driver, scratch)
    window.close()


if __name__ == "__main__":
    logging.basicConfig()  # the app sends exceptions to its log
    with tempfile.TemporaryDirectory() as temporary:
        main(sys.argv[1:], Path(temporary))
