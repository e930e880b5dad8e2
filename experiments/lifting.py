"""What the experiments on grasping share. Their parameter `grip` is 2 mu N over the weight."""

from experiments.study import GRAVITY, Study, print_table

RISE, RISE_TIME = 0.006, 1.2  # m and s, along a smoothstep


def find_least_grip(study: Study, body: str) -> None:
    quiet = {"output.fps": 0}
    curves = {}
    for grip in (0.99, 1.1) if study.short else (0.9, 0.99, 1.01, 1.1):
        run = study.run(f"grip_{grip}", {**({} if grip > 1.05 else quiet), "grip": grip})
        heights = run[f"{body}.y"]
        curves[f"2 μ N = {grip} W"] = [
            (t, 1e3 * (y - heights[0])) for t, y in zip(run["time"], heights, strict=True)
        ]
    study.add_panel(
        f"set xlabel 'time (s)'; set ylabel 'rise of the {body} (mm)'; set key top left; set yrange [-3:7]",
        curves,
    )
    rows: list[list[object]] = [["Rise at 1.1 W (mm)", curves["2 μ N = 1.1 W"][-1][1], 1e3 * RISE]]
    if not study.short:
        condition = f"{body}.y > {heights[0] + 0.95 * RISE}"
        found = study.call("threshold", "threshold", quiet, "--vary", "grip=0.9:1.1", "--on", condition)
        rows.append(["Least 2 μ N that lifts, over W", found["value"], 1 + 6 * RISE / RISE_TIME**2 / GRAVITY])
    print_table(["Quantity", "Measured", "Coulomb"], rows)
    study.draw(1)
