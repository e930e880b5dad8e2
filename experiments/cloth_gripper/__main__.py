"""A rigid gripper picks up a strip of cloth exactly when 2 mu N exceeds its weight."""

from experiments.lifting import find_least_grip
from experiments.study import Study

find_least_grip(Study("cloth_gripper", __doc__, "cloth_gripper/scene.toml"), "strip")
