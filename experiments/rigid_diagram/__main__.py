"""Stick, slide and topple for a rigid block, and the boundaries of soft blocks that tend to its own."""

import math

from experiments.study import Settings, Study, print_table, read_table

ASPECT, STEEP = 0.5, 35  # The width over the height, and a slope beyond the tipping one in degrees.


def soft(young: float) -> Settings:
    return {
        "rigids": "{}",
        "solids.block": "{ box = { size = [0.1, 0.2, 0.1], cells = [2, 4, 2] }, translate = [0, 0.1, 0], "
        f"material = {{ young = {young}, poisson = 0.3, density = 1000 }}, damping.stiffness = 0.005 }}",
    }


def threshold(body: Settings, fixed: Settings, vary: str, condition: str) -> float:
    return float(
        study.call("threshold", "search", {**body, **fixed}, "--vary", vary, "--on", condition)["value"]
    )


study = Study("rigid_diagram", __doc__, "rigid_diagram/scene.toml")
bodies = {f"{young / 1e6:g} MPa": soft(young) for young in ([] if study.short else [1e5, 3e5, 1e6, 1e7])}
bodies["rigid"] = {}
rows, outlines = [], {}
for name, body in bodies.items():
    slides = threshold(body, {"mu": 0.2}, "angle=5:20", "block.slip > 0.001")
    tips = threshold(body, {"mu": 1}, "angle=5:35", "block.tilt > 45")
    tips_sliding = threshold(body, {"angle": STEEP}, "mu=0.1:0.69", "block.tilt > 45")
    rows.append([name, slides, tips, tips_sliding])
    outlines[name] = [(tips, 1.0), (tips, math.tan(math.radians(tips))), (STEEP, tips_sliding)]
rows.append(["closed form", math.degrees(math.atan(0.2)), math.degrees(math.atan(ASPECT)), ASPECT])
print_table(["Block", "Slides from (°), μ = 0.2", "Tips from (°), μ = 1", f"Tips from μ, at {STEEP}°"], rows)

count = 4 if study.short else 20
study.call("sweep", "map", {}, "--vary", f"angle=1:39:{count}", "--vary", f"mu=0.025:0.975:{count}")
cells = read_table(study.folder / "map" / "sweep.csv")
axes = "set xlabel 'slope (degrees)'; set ylabel 'friction coefficient'; set xrange [0:40]; set yrange [0:1];"
axes += "set key below; set angles degrees; set parametric; set trange [0:1]"
limit = math.degrees(math.atan(ASPECT))
boundaries = [
    f"{limit} * t, tan({limit} * t) title 'closed form'",
    f"{limit}, {ASPECT} + t notitle",
    f"{limit} + 20 * t, {ASPECT} notitle",
]
study.add_panel(
    axes,
    {
        outcome: [(float(row["angle"]), float(row["mu"])) for row in cells if row["block.outcome"] == outcome]
        for outcome in ("stick", "slide", "topple")
    },
    closed_forms=boundaries,
    dots=True,
)
study.add_panel(
    axes,
    {name: points for name, points in outlines.items() if name != "rigid" or study.short},
    closed_forms=boundaries,
)
study.draw(2, (500, 460))
