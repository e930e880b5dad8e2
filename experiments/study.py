"""What the experiments share: running the program, and drawing a figure with gnuplot."""

import argparse
import array
import csv
import json
import math
import os
import re
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
PROGRAM = os.environ.get("SLIPSTICK", str(HERE.parent / "slipstick"))
METHODS = ["newton", "geometric", "lcp", "staggered", "gauss-seidel", "admm", "pd"]
GRAVITY = 9.81

Settings = Mapping[str, object]
Curves = Mapping[str, Sequence[tuple[float, float]]]


def sliding_acceleration(degrees: float, mu: float) -> float:
    return GRAVITY * (math.sin(math.radians(degrees)) - mu * math.cos(math.radians(degrees)))


def read_history(folder: Path) -> dict[str, list[float]]:
    rows = read_table(folder / "history.csv")
    return {name: [float(row[name]) for row in rows] for name in rows[0]}


def read_table(path: Path) -> list[dict[str, str]]:
    with path.open() as file:
        return list(csv.DictReader(file))


def read_field(frame: Path, name: str, type_code: str = "d") -> list[float]:
    """One array of a frame. Its first eight bytes give its length."""
    head, _, data = frame.read_bytes().partition(b'<AppendedData encoding="raw">')
    offset = re.findall(f'Name="{name}"[^>]* offset="([0-9]+)"', head.decode())[0]
    start = data.index(b"_") + 1 + int(offset) + 8
    return list(
        array.array(type_code, data[start : start + int.from_bytes(data[start - 8 : start], "little")])
    )


def make_mesh(geometry: str, path: Path, **numbers: float) -> str:
    """Has Gmsh fill one of the experiments' geometries with ten-node elements. Gives the value of `mesh`."""
    words = [word for name, value in numbers.items() for word in ("-setnumber", name, str(value))]
    subprocess.run(
        ["gmsh", "-3", "-order", "2", "-format", "msh2", "-v", "1", *words, HERE / geometry, "-o", path],
        check=True,
    )
    return json.dumps(str(path.resolve()))


def observed_order(values: Sequence[float]) -> float:
    """From the last three of a series in which each resolution is twice the one before."""
    return math.log2(abs((values[-3] - values[-2]) / (values[-2] - values[-1])))


def late_rate(history: Mapping[str, Sequence[float]], column: str) -> float:
    """The mean rate of change over the second half of a run."""
    middle = len(history["time"]) // 2
    return (history[column][-1] - history[column][middle]) / (history["time"][-1] - history["time"][middle])


def format_table(header: Sequence[str], rows: Iterable[Sequence[object]], digits: int = 4) -> str:
    def text(cell: object) -> str:
        if not isinstance(cell, float):
            return str(cell)
        return f"{cell:,.0f}" if 10**digits <= abs(cell) < 1e6 else f"{cell:.{digits}g}"

    lines = [header, ["---"] * len(header), *rows]
    if any(len(line) != len(header) for line in lines):
        raise ValueError(f"a row does not match the columns {header}")
    return "\n".join("| " + " | ".join(map(text, line)) + " |" for line in lines)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(format_table(header, rows))


