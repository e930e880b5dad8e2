"""Cloth on a spinning sphere, at three friction values. The frames are OBJ and PLY files, for Blender."""

import itertools
import math

from experiments.study import Study, print_table, read_history
from experiments.surfaces import read_frames

SETTLING, SPIN = 0.8, 360

study = Study("spinning_sphere", __doc__, "drape")
rows = []
for mu in (0.0, 0.1, 0.8):
    settings = {"mu": mu, "output.formats": "['obj', 'ply']", "time.duration": 1.6, "contact.tolerance": 1e-3}
    summary = study.call("run", f"mu_{mu}", {**settings, "cells": 8} if study.short else settings)
    run = read_history(study.folder / f"mu_{mu}")
    angles = [math.atan2(-z, x) for x, z in zip(run["near_pole.x"], run["near_pole.z"], strict=True)]
    turn = sum(math.remainder(after - before, math.tau) for before, after in itertools.pairwise(angles))
    frames = list(read_frames(study.folder / f"mu_{mu}"))
    crossings = sum(frame.count_crossings() for frame in frames)
    rows.append([mu, math.degrees(turn), SPIN * (1.6 - SETTLING), crossings, summary["unconverged_steps"]])
    study.add_picture(frames[-1].picture(f"friction {mu}", 20, 25, (-0.6, 0.6, -0.5, 0.35)))
    if crossings > 0:
        raise SystemExit("the cloth crossed itself")
print_table(["Friction", "Cloth turned (degrees)", "Sphere turned", "Crossings", "Unconverged steps"], rows)
study.draw(3, (350, 290))
