"""A silicone tip whose interface has a constant shear strength, so that its friction follows Hertz's area."""

import math

from experiments.study import Study, make_mesh, print_table

RADIUS, MODULUS, STRENGTH = 0.01, 1e6 / (1 - 0.49**2), 5e3


def hertz_radius(load: float) -> float:
    return math.cbrt(3 * load * RADIUS / (4 * MODULUS))


def hertz_friction(load: float) -> float:
    return STRENGTH * math.pi * hertz_radius(load) ** 2


def friction(load: float, resolution: int) -> float:
    patch = hertz_radius(load) / RADIUS
    mesh = make_mesh(
        "two_spheres/cap.geo", study.folder / "tip.msh", patch=patch, size=patch / resolution, growth=1
    )
    return 2 * study.run("run", {"solids.tip.mesh": mesh, "load": load})["holder.fx"][-1]


study = Study("shear_strength", __doc__, "shear_strength/scene.toml")
loads = [0.1] if study.short else [0.025, 0.1, 0.2]
forces = {
    f"edges a/{n}": [(load, friction(load, n)) for load in loads] for n in ([1] if study.short else [2, 4, 6])
}
print_table(
    ["Error of the friction", *(f"{load} N" for load in loads)],
    [
        [name, *(f"{force / hertz_friction(load) - 1:+.1%}" for load, force in row)]
        for name, row in forces.items()
    ],
)
study.add_panel(
    "set xlabel 'load (N)'; set ylabel 'friction (N)'; set xrange [0:0.22]; set key top left reverse Left",
    {},
    closed_forms=[f"{hertz_friction(1)} * x**(2.0/3) title 'Hertz'"],
    samples=forces,
)
study.draw(1)
