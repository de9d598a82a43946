"""Finding libraries under the GPL among the binaries of the app, which is under the MIT licence.

A wheel's metadata does not tell: OpenCV's says Apache even where it holds x264 and x265.
"""

import re
from collections.abc import Iterable
from pathlib import Path

# GCC's runtime libraries are absent, since their exception lets any program carry them.
_GPL_NAMES = re.compile(
    r"(lib)?(x264|x265|xvidcore|xavs2?|davs2|postproc|rubberband|vidstab|frei0r|dvdnav|dvdread"
    r"|cdio|smbclient|readline|history|gdbm|gsl|fftw3[fl]?|exiv2|poppler|gs|jbig"
    r"|Qt6?(Charts|DataVisualization|Graphs|Quick3D|QuickTimeline|VirtualKeyboard)\w*)"
    r"([-._\d]|$)"
)
# How FFmpeg states its own licence, and how the two encoders sign what they write. These also
# show inside a library into which they were linked.
_GPL_TEXTS = re.compile(
    rb"libav[a-z]+ license: (GPL|nonfree)|videolan\.org/x264\.html|H\.265/HEVC codec - Copyright"
)


def gpl_libraries(binaries: Iterable[Path]) -> list[Path]:
    """Return the binaries that are under the GPL, by their names or their contents."""
    return sorted(
        binary
        for binary in set(binaries)
        if _GPL_NAMES.match(binary.name) or _GPL_TEXTS.search(binary.read_bytes())
    )
