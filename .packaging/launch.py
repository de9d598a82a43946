"""The entry point of the self-contained app."""

import os
import sys

from nmfexplorer.cli import main
from nmfexplorer.runtime.device import CARD_ARGUMENT
from nmfexplorer.runtime.paths import cache_folder

# Compiled kernels would otherwise go inside the app, which may be signed or read-only.
os.environ.setdefault("NUMBA_CACHE_DIR", str(cache_folder() / "kernels"))
if sys.platform == "linux":
    # The loader has read it by now, and a browser that we open must not load our libraries.
    os.environ["LD_LIBRARY_PATH"] = os.environ.pop("LD_LIBRARY_PATH_ORIG", "")
if sys.stderr is None:  # a program without a console, on Windows
    sys.stdout = sys.stderr = open(os.devnull, "w", encoding="utf-8")  # noqa: PTH123, SIM115

if sys.argv[1:] == [CARD_ARGUMENT]:
    from nmfexplorer.models.card import serve

    serve()
main()
