"""Quadratic elements: their cost beside linear ones at like accuracy, and beside CalculiX on one mesh."""

import shutil

from experiments.benchmarks.bench import AbsentError, Bench, Headline, Run
from experiments.benchmarks.calculix import run_calculix
from experiments.punch.calculix import make_meshes, read_profile, write_deck
from experiments.study import HERE, make_mesh

WANTED_ERROR = 0.02


def inflate(bench: Bench, order: int, size: float) -> Run:
    mesh = make_mesh("pneumatic_finger/finger.geo", bench.folder / "finger.msh", size=size)
    settings = {"solids.finger.mesh": mesh, "order": order, "pressure": 100, "time.step": 1, "output.fps": 0}
    return bench.run(HERE / "pneumatic_finger/scene.toml", settings, "--quiet")


def measure_finger(bench: Bench) -> None:
    """Refines each order until it is near enough to the finest quadratic mesh."""
    sizes = [8] if bench.short else [4, 2.8, 2, 1.4, 1, 0.7, 0.5, 0.35]
    reference = inflate(bench, 2, 8 if bench.short else 0.7).history["tip.y"][-1]
    table = []
    for order in (2, 1):
        for size in sizes:
            run = inflate(bench, order, size)
            error = run.history["tip.y"][-1] / reference - 1
            if abs(error) < WANTED_ERROR:
                break
        table.append([order, size, run.elements, f"{error:+.1%}", run.cpu])
    bench.table(["Order", "Edges (mm)", "Elements", "Error of the finger's deflection", "CPU (s)"], table)


def measure_punch(bench: Bench) -> None:
    if shutil.which("ccx") is None:
        raise AbsentError("install calculix-ccx")
    table = []
    for size in [40] if bench.short else [12, 8]:
        ours = bench.fastest(HERE / "punch/scene.toml", {"mu": 0.1, **make_meshes(bench.folder, size)})
        deck, radii = write_deck(bench.folder, 0.1)
        seconds, memory = run_calculix(deck)
        name = f"Punch, {ours.elements:,} ten-node tetrahedra"
        table.append([name, "Slipstick", ours.cpu, ours.memory, -1e3 * ours.history["centre.y"][-1]])
        table.append(["", "CalculiX", seconds, memory, -read_profile(deck, radii, "DISP", 1)[0][1]])
        bench.headlines.append(Headline(name, seconds / ours.cpu, "times CalculiX"))
    bench.table(["Work", "Program", "CPU (s)", "Memory (MB)", "Settlement (mm)"], table)


def measure(bench: Bench) -> None:
    measure_finger(bench)
    measure_punch(bench)
