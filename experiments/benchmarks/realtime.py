"""Frames a second of the real-time solver, beside a plain loop over springs."""

import json
import subprocess

from experiments.benchmarks.bench import Bench, Target, build, numbers_from
from experiments.study import HERE, PROGRAM

CURTAIN = HERE / "benchmarks/curtain.toml"
MARK = 160


def opencl_device(bench: Bench) -> str | None:
    settings = ["--set=realtime.device=opencl", "--set=side=4", "--set=time.duration=0.05"]
    command = [PROGRAM, "run", CURTAIN, "-o", bench.folder / "device", "--json", *settings]
    done = subprocess.run(list(map(str, command)), capture_output=True, check=False)
    return str(json.loads(done.stdout)["device"]) if done.returncode == 0 else None


def measure(bench: Bench) -> None:
    program = build("realtime_frames")
    device = opencl_device(bench)
    bench.note(f"The OpenCL device is {device or 'missing'}.")
    rows = []
    for side in (20,) if bench.short else (40, 80, MARK, 320):
        settings = {"side": side, "time.duration": 0.5}
        loop, single, _, apart = numbers_from([program, 1, CURTAIN], settings)
        _, double, whole, _ = numbers_from([program, 2, CURTAIN], settings)
        if apart > 1e-3:
            raise SystemExit(f"the plain loop ends {apart:.2g} m from the solver, so the work differs")
        on_device = {**settings, "realtime.device": "opencl"}
        opencl = 1 / numbers_from([program, 2, CURTAIN], on_device)[1] if device else ""
        colliding = numbers_from([program, 2, CURTAIN], {**settings, "contact.self": "true"})[1]
        rows.append([f"{side**2:,}", 1 / loop, 1 / single, 1 / double, 1 / whole, opencl, 1 / colliding])
        if side == MARK:
            bench.targets += [
                Target("Real-time springs, one thread", loop / single, 8, "times a plain loop"),
                Target("Real-time springs, two threads", 1 / whole, 60, "frames a second"),
            ]
    header = ["Plain loop", "One thread", "Two threads", "With the history", "OpenCL", "With self-collision"]
    bench.table(["Particles", *header], rows)
