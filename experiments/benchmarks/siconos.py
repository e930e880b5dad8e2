"""Times Slipstick's newton and Siconos's two main solvers on FCLIB problems, on one thread each."""

import argparse
import json
import subprocess
from pathlib import Path

from experiments.study import HERE, PROGRAM, print_table

BUILD = HERE.parent / "build"
TOLERANCE = 1e-8

Timing = tuple[float, float]  # CPU seconds, and the natural-map residual over the norm of q


def time_slipstick(problem: Path) -> Timing:
    command = [PROGRAM, "solve", str(problem), "--tolerance", str(TOLERANCE), "--threads", "1", "--json"]
    answer = json.loads(subprocess.check_output(command, stderr=subprocess.DEVNULL))
    return answer["seconds"]["cpu"], answer["natural_map_error"]


def time_siconos(problem: Path, solver: str) -> Timing:
    """Siconos may stop on a looser measure of its own. It then gets tighter tolerances while they help."""
    tries: list[Timing] = []
    for tolerance in (TOLERANCE / 10**k for k in range(6)):
        printed = subprocess.check_output(
            [BUILD / "bin/siconos_solve", problem, solver, str(tolerance)],
            text=True,
            stderr=subprocess.DEVNULL,
        )
        seconds, error = map(float, printed.splitlines()[-1].split())
        if tries and not error < tries[-1][1]:
            break
        tries.append((seconds, error))
        if error <= TOLERANCE:
            break
    return tries[-1]


def describe(timing: Timing) -> str:
    return f"{1e3 * timing[0]:.2f}" + ("" if timing[1] <= TOLERANCE else f" (missed: {timing[1]:.0e})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("problems", type=Path, nargs="+", help="FCLIB files")
    problems = parser.parse_args().problems
    subprocess.run([PROGRAM, "--version"], check=True)
    subprocess.run(["cmake", BUILD], check=True, stdout=subprocess.DEVNULL)
    if subprocess.run(
        ["cmake", "--build", BUILD, "--target", "siconos_solve"], stdout=subprocess.DEVNULL, check=False
    ).returncode:
        raise SystemExit("The Siconos driver did not build. Install libsiconos-numerics-dev.")

    rows = []
    our_total = their_total = 0.0
    for problem in problems:
        ours = min(time_slipstick(problem) for _ in range(3))
        theirs = [
            min(time_siconos(problem, solver) for _ in range(3)) for solver in ("gauss-seidel", "newton")
        ]
        our_total += ours[0]
        their_total += min((seconds for seconds, error in theirs if error <= TOLERANCE), default=0)
        rows.append([problem.name.split(".")[0], *map(describe, [ours, *theirs])])
    print_table(["Problem", "Slipstick (ms)", "Siconos Gauss-Seidel (ms)", "Siconos Newton (ms)"], rows)
    print(f"\nSlipstick on all the problems: {1e3 * our_total:.1f} ms")
    print(f"Siconos on those that it solves, by its faster solver on each: {1e3 * their_total:.1f} ms")


if __name__ == "__main__":
    main()
