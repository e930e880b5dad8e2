"""Soft pads on rigid fingers lift a rigid cube exactly when 2 mu N exceeds its weight."""

from experiments.lifting import find_least_grip
from experiments.study import Study

find_least_grip(Study("rigid_fingers", __doc__, "rigid_fingers/scene.toml"), "cube")
