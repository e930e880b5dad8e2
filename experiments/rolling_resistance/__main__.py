"""The rolling resistance of a viscoelastic cylinder against its speed, beside Hunter's closed form."""

import math
from statistics import fmean

from experiments.rolling_resistance.hunter import resistance
from experiments.study import Study, late_rate, make_mesh, observed_order, print_table

THICKNESS, YOUNG, POISSON, SHARE, RELAXATION = (
    0.05,
    1e6,
    0.499,
    0.5,
    0.5,
)  # As in the scene, whose radius is 1 m.
CREEP = SHARE / (1 - SHARE)
RETARDATION = RELAXATION * (1 + CREEP)

study = Study("rolling_resistance", __doc__, "rolling_resistance/scene.toml")


def roll(speed: float, size: float, steps: int) -> list[float]:
    """The Deborah number, and then the resistance from the hub's torque, from the loss and from Hunter."""
    mesh = make_mesh("rolling_resistance/wheel.geo", study.folder / "wheel.msh", size=size)
    run = study.run("run", {"speed": speed, "steps": steps, "solids.wheel.mesh": mesh})
    load, torque = (fmean(run[column][steps // 2 + 1 :]) for column in ("road.fy", "hub.tz"))
    width = math.sqrt(4 * load / THICKNESS * (1 - POISSON**2) / (math.pi * YOUNG * (1 - SHARE)))
    deborah = speed * RETARDATION / width
    loss = late_rate(run, "damping_loss") / speed
    return [deborah, -torque / load / width, loss / load / width, resistance(deborah, CREEP)]


speeds = [0.1] if study.short else [0.01, 0.02, 0.05, 0.1, 0.2]
table = [roll(speed, *((0.08, 20) if study.short else (0.03, 100))) for speed in speeds]
print_table(["V τ / a", "Torque / P a", "Loss / P V a", "Hunter"], table)
if not study.short:
    series = [roll(0.1, 0.03, steps)[2] for steps in (25, 50)] + [table[3][2]]
    print(f"\nFrom 25, 50 and 100 steps, the loss converges at order {observed_order(series):.1f}.")
study.add_panel(
    "set logscale x; set xlabel 'Deborah number, V τ / a'; set yrange [0:0.25];"
    "set ylabel 'rolling resistance, in units of a / R'; set key top left reverse Left; set xrange [0.03:10]",
    {"Hunter": [(10 ** (k / 10), resistance(10 ** (k / 10), CREEP)) for k in range(-15, 11)]},
    samples={name: [(row[0], row[k]) for row in table] for k, name in [(1, "torque"), (2, "loss")]},
)
study.draw(1)
