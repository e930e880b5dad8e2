"""A block that is thrown along the floor stops after v^2 / (2 mu g), at any heading."""

import math

from experiments.study import GRAVITY, Study, print_table, read_table

study = Study("stopping", __doc__)
scene = {
    "angle": 0,
    "parameters.speed": 1,
    "solids.block.velocity": "['speed * cos(heading*deg)', 0, 'speed * sin(heading*deg)']",
    "time": "{ step = 0.002, duration = 1.2, integrator = 'bdf2' }",
}
study.call(
    "sweep", "sweep", scene, "--vary", "speed=1,2,3", "--vary", f"heading=0:345:{2 if study.short else 24}"
)
stops: dict[float, list[tuple[float, float]]] = {}
for row in read_table(study.folder / "sweep/sweep.csv"):
    stops.setdefault(float(row["speed"]), []).append((float(row["block.x"]), float(row["block.z"])))

expected = {speed: speed**2 / (2 * 0.3 * GRAVITY) for speed in stops}
print_table(
    ["Speed (m/s)", "Closed form (m)", "Least (m)", "Greatest (m)"],
    [
        [
            speed,
            *(
                f"{d:.5f}"
                for d in (expected[speed], *(pick(math.hypot(*p) for p in points) for pick in (min, max)))
            ),
        ]
        for speed, points in stops.items()
    ],
)
study.add_panel(
    "set parametric; set trange [0:2*pi]; set size ratio -1;"
    "set xlabel 'x (m)'; set ylabel 'z (m)'; set key outside",
    {f"{speed:g} m/s": points for speed, points in stops.items()},
    dots=True,
    closed_forms=[
        f"{d} * cos(t), {d} * sin(t) title '{'v²/2μg' if speed == 1 else ''}'"
        for speed, d in expected.items()
    ],
)
study.draw(1)
