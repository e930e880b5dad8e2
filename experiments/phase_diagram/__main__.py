"""Stick, slide or topple over slope and friction, by the exact and the geometric method."""

import math
import shutil

from experiments.study import HERE, Study, print_table, read_table

study = Study("phase_diagram", __doc__, "incline")
count = 2 if study.short else 21
study.call(
    "sweep",
    "sweep",
    {"world.gravity_ramp": 0.3, "time.duration": 1.5, "solids.block.box.cells": [2, 4, 2]},
    *("--rows", str(HERE / "phase_diagram/methods.csv"), "--plot", "block.outcome"),
    *("--vary", f"angle=4:44:{count}", "--vary", f"mu=0.025:1.025:{count}"),
)


def rigid_outcome(row: dict[str, str]) -> str:
    mu = float(row["mu"])
    if math.tan(math.radians(float(row["angle"]))) < min(mu, 0.5):
        return "stick"
    return "slide" if mu < 0.5 else "topple"


rows = read_table(study.folder / "sweep/sweep.csv")
others = [row for row in rows if row["block.outcome"] != rigid_outcome(row)]
print(f"{len(others)} of {len(rows)} runs differ from rigid theory:\n")
columns = ["contact.method", "angle", "mu", "block.outcome"]
print_table(columns, [[row[name] for name in columns] for row in others])
figure = shutil.copy(study.folder / "sweep/sweep_block.outcome.png", study.folder / "figure.png")
print(f"\nThe figure is {figure}")
