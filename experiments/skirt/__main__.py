"""The density and bending stiffness at which a spinning skirt opens to 50°."""

import math

from experiments.inverse import compare, fit
from experiments.study import Study
from experiments.surfaces import Point, Surface, read_frames

study = Study("skirt", __doc__, "skirt/scene.toml")
WAIST, LENGTH, FLARE, PLEATS = 0.12, 0.4, math.radians(25), 8
around, rows = (32, 3) if study.short else (48, 7)


def ring_at(share: float) -> list[Point]:
    radius = WAIST + share * LENGTH * math.sin(FLARE)
    turns = [2 * math.pi * k / around for k in range(around)]
    radii = [radius + 0.07 * share * math.cos(PLEATS * turn) for turn in turns]
    return [
        (r * math.cos(turn), -share * LENGTH * math.cos(FLARE), r * math.sin(turn))
        for r, turn in zip(radii, turns, strict=True)
    ]


def opening(drop: float) -> float:
    """From the vertical, by how far the hem hangs below the waist."""
    return math.degrees(math.acos(min(1, -drop / LENGTH)))


mesh = Surface.tube([ring_at(row / rows) for row in range(rows + 1)]).write(study.folder / "skirt.obj")
height = -LENGTH * math.cos(math.radians(50))
scene = {"cloths.skirt.mesh": mesh, "loss.targets": f"[{{ column = 'hem.y', value = {height} }}]"}
outcomes = fit(study, "fit", scene, {"density": (30, 1000), "bending": (1e-5, 1e-2)}, "--goal", "1e-8")
compare(study, outcomes)

values: dict[str, object] = outcomes[0]["parameters"]
angles = {}
for name, settings in (("start", {}), ("fitted", values)):
    angles[name] = opening(study.run(name, {**scene, **settings})["hem.y"][-1])
    last = list(read_frames(study.folder / name))[-1]
    study.add_picture(
        last.picture(f"{name.capitalize()}: {angles[name]:.1f}°", 0, 12, (-0.5, 0.5, -0.55, 0.2))
    )
print(
    f"\nIt opens to {angles['fitted']:.2f}° at {values['density']:.4g} kg/m³ and {values['bending']:.3g} N·m."
)
study.draw(3)
if abs(angles["fitted"] - 50) > 0.05:
    raise SystemExit("the skirt does not open to 50°")