class Study:
    """One experiment's command line, runs and figure."""

    def __init__(
        self,
        name: str,
        description: str | None,
        scene: str = "block.toml",
        counts: Mapping[str, str] | None = None,
    ) -> None:
        """`counts` are further options with their help. Each takes a whole number, which is 0 by default."""
        parser = argparse.ArgumentParser(description=description)
        parser.add_argument("--short", action="store_true", help="a coarse mesh and fewer runs")
        parser.add_argument("-o", "--output", type=Path, default=Path("results", name))
        parser.add_argument("--plot-format", choices=["png", "svg", "pdf"], default="png")
        for option, text in (counts or {}).items():
            parser.add_argument(f"--{option}", type=int, default=0, metavar="N", help=text)
        arguments = parser.parse_args()
        self.counts: dict[str, int] = {option: getattr(arguments, option) for option in counts or {}}
        self._format: str = arguments.plot_format
        self.short: bool = arguments.short
        self.folder: Path = arguments.output
        self.folder.mkdir(parents=True, exist_ok=True)
        self._scene = str(HERE / scene) if scene.endswith(".toml") else scene
        self._defaults = {"cells": 2} if self.short and scene == "block.toml" else {}
        self._panels: list[str] = []
        self._names: list[str] = []

    def call(self, command: str, name: str, settings: Settings, *options: str) -> Any:
        """Runs a command into the subfolder `name`, and returns its JSON."""
        words = [
            PROGRAM,
            command,
            self._scene,
            "-o",
            str(self.folder / name),
            "--json",
        ]
        for key, value in {**self._defaults, **settings}.items():
            words += ["--set", f"{key}={value}"]
        done = subprocess.run([*words, *options], capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise SystemExit(done.stderr)
        return json.loads(done.stdout)

    def run(self, name: str, settings: Settings) -> dict[str, list[float]]:
        self.call("run", name, settings)
        return read_history(self.folder / name)

    def fit(self, record: Mapping[float, float], column: str, bounds: Sequence[str]) -> Any:
        """Fits the parameters that have bounds, each as NAME=LOW:HIGH, to one column's values by time."""
        path = (self.folder / "measured.csv").resolve()
        path.write_text(f"time,{column}\n" + "".join(f"{time},{value}\n" for time, value in record.items()))
        names = ",".join(bound.partition("=")[0] for bound in bounds)
        options = [word for bound in bounds for word in ("--bounds", bound)]
        return self.call("fit", "fit", {"loss.trajectory": json.dumps(str(path))}, "--wrt", names, *options)

    def add_panel(
        self,
        set_up: str,
        curves: Curves,
        marks: bool = False,
        closed_forms: Sequence[str] = (),
        dots: bool = False,
        samples: Curves | None = None,
    ) -> None:
        """`set_up` is gnuplot commands, `closed_forms` are plot clauses, and `samples` get no line.

        A name keeps its look.
        """
        curves = {**curves, **(samples or {})}
        self._names += [name for name in curves if name not in self._names]
        clauses = [f"{form} with lines linecolor '#bbbbbb' linewidth 6" for form in closed_forms]
        data = ""
        for name, points in curves.items():
            k = self._names.index(name) + 1
            look = f"linespoints linetype {k}" if marks else f"lines linetype {k} dashtype {k}"
            if dots:
                look = f"points linetype {k} pointtype 7 pointsize 0.6"
            if samples and name in samples:
                look = f"points linetype {k}"
            clauses.append(f"'-' with {look} linewidth 2 title '{name}'")
            data += "".join(f"{x:.9g} {y:.9g}\n" for x, y in points) + "e\n"
        self._panels.append(f"{set_up}\nplot {', '.join(clauses)}\n{data}")

    def add_picture(self, panel: str) -> None:
        self._panels.append(panel)

    def draw(self, columns: int, size: tuple[int, int] = (500, 400)) -> None:
        """`size` is a panel's, in pixels."""
        rows = math.ceil(len(self._panels) / columns)
        colours = ["0072b2", "d55e00", "009e73", "cc79a7", "e69f00", "56b4e9", "000000"]
        width, height = max(size[0] * columns, 640), size[1] * rows
        terminals = {
            "png": f"pngcairo size {width},{height} font 'sans,11'",
            "svg": f"svg size {width},{height} font 'sans,14' background 'white'",
            "pdf": f"pdfcairo size {width / 144},{height / 144} font 'sans,11' fontscale 0.5 pointscale 0.5",
        }
        figure = self.folder / f"figure.{self._format}"
        script = [
            f"set terminal {terminals[self._format]}",
            f"set output '{figure.name}'",
            *(
                f"set linetype {k} linecolor '#{colour}' pointtype {2 * k}"
                for k, colour in enumerate(colours, 1)
            ),
            f"set multiplot layout {rows},{columns}; set grid linecolor '#cccccc'",
            *self._panels,
        ]
        (self.folder / "figure.gp").write_text("\n".join(script))
        subprocess.run(["gnuplot", "figure.gp"], cwd=self.folder, check=True)
        print(f"\nThe figure is {figure}")
