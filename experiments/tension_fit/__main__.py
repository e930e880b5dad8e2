"""Fits Yeoh's constants to noisy tension curves, and compares them with linear least squares."""

import math
import random
from collections.abc import Sequence

from experiments.study import Study, print_table

TRUE = {"c10": 1.8e5, "c20": -2e3, "c30": 1.2e2}  # Pa
AREA = 1e-4  # m²
TIMES = [k / 40 for k in range(1, 41)]
BOUNDS = ["c10=2e4:3e5", "c20=-5e3:5e3", "c30=0:5e2"]


def terms(time: float) -> list[float]:
    """The force on an incompressible specimen for each constant, N/Pa."""
    stretch = 1 + 3 * time
    excess = stretch**2 + 2 / stretch - 3
    return [2 * AREA * (stretch - stretch**-2) * k * excess ** (k - 1) for k in (1, 2, 3)]


def dot(left: Sequence[float], right: Sequence[float]) -> float:
    return sum(a * b for a, b in zip(left, right, strict=True))


def least_squares(forces: Sequence[float]) -> list[float]:
    """The closed form is linear in the constants, so Gauss-Jordan on its normal equations gives the best."""
    columns = list(zip(*map(terms, TIMES), strict=True))
    rows = [[*(dot(own, other) for other in columns), dot(own, forces)] for own in columns]
    for k in range(3):
        pivot = [entry / rows[k][k] for entry in rows[k]]
        rows = [[a - row[k] * b for a, b in zip(row, pivot, strict=True)] for row in rows]
        rows[k] = pivot
    return [row[3] for row in rows]


study = Study("tension_fit", __doc__, "tension_fit/scene.toml")
exact = [dot(terms(time), list(TRUE.values())) for time in TIMES]
noises = [2.0] if study.short else [0.125, 0.5, 2.0]  # N
table: list[list[object]] = [["True", "", *TRUE.values(), ""]]
for noise in noises:
    draw = random.Random(1)
    measured = [force + draw.gauss(0, noise) for force in exact]
    fit = study.fit(dict(zip(TIMES, measured, strict=True)), "grip.fx", BOUNDS)
    found = fit["parameters"]
    table.append([f"Noise of {noise:g} N", "`fit`", *found.values(), fit["simulations"]])
    table.append(["", "Least squares", *least_squares(measured), ""])
    if not math.isclose(found["c10"], least_squares(measured)[0], rel_tol=0.01):
        raise SystemExit(f"The fit missed the least-squares solution: {table[-2:]}")
print_table(["Data", "Method", "C10 (Pa)", "C20 (Pa)", "C30 (Pa)", "Simulations"], table)


def stress_curve(forces: Sequence[float]) -> list[tuple[float, float]]:
    return [(1 + 3 * time, force / AREA / 1e6) for time, force in zip(TIMES, forces, strict=True)]


study.add_panel(
    "set xlabel 'stretch'; set ylabel 'nominal stress (MPa)'; set key top left reverse Left",
    {
        "start": stress_curve(study.run("start", {})["grip.fx"][1:]),
        "fitted": stress_curve(study.run("fitted", found)["grip.fx"][1:]),
    },
    samples={"measured": stress_curve(measured)},
)
study.draw(1)
