"""The geometric method's friction modes, on a squat block and a slope of 25 degrees."""

from experiments.study import Study, late_rate, print_table, sliding_acceleration

study = Study("friction_modes", __doc__)
free = sliding_acceleration(25, 0)
duration = 0.2 if study.short else 0.5
scene = {
    "contact.method": "geometric",
    "time.step": 2.5e-4,
    "time.duration": duration,
    "solids.block.box": "{ size = [0.4, 0.2, 0.1], cells = ['2 * cells', 'cells', 2] }",
}
modes = {
    "static": ("mode = 'static'", 0.0),
    "frictionless": ("mode = 'frictionless'", free),
    "sliding, slip 0.9": ("mode = 'sliding', slip = 0.9", None),
    "sliding, slip 0.99": ("mode = 'sliding', slip = 0.99", None),
    "coulomb": ("mode = 'coulomb'", sliding_acceleration(25, 0.3)),
}
runs = {
    name: study.run(f"run{k}", {**scene, "contact.geometric": f"{{ {settings} }}"})
    for k, (name, (settings, _)) in enumerate(modes.items())
}
print_table(
    ["Mode", "Last speed (m/s)", "Late acceleration (m/s²)", "Closed form"],
    [
        [
            name,
            run["block.vx"][-1],
            late_rate(run, "block.vx"),
            "" if modes[name][1] is None else modes[name][1],
        ]
        for name, run in runs.items()
    ],
)
for column, label, forms in [
    (
        "base.x",
        "travel of the base (m)",
        [f"{free / 2} * x**2", f"{sliding_acceleration(25, 0.3) / 2} * x**2"],
    ),
    ("block.vx", "speed (m/s)", [f"{free} * x", f"{sliding_acceleration(25, 0.3)} * x"]),
]:
    study.add_panel(
        f"set xlabel 'time (s)'; set ylabel '{label}'; set key top left reverse Left;"
        f"set xrange [0:{duration}]; set offsets 0, 0, 0, 0.01",
        {name: list(zip(run["time"], run[column], strict=True))[::10] for name, run in runs.items()},
        closed_forms=[forms[0] + " title 'closed forms'", forms[1] + " notitle"],
    )
study.draw(2)
