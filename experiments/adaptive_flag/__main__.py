"""A flag waves in the wind, and its fine triangles travel with the waves."""

from experiments.study import Study, print_table, read_history
from experiments.surfaces import last_frame

study = Study("adaptive_flag", __doc__, "adaptive_flag/scene.toml")
summary = study.call("run", "run", {"finest": 0.1, "time.duration": 0.4} if study.short else {})
history = read_history(study.folder / "run")
faces = history["flag.elements"]
stretch = max(history["flag.max_stretch"])
print_table(
    ["Mean triangles", "Most", "Greatest stretch (%)", "Unconverged steps"],
    [[sum(faces) / len(faces), max(faces), 100 * (stretch - 1), summary["unconverged_steps"]]],
)
study.add_panel(
    "set xlabel 'Time (s)'; set ylabel 'Triangles'; set yrange [0:*]; unset key",
    {"flag": list(zip(history["time"], faces, strict=True))},
)
flag = last_frame(study.folder / "run")
study.add_picture(flag.picture(f"t = {history['time'][-1]:g} s", 10, 10, (-0.05, 1, -0.65, 0.35), wires=True))
study.draw(2)
if stretch > 1.0203:
    raise SystemExit("the flag passed its strain limit")
