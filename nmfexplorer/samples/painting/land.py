"""Skies and stretches of ground. Each is painted from its top edge to the foot of the picture."""

import numpy as np

from nmfexplorer.samples.painting.canvas import HEIGHT, WIDTH, Painting, box, gradient, oval


def sky(c: Painting, horizon: float, sunset_chance: float = 0.1) -> None:
    c.sunset = c.chance(sunset_chance)
    if c.sunset:
        upper, lower = c.vary((84, 66, 140), (170, 84, 110)), c.vary((255, 178, 92))
    else:
        upper, lower = c.vary((48, 116, 208), (84, 152, 226)), c.vary((190, 220, 244), spread=3)
    c.paint("sky", c.below(-1), gradient(0, horizon, upper, lower))
    if c.sunset:
        _sun(c, c.between(60, WIDTH - 60), horizon * c.between(0.45, 0.8))
    if c.chance(0.55):
        _clouds(c, horizon)
    if c.sunset:
        c.light = np.array([0.98, 0.76, 0.7], np.float32)


def _sun(c: Painting, x: float, y: float) -> None:
    rows, columns = np.ogrid[:HEIGHT, :WIDTH]
    glow = np.exp(-np.hypot(columns - x, rows - y) / 60).astype(np.float32)
    c.paint("sky", glow, (255, 226, 150))
    radius = c.between(13, 22)
    c.polygon("sun", oval(x, y, radius, radius), (255, 248, 214))


def _clouds(c: Painting, horizon: float) -> None:
    density = c.noise(110, 42) - c.between(0.1, 0.8)
    cover = np.clip(density * 1.7, 0, 0.96) * (1 - c.below(horizon))
    lit_from_above = np.clip(np.roll(density, -5, 0) - density, -1, 0.4) * 0.11
    c.paint("cloud", cover, (252, 186, 160) if c.sunset else (246, 247, 252), lit_from_above)


def mountains(
    c: Painting, foot: float, snowy: bool, stone: tuple[int, ...] = (112, 116, 134)
) -> None:
    height = foot * c.between(0.4, 0.7)
    for haze, share in ((0.5, 1.0), (0.12, 0.8)):
        ridge = foot - height * share * (1 - 0.4 * np.abs(c.skyline(0, 1, 170)).clip(0, 2))
        relief = np.abs(c.noise(48, 80))
        shade = np.tanh((np.roll(relief, 2, 1) - relief) * 6) * 0.2 * (1 - haze)
        colour = c.vary(stone, spread=4) * (1 - haze) + np.array([170, 194, 224]) * haze
        cover = c.below(ridge)
        c.paint("mountain", cover, gradient(foot - height, foot, colour, colour * 1.12), shade)
        if snowy:
            snowline = foot - height * 0.55 + 9 * c.noise(14, 30)
            c.paint("snow", cover * (1 - c.below(snowline)), (232, 238, 250), shade * 0.6)


def grass(c: Painting, top: float, swing: float = 8) -> None:
    colour = c.vary((104, 160, 58), (80, 146, 60), (128, 168, 62))
    shade = 0.07 * c.noise(2, 6) + 0.05 * c.noise(90, 16)
    fade = gradient(top, HEIGHT, colour * 1.12, colour * 0.8)
    c.paint("grass", c.below(c.skyline(top, swing, 400)), fade, shade)


def flowers(c: Painting, top: float) -> None:
    bed = c.below(c.skyline(top, 8))
    c.paint("flowers", bed, (52, 108, 48), 0.15 * c.noise(2, 6))
    petals = c.vary((226, 44, 48), (158, 104, 214), (240, 120, 176))
    blooms = np.clip(c.noise(5, 4) * 3, 0, 1)
    c.paint("flowers", bed * blooms, petals, 0.13 * c.noise(3, 3))


def wheat(c: Painting, top: float) -> None:
    colour = c.vary((222, 178, 70))
    shade = 0.1 * c.noise(1.5, 14) + 0.04 * c.noise(90, 16)
    fade = gradient(top, HEIGHT, colour * 1.06, colour * 0.85)
    c.paint("wheat", c.below(c.skyline(top, 4, 400)), fade, shade)


def sand(c: Painting, top: float, colour: tuple[int, ...], swing: float) -> None:
    tone = c.vary(colour, spread=4)
    ripples = np.sin(np.arange(HEIGHT, dtype=np.float32)[:, None] + 3 * c.noise(110, 42))
    shade = 0.025 * ripples + 0.02 * c.noise(1, 1)
    fade = gradient(top - swing, top + 70, tone * 1.07, tone * 0.9)
    c.paint("sand", c.below(c.skyline(top, swing, 400)), fade, shade)


def snow(c: Painting, top: float) -> None:
    fade = gradient(top, HEIGHT, (244, 247, 253), (212, 224, 244))
    c.paint("snow", c.below(c.skyline(top, 8, 400)), fade, 0.022 * c.noise(90, 16))


def water(c: Painting, top: float, mirror: float) -> None:
    """`mirror` is the share of its colour that reflects what stands above."""
    deep = c.vary((18, 92, 150), (20, 122, 152))
    waves = c.noise(26, 2.5)
    rows = np.clip(2 * top - np.arange(HEIGHT)[:, None] + 3 * waves, 0, top).astype(int)
    reflection = c.pixels[rows, np.arange(WIDTH)]
    own = gradient(top, HEIGHT, deep * 0.9, deep * 1.25) * (1 - mirror)
    c.paint("water", c.below(top), own + reflection * mirror, 0.075 * waves)


def road(c: Painting, top: float) -> None:
    c.paint("road", c.below(top), (168, 164, 158), 0.03 * c.noise(1, 1))
    shade = 0.06 * c.noise(1, 1) + 0.03 * c.noise(90, 16)
    c.paint("road", c.below(top + 8), c.vary((82, 84, 92), spread=2), shade)
    middle = (top + 8 + HEIGHT) / 2
    for left in np.arange(-c.between(0, 40), WIDTH, 64):
        c.polygon("road", box(left, middle, left + 32, middle + 2), (236, 232, 214))
