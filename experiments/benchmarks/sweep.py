"""Times a 21 x 21 phase diagram on one core and on two, and compares its memory with a 3 x 3 one's."""

import os
import subprocess
import tempfile
import time

from experiments.study import PROGRAM, print_table


def measure(count: int, cores: int) -> tuple[float, float]:
    """Wall seconds, and the greatest resident memory of the leading process in MB."""
    with tempfile.TemporaryDirectory() as folder:
        grid = ["--vary", f"angle=4:44:{count}", "--vary", f"mu=0.025:1.025:{count}"]
        start = time.perf_counter()
        process = subprocess.Popen(
            [PROGRAM, "sweep", "incline", *grid, "--threads", str(cores), "-q", "-o", folder]
        )
        _, status, usage = os.wait4(process.pid, 0)
        if status != 0:
            raise SystemExit("the sweep failed")
        return time.perf_counter() - start, usage.ru_maxrss / 1024


subprocess.run([PROGRAM, "--version"], check=True)
# They take turns, so that a slow spell of the machine hits them alike. The fastest of each counts.
rounds = [(measure(3, 2), measure(21, 1), measure(21, 2)) for _ in range(4)]
small, one, two = map(min, zip(*rounds, strict=True))
print_table(["Runs", "Cores", "Seconds", "Memory (MB)"], [[9, 2, *small], [441, 1, *one], [441, 2, *two]])
print(f"\nTwo cores are {one[0] / two[0]:.2f} times as fast as one")
