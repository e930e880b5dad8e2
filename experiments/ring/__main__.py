"""The force field that carries a cloth to a ring, by L-BFGS and by two optimisers without gradients."""

import math

from experiments.inverse import compare, fit
from experiments.study import Study
from experiments.surfaces import Surface, circle, read_frames

study = Study("ring", __doc__, "ring/scene.toml")
loops = [
    circle(0.13 + 0.012 * math.cos(k * math.pi / 3), 0.012 * math.sin(k * math.pi / 3), 20) for k in range(6)
]
ring = Surface.tube([*loops, loops[0]])
scene = {"cells": 4 if study.short else 8, "obstacles.ring.mesh": ring.write(study.folder / "ring.obj")}
bounds = {f"{part}_{axis}": (-25, 25) for part in ("push", "brake") for axis in "xyz"}
optimisers = "lbfgs" if study.short else "lbfgs,bobyqa,subplex"
outcomes = fit(
    study, "fit", scene, bounds, "--goal", "4e-6", "--optimiser", optimisers, "--simulations", "300"
)
compare(study, outcomes)

history = study.run("run", {**scene, **outcomes[0]["parameters"]})
miss = math.hypot(history["sheet.x"][-1], history["sheet.z"][-1])
print(f"\nThe cloth ends {1e3 * miss:.1f} mm off centre, and the ring bears {history['ring.fy'][-1]:.2f} N.")
frames = list(read_frames(study.folder / "run"))
study.add_picture((frames[0] + frames[2] + ring).picture("t = 0 and 0.4 s", 0, 25, (-1.05, 0.3, -0.25, 0.6)))
study.add_picture((frames[-1] + ring).picture("t = 0.9 s, from below", 0, -50, (-0.25, 0.25, -0.2, 0.2)))
study.draw(3)
if outcomes[0]["ending"] != "goal" or history["ring.fy"][-1] <= 0:
    raise SystemExit("the cloth is not on the ring")
