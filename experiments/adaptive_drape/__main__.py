"""A sheet falls on a sphere, and its triangles grow long and thin along the folds."""

from experiments.study import Study, print_table, read_history
from experiments.surfaces import read_frames

study = Study("adaptive_drape", __doc__, "adaptive_drape/scene.toml")
summary = study.call("run", "run", {"finest": 0.08, "time.duration": 0.4} if study.short else {})
history = read_history(study.folder / "run")
frames = list(read_frames(study.folder / "run"))
crossings = sum(frame.count_crossings() for frame in frames)
faces = history["sheet.elements"]
print_table(
    ["Most triangles", "At the end", "Mass (kg)", "Crossings", "Unconverged steps"],
    [[max(faces), faces[-1], summary["bodies"]["sheet"]["mass"], crossings, summary["unconverged_steps"]]],
)
for number, window in ((2, (-0.7, 0.7, -0.5, 0.55)), (len(frames) - 1, (-0.5, 0.5, -0.45, 0.3))):
    title = f"t = {number / 10:g} s, {len(frames[number].faces):,} triangles"
    study.add_picture(frames[number].picture(title, 20, 20, window, wires=True))
study.draw(2)
if crossings > 0:
    raise SystemExit("the sheet passed through itself")
