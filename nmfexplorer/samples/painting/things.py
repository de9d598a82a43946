"""Things that stand in a scene, each with its foot at (x, y) and `size` pixels tall."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from nmfexplorer.runtime.arrays import Array
from nmfexplorer.samples.painting.canvas import WIDTH, Painting, box, oval

Thing = Callable[[Painting, float, float, float], None]

_BRIGHT = ((214, 44, 44), (244, 190, 40), (36, 96, 196), (240, 120, 36))


def scatter(
    c: Painting, thing: Thing, most: int, rows: tuple[float, float], sizes: tuple[float, float]
) -> None:
    """Up to `most` of a thing, the nearer ones lower and larger."""
    for nearness in np.sort(c.rng.random(c.rng.integers((most + 1) // 2, most + 1))):
        y, size = (low + nearness * (high - low) for low, high in (rows, sizes))
        thing(c, c.between(15, WIDTH - 15), y, size)


def _placed(x: float, y: float, size: float, points: ArrayLike) -> Array:
    """From units of `size`, upwards from the foot, to pixels."""
    return np.asarray(points) * (size, -size) + (x, y)


def tree(c: Painting, x: float, y: float, size: float) -> None:
    trunk = [(-0.04, 0), (-0.02, 0.5), (0.02, 0.5), (0.04, 0)]
    c.polygon("tree", _placed(x, y, size, trunk), (84, 60, 42))
    colour, leaves = c.vary((44, 104, 44), (60, 116, 40)), 0.2 * c.noise(5, 4)
    for across, up, light in (
        (0.17, 0.5, 0.72),
        (-0.17, 0.52, 0.88),
        (0.05, 0.72, 1),
        (-0.08, 0.7, 1.15),
    ):
        crown = oval(across, up, 0.23, 0.22, c.rng.normal(0, 0.07, 36))
        c.polygon("tree", _placed(x, y, size, crown), colour * light, leaves)


def pine(c: Painting, x: float, y: float, size: float) -> None:
    c.polygon("tree", _placed(x, y, size, box(-0.02, 0, 0.02, 0.2)), (70, 52, 40))
    heights = np.repeat(np.linspace(0.1, 0.9, 8), 2) + np.tile([0, 0.11], 8)
    widths = (1.02 - heights) * np.tile([0.27, 0.15], 8)
    colour, needles = c.vary((30, 82, 54), spread=5), 0.2 * c.noise(3, 3)
    for side, light in ((-1, 1.15), (1, 0.8)):
        half = [(0, 0.12), *zip(side * widths, heights, strict=True), (0, 1.05)]
        c.polygon("tree", _placed(x, y, size, half), colour * light, needles)


def cactus(c: Painting, x: float, y: float, size: float) -> None:
    colour, ribs = c.vary((74, 128, 84)), 0.16 * c.noise(1.5, 14)
    parts = [oval(0, 0.48, 0.085, 0.52)]
    for side in (-1, 1):
        elbow = c.between(0.3, 0.55)
        parts += [oval(side * 0.12, elbow, 0.14, 0.05), oval(side * 0.22, elbow + 0.16, 0.055, 0.2)]
    for part in parts:
        c.polygon("cactus", _placed(x, y, size, part), colour, ribs)


def rock(c: Painting, x: float, y: float, size: float) -> None:
    outline = oval(0, 0.4, 0.85, 0.6, c.rng.normal(0, 0.1, 36))[::4].clip((-2, 0), 2)
    colour, grain = c.vary((124, 112, 104), spread=4), 0.13 * c.noise(9, 7)
    c.polygon("rock", _placed(x, y, size, outline), colour * 0.75, grain)
    c.polygon("rock", _placed(x, y, size, outline * 0.78 + (-0.12, 0.18)), colour * 1.1, grain)


def building(c: Painting, x: float, y: float, size: float) -> None:
    half = c.between(24, 44)
    wall = c.vary((176, 96, 74), (212, 196, 168), (132, 146, 164), (188, 150, 116))
    c.polygon("building", box(x + half, y - size + 4, x + half + 10, y), wall * 0.65)
    c.polygon("building", box(x - half, y - size, x + half, y), wall, 0.03 * c.noise(3, 3))
    rows, columns = np.ogrid[: c.classes.shape[0], :WIDTH]
    storeys = (rows > y - size + 5) & (rows < y - 8) & ((rows - int(y - size)) % 15 > 6)
    bays = (np.abs(columns - x) < half - 5) & ((columns - int(x) + 3) % 12 < 7)
    glass = (255, 250, 170) if c.sunset else (52, 72, 98)
    c.paint("building", (storeys & bays).astype(np.float32), glass, 0.18 * c.noise(9, 7))


def house(c: Painting, x: float, y: float, size: float) -> None:
    wall = c.vary((240, 230, 208), (232, 206, 150), spread=4)
    roof = [(-0.82, 0.55), (-0.55, 1), (0.55, 1), (0.82, 0.55)]
    c.polygon("house", _placed(x, y, size, box(-0.7, 0, 0.7, 0.6)), wall)
    c.polygon("house", _placed(x, y, size, box(0.25, 0.9, 0.38, 1.14)), wall * 0.7)
    c.polygon("house", _placed(x, y, size, roof), c.vary((176, 66, 48)), 0.1 * c.noise(5, 4))
    c.polygon("house", _placed(x, y, size, box(-0.1, 0, 0.1, 0.4)), (96, 62, 42))
    for left in (-0.52, 0.28):
        c.polygon("house", _placed(x, y, size, box(left, 0.2, left + 0.24, 0.42)), (70, 100, 134))


def car(c: Painting, x: float, y: float, size: float) -> None:
    facing = np.array([c.rng.choice([-1, 1]), 1])
    body = [(-1.35, 0.2), (-1.35, 0.58), (-0.95, 0.64), (-0.65, 1), (0.35, 1), (0.75, 0.63)]
    body += [(1.3, 0.52), (1.38, 0.2)]
    glass = [(-0.78, 0.65), (-0.58, 0.92), (0.3, 0.92), (0.58, 0.65)]
    c.polygon("road", _placed(x, y, size, oval(0, 0.03, 1.5, 0.1)), (46, 46, 52))
    c.polygon("car", _placed(x, y, size, body * facing), c.vary(*_BRIGHT))
    c.polygon("car", _placed(x, y, size, glass * facing), (176, 208, 228))
    for axle in (-0.8, 0.8):
        for radius, colour in ((0.24, (24, 24, 28)), (0.11, (196, 196, 202))):
            c.polygon("car", _placed(x, y, size, oval(axle, 0.24, radius, radius)), colour)


def boat(c: Painting, x: float, y: float, size: float) -> None:
    hull = [(-0.42, 0.13), (0.46, 0.15), (0.3, 0), (-0.34, 0)]
    c.polygon("boat", _placed(x, y, size, [(0, 1), (0, 0.18), (-0.38, 0.2)]), (250, 250, 246))
    c.polygon("boat", _placed(x, y, size, [(0.03, 0.9), (0.03, 0.18), (0.4, 0.2)]), (226, 226, 230))
    c.polygon("boat", _placed(x, y, size, hull), c.vary((150, 40, 36), (90, 58, 40)))


def balloon(c: Painting, x: float, y: float, size: float) -> None:
    colours = c.vary(*_BRIGHT), c.vary((250, 240, 220))
    envelope = oval(0, 0.6, 0.38, 0.42)
    envelope[:, 0] *= np.interp(envelope[:, 1], (0.18, 0.62), (0.45, 1))
    for stripe, width in enumerate((1, 0.72, 0.42, 0.14)):
        c.polygon("balloon", _placed(x, y, size, envelope * (width, 1)), colours[stripe % 2])
    c.polygon("balloon", _placed(x, y, size, box(-0.05, 0.04, 0.05, 0.12)), (110, 76, 44))


def sheep(c: Painting, x: float, y: float, size: float) -> None:
    for leg in (-0.4, 0.3):
        c.polygon("sheep", _placed(x, y, size, box(leg, 0, leg + 0.09, 0.4)), (44, 40, 40))
    fleece = oval(0, 0.62, 0.66, 0.38, c.rng.normal(0, 0.04, 36))
    c.polygon("sheep", _placed(x, y, size, fleece), (234, 230, 216), 0.06 * c.noise(3, 3))
    head = oval(c.rng.choice([-0.7, 0.7]), c.between(0.4, 0.85), 0.2, 0.16)
    c.polygon("sheep", _placed(x, y, size, head), (44, 40, 40))
