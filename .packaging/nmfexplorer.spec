"""The self-contained app: pyinstaller .packaging/nmfexplorer.spec"""

import os
import re
import shutil
import sys
from importlib.metadata import version
from pathlib import Path

from PyInstaller.utils.hooks import collect_dynamic_libs, collect_submodules, copy_metadata
from PySide6.QtGui import QImageReader

HERE, WORK = Path(SPECPATH), Path(workpath)
ROOT = HERE.parent
sys.path.insert(0, str(HERE))
from copyleft import gpl_libraries
from notices import write_licences

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # the analysis imports onnxruntime

# Parts, commands, views and dialogs are found by name, so every module is taken.
files = [
    file.relative_to(ROOT)
    for folder in ("nmfexplorer", "resources", "datasets")
    for file in sorted((ROOT / folder).rglob("*"))
    if file.is_file() and "__pycache__" not in file.parts
]
modules = {
    ".".join(file.with_suffix("").parts).removesuffix(".__init__"): (ROOT / file).read_bytes()
    for file in files
    if file.suffix == ".py" and file.stem != "__main__"
}
# Run from the archive, a kernel has no file, and Numba compiles it anew in each working folder.
with_kernels = [name for name, code in modules.items() if re.search(rb"@\S*(jit|kernel)", code)]
data = [
    (ROOT / file, "nmfexplorer/" + file.parent.as_posix().removeprefix("nmfexplorer"))
    for file in files
    if file.suffix != ".py"
]

# imagecodecs loads its codecs by name. These are the ones that TIFF and JPEG XL need.
codecs = "shared shared_cython imcd ccitt deflate zlib lzma zstd jpeg8 ljpeg jpeg2k jpegxl brotli"
codecs = [f"imagecodecs._{name}" for name in f"{codecs} png webp lerc tiff".split()]
other_codecs = collect_submodules(
    "imagecodecs", lambda name: name.startswith("imagecodecs._") and name not in codecs
)

app = Analysis(
    [str(HERE / "launch.py")],
    pathex=[str(ROOT)],
    hiddenimports=[*modules, *codecs],
    binaries=collect_dynamic_libs("onnxruntime_ep_webgpu"),  # which onnxruntime opens by its path
    # Dask compares its libraries' versions with the cluster's.
    datas=data + copy_metadata("nmfexplorer") + copy_metadata("distributed", recursive=True),
    hooksconfig={"matplotlib": {"backends": ["Agg", "SVG", "PDF"]}},
    # readline is under the GPL. The rest are optional imports of libraries, which we never reach.
    excludes=["readline", "tkinter", "IPython", "pytest", "mypy", "hf_xet", "PySide6.QtTest"]
    + other_codecs,
    module_collection_mode=dict.fromkeys(with_kernels, "py"),
)
if sys.platform == "linux":
    # A desktop's own fonts, themes and graphics work only with its own libraries. These are
    # the ones that it may lack, or have in another version.
    kept = "bz2 crypto ffi lzma sqlite3 ssl uuid xcb-cursor xcb-icccm xcb-image xcb-keysyms"
    kept += " xcb-render-util xcb-shape xcb-util xcb-xkb xkbcommon xkbcommon-x11"
    app.exclude_system_libraries([f"lib{name}.so*" for name in kept.split()])

binaries = [Path(source) for _, source, kind in app.binaries if kind != "SYMLINK"]
if refused := gpl_libraries(binaries):
    sys.exit("These libraries are under the GPL:\n" + "\n".join(map(str, refused)))

sources = [Path(source) for _, source, _ in app.pure + app.binaries + app.datas if source]
write_licences(sources, WORK / "licences")

icon = None
if sys.platform != "linux":
    icon, drawing = str(WORK / "icon.png"), QImageReader(str(ROOT / "resources" / "icon.svg"))
    drawing.setScaledSize(drawing.size() * (1024 / drawing.size().width()))
    assert drawing.read().save(icon), drawing.errorString()

archive = PYZ(app.pure)
# Only on Windows must a program choose between printing and opening without a console.
consoles = {"nmfexplorer": sys.platform != "darwin"}
if sys.platform == "win32":
    consoles["NMF Explorer"] = False
programs = [
    EXE(archive, app.scripts, name=name, console=console, icon=icon, exclude_binaries=True)
    for name, console in consoles.items()
]
folder = COLLECT(*programs, app.binaries, app.datas, name="nmfexplorer")
if sys.platform == "darwin":
    BUNDLE(
        folder,
        Tree(str(WORK / "licences"), prefix="licences"),
        name="NMF Explorer.app",
        icon=icon,
        version=version("nmfexplorer"),
        bundle_identifier="org.nmfexplorer.app",
    )
shutil.copytree(WORK / "licences", Path(folder.name, "licences"))
