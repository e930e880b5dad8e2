"""Times Slipstick and SOFA on the same sliding block, on one thread each."""

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path

from experiments.study import HERE, PROGRAM, sliding_acceleration

COULOMB = sliding_acceleration(25, 0.3)

Timing = tuple[float, float]  # CPU seconds, and the acceleration in m/s^2


def build_sofa_block(sofa: Path, folder: Path) -> Path:
    program = folder / "sofa_block"
    # In reverse order, Sofa.Simulation.Core's config.h comes before Sofa.Simulation's.
    modules = sorted(sofa.glob("include/Sofa.*"), reverse=True)
    includes = [sofa / "include", sofa / "include/eigen3", *modules]
    libraries = ["SimpleApi", "Simulation.Graph", "Simulation.Core", "Core", "Helper"]
    command = ["g++", "-std=c++20", "-O2", "-w", str(HERE / "benchmarks/sofa_block.cpp"), "-o", str(program)]
    command += [f"-I{path}" for path in includes] + [f"-L{sofa}/lib", f"-Wl,-rpath,{sofa}/lib"]
    subprocess.run(command + [f"-lSofa.{name}" for name in libraries], check=True)
    return program


def time_sofa(program: Path, sofa: Path, cells: int) -> Timing:
    environment = os.environ | {"SOFA_ROOT": str(sofa), "OMP_NUM_THREADS": "1"}
    printed = subprocess.check_output([program, str(cells), sofa / "lib"], env=environment, text=True)
    seconds, acceleration = printed.splitlines()[-1].split()
    return float(seconds), float(acceleration)


def time_slipstick(folder: Path, cells: int) -> Timing:
    options = ["--set", f"cells={cells}", "--threads", "1", "--json", "-o", str(folder)]
    options += ["--set", "solids.block.material.model=corotated"]
    options += ["--set", "measures.acceleration={ column = 'block.vx', reduce = 'slope', from = 0.5 }"]
    summary = json.loads(subprocess.check_output([PROGRAM, "run", HERE / "block.toml", *options]))
    return summary["seconds"]["cpu"], summary["measures"]["acceleration"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sofa", type=Path, help="a conda environment with sofa-devel 25.12")
    parser.add_argument("--cells", type=int, nargs="+", default=[4, 8], help="across the block")
    parser.add_argument("--repeats", type=int, default=3, help="the fastest counts")
    arguments = parser.parse_args()
    sofa = arguments.sofa.resolve()

    print("| Nodes | Slipstick (CPU s) | SOFA (CPU s) | Ratio | Slipstick's error | SOFA's error |")
    print("|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        program = build_sofa_block(sofa, Path(scratch))
        for cells in arguments.cells:
            ours = min(time_slipstick(Path(scratch), cells) for _ in range(arguments.repeats))
            theirs = min(time_sofa(program, sofa, cells) for _ in range(arguments.repeats))
            nodes = (cells + 1) ** 2 * (2 * cells + 1)
            errors = " | ".join(
                f"{abs(acceleration / COULOMB - 1):.0e}" for _, acceleration in (ours, theirs)
            )
            print(f"| {nodes:,} | {ours[0]:.3g} | {theirs[0]:.3g} | {theirs[0] / ours[0]:.0f} | {errors} |")


if __name__ == "__main__":
    main()
