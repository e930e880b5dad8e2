"""The NAFEMS rounded punch, with and without friction, beside CalculiX on the same meshes."""

import math
import shutil
from pathlib import Path

from experiments.benchmarks.calculix import run_calculix
from experiments.punch.calculix import make_meshes, read_profile, write_deck
from experiments.study import Study, print_table, read_field

Profile = list[tuple[float, float]]


def profiles(frame: Path) -> tuple[Profile, Profile]:
    """The settlement (mm) and the pressure (MPa) on the top of the base, against the radius (mm)."""
    points, moves, pressures = (
        read_field(frame, name) for name in ("Points", "displacement", "contact_pressure")
    )
    rest = [1e3 * (point - move) for point, move in zip(points, moves, strict=True)]
    first = int(summary["bodies"]["punch"]["vertices"])
    line = [k for k in range(first, len(pressures)) if rest[3 * k + 1] > -1e-6 and rest[3 * k + 2] < 1e-6]
    line.sort(key=lambda k: rest[3 * k])
    return [(rest[3 * k], -1e3 * moves[3 * k + 1]) for k in line], [
        (rest[3 * k], pressures[k] / 1e6) for k in line
    ]


study = Study("punch", __doc__, "punch/scene.toml")
sizes = [40] if study.short else [24, 12, 6]
table: list[list[object]] = []
for mu in (0, 0.1):
    differences = []
    for size in sizes:
        summary = study.call("run", "run", {"mu": mu, **make_meshes(study.folder, size)})
        settlement, pressure = profiles(study.folder / "run/frames/bodies_000004.vtu")
        elements = sum(body["elements"] for body in summary["bodies"].values())
        table.append([mu, elements, settlement[0][1], pressure[0][1], "", ""])
        curves = {"Slipstick": pressure}
        if shutil.which("ccx") is not None:
            deck, radii = write_deck(study.folder, mu)
            run_calculix(deck)
            curves["CalculiX"] = read_profile(deck, radii, "CONTACT", 3)
            theirs = -read_profile(deck, radii, "DISP", 1)[0][1]
            table[-1][4:] = theirs, curves["CalculiX"][0][1]
            differences.append(abs(theirs - settlement[0][1]))
    if len(differences) > 1:
        order = math.log(differences[0] / differences[-1]) / math.log(sizes[0] / sizes[-1])
        print(f"At mu = {mu} the two programs' settlements approach each other at order {order:.1f}.")
    study.add_panel(
        f"set title 'μ = {mu}'; set xlabel 'radius (mm)'; set ylabel 'contact pressure (MPa)';"
        "set xrange [0:50]; set yrange [0:400]; set key top left reverse Left",
        curves,
        marks=True,
    )
print_table(["μ", "Elements", "Settlement (mm)", "Pressure (MPa)", "CalculiX (mm)", "CalculiX (MPa)"], table)
study.draw(2)
