"""Sliding down and falling over with a soft, a medium and a stiff material, by each method."""

from experiments.study import METHODS, Study, print_table, read_history

study = Study("stiffness", __doc__)
materials = (
    {"soft, 0.3 MPa": 3e5}
    if study.short
    else {"soft, 0.3 MPa": 3e5, "medium, 10 MPa": 1e7, "stiff, 1 GPa": 1e9}
)
cases = [
    ("slides", {"angle": 25, "mu": 0.3}, "base.x", "travel of the base (m)"),
    ("falls", {"angle": 35, "mu": 0.9}, "block.tilt", "tilt (degrees)"),
]
table = []
for case, slope, column, label in cases:
    for material, young in materials.items():
        name = f"{case}_{young:.0e}"
        settings = {**slope, "young": young, "time.step": 0.005, "time.duration": 0.5}
        rows = study.call("compare", name, settings, "--methods", ",".join(METHODS))["methods"]
        cells = [
            f"{row['block.outcome']}, {row['reference_distance']:.0e}"
            + (f" ({row['unconverged_steps']})" if row["unconverged_steps"] else "")
            for row in rows
        ]
        table.append([f"{slope['angle']}°, {material}", *cells])
        runs = {method: read_history(study.folder / name / "methods" / method) for method in METHODS}
        study.add_panel(
            f"set title '{material}: {slope['angle']}°, friction {slope['mu']}';"
            f"set xlabel 'time (s)'; set ylabel '{label}';"
            "set key top left reverse Left",
            {method: list(zip(run["time"], run[column], strict=True)) for method, run in runs.items()},
        )
print("Each cell: the outcome, the distance from the reference in metres, and any unconverged steps.\n")
print_table(["Case", *METHODS], table)
study.draw(len(materials))
