"""Four grips pull a sock over a foot and round the ankle: 36 spline parameters."""

import math

from experiments.inverse import compare, fit
from experiments.study import Study
from experiments.surfaces import Point, Surface, circle, read_frames

study = Study("sock", __doc__, "sock/scene.toml")
RADIUS, ROW, ROWS, ANKLE, BEND = 0.052, 0.035, 8, 0.14, math.radians(40)
TIMES = 0.3, 0.6, 0.9
REACHED = 0.07, 0.15, 0.23  # m: how far up the limb the cuff is to be at those times

rings = [circle(RADIUS - 0.006 * min(row, 3), -ROW * row, 12) for row in range(ROWS + 1)]
sock = Surface.tube(rings, (0, -ROW * ROWS - 0.018, 0))


def bent(point: Point, angle: float) -> Point:
    """Turned about the ankle."""
    x, y = point[0], point[1] - ANKLE
    return (
        x * math.cos(angle) + y * math.sin(angle),
        ANKLE - x * math.sin(angle) + y * math.cos(angle),
        point[2],
    )


def worn(point: Point, reached: float) -> Point:
    """Where a point of the sock lies when it follows the limb."""
    height = point[1] + reached
    return bent((point[0], height, point[2]), BEND * min(1, max(0, 0.5 + (height - ANKLE) / 0.08)))


def vertex(point: Point) -> str:
    apart = " + ".join(f"abs({axis} - {value:.9f})" for axis, value in zip("xyz", point, strict=True))
    return f"body = 'sock', where = '{apart} < 1e-6'"


scene: dict[str, object] = {"cloths.sock.mesh": sock.write(study.folder / "sock.obj")}
bounds: dict[str, tuple[float, float]] = {}
for grip in range(4):
    frames = []
    for knot, time in enumerate(TIMES):
        names = [f"{axis}{grip}{knot}" for axis in "xyz"]
        scene |= {f"parameters.{name}": 0 for name in names}
        bounds |= dict(zip(names, [(-0.1, 0.1), (0, REACHED[knot] + 0.04), (-0.1, 0.1)], strict=True))
        frames.append(f"{{ time = {time}, translate = {names} }}")
    motion = f"interpolation = 'hermite', keyframes = [{', '.join(frames)}]"
    scene[f"pins.grip{grip}"] = f"{{ {vertex(rings[0][3 * grip])}, motion = {{ {motion} }} }}"

# The loss looks at the cuff between the grips, at each knot and halfway to it.
marks = {f"mark{k}": point for k, point in enumerate(rings[0]) if k % 3}
scene |= {f"probes.{mark}": f"{{ {vertex(point)} }}" for mark, point in marks.items()}
targets = [
    {"column": f"{mark}.{axis}", "value": value, "time": time, "weight": 1 / (6 * len(marks))}
    for time, reached in [*zip(TIMES, REACHED, strict=True), (0.15, 0.025), (0.45, 0.11), (0.75, 0.2)]
    for mark, point in marks.items()
    for axis, value in zip("xyz", worn(point, reached), strict=True)
]
scene["loss.targets"] = str(targets).replace(":", " =")

# The root of the loss is the marks' typical distance from their places.
options = [
    "--goal",
    str(0.006**2),
    "--optimiser",
    "lbfgs" if study.short else "lbfgs,bobyqa",
    "--simulations",
    "300",
]
outcomes = fit(study, "fit", scene, bounds, *options)
compare(study, outcomes)

history = study.run("run", {**scene, **outcomes[0]["parameters"]})
ends = [circle(0.028 * math.sin(turn), 0.04 - 0.028 * math.cos(turn), 12) for turn in (1.57, 1.0, 0.5)]
heights = [0.34 - 0.02 * k for k in range(15)]
limb = Surface.tube(
    [[worn(point, 0) for point in circle(0.027, y, 12)] for y in heights] + ends, (0, 0.012, 0)
)
limb = Surface(limb.points, [face[::-1] for face in limb.faces])
pictures = list(read_frames(study.folder / "run"))
for number in (3, 9):
    study.add_picture(
        (pictures[number] + limb).picture(f"t = {number / 10} s", 0, 8, (-0.2, 0.3, -0.16, 0.32))
    )
study.draw(3, (350, 340))
if outcomes[0]["ending"] != "goal" or history["contacts"][-1] == 0:
    raise SystemExit("the sock is not on the foot")
if any(10 * outcomes[0]["simulations"] > other["simulations"] for other in outcomes[1:]):
    raise SystemExit("the gradient saved less than nine tenths of the simulations")
