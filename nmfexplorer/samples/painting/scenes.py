"""The kinds of scene, each a recipe with room for chance."""

from nmfexplorer.samples.painting import land, things
from nmfexplorer.samples.painting.canvas import HEIGHT, Painting
from nmfexplorer.samples.painting.things import scatter


def paint_scene(number: int) -> Painting:
    """Scene `number`, the same every time."""
    canvas = Painting(seed=number)
    _SCENES[number % len(_SCENES)](canvas, HEIGHT * canvas.between(0.42, 0.62))
    return canvas


def _pasture(c: Painting, horizon: float) -> None:
    land.sky(c, horizon)
    if c.chance(0.4):
        land.mountains(c, horizon, snowy=c.chance(0.4))
    if c.chance(0.35):
        scatter(c, things.balloon, 3, (70, horizon - 10), (40, 80))
    land.grass(c, horizon)
    land.grass(c, horizon + 30)
    if c.chance(0.6):
        scatter(c, things.tree, 5, (horizon + 20, horizon + 55), (60, 130))
    if c.chance(0.55):
        scatter(c, things.sheep, 7, (horizon + 60, HEIGHT - 8), (18, 36))


def _farm(c: Painting, horizon: float) -> None:
    land.sky(c, horizon)
    land.grass(c, horizon - 12)
    if c.chance(0.6):
        scatter(c, things.tree, 6, (horizon + 5, horizon + 18), (50, 100))
    if c.chance(0.6):
        scatter(c, things.house, 2, (horizon + 18, horizon + 26), (42, 66))
    (land.wheat if c.chance(0.5) else land.flowers)(c, horizon + 38)


def _coast(c: Painting, horizon: float) -> None:
    land.sky(c, horizon - 25, sunset_chance=0.3)
    land.water(c, horizon - 25, mirror=0.45 if c.sunset else 0.12)
    if c.chance(0.55):
        scatter(c, things.boat, 3, (horizon - 12, horizon + 25), (40, 95))
    if c.chance(0.7):
        land.sand(c, horizon + 58, (232, 210, 164), swing=10)
        if c.chance(0.5):
            scatter(c, things.rock, 4, (horizon + 70, HEIGHT), (24, 52))


def _lake(c: Painting, horizon: float) -> None:
    land.sky(c, horizon)
    land.mountains(c, horizon + 15, snowy=c.chance(0.6))
    if c.chance(0.5):
        scatter(c, things.pine, 18, (horizon + 16, horizon + 18), (28, 55))
    land.water(c, horizon + 15, mirror=0.4)
    if c.chance(0.3):
        scatter(c, things.boat, 2, (horizon + 35, horizon + 60), (45, 80))
    if c.chance(0.4):
        (land.grass if c.chance(0.6) else land.flowers)(c, HEIGHT - 36)


def _town(c: Painting, horizon: float) -> None:
    street = horizon + 55
    land.sky(c, street, sunset_chance=0.15)
    land.grass(c, street - 12, swing=1)
    scatter(c, things.building, 11, (street - 4, street + 2), (street * 0.92, street * 0.42))
    if c.chance(0.25):
        land.water(c, street, mirror=0.35)
        return
    land.road(c, street)
    if c.chance(0.4):
        scatter(c, things.tree, 3, (street + 3, street + 6), (60, 90))
    if c.chance(0.75):
        scatter(c, things.car, 3, (street + 22, HEIGHT - 5), (26, 38))


def _desert(c: Painting, horizon: float) -> None:
    land.sky(c, horizon, sunset_chance=0.2)
    if c.chance(0.5):
        land.mountains(c, horizon + 10, snowy=False, stone=(168, 104, 76))
    if c.chance(0.2):
        scatter(c, things.balloon, 3, (70, horizon - 10), (40, 80))
    for step in (0, 30, 65):
        land.sand(c, horizon + step, (228, 182, 122), swing=11)
    if c.chance(0.65):
        scatter(c, things.cactus, 4, (horizon + 35, HEIGHT - 10), (50, 130))
    if c.chance(0.4):
        scatter(c, things.rock, 3, (HEIGHT - 30, HEIGHT), (22, 46))


def _winter(c: Painting, horizon: float) -> None:
    land.sky(c, horizon)
    if c.chance(0.65):
        land.mountains(c, horizon + 10, snowy=True)
    land.snow(c, horizon)
    land.snow(c, horizon + 40)
    if c.chance(0.35):
        scatter(c, things.house, 1, (horizon + 28, horizon + 40), (42, 60))
    if c.chance(0.8):
        scatter(c, things.pine, 7, (horizon + 40, HEIGHT - 15), (60, 150))


def _forest(c: Painting, horizon: float) -> None:
    land.sky(c, horizon, sunset_chance=0)
    land.grass(c, horizon)
    kind = things.pine if c.chance(0.4) else things.tree
    scatter(c, kind, 20, (horizon + 10, horizon + 52), (90, 180))
    if c.chance(0.45):
        land.road(c, horizon + 56)
        if c.chance(0.6):
            scatter(c, things.car, 2, (horizon + 80, HEIGHT - 5), (28, 38))
    elif c.chance(0.5):
        land.flowers(c, horizon + 66)


_SCENES = (_lake, _town, _pasture, _coast, _farm, _desert, _forest, _winter)
