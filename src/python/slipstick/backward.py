"""The gradient of any loss over a recorded run."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from slipstick import _core
from slipstick._layout import Array, names_of, stacked, unstacked
from slipstick.errors import InputError, _warn
from slipstick.simulation import Simulation


@dataclass(frozen=True)
class ControlGradient:
    """The loss's derivatives by the controls as they were in one step."""

    forces: dict[str, Array]
    """By body."""
    pin_targets: dict[str, Array]
    """By pin, for those that had targets."""


class Backward:
    """Walks from a simulation's present state back to its start. `wrt` names parameters or dotted keys.

    `stabilised` derivatives are not exact, but follow the trend of a rough loss.
    """

    def __init__(
        self, simulation: Simulation, wrt: str | Sequence[str] = (), *, stabilised: bool = False
    ) -> None:
        if not simulation._records:
            raise InputError(
                "Backward: the steps were not kept\n  Start with Simulation(scene, record=True)."
            )
        self._names = names_of(wrt)
        self._layout = simulation._layout
        with simulation._lock:
            self._steps_left = simulation._running.steps()
            self._replay = _core.Replay(simulation._running)
            self._follows_scene = simulation._follows_scene.copy()
            self._backward_pass = _core.BackwardPass(simulation._running, self._names, stabilised)
        self._lock = simulation._lock
        self._cotangent = np.zeros((4, *self._layout.rest.shape))
        self._slopes = np.zeros(len(self._names))

    @property
    def steps_left(self) -> int:
        """Also the number of the state that it has reached, with 0 at the start."""
        return self._steps_left

    def add(self, body: str, positions: ArrayLike = (0, 0, 0), velocities: ArrayLike = (0, 0, 0)) -> None:
        """Adds the loss's own derivatives by the state that it has reached."""
        parts = [self._layout.body_rows(body, part, "derivatives") for part in (positions, velocities)]
        with self._lock:
            self._cotangent[:2, self._layout.body(body)] += parts

    def step(self) -> ControlGradient:
        """Goes back through one step."""
        with self._lock:
            if self._steps_left == 0:
                raise InputError("Backward: it has reached the start\n  Check steps_left.")
            motion, forces, targets, slopes = self._backward_pass.pull(
                self._replay.tape_of(self._steps_left - 1), unstacked(self._cotangent)
            )
            self._cotangent = stacked(motion)
            self._slopes += slopes
            self._steps_left -= 1
            if self._steps_left == 0:
                self._cotangent[:2] += self._cotangent[2:]
                self._cotangent[2:] = 0
                _warn(self._backward_pass.warnings())
        by_body = {name: forces.T[nodes] for name, nodes in self._layout.bodies.items()}
        return ControlGradient(by_body, self._layout.by_name(targets))

    def positions(self, body: str) -> Array:
        """The derivatives by the state that it has reached."""
        return self._cotangent[0, self._layout.body(body)].copy()

    def velocities(self, body: str) -> Array:
        return self._cotangent[1, self._layout.body(body)].copy()

    def parameters(self) -> dict[str, float]:
        """Goes back through the steps that are left, and returns the derivatives by `wrt`."""
        with self._lock:
            while self._steps_left > 0:
                self.step()
            start = self._cotangent.copy()
            start[:2] *= self._follows_scene
            slopes = self._slopes + self._backward_pass.pull_start(unstacked(start))
        return dict(zip(self._names, slopes.tolist(), strict=True))
