"""How softness and aspect ratio move the slope at which a block topples."""

import math

from experiments.study import Study, print_table

study = Study("toppling", __doc__, "incline")
moduli = [1e6] if study.short else [2e5, 5e5, 1e6, 3e6, 1e7, 1e8]
heights = [0.2] if study.short else [0.15, 0.2, 0.3]


def toppling_angle(height: float, young: float) -> float:
    scene = {
        "height": height,
        "young": young,
        "mu": 2,
        "world.gravity_ramp": 1,
        "time.duration": 3,
        "time.step": 0.02,
    }
    return float(
        study.call("threshold", "search", scene, "--vary", "angle=2:36", "--on", "block.tilt > 45")["value"]
    )


rigid = {height: math.degrees(math.atan(0.1 / height)) for height in heights}
angles = {height: [toppling_angle(height, young) for young in moduli] for height in heights}
print_table(
    ["Height / width", *(f"{young / 1e6:g} MPa" for young in moduli), "Rigid"],
    [[height / 0.1, *angles[height], rigid[height]] for height in heights],
)
study.add_panel(
    "set logscale x; set format x '%h'; set xlabel \"Young's modulus (Pa)\";"
    "set ylabel 'toppling slope (degrees)';"
    "set key bottom right; set xrange [1e5:2e8]",
    {f"height {height / 0.1:g} widths": list(zip(moduli, angles[height], strict=True)) for height in heights},
    marks=True,
    closed_forms=[f"{rigid[height]} title '{'rigid' if height == heights[0] else ''}'" for height in heights],
)
study.draw(1)
