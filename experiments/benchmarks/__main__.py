"""Runs Slipstick beside its peers, and writes the tables and the figure. A peer that is absent is skipped."""

import argparse
import subprocess
from collections.abc import Callable
from pathlib import Path

from experiments.benchmarks import adaptive, adjoint, flex, parts, realtime, siconos, sizes, sofa, sweep
from experiments.benchmarks.bench import AbsentError, Bench, Target
from experiments.study import PROGRAM

SECTIONS: dict[str, tuple[str, Callable[[Bench], None]]] = {
    "sofa": ("Solids, beside SOFA", sofa.measure),
    "mujoco": ("Cloth on a sphere, beside MuJoCo", flex.measure),
    "siconos": ("FCLIB problems, beside Siconos", siconos.measure),
    "forces": ("Element forces", parts.measure_forces),
    "limit": ("A step and its limit", parts.measure_limit),
    "frames": ("Frames", parts.measure_frames),
    "solids": ("Larger solids", sizes.measure_solids),
    "landing": ("Larger soft solids", sizes.measure_landing),
    "cloth": ("Finer cloth", sizes.measure_cloth),
    "million": ("A million tetrahedra", sizes.measure_million),
    "adaptive": ("Adaptive cloth", adaptive.measure),
    "realtime": ("Real-time cloth, in frames a second", realtime.measure),
    "stretch": ("The stretch of a hanging sheet at 50 iterations", realtime.measure_stretch),
    "adjoint": ("Gradients", adjoint.measure),
    "sweep": ("A sweep", sweep.measure),
}


def draw(targets: list[Target], folder: Path) -> None:
    rows = "".join(
        f'{target.margin:.4g} "{target.work}" {0x0072B2 if target.margin >= 1 else 0xD55E00}\n'
        for target in targets
    )
    script = f"""$targets << END
{rows}END
set terminal pngcairo noenhanced size 860,{110 + 26 * len(targets)} font 'sans,11'
set output 'figure.png'
set logscale x 2; set xrange [0.0625:16]; set yrange [{len(targets) - 0.4}:-0.6]
set grid xtics linecolor '#cccccc'; set ytics scale 0; unset key
set xlabel 'Times better than the goal'
set arrow from 1, graph 0 to 1, graph 1 nohead front
plot $targets using 1:0:(1):1:($0 - 0.35):($0 + 0.35):3:ytic(2) \\
  with boxxyerror fill solid linecolor rgb variable
"""
    (folder / "figure.gp").write_text(script)
    subprocess.run(["gnuplot", "figure.gp"], cwd=folder, check=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m experiments.benchmarks", description=__doc__)
    parser.add_argument("--sofa", type=Path, help="a conda environment with sofa-devel 25.12")
    parser.add_argument("--sofa-tolerance", type=float, default=1e-9, help="of its contact solver")
    parser.add_argument("--fclib", type=Path, nargs="+", default=[], help="problems for Siconos")
    parser.add_argument(
        "--only", nargs="+", choices=SECTIONS, default=list(SECTIONS), help="these sections alone"
    )
    parser.add_argument("--short", action="store_true", help="small meshes, to check that it runs")
    parser.add_argument("-o", "--output", type=Path, default=Path("results/benchmarks"))
    given = parser.parse_args()
    given.output.mkdir(parents=True, exist_ok=True)
    bench = Bench(
        given.output.resolve(),
        given.short,
        given.sofa and given.sofa.resolve(),
        given.sofa_tolerance,
        given.fclib,
    )
    subprocess.run([PROGRAM, "--version"], check=True, stdout=subprocess.DEVNULL)

    for name in given.only:
        title, measure = SECTIONS[name]
        bench.note(f"## {title}")
        try:
            measure(bench)
        except AbsentError as absent:
            bench.note(f"Skipped: {absent}.")
        (bench.folder / "tables.md").write_text(bench.report)
    if not bench.targets:
        return
    bench.note("## Goals" + (", which are not meant for these small meshes" if bench.short else ""))
    rows = [
        [
            goal.work,
            f"{goal.reached:.3g} {goal.unit}",
            f"{'at most ' * goal.is_limit}{goal.wanted:g}",
            "yes" if goal.margin >= 1 else "no",
        ]
        for goal in bench.targets
    ]
    bench.table(["Work", "Reached", "Goal", "Met"], rows)
    (bench.folder / "tables.md").write_text(bench.report)
    draw(bench.targets, bench.folder)
    print(f"The tables and the figure are in {given.output}")


main()
