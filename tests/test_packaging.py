"""The check that keeps libraries under the GPL out of the app."""

import runpy
from pathlib import Path

import pytest

gpl_libraries = runpy.run_path(Path(__file__).parents[1] / ".packaging/copyleft.py")[
    "gpl_libraries"
]


@pytest.mark.parametrize(
    ("name", "content", "refused"),
    [
        ("libx264.164.dylib", b"", True),
        ("libx265-d8690e8d.so.199", b"", True),
        ("Qt6Charts.dll", b"", True),
        ("libavcodec.61.dylib", b"\0libavcodec license: GPL version 3 or later\0", True),
        ("cv2.pyd", b"\0Copyleft 2003-2025 - http://www.videolan.org/x264.html\0", True),
        (
            "libavcodec.so.63",
            b"\0libavcodec license: LGPL version 2.1 or later\0x264 - core",
            False,
        ),
        ("libde265-90fb0ce1.so.0", b"", False),
        ("libgssapi_krb5.so.2", b"", False),
        ("libgfortran.so.5", b"", False),
    ],
)
def test_a_gpl_library_is_found_by_its_name_or_contents(tmp_path, name, content, refused):
    (tmp_path / name).write_bytes(content)
    assert bool(gpl_libraries([tmp_path / name])) == refused
