"""What the benchmarks share: running a program under a clock, and collecting tables and headline figures."""

import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from experiments.study import HERE, PROGRAM, Settings, format_table, read_history

BUILD = HERE.parent / "build"
BLOCK = HERE / "block.toml"
COROTATED = {"solids.block.material.model": "corotated"}


class AbsentError(Exception):
    """A peer or its input is missing. The text says how to get it."""


def watch(
    command: Sequence[object], given: str = "", environment: Mapping[str, str] | None = None
) -> tuple[str, float]:
    """What a program prints, and its peak memory in MB."""
    # Through GNU time, since a child of this process would start with its peak.
    with tempfile.NamedTemporaryFile("r") as peak:
        words = ["time", "-f", "%M", "-o", peak.name, *map(str, command)]
        variables = {**os.environ, **(environment or {})}
        done = subprocess.run(
            words, input=given, stdout=subprocess.PIPE, env=variables, text=True, check=False
        )
        if done.returncode != 0:
            raise SystemExit(f"{' '.join(words[5:])} failed\n{done.stdout}")
        return done.stdout, int(peak.read()) / 1024


def numbers_from(command: Sequence[object], settings: Settings) -> list[float]:
    """What one of the timing programs prints for a scene with these settings."""
    # As in the program, freed memory stays with the process.
    heap = {"MALLOC_MMAP_THRESHOLD_": str(32 << 20), "MALLOC_TRIM_THRESHOLD_": str(256 << 20)}
    printed, _ = watch([*command, *(f"{key}={value}" for key, value in settings.items())], "", heap)
    return [float(word) for word in printed.split()]


def build(target: str) -> Path:
    subprocess.run(["cmake", BUILD], check=True, stdout=subprocess.DEVNULL)
    if subprocess.run(
        ["cmake", "--build", BUILD, "--target", target], capture_output=True, check=False
    ).returncode:
        raise AbsentError(f"the CMake target {target} did not build")
    return BUILD / "bin" / target


@dataclass
class Run:
    """One of Slipstick's."""

    summary: dict[str, Any]
    history: dict[str, list[float]]
    memory: float

    def seconds(self, *phases: str) -> float:
        return float(sum(self.summary["seconds"][phase] for phase in phases))

    @property
    def cpu(self) -> float:
        return self.seconds("cpu")

    @property
    def stepping(self) -> float:
        return self.seconds("solve", "factorisation", "detection", "remeshing")

    @property
    def steps(self) -> int:
        return len(self.history["time"]) - 1

    @property
    def elements(self) -> int:
        return sum(body["elements"] for body in self.summary["bodies"].values())


@dataclass
class Headline:
    """A row of the summary that ends the report."""

    work: str
    value: float
    unit: str


@dataclass
class Bench:
    folder: Path
    short: bool
    sofa: Path | None
    sofa_tolerance: float
    problems: list[Path]
    baseline: Path | None
    scenes: list[Path]
    report: str = ""
    headlines: list[Headline] = field(default_factory=list)

    def run(
        self,
        scene: Path | str,
        settings: Settings,
        *options: str,
        threads: int = 1,
        name: str = "run",
        program: Path | str = PROGRAM,
        must_converge: bool = True,
    ) -> Run:
        words = [word for key, value in settings.items() for word in ("--set", f"{key}={value}")]
        folder = self.folder / name
        if "--resume" not in options:
            shutil.rmtree(folder, ignore_errors=True)
        printed, memory = watch(
            [program, "run", scene, "--threads", threads, "--json", "-o", folder, *words, *options]
        )
        summary = json.loads(printed)
        if summary["unconverged_steps"] > 0 and must_converge and program == PROGRAM:
            raise SystemExit(
                f"{summary['unconverged_steps']} steps of {scene} did not converge, so its time means nothing"
            )
        return Run(summary, read_history(folder), memory)

    def fastest(
        self, scene: Path | str, settings: Settings, threads: int = 1, program: Path | str = PROGRAM
    ) -> Run:
        """Repeats a run for about three seconds, three times at most."""
        runs = [self.run(scene, settings, threads=threads, program=program)]
        while not self.short and len(runs) < 3 and sum(run.seconds("wall") for run in runs) < 3:
            runs.append(self.run(scene, settings, threads=threads, program=program))
        return min(runs, key=lambda run: run.stepping)

    def note(self, text: str) -> None:
        print(text + "\n", flush=True)
        self.report += text + "\n\n"

    def table(self, header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
        self.note(format_table(header, rows, 3))
