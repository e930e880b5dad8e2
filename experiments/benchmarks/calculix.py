"""A static frictional indentation beside CalculiX, on the same mesh and with the same load steps."""

import resource
import shutil
from collections.abc import Iterable, Sequence
from itertools import product
from pathlib import Path

import tomllib

from experiments.benchmarks.bench import AbsentError, Bench, Headline, watch
from experiments.benchmarks.meshes import read_frame
from experiments.study import HERE

SCENE = HERE / "benchmarks/indentation.toml"
GIVEN = tomllib.loads(SCENE.read_text())["parameters"]
LOAD_STEP = 0.1

# CalculiX needs a mesh of the sphere. This square patch covers the contact, and its facets sag by
# 0.2% of the depth.
PATCH_WIDTH = 0.024
PATCH_CELLS = 24

# Its penalty, in Young's moduli for each element's length. It lets a node sink by 1% of the depth.
PENALTY = 30


def rows(entries: Iterable[Sequence[object]]) -> str:
    return "".join(", ".join(map(str, entry)) + "\n" for entry in entries)


def sphere_patch(first_node: int, first_element: int) -> str:
    """One layer of bricks, all of whose nodes are moved. Their first faces lie on the sphere."""
    side = PATCH_CELLS + 1
    nodes: list[list[object]] = []
    for layer, i, k in product(range(2), range(side), range(side)):
        x, z = (PATCH_WIDTH * (place / PATCH_CELLS - 0.5) for place in (i, k))
        y = GIVEN["radius"] - (GIVEN["radius"] ** 2 - x * x - z * z) ** 0.5 + 0.001 * layer
        nodes.append([first_node + len(nodes), *(f"{part:.9e}" for part in (x, y, z))])
    bricks: list[list[int]] = []
    for i, k in product(range(PATCH_CELLS), repeat=2):
        face = [first_node + i * side + k + offset for offset in (0, 1, side + 1, side)]
        bricks.append([first_element + len(bricks), *face, *(node + side * side for node in face)])
    return f"*NODE, NSET=TIP\n{rows(nodes)}*ELEMENT, TYPE=C3D8, ELSET=ETIP\n{rows(bricks)}"


def load_step(across: float, down: float) -> str:
    return (
        f"*STEP, NLGEOM, INC=1000\n*STATIC\n{LOAD_STEP}, 1, 1e-5, {LOAD_STEP}\n"
        f"*BOUNDARY\nBASE, 1, 3\nTIP, 1, 1, {across}\nTIP, 2, 2, {-down}\nTIP, 3, 3\n"
        "*NODE PRINT, NSET=BASE, TOTALS=ONLY\nRF\n*END STEP\n"
    )


def write_deck(bench: Bench, cells: int, path: Path) -> None:
    bench.run(SCENE, {"cells": cells, "time.duration": LOAD_STEP, "output.fps": 1}, name="mesh")
    coordinates, corners = read_frame(bench.folder / "mesh/frames/bodies_000000.vtu", bench.folder)
    points = [[float(word) for word in coordinates[k : k + 3]] for k in range(0, len(coordinates), 3)]
    nodes = [[k, *(f"{part:.9e}" for part in point)] for k, point in enumerate(points, 1)]
    tets = [[k // 4 + 1, *(int(word) + 1 for word in corners[k : k + 4])] for k in range(0, len(corners), 4)]
    base = [[k] for k, point in enumerate(points, 1) if point[1] < -0.0199]
    top = [
        [k]
        for k, (x, y, z) in enumerate(points, 1)
        if y > -1e-6 and max(abs(x), abs(z)) < PATCH_WIDTH / 2 - 0.001
    ]
    penalty = PENALTY * GIVEN["young"] * cells / 0.04
    path.write_text(
        f"*NODE, NSET=BLOCK\n{rows(nodes)}*ELEMENT, TYPE=C3D4, ELSET=EBLOCK\n{rows(tets)}"
        f"{sphere_patch(len(nodes) + 1, len(tets) + 1)}*NSET, NSET=BASE\n{rows(base)}"
        f"*SURFACE, NAME=TOP, TYPE=NODE\n{rows(top)}*SURFACE, NAME=SPHERE\nETIP, S1\n"
        f"*MATERIAL, NAME=SOFT\n*ELASTIC\n{GIVEN['young']}, 0.3\n"
        "*SOLID SECTION, ELSET=EBLOCK, MATERIAL=SOFT\n*SOLID SECTION, ELSET=ETIP, MATERIAL=SOFT\n"
        "*CONTACT PAIR, INTERACTION=ROUGH, TYPE=NODE TO SURFACE\nTOP, SPHERE\n"
        "*SURFACE INTERACTION, NAME=ROUGH\n*SURFACE BEHAVIOR, PRESSURE-OVERCLOSURE=LINEAR\n"
        f"{penalty:g}, {1e-5 * GIVEN['young']:g}\n*FRICTION\n{GIVEN['mu']}, {penalty / 3:g}\n"
        f"{load_step(0, GIVEN['depth'])}{load_step(GIVEN['drag'], GIVEN['depth'])}"
    )


def run_calculix(deck: Path) -> tuple[float, float]:
    """Its CPU time, and its peak memory in MB."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    printed, memory = watch(["env", "-C", deck.parent, "ccx", deck.stem], "", {"OMP_NUM_THREADS": "1"})
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if "*ERROR" in printed:
        raise SystemExit(f"CalculiX failed:\n{printed[-2000:]}")
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, memory


def measure(bench: Bench) -> None:
    if shutil.which("ccx") is None:
        raise AbsentError("install calculix-ccx")
    table = []
    for cells in [8] if bench.short else [16, 24]:
        deck = bench.folder / "indentation.inp"
        write_deck(bench, cells, deck)
        ours = bench.fastest(SCENE, {"cells": cells})
        seconds, _ = run_calculix(deck)
        across, up, _ = map(float, deck.with_suffix(".dat").read_text().split()[-3:])
        name = f"Indentation, {ours.elements:,} tetrahedra"
        table.append([name, "Slipstick", ours.cpu, ours.history["base.fy"][-1], -ours.history["base.fx"][-1]])
        table.append(["", "CalculiX", seconds, up, -across])
        bench.headlines.append(Headline(name, seconds / ours.cpu, "times CalculiX"))
    bench.table(["Work", "Program", "CPU (s)", "Normal force (N)", "Tangential force (N)"], table)
