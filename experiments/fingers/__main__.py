"""Two soft fingers lift a block exactly when 2 mu N exceeds its weight, and hold it without creep."""

from experiments.study import Study, print_table

study = Study("fingers", __doc__, "fingers")
quiet = {"output.fps": 0}
curves = {}
for grip in (0.9, 0.99, 1.01, 1.1):
    run = study.run(f"grip_{grip}", {**quiet, "grip": grip})
    curves[f"2 mu N = {grip} W"] = [
        (t, 1e3 * (y - 0.03)) for t, y in zip(run["time"], run["block.y"], strict=True)
    ]
study.add_panel("set xlabel 'time (s)'; set ylabel 'rise of the block (mm)'; set key top left", curves)

hold = 3 if study.short else 30
run = study.run("hold", {**quiet, "grip": 1.1, "time.duration": 3 + hold})
rows = [[f"Creep in {hold} s at 1.1 W (m)", abs(run["block.y"][-1] - run["block.y"][300]), 0]]
if not study.short:
    found = study.call("threshold", "threshold", {}, "--vary", "grip=0.9:1.1", "--on", "block.y > 0.035")
    rows.append(["Least 2 mu N that lifts, over the weight", found["value"], 1])
print_table(["Quantity", "Measured", "Coulomb"], rows)
study.draw(1)
