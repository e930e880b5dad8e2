"""Soft bodies and cloth with dry friction, and gradients through it. `slipstick.torch` needs PyTorch."""

from slipstick import _core
from slipstick.backward import Backward, ControlGradient
from slipstick.errors import Error, InputError, SimulationError, SlipstickWarning, WriteError
from slipstick.scene import Scene
from slipstick.simulation import Contacts, Simulation, StepResult
from slipstick.studies import Fit, Gradient, Result, fit, gradient, run

__version__ = _core.version

__all__ = [
    "Backward",
    "Contacts",
    "ControlGradient",
    "Error",
    "Fit",
    "Gradient",
    "InputError",
    "Result",
    "Scene",
    "Simulation",
    "SimulationError",
    "SlipstickWarning",
    "StepResult",
    "WriteError",
    "fit",
    "gradient",
    "run",
    "set_threads",
]


def set_threads(count: int) -> None:
    """Limits the threads of all simulations in this process. Results do not depend on it."""
    if count < 1:
        raise InputError(f"{count} is not a number of threads\n  Give at least 1.")
    _core.set_threads(count)
