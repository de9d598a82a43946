"""A folder of painted faces."""

from PIL import Image

from nmfexplorer.samples.faces import paint_face


def face_folder(folder, count, first=0):
    folder.mkdir(parents=True)
    for number in range(first, first + count):
        Image.fromarray(paint_face(number)).save(folder / f"{number:03}.png")
    return folder
