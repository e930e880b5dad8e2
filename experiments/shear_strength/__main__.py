"""A silicone tip whose interface has a constant shear strength, so that its friction follows Hertz's area."""

import math
from statistics import linear_regression

from experiments.study import Study, make_mesh, print_table

RADIUS, MODULUS, STRENGTH = 0.01, 1e6 / (1 - 0.49**2), 5e3


def hertz_friction(load: float) -> float:
    return STRENGTH * math.pi * math.pow(3 * load * RADIUS / (4 * MODULUS), 2 / 3)


study = Study("shear_strength", __doc__, "shear_strength/scene.toml")
size, growth = (0.08, 1.2) if study.short else (0.018, 0.6)
mesh = make_mesh("two_spheres/cap.geo", study.folder / "tip.msh", patch=0.12, size=size, growth=growth)
loads = [0.1, 0.2] if study.short else [0.025, 0.05, 0.1, 0.2]
forces = {load: 2 * study.run("run", {"solids.tip.mesh": mesh, "load": load})["holder.fx"][-1] for load in loads}
print_table(
    ["Load (N)", "Friction (N)", "Strength times Hertz's area"],
    [[load, force, hertz_friction(load)] for load, force in forces.items()],
)
power = linear_regression(list(map(math.log, forces)), list(map(math.log, forces.values()))).slope
print(f"\nThe friction grows as the load to the power {power:.3f}.")
study.add_panel(
    "set xlabel 'load (N)'; set ylabel 'friction (N)'; set xrange [0:0.22]; set key top left reverse Left",
    {},
    closed_forms=[f"{hertz_friction(1)} * x**(2.0/3) title 'Hertz'"],
    samples={"simulated": list(forces.items())},
)
study.draw(1)
