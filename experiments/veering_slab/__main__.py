"""A slab that slides from rest down an anisotropic slope veers towards the easy direction."""

import math

from experiments.study import GRAVITY, Study, late_rate, print_table

SLOPE, ALONG, ACROSS = math.radians(40), 0.2, 0.6
SLAB = {
    "solids.block.box": "{ size = [0.2, 0.04, 0.2], cells = [4, 1, 4] }",
    "solids.block.translate": [0, 0.02, 0],
    "angle": 40,
    "contact.friction": f"{{ along = {ALONG}, across = {ACROSS}, direction = [1, 0, 0] }}",
    "output.fps": 0,
}


def rigid_acceleration(heading: float) -> complex:
    """Friction is the gradient of the dissipation d = hypot(ALONG x, ACROSS z). This bisects for d."""
    pull = [GRAVITY * math.sin(SLOPE) * part(math.radians(heading)) for part in (math.cos, math.sin)]
    low, high = 0.0, GRAVITY
    for _ in range(60):
        d = (low + high) / 2
        x, z = (
            p / (1 + GRAVITY * math.cos(SLOPE) * mu**2 / d)
            for p, mu in zip(pull, (ALONG, ACROSS), strict=True)
        )
        low, high = (d, high) if math.hypot(ALONG * x, ACROSS * z) > d else (low, d)
    return complex(x, z)


def veer(acceleration: complex, heading: float) -> float:
    return heading - math.degrees(math.atan2(acceleration.imag, acceleration.real))


study = Study("veering_slab", __doc__)
headings = [45] if study.short else list(range(0, 91, 15))
found: dict[str, list[complex]] = {}
for method, substeps in [("auto", 1), ("geometric", "auto")]:
    settings = {**SLAB, "contact.method": method, "time.substeps": substeps}
    runs = [study.run("run", {**settings, "heading": heading}) for heading in headings]
    found[method] = [complex(late_rate(run, "block.vx"), late_rate(run, "block.vz")) for run in runs]
print_table(
    ["Method", "Greatest error of the acceleration"],
    [
        [
            method,
            max(abs(a / rigid_acceleration(heading) - 1) for a, heading in zip(row, headings, strict=True)),
        ]
        for method, row in found.items()
    ],
)
study.add_panel(
    "set xlabel 'from the easy direction to downhill (degrees)';"
    "set ylabel 'from the path to downhill (degrees)';"
    "set key top left reverse Left",
    {"rigid slab": [(heading, veer(rigid_acceleration(heading), heading)) for heading in range(91)]},
    samples={
        name: [(h, veer(a, h)) for a, h in zip(row, headings, strict=True)] for name, row in found.items()
    },
)
study.draw(1)
