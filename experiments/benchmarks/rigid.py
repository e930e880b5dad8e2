"""A rigid ball on a soft slab beside a prescribed one, and piles of boxes and balls beside MuJoCo."""

import importlib
import importlib.metadata
import importlib.util
import itertools
import math
import random
import time
from collections.abc import Sequence
from dataclasses import dataclass

from experiments.benchmarks.bench import Bench, Headline
from experiments.study import HERE

LAYERS, SPACING, STEP, MU = 5, 0.15, 0.01, 0.5
SETTLED = 2.0  # s. Creep is the median move of the boxes in the half second after that.
LOOSE, TIGHT = 1e-4, 1e-8  # The large pile is several times slower at the second, and misses it at times.
WALLS = [(1, 0), (-1, 0), (0, 1), (0, -1)]


@dataclass
class Piece:
    centre: list[float]
    axis: list[float]
    degrees: float
    size: list[float]
    """A ball's radius, or a box's sides."""


def make_pile(count: int) -> tuple[list[Piece], float]:
    """Boxes and balls in five layers above a square bin, and half the bin's width."""
    draw = random.Random(1)
    side = math.ceil(math.sqrt(count / LAYERS))
    pieces = []
    for layer, i, k in itertools.islice(itertools.product(range(LAYERS), range(side), range(side)), count):
        x, z = ((n - (side - 1) / 2) * SPACING + draw.uniform(-0.005, 0.005) for n in (i, k))
        is_ball = draw.random() < 0.5
        size = [draw.uniform(0.05, 0.065)] if is_ball else [draw.uniform(0.06, 0.08) for _ in range(3)]
        axis = [draw.gauss(0, 1) for _ in range(3)]
        pieces.append(Piece([x, 0.08 + layer * SPACING, z], axis, draw.uniform(0, 180), size))
    return pieces, side * SPACING / 2 + 0.01


def pile_scene(pieces: Sequence[Piece], half: float) -> str:
    lines = [
        f"time.step = {STEP}",
        f"contact.friction = {MU}",
        "output.fps = 0",
        "[obstacles]",
        "floor.plane = {}",
    ]
    for k, (x, z) in enumerate(WALLS):
        lines.append(
            f"wall{k} = {{ plane.normal = [{x}, 0, {z}], translate = [{-x * half}, 0, {-z * half}] }}"
        )
    lines.append("[rigids]")
    for k, piece in enumerate(pieces):
        shape = f"sphere.radius = {piece.size[0]}" if len(piece.size) == 1 else f"box.size = {piece.size}"
        pose = f"translate = {piece.centre}, rotate = {{ axis = {piece.axis}, degrees = {piece.degrees} }}"
        lines.append(f"piece{k} = {{ {shape}, {pose}, density = 1000 }}")
    return "\n".join(lines)


def pile_model(pieces: Sequence[Piece], half: float, step: float) -> str:
    def words(values: Sequence[float]) -> str:
        return " ".join(map(str, values))

    geoms = ['<geom type="plane" size="0 0 1" zaxis="0 1 0"/>']
    geoms += [
        f'<geom type="plane" size="0 0 1" zaxis="{x} 0 {z}" pos="{-x * half} 0 {-z * half}"/>'
        for x, z in WALLS
    ]
    for piece in pieces:
        kind, size = (
            ("sphere", piece.size) if len(piece.size) == 1 else ("box", [side / 2 for side in piece.size])
        )
        geoms.append(
            f'<body pos="{words(piece.centre)}" axisangle="{words(piece.axis)} {piece.degrees}"><freejoint/>'
            f'<geom type="{kind}" size="{words(size)}"/></body>'
        )
    return (
        '<mujoco><size memory="2G"/>'
        f'<option timestep="{step}" gravity="0 -9.81 0" cone="elliptic" solver="CG"/>'
        f'<default><geom friction="{MU}" solref="{2 * step} 1"/></default>'
        f"<worldbody>{''.join(geoms)}</worldbody></mujoco>"
    )


