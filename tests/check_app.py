"""A user's trip through the built app, with no Python on the path.

python tests/check_app.py PROGRAM [FOLDER_OF_REAL_PHOTOS]

It opens the demo in the window; finds bases, searches and suggests keywords with both models,
which it downloads if they are missing; exports; and opens the result in the window. Without a
folder, a few of the demo's scenes serve. Under X11 with xdotool it also visits every view, and
checks that the window fits the screen.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
import zipfile
from contextlib import contextmanager
from pathlib import Path

import imagecodecs
import numpy as np
import psutil
import tifffile

SECONDS_AT_MOST = 1200
MODELS = "dinov2+siglip2"
EXPORTS = {"csv": "tags.csv", "xmp": "sidecars", "copies": "copies", "html": "report.html"}
SOFTWARE_DRIVER = os.environ.get("ORT_WEBGPU_EP_ALLOW_SOFTWARE_ADAPTER") == "1"
XDOTOOL = os.environ.get("DISPLAY") and shutil.which("xdotool")


class App:
    def __init__(self, program, scratch):
        self.program, self.scratch = program, scratch
        hidden = ("PYTHON", "VIRTUAL_ENV", "LD_LIBRARY_PATH", "NUMBA")
        self.environment = {k: v for k, v in os.environ.items() if not k.startswith(hidden)} | {
            "PATH": str(scratch / "nothing"),
            "NMFEXPLORER_HOME": str(scratch / "home"),
            "NMFEXPLORER_CACHE": str(scratch / "cache"),
        }
        if SOFTWARE_DRIVER:  # which would take minutes to lose its race
            self.environment["NMFEXPLORER_DEVICE"] = "cpu"
        if not XDOTOOL:
            self.environment.setdefault("QT_QPA_PLATFORM", "offscreen")

    def command(self, *arguments):
        print("nmfexplorer", *arguments, flush=True)
        line = [self.program, *arguments, "--json"]
        return json.loads(subprocess.check_output(line, env=self.environment, cwd=self.scratch))

    @contextmanager
    def window(self, *arguments):
        print("nmfexplorer", *arguments, flush=True)
        process = psutil.Popen([self.program, *arguments], env=self.environment, cwd=self.scratch)
        try:
            yield process
            assert process.poll() is None, "the window closed by itself"
            if sys.platform == "linux":
                outside = Path(sys.prefix), Path(os.__file__).parent
                loaded = [Path(each.path) for each in process.memory_maps()]
                assert not [file for file in loaded if any(map(file.is_relative_to, outside))]
            process.terminate()
            assert process.wait(60) == 0 or sys.platform == "win32"  # which can only kill it
        finally:
            if process.poll() is None:
                process.kill()
        log = (self.scratch / "home" / "nmfexplorer.log").read_text(encoding="utf-8")
        assert "Traceback" not in log, log

    def has_saved_bases(self):
        for project in (self.scratch / "home").rglob("*.nmfx"):
            with zipfile.ZipFile(project) as archive:
                if "bases/index.json" in archive.namelist():
                    return True
        return False


def wait_until(condition, process):
    deadline = time.monotonic() + SECONDS_AT_MOST
    while not condition():
        assert process.poll() is None and time.monotonic() < deadline, "the window never got there"
        time.sleep(1)


def wait_until_idle(process):
    wait_until(lambda: process.cpu_percent(interval=2) < 2, process)


def visit_views(process):
    def xdotool(*arguments):
        return subprocess.check_output([XDOTOOL, *arguments], text=True, timeout=60).split()

    window = xdotool("search", "--sync", "--onlyvisible", "--pid", str(process.pid))[0]
    xdotool("windowactivate", "--sync", window)
    for number in range(1, 10):
        xdotool("key", f"ctrl+{number}")
        wait_until_idle(process)
        report = subprocess.check_output(["xwininfo", "-id", window], text=True)
        corner = report.partition("Corners:")[2].split()[2]  # from the screen's bottom right
        assert "--" not in corner, f"the window overhangs the screen in view {number}: {corner}"


def read_rarer_formats(app):
    """Their codecs are loaded by name, so the build cannot find them by itself."""
    folder = app.scratch / "formats"
    folder.mkdir()
    pixels = np.random.default_rng(0).integers(65536, size=(64, 80, 3), dtype=np.uint16)
    tifffile.imwrite(folder / "a.tif", pixels, photometric="rgb", compression="lzw")
    (folder / "b.jxl").write_bytes(imagecodecs.jpegxl_encode(pixels[::-1].copy()))
    large = np.zeros((900, 1200, 3), np.uint8)  # so that its thumbnail is encoded
    (folder / "c.jpg").write_bytes(imagecodecs.jpeg8_encode(large))
    assert app.command("prepare", folder)["extracted"] == 3


def use_the_card(app):
    """Where the software driver stands in for a card, the app must start itself to use it."""
    if SOFTWARE_DRIVER:
        app.environment["NMFEXPLORER_DEVICE"] = "gpu"
        app.environment["NMFEXPLORER_SIGLIP2"] = str(app.scratch / "nothing")  # too slow there
        assert app.command("models", "list")["device"] == "gpu"


def main(program, scratch, photos=None):
    app = App(program, scratch)
    assert list(program.parents[1].glob("*/licences/pyside6-essentials/LGPL-3.0.txt"))
    with app.window() as process:
        wait_until(app.has_saved_bases, process)
    if photos:
        photos = Path(photos).resolve()
    else:
        photos = scratch / "scenes"
        photos.mkdir()
        for scene in sorted(scratch.glob("cache/demo-*/Demo/images/*/*.jpg"))[:12]:
            shutil.copy(scene, photos)
        # Only words that some photo has are exported.
        names = sorted(scene.name for scene in photos.iterdir())[:8]
        lines = [f"{name},{('sky', 'tree')[n % 2]}\n" for n, name in enumerate(names)]
        (photos / "keywords.csv").write_text("image,keywords\n" + "".join(lines), "utf-8")

    assert list(scratch.glob("cache/kernels/*/*.nbi")), "compiled kernels are not kept"
    assert not app.command("inspect", photos)["skipped"]
    read_rarer_formats(app)
    assert app.command("prepare", photos, "--features", MODELS)["extracted"]
    found = app.command("discover", photos, "--features", MODELS, "--rank", "4", "--out", "bases")
    assert any(basis["suggested_names"] for basis in found["bases"])
    assert len(list(scratch.glob("bases/*.png"))) >= 4
    assert app.command("search", photos, "a tree under a blue sky")["results"][0]["images"]
    saving = "--all", "--out", "suggested.csv", "--save", "trip.nmfx"
    suggested = app.command("annotate", photos, "--features", MODELS, *saving)
    assert any(image["keywords"] for image in suggested["images"])
    for kind, out in EXPORTS.items():
        accepting = () if kind == "html" else ("--accept", "0.01")
        assert app.command("export", "trip.nmfx", "--format", kind, "--out", out, *accepting)[
            "count"
        ]
        assert (scratch / out).exists()

    with app.window("trip.nmfx") as process:
        wait_until_idle(process)
        if XDOTOOL:
            visit_views(process)
    use_the_card(app)
    print("The app has done the trip.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]).resolve(), Path(folder), *sys.argv[2:])
