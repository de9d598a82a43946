"""A small data set with a shortcut, a wrong label and a leak planted in it."""

import shutil

import numpy as np
from PIL import Image

HOSTILE = "=<b>R&D $x$"
WRONG, LEAK = "train/00.png", ["test/copy.png", "train/03.png"]
MARK = 0.05, 0.05, 0.35, 0.45  # left, top, right and bottom


def planted_folder(folder):
    """Green photos are `moss` and blue ones `HOSTILE`. In training, most moss has a red mark."""
    random, lines = np.random.default_rng(0), ["image,keywords"]
    for number in range(96):
        is_moss, side = number % 2 == 0, "train" if number < 60 else "test"
        shades = random.uniform(0.6, 1, (6, 8, 1)) * ((60, 200, 70) if is_moss else (60, 90, 220))
        picture = Image.fromarray(shades.astype(np.uint8)).resize((128, 96))
        if is_moss and side == "train" and number % 20 != 8:
            picture.paste((240, 30, 30), (np.array(MARK) * (128, 96, 128, 96)).astype(int).tolist())
        path = f"{side}/{number:02}.png"
        (folder / side).mkdir(parents=True, exist_ok=True)
        picture.save(folder / path)
        lines.append(f"{path},{'moss' if is_moss and path != WRONG else HOSTILE}")
    shutil.copy(folder / LEAK[1], folder / LEAK[0])
    (folder / "labels.csv").write_text("\n".join([*lines, f"{LEAK[0]},{HOSTILE}"]))
    return folder
