"""The meshes that Slipstick and its peers share."""

import json
import math
import subprocess
from collections import Counter
from itertools import combinations, product
from pathlib import Path

from experiments.study import HERE, PROGRAM, Settings

LUMP = HERE / "benchmarks/lump.toml"


def lump_surface(divisions: int) -> str:
    """An OBJ file of a ball of radius 0.1 m with bumps of up to 15%, from an octahedron."""
    numbers: dict[tuple[int, int, int], int] = {}
    faces = []
    for x, y, z in product((-1, 1), repeat=3):
        for i, j in (cell for cell in product(range(divisions), repeat=2) if sum(cell) < divisions):
            upright, inverted = [(i, j), (i + 1, j), (i, j + 1)], [(i + 1, j), (i + 1, j + 1), (i, j + 1)]
            for corners in [upright, inverted] if i + j + 1 < divisions else [upright]:
                keys = [(x * a, y * b, z * (divisions - a - b)) for a, b in corners]
                faces.append([numbers.setdefault(key, len(numbers) + 1) for key in keys][:: x * y * z])
    lines = []
    for key in numbers:
        # The sines even out the sizes of the triangles.
        way = [math.sin(math.pi / 2 * part / divisions) for part in key]
        u, v, w = (part / math.hypot(*way) for part in way)
        radius = 0.1 + 0.01 * math.sin(3 * u + 1) * math.cos(4 * v) + 0.005 * math.sin(5 * w + 2 * u)
        lines.append(f"v {radius * u!r} {radius * v!r} {radius * w!r}")
    return "\n".join([*lines, *(f"f {a} {b} {c}" for a, b, c in faces), ""])


def lump_settings(folder: Path, divisions: int = 10, size: float = 0.024) -> Settings:
    """Makes the mesh, by default of a little over 10,000 tetrahedra."""
    surface, mesh = folder / f"lump-{divisions}.obj", folder / f"lump-{divisions}.msh"
    surface.write_text(lump_surface(divisions))
    subprocess.run(
        [
            PROGRAM,
            "mesh",
            surface,
            "--tetrahedralize",
            "--keep-surface",
            "--size",
            str(size),
            "-o",
            mesh,
            "-q",
        ],
        check=True,
    )
    return {"solids.lump.mesh": json.dumps(str(mesh.resolve()))}


def read_frame(frame: Path, scratch: Path) -> tuple[list[str], list[str]]:
    """The coordinates of a frame's vertices, and the corners of its tetrahedra counted from 0."""
    nodes = scratch / "frame.node"
    subprocess.run([PROGRAM, "mesh", frame, "-o", nodes], check=True, capture_output=True)

    def rows(path: Path) -> list[list[str]]:
        return [line.split() for line in path.read_text().splitlines() if line[:1] != "#"][1:]

    vertices = rows(nodes)
    first = int(vertices[0][0])
    corners = [str(int(word) - first) for row in rows(nodes.with_suffix(".ele")) for word in row[1:5]]
    return [word for row in vertices for word in row[1:4]], corners


def surface_of(corners: list[str]) -> list[str]:
    """The vertices of the faces that only one tetrahedron has."""
    faces = Counter(
        face for k in range(0, len(corners), 4) for face in combinations(sorted(corners[k : k + 4]), 3)
    )
    return sorted({vertex for face, count in faces.items() if count == 1 for vertex in face}, key=int)
