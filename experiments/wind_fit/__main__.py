"""Wind and stiffness from a curtain's trajectory: from 36 exact markers, and from six noisy ones."""

import itertools
import random
from collections.abc import Sequence

from experiments.inverse import LOSS_AXES, fit
from experiments.study import Study, print_table

study = Study("wind_fit", __doc__, "wind_fit/scene.toml")
TRUTH = {"young": 2e4, "wind_x": 1.5, "wind_y": 0.8, "wind_z": 3.0, "frequency": 1.5, "phase": 0.5}
START = {"young": 6e4, "wind_x": 0.5, "wind_y": 0.0, "wind_z": 2.0, "frequency": 1.2, "phase": 0.0}
BOUNDS = {
    "young": (2e3, 1e6),
    "wind_x": (-4, 4),
    "wind_y": (-4, 4),
    "wind_z": (0, 6),
    "frequency": (0.5, 2.5),
    "phase": (-2, 2),
}
NOISE = 1.0  # mm

places = itertools.product([-0.3, -0.18, -0.06, 0.06, 0.18, 0.3], [-0.3, -0.2, -0.1, 0.0, 0.1, 0.2])
markers = {f"probes.m{k}": f"{{ body = 'curtain', at = [{x}, {y}, 0] }}" for k, (x, y) in enumerate(places)}
scene = {**markers, "cells": 6 if study.short else 37}
truth = study.run("truth", {**scene, **TRUTH})


def columns_of(numbers: Sequence[int]) -> list[str]:
    return [f"m{k}.{axis}" for k in numbers for axis in "xyz"]


def exact_table() -> list[list[str]]:
    columns = ["time", *columns_of(range(36))]
    return [columns, *([repr(truth[column][row]) for column in columns] for row in range(len(truth["time"])))]


def camera_table() -> list[list[str]]:
    """At 30 frames a second, in millimetres. A fifth of the cells are empty."""
    chance = random.Random(1)
    columns = columns_of([0, 3, 18, 21, 30, 35])
    table = [["time (ms)", *(f"{column} (mm)" for column in columns)]]
    for frame in range(1, 21):
        row, share = divmod(frame / 30 / 0.02, 1)
        values = [(1 - share) * truth[c][int(row)] + share * truth[c][int(row) + 1] for c in columns]
        cells = [f"{1e3 * value + chance.gauss(0, NOISE):.2f}" * (chance.random() > 0.2) for value in values]
        table.append([f"{1e3 * frame / 30:.4f}", *cells])
    return table


outcomes = {}
for name, table in (("exact", exact_table()), ("noisy", camera_table())):
    path = study.folder / f"{name}.csv"
    path.write_text("".join(",".join(cells) + "\n" for cells in table))
    goal = ["--goal", "1e-11"] if name == "exact" else []
    outcomes[name] = fit(study, name, {**scene, **START, "loss.trajectory": path}, BOUNDS, *goal)[0]

rows = [
    [key, TRUTH[key], START[key], *(found["parameters"][key] for found in outcomes.values())] for key in TRUTH
]
rows += [[key, "", "", *(found[key] for found in outcomes.values())] for key in ("simulations", "loss")]
print_table(["", "Truth", "Start", "Exact markers", "Noisy markers"], rows)
study.add_panel(
    LOSS_AXES,
    {f"{name} markers": found["curve"] for name, found in outcomes.items()},
    closed_forms=[f"{(NOISE / 1e3) ** 2} title 'variance of the noise'"],
)
study.draw(1)
for name, allowed in (("exact", 0.005), ("noisy", 0.1)):
    if any(abs(outcomes[name]["parameters"][key] / value - 1) > allowed for key, value in TRUTH.items()):
        raise SystemExit(f"a parameter from the {name} markers is off by more than {allowed:.1%}")
