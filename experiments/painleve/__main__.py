"""Painlevé's rod: beyond a friction coefficient no finite force keeps its tip sliding, and it jams."""

import math

from experiments.study import GRAVITY, Study, print_table

STEP, SINE, COSINE = 0.001, math.sin(math.radians(60)), 0.5
PARADOX = (1 + 3 * COSINE**2) / (3 * SINE * COSINE)
JAMMED_SPIN = 1.5 * SINE  # rad/s. A jam keeps the angular momentum about the tip.
METHODS = ["newton", "multipliers", "lcp", "staggered", "gauss-seidel", "admm", "pd"]
METHODS += ["convex", "drumwright-shell", "barrier"]


def sliding_force(mu: float) -> float:
    """The normal force over the weight, while the tip slides."""
    return 1 / (3 * SINE * COSINE * (PARADOX - mu))


def first_step(method: str, mu: float) -> tuple[float, float, float, bool]:
    """The normal force over the weight, the spin, the tip's speed, and whether it converged."""
    run = study.run("run", {"contact.method": method, "mu": mu})
    spin = -run["rod.wz"][-1]
    return run["floor.fy"][-1] / GRAVITY, spin, run["rod.vx"][-1] - spin * SINE / 2, run["converged"][-1] == 1


study = Study("painleve", __doc__, "painleve/scene.toml")
rows: list[list[object]] = []
for method in METHODS:
    slides, jams = first_step(method, 1), first_step(method, 2)
    rows.append([method, slides[0], jams[1], round(jams[2], 4), "yes" if slides[3] and jams[3] else "no"])
rows.append(["closed form", sliding_force(1), JAMMED_SPIN, 0, ""])
print_table(["Method", "N / W at μ = 1", "Spin at μ = 2 (rad/s)", "Tip's speed (m/s)", "Converged"], rows)

frictions = [k / 20 for k in range(1, 41, 10 if study.short else 1)]
shown = ["newton", "convex", "drumwright-shell", "barrier"]
steps = {method: [first_step(method, mu) for mu in frictions] for method in shown}
study.add_panel(
    "set xlabel 'friction coefficient'; set ylabel 'normal force over weight'; set logscale y;"
    "set xrange [0:2]; set yrange [0.02:300]; set key below; set samples 1000",
    {
        method: [(mu, step[0]) for mu, step in zip(frictions, own, strict=True)]
        for method, own in steps.items()
    },
    closed_forms=[f"{sliding_force(0) * PARADOX} / ({PARADOX} - x) title 'closed form'"],
)
study.add_panel(
    "unset logscale; set ylabel 'spin after one step (rad/s)'; set yrange [-0.1:1.6]",
    {
        method: [(mu, step[1]) for mu, step in zip(frictions, own, strict=True)]
        for method, own in steps.items()
    },
    closed_forms=[f"(x > {PARADOX} ? {JAMMED_SPIN} : 0) title 'closed form'"],
)
study.draw(2, (500, 460))
