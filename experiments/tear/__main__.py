"""A notched sheet tears along one path, whatever mesh it starts with. A weak line leads it elsewhere."""

import itertools
import random

from experiments.study import Study, print_table, read_history
from experiments.surfaces import Point, Surface, last_frame, read_frames

WEAK_WAVE = '"4e4 * min(1, 0.1 + 40 * abs(y - 0.03 - 0.025 * sin(25 * (x + 0.12))))"'


def notched_sheet(columns: int, rows: int, shift: float) -> Surface:
    """0.4 by 0.3 m, with a notch from the left to (-0.12, 0.03). Its counts are multiples of 5."""
    chance = random.Random(columns)
    points: list[Point] = []
    numbers: dict[tuple[int, int, int], int] = {}
    for i, j, side in itertools.product(range(columns + 1), range(rows + 1), (-1, 1)):
        x, y = 0.4 * i / columns - 0.2, 0.3 * j / rows - 0.15
        in_notch = 5 * j == 3 * rows and 5 * i <= columns
        if side == 1 and not (in_notch and 5 * i < columns):
            numbers[i, j, 1] = numbers[i, j, -1]
            continue
        if in_notch:
            y += side * 0.005 * (1 - 5 * i / columns)
        elif 0 < i < columns and 0 < j < rows:
            x += shift * 0.4 / columns * chance.uniform(-1, 1)
            y += shift * 0.3 / rows * chance.uniform(-1, 1)
        numbers[i, j, side] = len(points)
        points.append((x, y, 0.0))
    faces = []
    for i, j in itertools.product(range(columns), range(rows)):
        a, b, c, d = numbers[i, j, 1], numbers[i + 1, j, 1], numbers[i + 1, j + 1, -1], numbers[i, j + 1, -1]
        faces += [[a, b, c], [a, c, d]] if shift == 0 or chance.random() < 0.5 else [[a, b, d], [b, c, d]]
    return Surface(points, faces)


def lower_lip(sheet: Surface) -> list[tuple[float, float]]:
    """In mm. The lower piece has come to rest where it started."""
    edges = [(a, b) for a, b in sheet.borders() if a[0] > b[0] and a[1] < 0.1]
    return [
        (
            1e3 * x,
            1e3
            * min(a[1] + (x - a[0]) / (b[0] - a[0]) * (b[1] - a[1]) for a, b in edges if b[0] <= x <= a[0]),
        )
        for x in (k / 200 for k in range(-24, 40))
    ]


study = Study("tear", __doc__, "tear/scene.toml")
finest = 0.016 if study.short else 0.008
plans = {"coarse": (5, 5, 0.0), "irregular": (15, 10, 0.25), "fine": (40, 30, 0.15), "weak line": (5, 5, 0.0)}
paths = {}
rows = []
for name, plan in plans.items():
    start = notched_sheet(*plan)
    settings = {"finest": finest, "cloths.sheet.mesh": start.write(study.folder / f"{name}.obj")}
    if name == "weak line":
        settings["cloths.sheet.material.strength"] = WEAK_WAVE
    summary = study.call("run", name, settings)
    history = read_history(study.folder / name)
    paths[name] = lower_lip(last_frame(study.folder / name))
    faces = history["sheet.elements"]
    rows.append(
        [name, len(start.faces), max(faces), faces[-1], max(history["top.fy"]), history["sheet.pieces"][-1]]
    )
print_table(["Start", "Triangles", "Most", "At the end", "Greatest pull (N)", "Pieces"], rows)
plain = [[y for _, y in path] for name, path in paths.items() if name != "weak line"]
spread = max(max(heights) - min(heights) for heights in zip(*plain, strict=True))
print(f"\nThe first three paths are at most {spread:.1f} mm apart. The finest edge is {1e3 * finest:g} mm.")

study.add_panel(
    "set xlabel 'x (mm)'; set ylabel 'y (mm)'; set size ratio -1; set yrange [-130:130]; set key bottom left",
    paths,
)
frames = list(read_frames(study.folder / "coarse"))
window = (-0.21, 0.22, -0.16, 0.22)
tearing = [frame for frame in frames if len(frame.faces) > 2 * len(frames[-1].faces)]
study.add_picture(tearing[-1].picture("Tearing", 0, 0, window, wires=True))
study.add_picture(frames[-1].picture("Torn", 0, 0, window, wires=True))
study.draw(3, (400, 360))
if spread > 2e3 * finest:
    raise SystemExit("the path depends on the first mesh")
