"""A silicone hemisphere that is pressed by a force, dragged and released."""

import math

from experiments.study import Study, print_table, read_field

LOAD, RADIUS, MU, MODULUS = 0.3, 0.01, 0.8, 3e5 / (1 - 0.49**2)
PATCH = (3 * LOAD * RADIUS / (4 * MODULUS)) ** (1 / 3)
FULL_SLIP = 3 * MU * LOAD * (2 - 0.49) / (16 * 3e5 / (2 * 1.49) * PATCH)  # Mindlin's travel, m


study = Study("silicone", __doc__, "silicone/scene.toml")
run = study.run("run", {"edge": 1.5e-3} if study.short else {})
pressed, dragged = 15, 65  # steps
print_table(
    ["Quantity", "Measured", "Closed form"],
    [
        ["Indentation (mm)", 1e3 * (RADIUS - run["holder.y"][pressed]), 1e3 * PATCH**2 / RADIUS],
        ["Contact radius (mm)", 1e3 * math.sqrt(run["tip.glass.area"][pressed] / math.pi), 1e3 * PATCH],
        ["Friction over load, sliding", -run["glass.fx"][dragged] / run["glass.fy"][dragged], MU],
    ],
)
drag = [
    (1e3 * (run["holder.x"][k] - run["holder.x"][0]), -run["glass.fx"][k] / LOAD)
    for k in range(pressed, dragged + 1)
]
study.add_panel(
    "set xlabel 'drag (mm)'; set ylabel 'friction over load'; set key bottom right; set yrange [0:0.9]",
    {"simulated": drag},
    closed_forms=[
        f"{MU} * (1 - (x < {1e3 * FULL_SLIP} ? 1 - x / {1e3 * FULL_SLIP} : 0)**1.5) title 'Mindlin'"
    ],
)
study.add_panel(
    "set xlabel 'time (s)'; set ylabel 'area (mm²)'; set key top right; set yrange [0:16]",
    {
        name: [(t, 1e6 * a) for t, a in zip(run["time"], run["tip.glass." + column], strict=True)]
        for name, column in [("in contact", "area"), ("stuck", "stuck_area")]
    },
)
frame = study.folder / "run/frames/contacts_000035.vtu"
points, states = read_field(frame, "Points"), read_field(frame, "contact_state", "i")
study.add_panel(
    "set title 'the patch at 0.7 s'; set xlabel 'x (mm)'; set ylabel 'z (mm)'; set size ratio -1;"
    "set xrange [-3:3]; set yrange [-3:3]",
    {
        name: [
            (1e3 * points[3 * k], 1e3 * points[3 * k + 2])
            for k, state in enumerate(states)
            if state == wanted
        ]
        for name, wanted in [("stuck", 1), ("sliding", 2)]
    },
    dots=True,
)
study.draw(3)
