"""Training by the simulation's gradients."""

import numpy as np

import slipstick
from experiments.hat.controller import Array, Controller
from experiments.hat.task import (
    CLIPS,
    SEEN,
    STRIDE,
    UNIT,
    WORN,
    Episode,
    Policy,
    Progress,
    play,
    random_start,
)


def add_gradient(controller: Controller, episode: Episode) -> None:
    backward = slipstick.Backward(episode.simulation)
    while step := backward.steps_left:
        backward.add("hat", positions=2 * episode.weights[step] / len(WORN) * episode.errors[step])
        targets = backward.step().pin_targets
        by_clip = np.concatenate([targets[clip] for clip in CLIPS])
        activations = controller.activations(episode.errors[step - 1][SEEN].ravel() / UNIT)
        slope = np.zeros_like(WORN)
        slope[SEEN] = controller.pull(activations, STRIDE * by_clip.ravel()).reshape(-1, 3) / UNIT
        slope[list(CLIPS.values())] += by_clip
        backward.add("hat", positions=slope)


def train(scene: slipstick.Scene, updates: int, batch: int, progress: Progress) -> Policy:
    chance = np.random.default_rng(1)
    controller = Controller(3 * len(SEEN), 32, 3 * len(CLIPS), chance)

    def policy(seen: Array) -> Array:
        return controller.activations(seen)[-1]

    steps = 0
    for update in range(1, updates + 1):
        for _ in range(batch):
            episode = play(policy, scene.with_values(random_start(chance)), record=True)
            add_gradient(controller, episode)
            steps += episode.steps
        controller.update(0.01 * (1 - (update - 1) / updates))
        # The checks are spaced for a logarithmic axis.
        if not progress.losses or steps >= 1.2 * progress.losses[-1][0] or update == updates:
            progress.check(steps, policy)
    return policy
