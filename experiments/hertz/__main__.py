"""Hertz's sphere and Cattaneo-Mindlin partial slip, under mesh refinement."""

import math

from experiments.study import Study, print_table

PATCH, YOUNG, MU = 0.02, 1e6, 0.5

study = Study("hertz", __doc__, "hertz/scene.toml")
resolutions = [1, 2] if study.short else [2, 3, 4, 6]
rubber = {"poisson": 0.49, "solids.dome.material.volume": "nodal"}
materials: dict[str, dict[str, object]] = {
    "Poisson 0.3": {"poisson": 0.3},
    "0.49, nodal volume": rubber,
    "0.49, element volume": {"poisson": 0.49},
}


def force_error(material: dict[str, object], resolution: int) -> float:
    hertz = 4 / 3 * YOUNG / (1 - float(str(material["poisson"])) ** 2) * PATCH**3
    return study.run("normal", {**material, "resolution": resolution})["floor.fy"][-1] / hertz - 1


def stick_radii(resolution: int) -> list[tuple[float, float]]:
    """Q / mu P and the stick radius over the contact radius, as the top is pulled sideways.

    A nearly incompressible body on a rigid one has no coupling of pressure and shear, as the theory assumes.
    """
    pull = "'0.6 * depth * max(t / 1000 - 1, 0) / 4'"
    scene = {
        **rubber,
        "mu": MU,
        "resolution": resolution,
        "time.duration": 5000,
        "pins.top.motion.translate.0": pull,
    }
    run = study.run("shear", scene)
    shares = [abs(q) / (MU * p) for q, p in zip(run["floor.fx"][2:], run["floor.fy"][2:], strict=True)]
    radii = [
        math.sqrt(c / a)
        for c, a in zip(run["dome.floor.stuck_area"][2:], run["dome.floor.area"][2:], strict=True)
    ]
    return list(zip(shares, radii, strict=True))


def order(errors: list[float]) -> float:
    return math.log(abs(errors[0] / errors[-1])) / math.log(resolutions[-1] / resolutions[0])


forces = {name: [force_error(material, n) for n in resolutions] for name, material in materials.items()}
radii = {n: stick_radii(n) for n in resolutions}
misses = [max(abs(c - max(1 - q, 0) ** (1 / 3)) for q, c in radii[n]) for n in resolutions]
print_table(
    ["Error", *(f"edges a/{n}" for n in resolutions), "Order"],
    [
        *(
            [f"Force, {name}", *(f"{e:+.1%}" for e in errors), f"{order(errors):.1f}"]
            for name, errors in forces.items()
        ),
        [
            "Stick radius, in edges",
            *(f"{miss * n:.2f}" for miss, n in zip(misses, resolutions, strict=True)),
            f"{order(misses):.1f}",
        ],
    ],
)
study.add_panel(
    "set logscale xy; set xlabel 'edge over contact radius'; set ylabel 'error of the force (%)';"
    "set key top left reverse Left; set xrange [0.1:1]",
    {
        name: [(1 / n, 100 * abs(e)) for n, e in zip(resolutions, errors, strict=True)]
        for name, errors in forces.items()
    },
    marks=True,
)
study.add_panel(
    "unset logscale; set xlabel 'Q / μP'; set ylabel 'stick radius over contact radius'; set key bottom left;"
    "set xrange [0:1]; set yrange [0:1.05]; set samples 500",
    {f"edges a/{n}": points for n, points in radii.items()},
    marks=True,
    closed_forms=["(1 - x)**(1.0/3) title 'Cattaneo-Mindlin'"],
)
study.draw(2)