def creep(
    pieces: Sequence[Piece], before: Sequence[Sequence[float]], after: Sequence[Sequence[float]]
) -> float:
    moves = sorted(
        math.dist(a, b) for piece, a, b in zip(pieces, before, after, strict=True) if len(piece.size) > 1
    )
    return moves[len(moves) // 2]


def run_mujoco(pieces: Sequence[Piece], half: float, step: float, settled: float) -> list[float]:
    """CPU seconds, the deepest overlap of the run and at its end in mm, and the creep in µm."""
    mujoco = importlib.import_module("mujoco")
    model = mujoco.MjModel.from_xml_string(pile_model(pieces, half, step))
    data = mujoco.MjData(model)
    seconds, depths, places = 0.0, [], []
    for duration in (settled, settled / 4):
        for _ in range(round(duration / step)):
            start = time.process_time()
            mujoco.mj_step(model, data)
            seconds += time.process_time() - start
            depths.append(-min(data.contact.dist, default=0))
        places.append(data.xpos[1:].tolist())
    return [seconds, 1e3 * max(depths), 1e3 * depths[-1], 1e6 * creep(pieces, places[0], places[1])]


def measure_piles(bench: Bench) -> None:
    settled = 0.2 if bench.short else SETTLED
    counts = (5, 20) if bench.short else (50, 500)
    rows: list[list[object]] = []
    times = {}
    for count in counts:
        pieces, half = make_pile(count)
        scene = bench.folder / "pile.toml"
        scene.write_text(pile_scene(pieces, half))
        for tolerance in (LOOSE, TIGHT) if count == counts[0] else (LOOSE,):
            settings = {"time.duration": 1.25 * settled, "contact.tolerance": tolerance}
            run = bench.run(scene, settings, must_converge=False)
            before, after = (
                [[run.history[f"piece{k}.{axis}"][row] for axis in "xyz"] for k in range(count)]
                for row in (round(settled / STEP), -1)
            )
            depths = [1e3 * run.summary["max_penetration"], 1e3 * run.history["penetration"][-1]]
            measured = [
                run.cpu,
                *depths,
                1e6 * creep(pieces, before, after),
                run.summary["unconverged_steps"],
            ]
            rows.append([count, f"Slipstick at {tolerance:g}", STEP, *measured])
            times[count, tolerance] = run.cpu
        for step in (STEP, STEP / 5) if importlib.util.find_spec("mujoco") else ():
            peer = f"MuJoCo {importlib.metadata.version('mujoco')}"
            rows.append([count, peer, step, *run_mujoco(pieces, half, step, settled), ""])
    measures = ["CPU (s)", "Deepest (mm)", "At the end (mm)", "Creep (µm)", "Unconverged"]
    bench.table(["Bodies", "Program", "Step (s)", *measures], rows)
    growth = times[counts[1], LOOSE] / times[counts[0], LOOSE]
    bench.headlines.append(Headline("The larger pile of rigid bodies", growth, "times the smaller one"))


def measure_rolling(bench: Bench) -> None:
    """The prescribed sphere follows the path that the rigid one took."""
    scene = HERE / "benchmarks" / "rolling.toml"
    settings = {"time.duration": 0.05} if bench.short else {}
    free = bench.fastest(scene, settings)
    history = free.history
    angles = itertools.accumulate(math.degrees(0.005 * spin) for spin in history["ball.wz"][1:])
    keyframes = ", ".join(
        f"{{ time = {t}, translate = [{x + 0.06}, {y - 0.03}, {z}], "
        f"rotate = {{ axis = [0, 0, 1], degrees = {angle} }} }}"
        for t, x, y, z, angle in zip(
            *(history[name][1:] for name in ("time", "ball.x", "ball.y", "ball.z")), angles, strict=True
        )
    )
    sphere = f"{{ sphere.radius = 0.03, translate = [-0.06, 0.03, 0], motion.keyframes = [{keyframes}] }}"
    driven = bench.fastest(scene, {**settings, "rigids": "{}", "obstacles.ball": sphere})
    bench.table(
        ["Ball", "Stepping (s)", "Iterations"],
        [
            [name, run.stepping, int(sum(run.history["iterations"]))]
            for name, run in (("rigid", free), ("prescribed", driven))
        ],
    )
    bench.headlines.append(
        Headline("A rigid ball on a soft slab", free.stepping / driven.stepping, "times a prescribed one")
    )
