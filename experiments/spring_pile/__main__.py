"""The pile as springs, by the real-time solver. A run that was stopped goes on from its checkpoint."""

from experiments.study import Study, print_table
from experiments.surfaces import read_frames

SPRINGS = {
    "cloths.sheet.material": "{ model = 'springs', density = 100, structural = 250, shear = 25, bend = 1 }",
    "realtime.iterations": 60,
}

study = Study("spring_pile", __doc__, "pile/scene.toml")
if study.short:
    summary = study.call("run", "run", {**SPRINGS, "cells": 6})
else:
    summary = study.call("run", "run", SPRINGS, "--resume")
crossings = 0
for number, frame in enumerate(read_frames(study.folder / "run")):
    crossings += frame.count_crossings()
    if number in (12, 36):
        study.add_picture(frame.picture(f"t = {number / 30:g} s", 50, 25, (-0.75, 0.75, -0.4, 0.7)))
row = [summary["bodies"]["sheet"]["elements"], crossings, summary["held_steps"], summary["seconds"]["cpu"]]
print_table(["Triangles", "Crossings", "Held steps", "CPU (s)"], [row])
study.draw(2)
if crossings > 0:
    raise SystemExit("the sheet crossed itself")
