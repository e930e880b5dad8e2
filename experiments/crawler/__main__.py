"""A soft bar crawls by stretching and shortening on friction that depends on the direction."""

from experiments.study import GRAVITY, Study, print_table

LENGTH, STIFFNESS, WEIGHT, FORWARD, BACKWARD = 0.2, 40, 0.008 * GRAVITY, 0.2, 0.8  # m, N, N


def stride(force: float) -> float:
    """One point keeps still while the bar stretches, and another while it shortens.

    A cycle advances it by the change of length of the part between them.
    """
    between = LENGTH * (BACKWARD - FORWARD) / (BACKWARD + FORWARD)
    return 2 * between * (force - FORWARD * WEIGHT / 2) / STIFFNESS


study = Study("crawler", __doc__, "crawler/scene.toml")
forces = [0.02] if study.short else [0.015, 0.02, 0.025, 0.03]
runs = {force: study.run("run", {"force": force, "cells": 10 if study.short else 40}) for force in forces}
strides = {force: run["bar.x"][-1] - run["bar.x"][-17] for force, run in runs.items()}
print_table(
    ["Force (N)", "Stride (µm)", "Closed form"],
    [[force, 1e6 * found, 1e6 * stride(force)] for force, found in strides.items()],
)
study.add_panel(
    "set xlabel 'time (s)'; set ylabel 'travel of the centre (µm)'; set key top left reverse Left",
    {
        f"{force} N": [(t, 1e6 * x) for t, x in zip(run["time"], run["bar.x"], strict=True)]
        for force, run in runs.items()
    },
)
study.add_panel(
    "set xlabel 'force (N)'; set ylabel 'stride (µm)'; set xrange [0.013:0.032]; set xtics 0.005",
    {},
    closed_forms=[f"1e6 * ({stride(0)} + {stride(1) - stride(0)} * x) title 'closed form'"],
    samples={"simulated": [(force, 1e6 * found) for force, found in strides.items()]},
)
study.draw(2)
