"""A scene as an environment for reinforcement learning. It needs Gymnasium."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import ArrayLike

from slipstick._layout import Array
from slipstick.errors import InputError
from slipstick.scene import Scene
from slipstick.simulation import Simulation

__all__ = ["SceneEnv"]


class SceneEnv(gymnasium.Env[Array, Array]):
    """An episode is one run, and it is truncated at the scene's duration.

    `act(simulation, action)` sets forces or pin targets from `actions` numbers between -1 and 1, which
    hold for `steps` time steps. `observe` is a list of columns, or a function of the simulation, as
    `reward` and `has_ended` are. `vary` draws an episode's parameters from a random generator.
    """

    def __init__(
        self,
        scene: Scene,
        *,
        actions: int,
        act: Callable[[Simulation, Array], object],
        observe: Sequence[str] | Callable[[Simulation], ArrayLike],
        reward: Callable[[Simulation], float],
        has_ended: Callable[[Simulation], bool] | None = None,
        vary: Callable[[np.random.Generator], Mapping[str, object]] | None = None,
        steps: int = 1,
    ) -> None:
        if actions < 1 or steps < 1:
            raise InputError("SceneEnv: there is nothing to do\n  Give at least one action and one step.")
        self._scene, self._act, self._observe, self._reward = scene, act, observe, reward
        self._has_ended, self._vary, self._steps = has_ended, vary, steps
        self.simulation = Simulation(scene)
        """That of the episode in hand."""
        self.action_space = gymnasium.spaces.Box(-1, 1, (actions,), np.float64)
        self.observation_space = gymnasium.spaces.Box(-np.inf, np.inf, self._observation().shape, np.float64)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        """`options` changes parameters or keys for this episode."""
        super().reset(seed=seed)
        values = {**(self._vary(self.np_random) if self._vary else {}), **(options or {})}
        self.simulation = Simulation(self._scene.with_values(values))
        return self._observation(), values

    def step(self, action: Array) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        simulation = self.simulation
        self._act(simulation, np.clip(np.asarray(action, dtype=np.float64), -1, 1))
        results = [simulation.step() for _ in range(self._steps) if not simulation.is_finished]
        has_ended = bool(self._has_ended and self._has_ended(simulation))
        facts = {"converged": all(result.converged for result in results)}
        return self._observation(), float(self._reward(simulation)), has_ended, simulation.is_finished, facts

    def _observation(self) -> Array:
        if callable(self._observe):
            return np.array(self._observe(self.simulation), dtype=np.float64)
        return np.array([self.simulation.value(column) for column in self._observe])
