"""A phase diagram on one core and on two."""

import time

from experiments.benchmarks.bench import Bench, watch
from experiments.study import PROGRAM


def measure(bench: Bench) -> None:
    rows = []
    side = 3 if bench.short else 21
    for count, cores in ((3, 2), (side, 1), (side, 2)):
        grid = ["--vary", f"angle=4:44:{count}", "--vary", f"mu=0.025:1.025:{count}"]
        start = time.perf_counter()
        _, memory = watch(
            [PROGRAM, "sweep", "incline", *grid, "--threads", cores, "-q", "-o", bench.folder / "sweep"]
        )
        rows.append([count**2, cores, time.perf_counter() - start, memory])
    bench.table(["Runs", "Cores", "Time (s)", "Memory (MB)"], rows)
