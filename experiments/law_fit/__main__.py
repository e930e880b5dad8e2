"""Recovers a friction law that strengthens with speed from a noisy record of the force."""

import math
import random

from experiments.study import Settings, Study, print_table

TRUE = {"mu": 0.3, "gain": 0.05, "knee": 0.001}
BOUNDS = ["mu=0.05:0.9", "gain=0:0.2", "knee=1e-4:0.05"]
STEP = 0.02
TIMES = [STEP * k for k in range(1, 51)]
SPEEDS = [2e-5 / 8 * (math.exp(8 * time) - math.exp(8 * (time - STEP))) / STEP for time in TIMES]

study = Study("law_fit", __doc__, "law_fit/scene.toml")
exact = [TRUE["mu"] + TRUE["gain"] * math.log1p(speed / TRUE["knee"]) for speed in SPEEDS]
table: list[list[object]] = [["True", *TRUE.values(), ""]]
for noise in [0.005] if study.short else [0, 0.001, 0.005]:
    draw = random.Random(1)
    measured = [force + draw.gauss(0, noise) for force in exact]
    fit = study.fit(dict(zip(TIMES, measured, strict=True)), "holder.fx", BOUNDS)
    table.append([f"Noise of {noise:g} N", *fit["parameters"].values(), fit["simulations"]])
print_table(["Data", "mu", "gain", "knee (m/s)", "Simulations"], table)
versions: dict[str, Settings] = {"start": {}, "fitted": fit["parameters"]}
study.add_panel(
    "set logscale x; set xlabel 'speed (m/s)'; set ylabel 'friction force (N)';"
    "set key top left reverse Left; set yrange [0.25:0.65]; set format x '%g'",
    {
        name: list(zip(SPEEDS, study.run(name, settings)["holder.fx"][1:], strict=True))
        for name, settings in versions.items()
    },
    samples={"measured": list(zip(SPEEDS, measured, strict=True))},
)
study.draw(1)
