"""The punch in CalculiX, on the same ten-node meshes and with the same load steps."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from experiments.benchmarks.calculix import rows
from experiments.study import make_mesh

Point = Sequence[float]
FACES = {"S1": (0, 1, 2), "S2": (0, 3, 1), "S3": (1, 3, 2), "S4": (2, 3, 0)}

# Its penalty, MPa/mm. The punch then sinks by 0.1% of its travel.
PENALTY = 1e6


def make_meshes(folder: Path, size: float) -> dict[str, object]:
    """The scene's settings for them."""
    return {
        f"solids.{name}.mesh": make_mesh("punch/part.geo", folder / f"{name}.msh", part=part, size=size)
        for part, name in enumerate(["punch", "base"], 1)
    }


class Part:
    """A file of Gmsh's format 2, with its nodes and elements numbered from `first`."""

    def __init__(self, path: Path, first: int) -> None:
        def section(name: str) -> list[list[str]]:
            text = path.read_text().split(f"${name}\n")[1].split("$End")[0]
            return [line.split() for line in text.splitlines()[1:]]

        self.points = {first + int(row[0]): [float(word) for word in row[1:]] for row in section("Nodes")}
        # The two formats swap the last two nodes.
        self.tets = {
            first + int(row[0]): [first + int(word) for word in [*row[-10:-2], row[-1], row[-2]]]
            for row in section("Elements")
        }

    def nodes(self, holds: Callable[[Point], bool]) -> list[int]:
        return [node for node, point in self.points.items() if holds(point)]

    def faces(self, holds: Callable[[Point], bool]) -> list[tuple[int, str]]:
        """Its outer faces whose corners all meet the condition."""
        sides: dict[frozenset[int], tuple[int, str]] = {}
        for number, tet in self.tets.items():
            for name, face in FACES.items():
                corners = frozenset(tet[k] for k in face)
                if sides.pop(corners, None) is None:
                    sides[corners] = (number, name)
        return [
            side
            for corners, side in sides.items()
            if all(holds(self.points[node]) for node in corners)
            and not any(all(self.points[node][axis] < 1e-6 for node in corners) for axis in (0, 2))
        ]

    def cards(self, name: str, young: float) -> str:
        points = ([node, *(f"{part:.9e}" for part in point)] for node, point in self.points.items())
        return (
            f"*NODE\n{rows(points)}*ELEMENT, TYPE=C3D10, ELSET={name}\n"
            f"{rows([number, *tet] for number, tet in self.tets.items())}"
            f"*MATERIAL, NAME={name}\n*ELASTIC\n{young}, 0.3\n*SOLID SECTION, ELSET={name}, MATERIAL={name}\n"
        )


def write_deck(folder: Path, mu: float) -> tuple[Path, dict[int, float]]:
    """In mm and MPa. Also gives the radius of each node on the top of the base, in the plane z = 0."""
    punch = Part(folder / "punch.msh", 0)
    base = Part(folder / "base.msh", len(punch.points))

    def node_set(name: str, holds: Callable[[Point], bool]) -> str:
        return f"*NSET, NSET={name}\n{rows([node] for node in punch.nodes(holds) + base.nodes(holds))}"

    top = punch.faces(lambda p: p[1] > 100 - 1e-6)
    deck = folder / "punch.inp"
    deck.write_text(
        f"{punch.cards('STEEL', 210e3)}{base.cards('ALUMINIUM', 70e3)}"
        f"{node_set('GROUND', lambda p: p[1] < -200 + 1e-6)}"
        f"{node_set('X', lambda p: p[0] < 1e-6)}{node_set('Z', lambda p: p[2] < 1e-6)}"
        f"*SURFACE, NAME=PUNCH\n{rows(punch.faces(lambda p: p[1] < 10 - 1e-6))}"
        f"*SURFACE, NAME=BASE\n{rows(base.faces(lambda p: p[1] > -1e-6 and p[0] ** 2 + p[2] ** 2 < 75**2))}"
        "*CONTACT PAIR, INTERACTION=PAIR, TYPE=SURFACE TO SURFACE\nBASE, PUNCH\n"
        f"*SURFACE INTERACTION, NAME=PAIR\n*SURFACE BEHAVIOR, PRESSURE-OVERCLOSURE=LINEAR\n{PENALTY:g}\n"
        + (f"*FRICTION\n{mu}, {PENALTY / 3:g}\n" if mu > 0 else "")
        + "*STEP, INC=1000\n*STATIC\n0.25, 1, 1e-5, 0.25\n*BOUNDARY\nGROUND, 1, 3\nX, 1, 1\nZ, 3, 3\n"
        f"*DLOAD\n{rows((number, name.replace('S', 'P'), 100) for number, name in top)}"
        "*NODE FILE, FREQUENCY=1000\nU\n*CONTACT FILE, FREQUENCY=1000\nCSTR\n*END STEP\n"
    )
    return deck, {node: base.points[node][0] for node in base.nodes(lambda p: p[1] > -1e-6 and p[2] < 1e-6)}


def read_profile(
    deck: Path, radii: Mapping[int, float], block: str, column: int
) -> list[tuple[float, float]]:
    """A result of the last increment against the radius."""
    text = deck.with_suffix(".frd").read_text().rsplit(f" -4  {block}", 1)[1].split("\n -3")[0]
    values = {
        int(line[3:13]): line[13 + 12 * column :][:12] for line in text.splitlines() if line[:3] == " -1"
    }
    return sorted((radius, float(values.get(node, 0))) for node, radius in radii.items())
