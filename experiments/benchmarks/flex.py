"""A 50 x 50 sheet falls on a sphere with self-collision, in Slipstick and in MuJoCo's flex, on one thread."""

import importlib
import json
import math
import subprocess
import tempfile
import time

from experiments.study import PROGRAM, print_table

DURATION, RADIUS, THICKNESS = 1.0, 0.25, 0.002
MODEL = """
<mujoco>
  <size memory="2G"/>
  <option timestep="{step}" integrator="discrete" solver="CG" tolerance="1e-4">
    <flag autoreset="disable"/>
  </option>
  <worldbody>
    <geom type="sphere" size="0.25" friction="0.4"/>
    <flexcomp name="sheet" type="grid" dim="2" count="50 50 1" spacing="{cell} {cell} {cell}" pos="0 0 0.26"
              radius="0.001" mass="0.2">
      <contact selfcollide="auto" friction="0.4" solref="{contact_time} 1"/>
      <elasticity young="5e4" poisson="0.3" thickness="0.002" elastic2d="both"/>
    </flexcomp>
  </worldbody>
</mujoco>"""


def run_slipstick(step: float, tolerance: float) -> tuple[float, float]:
    """CPU seconds, and the greatest depth by which the cloth's surface entered the sphere or itself, in m."""
    settings = {"cells": 49, "time.step": step, "time.duration": DURATION, "contact.tolerance": tolerance}
    words = [
        "--set",
        "output.fps=0",
        "--set",
        "obstacles.ball.settle=100",
        "--set",
        "cloths.sheet.damping={}",
    ]
    for key, value in settings.items():
        words += ["--set", f"{key}={value}"]
    with tempfile.TemporaryDirectory() as folder:
        command = [PROGRAM, "run", "drape", "--threads", "1", "--json", "-o", folder, *words]
        summary = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    return summary["seconds"]["cpu"], summary["max_penetration"]


def run_mujoco(step: float) -> tuple[float, float]:
    """Likewise, but the depth is that of vertices in the sphere alone. Contact is at its stiffest."""
    model = mujoco.MjModel.from_xml_string(MODEL.format(step=step, cell=1 / 49, contact_time=2 * step))
    data = mujoco.MjData(model)
    seconds = depth = 0.0
    for _ in range(round(DURATION / step)):
        start = time.process_time()
        mujoco.mj_step(model, data)
        seconds += time.process_time() - start
        if data.warning[mujoco.mjtWarning.mjWARN_BADQACC].number:
            return math.nan, math.nan
        depth = max(depth, RADIUS + THICKNESS / 2 - float((data.flexvert_xpos**2).sum(axis=1).min()) ** 0.5)
    return seconds, depth


try:
    mujoco = importlib.import_module("mujoco")
except ImportError:
    raise SystemExit("This benchmark needs MuJoCo: pip install mujoco") from None

rows = []
for step in (0.01, 0.005):
    (own, own_depth), (peer, peer_depth) = run_slipstick(step, 1e-3), run_mujoco(step)
    rows.append([step, own, peer, peer / own, 1e3 * own_depth, 1e3 * peer_depth])
print(f"MuJoCo {mujoco.__version__}\n")
print_table(
    ["Step (s)", "Slipstick (s)", "MuJoCo (s)", "Ratio", "Slipstick's depth (mm)", "MuJoCo's (mm)"], rows
)
