"""Soft bodies and cloth with dry friction, and gradients through it. `slipstick.torch` needs PyTorch."""

from slipstick import _core
from slipstick.backward import Backward, ControlGradient
from slipstick.errors import Error, InputError, SimulationError, SlipstickWarning, WriteError
from slipstick.extensions import Slip, register_law, register_method
from slipstick.frame import Frame
from slipstick.problem import Problem
from slipstick.result import Result
from slipstick.scene import Scene
from slipstick.series import Threshold, compare, converge, scoreboard, sweep, threshold
from slipstick.simulation import Contacts, Simulation, StepResult
from slipstick.studies import Fit, Gradient, fit, gradient, run
from slipstick.table import Table

__version__ = _core.version

__all__ = [
    "Backward",
    "Contacts",
    "ControlGradient",
    "Error",
    "Fit",
    "Frame",
    "Gradient",
    "InputError",
    "Problem",
    "Result",
    "Scene",
    "Simulation",
    "SimulationError",
    "Slip",
    "SlipstickWarning",
    "StepResult",
    "Table",
    "Threshold",
    "WriteError",
    "compare",
    "converge",
    "fit",
    "gradient",
    "register_law",
    "register_method",
    "run",
    "scoreboard",
    "set_threads",
    "sweep",
    "threshold",
]


def set_threads(count: int) -> None:
    """Limits the threads of all simulations in this process. Results do not depend on it."""
    if count < 1:
        raise InputError(f"{count} is not a number of threads\n  Give at least 1.")
    _core.set_threads(count)
