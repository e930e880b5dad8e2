"""A scene as it runs."""

import math
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike, NDArray

from slipstick import _core
from slipstick._layout import Array, Layout, stacked, unstacked
from slipstick.errors import InputError, _warn
from slipstick.frame import Frame, _frame_of
from slipstick.problem import Problem, _problem_of
from slipstick.scene import Scene


@dataclass(frozen=True)
class StepResult:
    converged: bool
    """If not, the step was still taken, and its numbers are in doubt."""
    residual: float
    iterations: int


@dataclass(frozen=True)
class Contacts:
    """What pressed in the latest step, with a row for each contact."""

    body: NDArray[np.str_]
    other: NDArray[np.str_]
    """An obstacle or a body; the same one in self-contact."""
    position: Array
    normal: Array
    """From `other` towards `body`."""
    force: Array
    """On `body`, N."""
    slip_speed: Array
    sliding: NDArray[np.bool_]
    vertices: NDArray[np.int64] = field(default_factory=lambda: np.zeros((0, 1), np.int64))
    """The point on `body` is the sum of these vertices times `weights`. A short row ends in -1."""
    weights: Array = field(default_factory=lambda: np.zeros((0, 1)))
    other_vertices: NDArray[np.int64] = field(default_factory=lambda: np.zeros((0, 1), np.int64))
    """Likewise on `other`. An obstacle has none."""
    other_weights: Array = field(default_factory=lambda: np.zeros((0, 1)))

    def __len__(self) -> int:
        return len(self.body)


def _padded(points: Sequence[Sequence[tuple[int, float]]]) -> tuple[NDArray[np.int64], Array]:
    width = max([1, *map(len, points)])
    both = np.array([[*point, *[(-1, 0)] * (width - len(point))] for point in points]).reshape(-1, width, 2)
    return both[..., 0].astype(np.int64), both[..., 1].astype(np.float64)


