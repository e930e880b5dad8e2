"""The geometric method's error against the step and the mesh size."""

from experiments.study import GRAVITY, Study, print_table

study = Study("geometric_error", __doc__)
steps = [1e-3, 5e-4] if study.short else [2e-3, 1e-3, 5e-4, 2.5e-4, 1.25e-4]
meshes = [2] if study.short else [2, 4, 6]


def shortfalls(cells: int, step: float) -> tuple[float, float]:
    """How much lower than under newton the block stands (m), and how much further it has tipped (degrees)."""
    found = []
    for slope, column in [({"angle": 0.0}, "block.y"), ({"angle": 35, "mu": 0.9}, "block.tilt")]:
        scene = {**slope, "cells": cells, "time.step": step, "time.duration": 0.25}
        geometric, newton = (
            study.run("run", {**scene, "contact.method": m})[column][-1] for m in ("geometric", "newton")
        )
        found.append(abs(geometric - newton))
    return found[0], found[1]


errors = {cells: [shortfalls(cells, step) for step in steps] for cells in meshes}
print_table(
    ["Step (s)", *(f"{cells} cells: {what}" for cells in meshes for what in ("sinking (m)", "tilt (°)"))],
    [
        [step, *(f"{error:.2g}" for cells in meshes for error in errors[cells][k])]
        for k, step in enumerate(steps)
    ],
)
for k, label in enumerate(["sinking at rest (m)", "error of the tilt at 0.25 s (degrees)"]):
    study.add_panel(
        f"set logscale xy; set xlabel 'step (s)'; set ylabel '{label}'; set key top left reverse Left;"
        "set xrange [1e-4:2.5e-3]; set format y '%h'",
        {
            f"{cells} cells across": [
                (step, error[k]) for step, error in zip(steps, errors[cells], strict=True)
            ]
            for cells in meshes
        },
        marks=True,
        # The base's nodes have 1 / (4 cells) of the mass.
        closed_forms=[
            f"{4 * cells * GRAVITY} * x**2 title '{'(M/m) g h²' if cells == meshes[0] else ''}'"
            for cells in meshes
            if k == 0
        ],
    )
study.draw(2)
