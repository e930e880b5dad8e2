"""Hertz and Cattaneo-Mindlin between two elastic spheres, on meshes that do not match."""

import math

from experiments.study import Study, make_mesh, print_table

YOUNG, POISSON, MU, PATCH = 1e6, 0.3, 0.5, 0.002  # The radii are 1 m.
APPROACH = 2 * PATCH**2
LOAD = 4 / 3 * YOUNG / (1 - POISSON**2) * PATCH**3
FULL_SLIP = 3 * MU * LOAD * (2 - POISSON) * (1 + POISSON) / (4 * YOUNG * PATCH)  # Mindlin's travel, m
SHIFTS = [0.25, 0.5, 0.75]  # Parts of that.

study = Study("two_spheres", __doc__, "two_spheres/scene.toml")
resolutions = [0.7, 1] if study.short else [1, 2, 3, 4]


def forces(order: int, resolution: float) -> tuple[float, list[float]]:
    """The normal force and the tangential ones on the whole spheres."""
    settings: dict[str, object] = {
        "order": order,
        "mu": MU,
        "approach": APPROACH,
        "shift": SHIFTS[-1] * FULL_SLIP,
    }
    for name, size in [("upper", 1 / resolution), ("lower", 1.15 / resolution)]:
        settings[f"solids.{name}.mesh"] = make_mesh(
            "two_spheres/cap.geo", study.folder / f"{name}.msh", patch=PATCH, size=size * PATCH, growth=size
        )
    run = study.run("run", settings)
    return -2 * run["top.fy"][1], [2 * force for force in run["top.fx"][2:]]


def mindlin_error(found: list[float]) -> float:
    return max(
        (q / (MU * LOAD * (1 - math.pow(1 - s, 1.5))) - 1 for q, s in zip(found, SHIFTS, strict=True)),
        key=abs,
    )


runs = {order: [forces(order, n) for n in resolutions] for order in (1, 2)}
errors = {}
for order, results in runs.items():
    errors[f"Normal, order {order}"] = [normal / LOAD - 1 for normal, _ in results]
    errors[f"Tangential, order {order}"] = [mindlin_error(tangential) for _, tangential in results]
refinement = math.log(resolutions[-1] / resolutions[0])
print_table(
    ["Error of the force", *(f"edges a/{n}" for n in resolutions), "Observed order"],
    [
        [name, *(f"{e:+.2%}" for e in row), f"{math.log(abs(row[0] / row[-1])) / refinement:.1f}"]
        for name, row in errors.items()
    ],
)
study.add_panel(
    "set logscale xy; set xlabel 'edge over contact radius'; set ylabel 'error of the force (%)';"
    "set key bottom right; set xrange [0.2:1.2]; set xtics (0.25, 0.5, 1)",
    {
        name: [(1 / n, 100 * abs(e)) for n, e in zip(resolutions, row, strict=True)]
        for name, row in errors.items()
    },
    marks=True,
)
study.add_panel(
    "unset logscale; set xtics auto; set xlabel 'shift over that of full slip'; set ylabel 'Q / μP';"
    "set xrange [0:1]",
    {},
    closed_forms=["1 - (1 - x)**1.5 title 'Cattaneo-Mindlin'"],
    samples={"order 2": [(s, q / (MU * LOAD)) for s, q in zip(SHIFTS, runs[2][-1][1], strict=True)]},
)
study.draw(2)
