"""Rate-and-state friction: a step in velocity, and the stiffness below which steady sliding is unstable."""

import math
from statistics import linear_regression

from experiments.study import Study, print_table

MU, A, B, SPEED, DC, LOAD, JUMP_TIME = 0.6, 0.01, 0.015, 1e-3, 5e-5, 100, 0.05  # As in the scene.
PERIOD = 2 * math.pi * math.sqrt(A / (B - A)) * DC / SPEED

# The friction after a tenfold step, against the slip over dc.
CLOSED_FORMS = {
    "rate-state": lambda slip: MU + A * math.log(10) + B * math.log(0.1 + 0.9 * math.exp(-slip)),
    "rate-state-slip": lambda slip: MU + (A - B + B * math.exp(-slip)) * math.log(10),
}

study = Study("rate_and_state", __doc__, "rate_and_state/scene.toml")


def friction(settings: dict[str, object]) -> list[tuple[float, float]]:
    """Against the time since the step."""
    run = study.run("run", settings)
    return [
        (time - JUMP_TIME, -force / LOAD) for time, force in zip(run["time"], run["ground.fx"], strict=True)
    ][1:]


def growth_rate(swing: list[tuple[float, float]]) -> float:
    """From the distances between its first three extremes, 1/s."""
    turns = [
        b
        for a, b, c in zip(swing, swing[1:], swing[2:], strict=False)
        if b[0] > 0 and (b[1] - a[1]) * (c[1] - b[1]) < 0
    ]
    first, second, third = turns[:3]
    return math.log(abs((third[1] - second[1]) / (second[1] - first[1]))) / (third[0] - second[0])


steps = {
    law: [
        (10 * SPEED * time / DC, mu)
        for time, mu in friction({"contact.friction.law": law, "time.step": 1e-4})
    ]
    for law in CLOSED_FORMS
}
errors = {
    law: max(abs(mu - CLOSED_FORMS[law](slip)) for slip, mu in steps[law] if slip > 0.2) for law in steps
}
print_table(["Law", "Greatest error of μ after the step"], errors.items())

ratios = [0.9, 1.1] if study.short else [0.9, 0.95, 1.05, 1.1]
gentle = {"jump": 1.01, "time.step": 0.004 if study.short else 0.001, "time.duration": round(3 * PERIOD, 1)}
swings = {ratio: friction({**gentle, "ratio": ratio}) for ratio in ratios}
rates = [growth_rate(swing) for swing in swings.values()]
print()
print_table(
    ["Stiffness over critical", "Growth rate (1/s)", "Linear theory"],
    [
        [ratio, rate, (1 - ratio) * (B - A) * SPEED / (2 * A * DC)]
        for ratio, rate in zip(ratios, rates, strict=True)
    ],
)
onset = linear_regression(rates, ratios).intercept
print(f"\nSteady sliding turns unstable at {onset:.3f} of the critical stiffness.")

study.add_panel(
    "set xlabel 'slip over dc'; set ylabel 'friction coefficient'; set xrange [-1:8]; set key top right",
    steps,
    closed_forms=[
        f"[0:8] {MU} + {A} * log(10) + {B} * log(0.1 + 0.9 * exp(-x)) title 'closed forms'",
        f"[0:8] {MU} + ({A - B} + {B} * exp(-x)) * log(10) notitle",
    ],
)
long = {"jump": 1.5, "time.step": 0.002, "time.duration": 0.5 if study.short else 3}
study.add_panel(
    "set xlabel 'time (s)'; set xrange [0:*]; set key top left",
    {f"{ratio} of critical": friction({**long, "ratio": ratio}) for ratio in (1.2, 0.8)},
)
study.draw(2)
