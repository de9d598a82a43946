"""The photos of `hierarchies.nmfx`, whose sidecars hold paths in each of the usual ways."""

import shutil

from tests.compatibility.support import RELEASE_1
from tests.support.metadata import add_iptc, iptc_record, packet

LIGHTROOM = packet(
    dc_subject=["Japan", "Kyoto", "Places", "temple"], lr_hierarchicalSubject=["Places|Japan|Kyoto"]
)
SIDECARS = {
    "01.png": LIGHTROOM,
    "02.png": LIGHTROOM,
    "03.png": LIGHTROOM,
    "05.png": packet(dc_subject=["Paris"], digiKam_TagsList=["Places/Paris", "People/Paris"]),
    "06.png": packet(digiKam_TagsList=["Pets/kitty", "Admin/secret"]),
    "07.png": packet(lr_hierarchicalSubject=["Pets|cat"]),
    "08.png": None,
    "09.png": packet(dc_subject=["Art|Noh", "Art|Kabuki"]),
    "10.png": packet(dc_subject=["Trips", "summer"], lr_hierarchicalSubject=["Trips|summer"]),
    "11.png": packet(dc_subject=["Kyoto"]),
    "04.jpg": None,
}


def write_photos(folder):
    folder.mkdir()
    for name, sidecar in SIDECARS.items():
        shutil.copyfile(RELEASE_1 / "photos/forest" / name, folder / name)
        if sidecar:
            (folder / f"{name}.xmp").write_bytes(sidecar)
    add_iptc(folder / "04.jpg", iptc_record(b"lake,tree"))
    (folder / "labels.csv").write_text("image,keywords\n11.png,Food|Sushi;rice\n")
    return folder
