"""The hat, its starts, what a controller sees and does, and how a run is judged."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import slipstick
from experiments.hat.controller import Array
from experiments.study import HERE
from experiments.surfaces import Surface, circle

CROWN = 0.093  # m: the crown is a cap of the head's size, so that the hat is worn where it is modelled.
STRIDE = 0.02  # m: the most that a clip moves along each axis in a step.
UNIT = 0.15  # m: the scale of what a controller sees.
ALLOWED = 0.01  # m: the mean distance from the worn pose that counts as success.
KNOCK = 3  # N: a greater force on the head ends the run as a failure.

_CAP = [circle(CROWN * math.sin(turn), CROWN * math.cos(turn), 12) for turn in (1.2, 0.8, 0.4)]
HAT = Surface.tube([circle(0.15, 0.03, 12), circle(0.12, 0.03, 12), *_CAP], (0, CROWN, 0))
WORN = np.array(HAT.points)
CLIPS = {"first": 0, "second": 4, "third": 8}
SEEN = [0, 4, 8, len(WORN) - 1]

Policy = Callable[[Array], Array]


def load_scene(folder: Path) -> slipstick.Scene:
    scene = slipstick.Scene.load(HERE / "hat/scene.toml")
    return scene.with_values({"cloths.hat.mesh": HAT.write(folder / "hat.obj")})


def random_start(chance: np.random.Generator) -> dict[str, object]:
    """0.2 to 0.35 m from its place, and up to 60° from straight above it."""
    lean, turn = math.acos(chance.uniform(0.5, 1)), chance.uniform(0, 2 * math.pi)
    offset = chance.uniform(0.2, 0.35) * np.array(
        [math.sin(lean) * math.cos(turn), math.cos(lean), math.sin(lean) * math.sin(turn)]
    )
    pins = {}
    for name, vertex in CLIPS.items():
        x, _, z = WORN[vertex] + offset
        pins[name] = {"body": "hat", "where": f"hypot(x - {x:.9f}, z - {z:.9f}) < 1e-6"}
    return {"cloths.hat.translate": offset, "pins": pins}


def errors_of(simulation: slipstick.Simulation) -> Array:
    errors: Array = simulation.positions("hat") - WORN
    return errors


def observe(simulation: slipstick.Simulation) -> Array:
    return errors_of(simulation)[SEEN].ravel() / UNIT


def move_clips(simulation: slipstick.Simulation, action: Array) -> None:
    positions = simulation.positions("hat")
    for (clip, vertex), move in zip(CLIPS.items(), action.reshape(-1, 3), strict=True):
        simulation.set_pin_targets(clip, positions[vertex] + STRIDE * move)


def has_knocked(simulation: slipstick.Simulation) -> bool:
    return abs(simulation.value("head.fy")) >= KNOCK


@dataclass
class Episode:
    simulation: slipstick.Simulation
    errors: list[Array]

    @property
    def steps(self) -> int:
        return len(self.errors) - 1

    @property
    def weights(self) -> Array:
        """Late steps count most."""
        rising: Array = np.arange(len(self.errors), dtype=float) ** 3
        rising /= rising.sum()
        return rising

    @property
    def loss(self) -> float:
        return float(self.weights @ [np.mean(np.sum(error**2, axis=1)) for error in self.errors])

    @property
    def distance(self) -> float:
        return float(np.linalg.norm(self.errors[-1], axis=1).mean())

    @property
    def succeeded(self) -> bool:
        is_sound = self.simulation.is_finished and self.simulation.value("converged") == 1
        return is_sound and self.distance < ALLOWED and self.simulation.value("head.fy") > 0


def play(policy: Policy, scene: slipstick.Scene, record: bool = False) -> Episode:
    simulation = slipstick.Simulation(scene, record=record)
    episode = Episode(simulation, [errors_of(simulation)])
    while not simulation.is_finished and not has_knocked(simulation):
        move_clips(simulation, policy(observe(simulation)))
        try:
            simulation.step()
        except slipstick.SimulationError:
            break  # A clip has crushed the hat against the head.
        episode.errors.append(errors_of(simulation))
    return episode


class Progress:
    """A learner's median loss on a few fixed starts, by the simulation steps that its training has taken."""

    def __init__(self, scene: slipstick.Scene, starts: int) -> None:
        chance = np.random.default_rng(2)
        self._starts = [scene.with_values(random_start(chance)) for _ in range(starts)]
        self.losses: list[tuple[int, float]] = []

    def check(self, steps: int, policy: Policy) -> None:
        """The steps of this check are not counted."""
        self.losses.append((steps, float(np.median([play(policy, start).loss for start in self._starts]))))

    def steps_to(self, loss: float) -> int | None:
        return next((steps for steps, reached in self.losses if reached <= loss), None)
