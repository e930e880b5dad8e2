"""Steps as PyTorch operations. Tensors of any type and device come in, and doubles on the CPU go out."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from slipstick import _core
from slipstick._layout import Array, stacked, unstacked
from slipstick.errors import _warn
from slipstick.scene import Scene
from slipstick.simulation import Simulation, StepResult

__all__ = ["Rollout", "Step"]


def _array(tensor: Tensor) -> Array:
    values: Array = tensor.detach().cpu().double().numpy()
    return values


def _double(values: Any) -> Tensor:
    return torch.as_tensor(values, dtype=torch.float64, device="cpu")


@dataclass
class _Moment:
    """What a step needs beside its tensors: the run that it continues, and the pins that have targets."""

    simulation: Simulation
    backward_pass: _core.BackwardPass
    replay: _core.Replay
    pins: list[str]
    warned: set[str]
    result: StepResult | None = None


class _Start(torch.autograd.Function):
    """From the parameters to the state at t = 0."""

    @staticmethod
    def forward(
        context: Any, simulation: Simulation, backward_pass: _core.BackwardPass, _parameters: Tensor
    ) -> Tensor:
        context.backward_pass = backward_pass
        return _double(simulation._motion())

    @staticmethod
    def backward(context: Any, by_motion: Tensor) -> tuple[Tensor | None, ...]:
        return None, None, _double(context.backward_pass.pull_start(unstacked(_array(by_motion))))


class Step(torch.autograd.Function):
    """One step. `motion` holds all displacements and velocities, now and a step earlier."""

    @staticmethod
    def forward(
        context: Any, moment: _Moment, motion: Tensor, forces: Tensor, _parameters: Tensor, *targets: Tensor
    ) -> Tensor:
        simulation, layout = moment.simulation, moment.simulation._layout
        with simulation._lock:
            for body, nodes in layout.bodies.items():
                simulation._forces[body] = layout.body_rows(body, _array(forces)[nodes], "forces")
            displacements = {
                pin: layout.pin_displacements(pin, _array(target))
                for pin, target in zip(moment.pins, targets, strict=True)
            }
            simulation._running.set_motion(unstacked(_array(motion)), False)
            simulation._send_controls(displacements)
            context.step, context.replay, context.lock = (
                simulation._running.steps(),
                moment.replay,
                simulation._lock,
            )
            moment.result = StepResult(*simulation._running.step())
            context.layout, context.backward_pass, context.pins = layout, moment.backward_pass, moment.pins
            context.warned = moment.warned
            context.shapes = [target.shape for target in targets]
            return _double(simulation._motion())

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(context: Any, by_motion: Tensor) -> tuple[Tensor | None, ...]:
        with context.lock:
            tape = context.replay.tape_of(context.step)
        motion, forces, targets, slopes = context.backward_pass.pull(tape, unstacked(_array(by_motion)))
        # Their counts are not complete yet, so each cause is named once and alone.
        causes = {note.rsplit(" in ", 1)[0] for note in context.backward_pass.warnings()} - context.warned
        context.warned |= causes
        _warn(sorted(causes))
        by_pin = context.layout.by_name(targets)
        # A pin that has let go has no derivative.
        by_target = [
            _double(by_pin[pin]).reshape(shape) if pin in by_pin else None
            for pin, shape in zip(context.pins, context.shapes, strict=True)
        ]
        return None, _double(stacked(motion)), _double(forces.T), _double(slopes), *by_target


class Rollout:
    """A run whose positions and velocities are tensors with gradients.

    `parameters` gives scalar tensors for parameters or dotted keys. `positions` and `velocities` replace
    those of some bodies at the start. `stabilised` gradients are not exact, but follow the trend of a rough
    loss. `memory` is as in `Simulation`.
    """

    def __init__(
        self,
        scene: Scene,
        parameters: Mapping[str, Tensor] | None = None,
        *,
        positions: Mapping[str, Tensor] | None = None,
        velocities: Mapping[str, Tensor] | None = None,
        stabilised: bool = False,
        memory: float = math.inf,
    ) -> None:
        values = {name: _double(value).reshape(()) for name, value in (parameters or {}).items()}
        scene = scene.with_values({name: value.item() for name, value in values.items()})
        varied = [name for name, value in values.items() if value.requires_grad]
        self.simulation = Simulation(scene, record=True, memory=memory)
        """For reading contacts, columns and warnings."""
        self._layout = self.simulation._layout
        self._backward_pass = _core.BackwardPass(self.simulation._running, varied, stabilised)
        self._replay = _core.Replay(self.simulation._running)
        self._parameters = torch.stack([values[name] for name in varied]) if varied else _double([])
        self._rest = _double(self._layout.rest)
        self._forces = torch.zeros_like(self._rest)
        self._targets: dict[str, Tensor] = {}
        self._warned: set[str] = set()

        self._motion = _Start.apply(self.simulation, self._backward_pass, self._parameters).clone()
        for body, given in (positions or {}).items():
            self.simulation.set_state(body, positions=_array(_double(given)))
            nodes = self._layout.body(body)
            self._motion[0::2, nodes] = _double(given) - self._rest[nodes]
        for body, given in (velocities or {}).items():
            self.simulation.set_state(body, velocities=_array(_double(given)))
            self._motion[1::2, self._layout.body(body)] = _double(given)

    def positions(self, body: str) -> Tensor:
        nodes = self._layout.body(body)
        return self._rest[nodes] + self._motion[0, nodes]

    def velocities(self, body: str) -> Tensor:
        return self._motion[1, self._layout.body(body)].clone()

    def step(
        self, forces: Mapping[str, Tensor] | None = None, pin_targets: Mapping[str, Tensor] | None = None
    ) -> StepResult:
        """Forces by body and targets by pin are as in `Simulation`, and stay until they are given again."""
        all_forces = self._forces.clone()
        for body, given in (forces or {}).items():
            self._layout.body_rows(body, _array(_double(given)), "forces")
            all_forces[self._layout.body(body)] = _double(given)
        targets = self._targets | {pin: _double(given).clone() for pin, given in (pin_targets or {}).items()}
        moment = _Moment(self.simulation, self._backward_pass, self._replay, list(targets), self._warned)
        self._motion = Step.apply(moment, self._motion, all_forces, self._parameters, *targets.values())
        self._forces, self._targets = all_forces, targets
        assert moment.result is not None
        if not moment.result.converged:
            _warn(["a step did not converge. Simulation.warnings counts such steps"])
        return moment.result
