"""A disc that slides and spins stops doing both at once, at v / (ωR) = 0.653 (Farkas et al. 2003)."""

import math

from experiments.study import GRAVITY, Study, print_table

RADIUS, MU, LIMIT = 0.05, 0.3, 0.653
LATE = 0.03  # The part of the first speed of the rim at which the ratio is read.
POINTS = [(math.sqrt((i + 0.5) / 40), 2 * math.pi * (k + 0.5) / 60) for i in range(40) for k in range(30)]


def resistance(speed: float, rim: float) -> tuple[float, float]:
    """The decelerations of the centre and of the rim's spin, under a uniform pressure."""
    force = torque = 0.0
    for radius, angle in POINTS:
        slip = math.hypot(speed + rim * radius * math.cos(angle), rim * radius * math.sin(angle))
        force += (speed + rim * radius * math.cos(angle)) / slip
        torque += radius * (speed * math.cos(angle) + rim * radius) / slip
    return MU * GRAVITY * force / len(POINTS), 2 * MU * GRAVITY * torque / len(POINTS)


def reference(ratio: float) -> list[tuple[float, float, float]]:
    """Times with both speeds, by the midpoint rule in steps that shrink with them."""
    path = [(0.0, ratio / math.hypot(1, ratio), 1 / math.hypot(1, ratio))]
    while math.hypot(*path[-1][1:]) > 1e-3:
        time, speed, rim = path[-1]
        step = 0.02 * math.hypot(speed, rim) / (MU * GRAVITY)
        first = resistance(speed, rim)
        slowing = resistance(speed - step * first[0] / 2, rim - step * first[1] / 2)
        path.append((time + step, speed - step * slowing[0], rim - step * slowing[1]))
    return path


def late_ratio(path: list[tuple[float, float, float]]) -> float:
    return next(speed / rim for _, speed, rim in path if math.hypot(speed, rim) < LATE)


study = Study("sliding_disc", __doc__, "sliding_disc/scene.toml")
rows, ratios, exact_ratios, speeds = [], {}, {}, {}
for ratio in [LIMIT] if study.short else [0.2, LIMIT, 1.0, 3.0]:
    run = study.run("run", {"ratio": ratio, "cells": 4 if study.short else 12})
    path = [(t, v, RADIUS * w) for t, v, w in zip(run["time"], run["disc.vx"], run["disc.wy"], strict=True)]
    exact = reference(ratio)
    stops = [next(row[0] for row in path if row[k] < 1e-4) for k in (1, 2)]
    rows.append([ratio, *stops, exact[-1][0], late_ratio(path), late_ratio(exact)])
    ratios[f"from {ratio}"] = [(math.hypot(v, w), v / w) for _, v, w in path if math.hypot(v, w) > 0.01]
    exact_ratios[f"from {ratio}"] = [(math.hypot(v, w), v / w) for _, v, w in exact[::15]]
    speeds = {"v": [(t, v) for t, v, _ in path], "ωR": [(t, w) for t, _, w in path]}
print_table(
    ["First v/(ωR)", "Slide ends (s)", "Spin ends (s)", "Closed form", "v/(ωR) at 3%", "Closed form"], rows
)
study.add_panel("set xlabel 'time (s)'; set ylabel 'speed (m/s)'", speeds)
study.add_panel(
    "set xlabel 'root of v² + (ωR)² (m/s)'; set ylabel 'v / (ωR)'; set logscale xy; set xrange [1:0.01];"
    "set ytics (0.2, 0.4, 0.653, 1, 2, 3); set yrange [0.18:3.5]",
    ratios,
    closed_forms=[f"{LIMIT} notitle"],
    samples={"closed form": [point for points in exact_ratios.values() for point in points]},
)
study.draw(2)
