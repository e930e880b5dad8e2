"""A strip is twisted by three turns, and keeps them: its two edges end linked three times."""

import itertools
import math

from experiments.study import Study, print_table
from experiments.surfaces import Surface, cross, difference, dot, read_frames

study = Study("twist", __doc__, "twist/scene.toml")
cells = 4 if study.short else 10
summary = study.call("run", "run", {"cells": cells})
frames = list(read_frames(study.folder / "run"))


def linking_number(frame: Surface) -> float:
    """Of the two long edges, each closed by a wide loop: half their signed crossings, seen along y."""
    loops = []
    for side, edge in ((-1, frame.points[:: cells + 1]), (1, frame.points[cells :: cells + 1])):
        loops.append([*edge, (2.0, 0.0, 2.0 * side), (-2.0, 0.0, 2.0 * side), edge[0]])
    total = 0.0
    for (a, b), (c, d) in itertools.product(*map(itertools.pairwise, loops)):
        first, second, apart = difference(b, a), difference(d, c), difference(c, a)
        normal = cross(first, second)
        if normal[1] != 0 and all(0 <= cross(apart, way)[1] / normal[1] < 1 for way in (first, second)):
            total += math.copysign(0.5, dot(apart, normal))
    return abs(total)


crossings = sum(frame.count_crossings() for frame in frames)
turns = linking_number(frames[-1])
print_table(
    ["Turns kept", "Crossings", "Unconverged steps", "Held steps"],
    [[turns, crossings, summary["unconverged_steps"], summary["held_steps"]]],
)
for number in (7, 20):
    study.add_picture(frames[number].picture(f"t = {number / 10:g} s", 0, 35, (-0.32, 0.32, -0.1, 0.1)))
study.draw(2)
if crossings > 0 or turns != 3:
    raise SystemExit("the strip passed through itself")
