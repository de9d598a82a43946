"""Makes the samples in `release-2`. Run it with commit 6387c63 first on the path:

    python make_release_2_projects.py /photos

That folder must be new, and its name is stored in the projects.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
SUBJECT = "XMP-dc:Subject"


def exiftool(file, *assignments):
    words = ["exiftool", "-q", "-overwrite_original", *(f"-{each}" for each in assignments), file]
    subprocess.run(words, check=True)


def change_sidecars(photos):
    """What happens after release 2 last saw the folder."""
    exiftool(photos / "01.png.xmp", f"{SUBJECT}+=dusk", f"{SUBJECT}-=lake")
    exiftool(photos / "02.png.xmp", f"{SUBJECT}-=tree")
    exiftool(photos / "03.png.xmp", f"{SUBJECT}+=dog")


def main(root):
    os.environ["NMFEXPLORER_HOME"] = str(root / "home")
    import nmfexplorer

    folder, file = root / "photos", root / "exported.nmfx"
    folder.mkdir(parents=True)
    for name in ("01", "02", "03", "05", "06", "07"):
        shutil.copyfile(HERE / f"release-1/photos/forest/{name}.png", folder / f"{name}.png")
    for name in ("01", "02", "05"):
        exiftool(folder / f"{name}.png.xmp", f"{SUBJECT}=tree", f"{SUBJECT}=private")
    (folder / "labels.csv").write_text("image,keywords\n06.png,mountian;tree\n")
    photos = nmfexplorer.open_collection(folder)
    nmfexplorer.discover(photos, rank=2, terms=16).rename(1, "first")
    photos.tag(["01.png", "03.png"], add=["lake", "Places|Kyoto", "Gramma"])
    photos.rename_keyword("private", None)
    photos.export("xmp", folder)
    photos.export("copies", root / "copies")
    photos.tag("07.png", add="typo")
    photos.save(file)
    photos.export("xmp", folder)  # after the last save, so it is only in the user data folder
    shutil.copyfile(file, root / "behind.nmfx")
    photos.rename_keyword("tree", "oak")
    photos.rename_keyword("mountian", "mountain")
    photos.rename_keyword("Gramma", "Grandma")
    photos.tag("03.png", add="waiting", remove=["dog", "lake"])
    photos.tag("07.png", remove="typo")
    photos.save(file)

    out = HERE / "release-2"
    shutil.copytree(root, out, ignore=shutil.ignore_patterns("backups", "locks", "receipts"))
    expected = {"as saved": nmfexplorer.open_collection(file).keywords}
    change_sidecars(folder)
    photos = nmfexplorer.open_collection(file)
    expected["changed"] = photos.keywords
    expected["conflicts"] = photos.export("xmp", folder, dry_run=True)["conflicts"]
    photos.export("xmp", folder)
    (folder / "labels.csv").unlink()
    expected["files"] = nmfexplorer.open_collection(folder).keywords
    (out / "expected.json").write_text(json.dumps(expected, indent=1) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
