"""A pneumatic finger of five chambers: its deflection under refinement, and its inflation up to contact."""

import math

from experiments.study import Study, make_mesh, observed_order, print_table
from experiments.surfaces import last_frame

GENTLE = {"pressure": 100, "time.step": 1, "output.fps": 0}

study = Study("pneumatic_finger", __doc__, "pneumatic_finger/scene.toml")


def inflate(size: float, settings: dict[str, object]) -> dict[str, list[float]]:
    mesh = make_mesh("pneumatic_finger/finger.geo", study.folder / "finger.msh", size=size)
    return study.run("run", {"solids.finger.mesh": mesh, **settings})


sizes = [8] if study.short else [2.8, 1.4, 0.7]
sags = {
    order: [-1e6 * inflate(size, {**GENTLE, "order": order})["tip.y"][-1] for size in sizes]
    for order in (1, 2)
}
print_table(
    ["Deflection at 100 Pa (µm)", *(f"edges of {size} mm" for size in sizes), "Observed order"],
    [[f"Order {order}", *row, "" if study.short else observed_order(row)] for order, row in sags.items()],
)

angles = {}
table: list[list[object]] = []
for order in (1, 2):
    coarse = {"time.step": 0.2, "time.duration": 0.4} if study.short else {}
    run = inflate(8 if study.short else 2, {"order": order, "output.formats": "['obj']", **coarse})
    pressures = [40 * time for time in run["time"]]
    turns = [
        math.degrees(math.atan2(x - tip_x, y - tip_y))
        for x, y, tip_x, tip_y in zip(run["nail.x"], run["nail.y"], run["tip.x"], run["tip.y"], strict=True)
    ]
    angles[f"order {order}"] = list(zip(pressures, turns, strict=True))
    touch = next((p for p, count in zip(pressures, run["contacts"], strict=True) if count > 0), "none")
    table.append([order, touch, turns[-1], 2 * run["finger.finger.normal_force"][-1]])
print()
print_table(["Order", "First contact (kPa)", "Last angle (degrees)", "Force between chambers (N)"], table)
study.add_panel(
    "set xlabel 'pressure (kPa)'; set ylabel 'angle of the tip (degrees)'; set key top left", angles, True
)
study.add_picture(
    last_frame(study.folder / "run").picture("order 2, in section", 180, 0, (-0.047, 0.003, -0.03, 0.016))
)
study.draw(2)
