"""Stick-slip of a slider that is pulled through a soft layer, with static above kinetic friction."""

import itertools

from experiments.study import Study, print_table

NORMAL_FORCE, STATIC, KINETIC, SPEED = 40, 0.6, 0.45, 0.001
STIFFNESS = 1e4 * 0.04 / 0.004  # G A / thickness, N/m

study = Study("stick_slip", __doc__, "stick_slip/scene.toml")
run = study.run("run", {"time.duration": 0.6 if study.short else 1})
time = run["time"]
pull = [
    STIFFNESS * (holder - slider) for holder, slider in zip(run["holder.x"], run["slider.x"], strict=True)
]

# In each slip the pull falls through the kinetic friction, at times more than once.
level = KINETIC * NORMAL_FORCE
falls = [k for k, (before, after) in enumerate(itertools.pairwise(pull)) if before > level >= after]
slips = [k for earlier, k in itertools.pairwise([0, *falls]) if time[k] - time[earlier] > 0.05]
print_table(
    ["Quantity", "Measured", "Rigid slider on a spring"],
    [
        ["Greatest pull (N)", max(pull), STATIC * NORMAL_FORCE],
        ["Least pull after a slip (N)", min(pull[slips[0] :]), (2 * KINETIC - STATIC) * NORMAL_FORCE],
        [
            "Period (s)",
            (time[slips[-1]] - time[slips[0]]) / (len(slips) - 1),
            2 * (STATIC - KINETIC) * NORMAL_FORCE / (STIFFNESS * SPEED),
        ],
    ],
)
study.add_panel(
    "set xlabel 'time (s)'; set ylabel 'pull through the layer (N)'; set key bottom right; set yrange [0:27]",
    {"simulated": list(zip(time, pull, strict=True))[::5]},
    closed_forms=[
        f"{STATIC * NORMAL_FORCE} title 'rigid slider'",
        f"{(2 * KINETIC - STATIC) * NORMAL_FORCE} notitle",
    ],
)
study.add_panel(
    "set ylabel 'travel (mm)'; set autoscale y",
    {
        name: [(t, 1e3 * x) for t, x in zip(time, run[name + ".x"], strict=True)][::5]
        for name in ("slider", "holder")
    },
)
study.draw(2)
