"""Where bodies and pins lie among a scene's nodes, and the checks that arrays pass on their way in."""

from collections.abc import Mapping, Sequence
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from slipstick import _core
from slipstick.errors import InputError

Array = NDArray[np.float64]
Place = TypeVar("Place")


def names_of(wrt: str | Sequence[str]) -> list[str]:
    return [wrt] if isinstance(wrt, str) else list(wrt)


def rows(values: ArrayLike, count: int, what: str, *, may_repeat: bool = True) -> Array:
    """A finite copy with a row for each of `count` vertices. If it `may_repeat`, one row stands for all."""
    given = np.array(values, dtype=np.float64)
    if given.shape != (count, 3) and not (given.shape == (3,) and (may_repeat or count == 1)):
        raise InputError(f"{what} have the shape {given.shape}\n  Give ({count}, 3): a row for each vertex.")
    if not np.isfinite(given).all():
        raise InputError(f"{what} are not finite\n  Check what computed them.")
    return np.broadcast_to(given, (count, 3)).copy()


def stacked(motion: Sequence[Array]) -> Array:
    """Displacements and velocities, now and a step earlier, in the shape (4, nodes, 3)."""
    return np.stack([part.T for part in motion])


def unstacked(motion: Array) -> list[Array]:
    return [part.T for part in np.ascontiguousarray(motion)]


def _find(name: str, places: Mapping[str, Place], kind: str) -> Place:
    if name not in places:
        raise InputError(f"'{name}' is no {kind}\n  The scene has: {', '.join(places) or 'none'}.")
    return places[name]


class Layout:
    def __init__(self, live: _core.RunningScene) -> None:
        bodies, pins, rest, self.masses = live.layout()
        self.rest = rest.T
        self.bodies = {name: slice(first, first + count) for name, first, count, _ in bodies}
        self.adaptive = {name for name, _, _, changes in bodies if changes}
        self.pins = {name: np.array(nodes) for name, nodes in pins}

    def body(self, name: str) -> slice:
        return _find(name, self.bodies, "body")

    def pin(self, name: str) -> NDArray[np.int64]:
        return _find(name, self.pins, "pin")

    def body_of(self, node: int) -> str:
        return next(name for name, nodes in self.bodies.items() if nodes.start <= node < nodes.stop)

    def require_fixed_mesh(self, body: str, what: str) -> None:
        if body in self.adaptive:
            raise InputError(
                f"'{body}' cannot take {what} by vertex, since its mesh changes\n"
                "  Use the scene's loads and the pins' motions."
            )

    def body_rows(self, name: str, values: ArrayLike, what: str) -> Array:
        return rows(values, len(self.rest[self.body(name)]), f"the {what} of '{name}'")

    def body_positions(self, name: str, values: ArrayLike) -> Array:
        return rows(values, len(self.rest[self.body(name)]), f"the positions of '{name}'", may_repeat=False)

    def pin_displacements(self, name: str, positions: ArrayLike) -> Array:
        nodes = self.pin(name)
        return rows(positions, len(nodes), f"the targets of '{name}'", may_repeat=False) - self.rest[nodes]

    def by_number(self, by_pin: Mapping[str, Array]) -> dict[int, Array]:
        return {number: by_pin[name].T for number, name in enumerate(self.pins) if name in by_pin}

    def by_name(self, by_number: Mapping[int, Array]) -> dict[str, Array]:
        return {name: by_number[number].T for number, name in enumerate(self.pins) if number in by_number}
