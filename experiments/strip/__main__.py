"""The stick-slip strip of Romero et al. (2021): the compression at which its tip starts to slip."""

from experiments.study import Study, print_table

LENGTH = 0.1
ELASTICA = {0.1: 0.047, 0.2: 0.155, 0.3: 0.272}

study = Study("strip", __doc__, "strip/scene.toml")
rows, curves = [], {}
for mu, expected in list(ELASTICA.items())[: 1 if study.short else None]:
    duration = 0.7 + (expected + 0.03) * LENGTH / 0.005
    run = study.run(f"mu_{mu}", {"mu": mu, "time.duration": duration, "cells": 20 if study.short else 50})
    compression = [(run["clamp.y"][0] - y) / LENGTH for y in run["clamp.y"]]
    slip = [abs(x) / LENGTH for x in run["tip.x"]]
    # The nudge may shift the tip a little before the floor presses on it.
    settled = slip[40]
    onset = next(c for c, s in zip(compression[40:], slip[40:], strict=True) if abs(s - settled) > 1e-5)
    rows.append([mu, onset, expected])
    curves[f"friction {mu}"] = list(zip(compression, slip, strict=True))
    if abs(onset - expected) > 0.01:
        raise SystemExit(f"at a friction of {mu}, slip began at {onset:.3f} and not at {expected}")
print_table(["Friction", "Slip begins at", "Planar elastica"], rows)
marks = "; ".join(
    f"set arrow from {c},0 to {c},graph 1 nohead linecolor '#999999'" for c in ELASTICA.values()
)
study.add_panel(
    f"set xlabel 'compression / length'; set ylabel 'slip / length'; set key at 0.15,0.78; {marks}", curves
)
study.draw(1)
