"""A sheared strip should wrinkle. A coarse mesh cannot, unless its compression is taken as a warning."""

from experiments.study import Study, print_table
from experiments.surfaces import last_frame

YOUNG, POISSON, SHEAR, SECTION = 1e6, 0.3, 0.02, 0.5 * 1e-4

study = Study("buckling", __doc__, "buckling/scene.toml")
forces = {}
rows = []
for name, height in (("without", 1000), ("with", 0.0004)):
    history = study.run(name, {"height": height, **({"finest": 0.015} if study.short else {})})
    strip = last_frame(study.folder / name)
    forces[name] = history["top.fx"][-1]
    depth = max(z for _, _, z in strip.points) - min(z for _, _, z in strip.points)
    rows.append([name, len(strip.faces), 1e3 * depth, forces[name]])
    study.add_picture(
        strip.picture(f"{name.title()} anticipation", 0, 25, (-0.26, 0.26, -0.06, 0.06), wires=True)
    )
print_table(["Anticipation", "Triangles", "Depth of wrinkles (mm)", "Shear force (N)"], rows)
flat, wrinkled = YOUNG / (2 + 2 * POISSON) * SHEAR * SECTION, YOUNG / 4 * SHEAR * SECTION
print(
    f"\nAn endless strip of this section takes {flat:.3g} N if flat, and {wrinkled:.3g} N as a tension field."
)
study.draw(1, (900, 250))
if forces["with"] > 0.9 * forces["without"]:
    raise SystemExit("the strip did not wrinkle")
