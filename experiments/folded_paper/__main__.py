"""Paper is folded across its mesh and let go. It keeps a sharp crease, and the mesh has edges along it."""

import math

from experiments.study import Study, print_table
from experiments.surfaces import Point, difference, dot, read_frames

ELASTIC = "{ young = 2e7, poisson = 0.3, density = 400, bending = 1e-4 }"


def fold_angle(history: dict[str, list[float]], row: int) -> float:
    """Degrees from flat, between the two halves."""

    def place(probe: str) -> Point:
        return history[f"{probe}.x"][row], history[f"{probe}.y"][row], history[f"{probe}.z"][row]

    left, right = (difference(place(end), place("middle")) for end in ("left_end", "right_end"))
    return math.degrees(
        math.acos(max(-1, min(1, -dot(left, right) / math.hypot(*left) / math.hypot(*right))))
    )


study = Study("folded_paper", __doc__, "folded_paper/scene.toml")
settings: dict[str, object] = {"finest": 0.008} if study.short else {}
runs = {
    "plastic": study.run("plastic", settings),
    "elastic": study.run("elastic", {**settings, "cloths.sheet.material": ELASTIC}),
}
angles = {name: [fold_angle(run, row) for row in range(len(run["time"]))] for name, run in runs.items()}
print_table(
    ["Sheet", "Folded to (°)", "Left with (°)", "Triangles at the end"],
    [[name, max(angles[name]), angles[name][-1], run["sheet.elements"][-1]] for name, run in runs.items()],
)
study.add_panel(
    "set xlabel 'Time (s)'; set ylabel 'Fold (°)'; set key at graph 0.99, 0.4",
    {name: list(zip(run["time"], angles[name], strict=True)) for name, run in runs.items()},
)
frames = list(read_frames(study.folder / "plastic"))
study.add_picture(
    frames[0].picture("At the start, from above", 0, 90, (-0.13, 0.13, -0.12, 0.12), wires=True)
)
study.add_picture(frames[-1].picture("At the end", 15, 60, (-0.13, 0.13, -0.08, 0.16), wires=True))
study.draw(3, (400, 360))
if angles["plastic"][-1] < 45 or angles["elastic"][-1] > 10:
    raise SystemExit("only the plastic sheet should keep its fold")