class Simulation:
    """Arrays are copies, with a row for each vertex. With `record`, it keeps each step for `Backward`.

    Beyond `memory` MB it keeps only some, and `Backward` takes the others again. A cloth that is remeshed or
    tears may have other vertices after each step.
    """

    def __init__(self, scene: Scene, *, record: bool = False, memory: float = math.inf) -> None:
        if not memory > 0:
            raise InputError(f"{memory} is no amount of memory\n  Give MB above 0.")
        self._running = _core.RunningScene(scene._recipe())
        self._layout = Layout(self._running)
        # A step runs without the GIL, so other threads wait here.
        self._lock = threading.RLock()
        self._records = record
        if record:
            # A backward pass may hold as much again.
            self._running.record(memory * 2**20 / 2)
        self._forces: dict[str, Array] = {}
        self._targets: dict[str, Array] = {}
        self._follows_scene = np.ones((2, len(self._layout.rest), 1))
        _warn(self.warnings)

    def step(self) -> StepResult:
        """Takes one step, even past the duration. If it diverges, it raises and keeps the state before it."""
        with self._lock:
            converged, residual, iterations = self._running.step()
            if self._layout.adaptive:
                self._layout = Layout(self._running)
        if not converged:
            _warn(["a step did not converge. Simulation.warnings counts such steps"])
        return StepResult(converged, residual, iterations)

    @property
    def solver(self) -> str:
        """The contact method that finished the latest step. Empty before the first."""
        with self._lock:
            return self._running.solver()

    @property
    def time(self) -> float:
        return self.value("time")

    @property
    def is_finished(self) -> bool:
        """Whether it has reached the scene's duration."""
        with self._lock:
            return self._running.is_finished()

    @property
    def bodies(self) -> list[str]:
        return list(self._layout.bodies)

    @property
    def columns(self) -> list[str]:
        """Those of history.csv."""
        return self._running.columns()

    @property
    def warnings(self) -> list[str]:
        """Repairs, doubtful settings, and what makes the steps so far doubtful."""
        with self._lock:
            return self._running.warnings()

    def value(self, column: str) -> float:
        with self._lock:
            return self._running.value(column)

    def positions(self, body: str) -> Array:
        with self._lock:
            nodes = self._layout.body(body)
            positions: Array = self._layout.rest[nodes] + self._motion()[0, nodes]
        return positions

    def velocities(self, body: str) -> Array:
        with self._lock:
            return self._motion()[1, self._layout.body(body)].copy()

    def masses(self, body: str) -> Array:
        with self._lock:
            return self._layout.masses[self._layout.body(body)].copy()

    def elements(self, body: str) -> NDArray[np.int32]:
        """A row of vertices for each tetrahedron or triangle."""
        with self._lock:
            return self._running.elements(body).T

    def pin_vertices(self, pin: str) -> NDArray[np.int64]:
        """As numbered in the pin's body."""
        with self._lock:
            nodes = self._layout.pin(pin)
            return nodes - int(self._layout.body(self._layout.body_of(nodes[0])).start)

    def contacts(self) -> Contacts:
        with self._lock:
            pairs, numbers, points = self._running.contacts()
        body, other = np.array(pairs, dtype=np.str_).reshape(-1, 2).T
        vectors = numbers[0:3].T, numbers[3:6].T, numbers[6:9].T
        own, others = (_padded([point[side] for point in points]) for side in (0, 1))
        return Contacts(body, other, *vectors, numbers[9], numbers[10] > 0, *own, *others)

    def frame(self) -> Frame:
        """All bodies, with stress and the other fields of a frame."""
        with self._lock:
            return _frame_of(self._running.frame())

    def field(self, body: str, name: str) -> Array:
        """A field of the frame, with a row for each of the body's vertices or elements."""
        with self._lock:
            frame, nodes = self.frame(), self._layout.body(body)
        if name in frame.point_data:
            return frame.point_data[name][nodes]
        if name not in frame.cell_data:
            raise InputError(
                f"'{name}' is no field\n  There are: {', '.join(frame.point_data | frame.cell_data)}."
            )
        values: Array = frame.cell_data[name][frame.cell_data["body"] == self.bodies.index(body)]
        return values

    def problem(self) -> Problem:
        """The latest step, or its first substep, as matrices. It takes the time of that step again."""
        with self._lock:
            return _problem_of(self._running.problem())

    def set_forces(self, body: str, forces: ArrayLike) -> None:
        """A force on each vertex, N, beside the scene's loads. It stays until it is set again."""
        with self._lock:
            self._layout.require_fixed_mesh(body, "forces")
            self._forces[body] = self._layout.body_rows(body, forces, "forces")
            self._send_controls(self._targets)

    def set_pin_targets(self, pin: str, positions: ArrayLike) -> None:
        """Where the pin's vertices are at the end of the next step. They stay, and its `motion` ends."""
        with self._lock:
            self._layout.require_fixed_mesh(self._layout.body_of(self._layout.pin(pin)[0]), "targets")
            self._send_controls(self._targets | {pin: self._layout.pin_displacements(pin, positions)})

    def set_state(
        self, body: str, positions: ArrayLike | None = None, velocities: ArrayLike | None = None
    ) -> None:
        """Moves a body at once, without changing its rest shape. Pinned vertices go back to their pins."""
        with self._lock:
            nodes = self._layout.body(body)
            if self._records and self._running.steps() > 0:
                raise InputError(
                    "set_state: a recorded run cannot jump\n  Set its state before the first step."
                )
            motion = self._motion()
            if positions is not None:
                motion[0, nodes] = self._layout.body_positions(body, positions) - self._layout.rest[nodes]
            if velocities is not None:
                motion[1, nodes] = self._layout.body_rows(body, velocities, "velocities")
            motion[2:] = motion[:2]
            self._running.set_motion(unstacked(motion), True)
            self._follows_scene[[positions is not None, velocities is not None], nodes] = 0

    def _motion(self) -> Array:
        with self._lock:
            return stacked(self._running.motion())

    def _send_controls(self, targets: dict[str, Array]) -> None:
        """Sends the forces and these targets, which it keeps unless they are refused."""
        forces = np.zeros_like(self._layout.rest)
        for body, own in self._forces.items():
            forces[self._layout.body(body)] = own
        self._running.set_controls(forces.T, self._layout.by_number(targets))
        self._targets = targets
