"""Gathering the licence of everything that went into the app."""

import platform
import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from importlib.metadata import Distribution, distributions
from pathlib import Path

_TEXTS = Path(__file__).with_name("licences")
_LICENCE_FILE = re.compile(r"licen[cs]e|copying|notice|\.dist-info/authors", re.IGNORECASE)
#: The texts that these wheels name but do not carry.
_NOT_IN_THE_WHEEL = {
    "pi-heif": ("LGPL-3.0", "GPL-3.0"),
    "pycocotools": ("pycocotools",),
    "pyside6-essentials": ("LGPL-3.0", "GPL-3.0"),
    "shiboken6": ("LGPL-3.0", "GPL-3.0"),
    "tokenizers": ("Apache-2.0",),
}
_INTRODUCTION = """\
NMF Explorer is under the MIT licence. It is bundled with the software below, whose licences are
in the folders of the same names. Libraries under the LGPL, such as Qt, are unmodified and are
separate files of the app, so you may replace them. Qt's source and the notices of the code within
it are at https://download.qt.io/official_releases/, and that of each Python package is at its
address below. The pretrained models are not bundled: `nmfexplorer models list` gives their
licences.

"""


def write_licences(sources: Iterable[Path], folder: Path) -> None:
    """A folder of licences for each package that owns one of `sources`, and a list of them all.

    The build stops at a package that has no licence text.
    """
    bundled = {source.resolve() for source in sources}
    shutil.rmtree(folder, ignore_errors=True)
    lines = []
    for name, about, texts in sorted([*_python_packages(bundled), *_system_packages(bundled)]):
        if not texts:
            sys.exit(f"{name} has no licence text. Add it to {_TEXTS} and name it in {__file__}.")
        for place, text in texts.items():
            (folder / name / place).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(text, folder / name / place)
        lines.append(f"{name} {about}\n")
    (folder / "README.txt").write_text(_INTRODUCTION + "".join(lines), encoding="utf-8")


def _python_packages(bundled: set[Path]) -> Iterator[tuple[str, str, dict[str, Path]]]:
    homes = Path(sys.base_prefix), Path(sysconfig.get_path("stdlib"))
    texts = {text.name: text for home in homes for text in home.glob("LICENSE*.txt")}
    yield "python", f"{platform.python_version()}, https://www.python.org/", texts
    owners = {
        _name(package): package
        for package in distributions()
        if _name(package) in ("nmfexplorer", "pyinstaller")  # the checkout, and the loader
        or any(Path(file.locate()).resolve() in bundled for file in package.files or ())
    }
    for name, package in owners.items():
        texts = {
            re.sub(r"^[^/]*\.dist-info/(licenses/)?", "", str(file)): Path(file.locate())
            for file in package.files or ()
            if _LICENCE_FILE.search(str(file)) and file.suffix not in (".py", ".pyc")
        }
        for text in _NOT_IN_THE_WHEEL.get(name, ()):
            texts[f"{text}.txt"] = _TEXTS / f"{text}.txt"
        yield name, ", ".join([package.version, *_addresses(package)]), texts


def _addresses(package: Distribution) -> list[str]:
    """Return the pages that a package gives as its own, which lead to its source."""
    labelled = package.metadata.get_all("Project-URL", [])
    pages = [each.partition(",")[2].strip() for each in labelled]
    return list(dict.fromkeys([*package.metadata.get_all("Home-page", []), *pages]))


def _name(package: Distribution) -> str:
    return re.sub(r"[-_.]+", "-", package.name).lower()


def _system_packages(bundled: set[Path]) -> Iterator[tuple[str, str, dict[str, Path]]]:
    """On Debian or Ubuntu. Elsewhere, Python's own licence file covers the libraries beside it."""
    libraries = (path for path in bundled if path.match("/usr/lib/*-linux-gnu/*"))
    owners = {_dpkg("--search", f"*-linux-gnu/{path.name}").partition(":")[0] for path in libraries}
    for name in owners:
        notice = Path("/usr/share/doc", name, "copyright")
        cited = re.findall(r"/usr/share/common-licenses/[\w.-]*\w", notice.read_text("utf-8"))
        texts = {text.name: text for text in (notice, *map(Path, cited))}
        version = _dpkg("--show", "--showformat=${Version}\n", name).split()[0]
        yield name, f"{version}, from {platform.freedesktop_os_release()['PRETTY_NAME']}", texts


def _dpkg(*arguments: str) -> str:
    return subprocess.check_output(["dpkg-query", *arguments], text=True)
