"""Training by PPO (Schulman et al. 2017), from Stable-Baselines3, with that library's default settings."""

import math
from typing import Any

import numpy as np
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

import slipstick
from experiments.hat import task
from experiments.hat.controller import Array
from slipstick.gym import SceneEnv


def closeness(simulation: slipstick.Simulation) -> float:
    """Positive, so that knocking the head to end a run early never pays, and finer near the worn pose."""
    distance = math.sqrt(np.mean(np.sum(task.errors_of(simulation) ** 2, axis=1)))
    return math.log1p(task.UNIT / (distance + task.ALLOWED))


class HatEnv(SceneEnv):
    def __init__(self, scene: slipstick.Scene) -> None:
        super().__init__(
            scene.with_values(task.random_start(np.random.default_rng(0))),
            actions=3 * len(task.CLIPS),
            act=task.move_clips,
            observe=task.observe,
            reward=closeness,
            has_ended=task.has_knocked,
            vary=task.random_start,
        )

    def step(self, action: Array) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        try:
            return super().step(action)
        except slipstick.SimulationError:  # A clip has crushed the hat against the head.
            return task.observe(self.simulation), 0.0, True, False, {}


def train(scene: slipstick.Scene, steps: int, progress: task.Progress) -> task.Policy:
    environment = VecNormalize(DummyVecEnv([lambda: HatEnv(scene)]), norm_obs=False)
    learner = PPO("MlpPolicy", environment, seed=1, device="cpu")

    def policy(seen: Array) -> Array:
        return np.asarray(learner.predict(seen, deterministic=True)[0], dtype=np.float64)

    while learner.num_timesteps < steps:
        learner.learn(
            min(max(learner.num_timesteps // 6, 1), steps - learner.num_timesteps), reset_num_timesteps=False
        )
        progress.check(learner.num_timesteps, policy)
        print(
            f"PPO: a loss of {progress.losses[-1][1]:.3g} m² after {learner.num_timesteps:,} steps",
            flush=True,
        )
    return policy
