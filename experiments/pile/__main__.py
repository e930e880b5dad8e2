"""A fine sheet folds on itself without a crossing. A run that was stopped goes on from its checkpoint."""

import resource

from experiments.study import Study, print_table
from experiments.surfaces import read_frames

study = Study("pile", __doc__, "pile/scene.toml")
summary = study.call("run", "run", {"cells": 8}) if study.short else study.call("run", "run", {}, "--resume")
memory = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
crossings = 0
for number, frame in enumerate(read_frames(study.folder / "run")):
    crossings += frame.count_crossings()
    if number in (12, 36):
        study.add_picture(frame.picture(f"t = {number / 30:g} s", 50, 25, (-0.75, 0.75, -0.4, 0.7)))
print_table(
    ["Triangles", "Crossings", "Unconverged steps", "Held steps", "Memory (MB)", "CPU (s)"],
    [
        [
            summary["bodies"]["sheet"]["elements"],
            crossings,
            summary["unconverged_steps"],
            summary["held_steps"],
            memory,
            summary["seconds"]["cpu"],
        ]
    ],
)
study.draw(2)
if crossings > 0:
    raise SystemExit("the sheet crossed itself")
