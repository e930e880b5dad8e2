"""Contact methods and friction laws of your own. They last for this process, and do not pickle."""

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from slipstick import _core
from slipstick._layout import Array
from slipstick.errors import InputError, SimulationError

Solver = Callable[[Array, Array, Array, Array], ArrayLike]


class Slip(NamedTuple):
    """What a friction law may know of one contact, in SI units. It is that at the end of the step."""

    speed: float
    """Tiny, and never zero, where the contact sticks."""
    pressure: float
    position: tuple[float, float, float]
    time: float
    step: float
    state: float


@dataclass(frozen=True)
class _Law:
    coefficient: Callable[..., float]
    next_state: Callable[..., float] | None
    declaration: tuple[dict[str, float | None], float | None, bool]


_solvers: dict[str, Solver] = {}
_laws: dict[str, _Law] = {}


def _require_sound(name: str, function: object) -> None:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]*", name):
        raise InputError(f"'{name}' is not a usable name\n  Use a letter, and then letters, digits, _ and -.")
    if not callable(function):
        raise InputError(f"'{name}' got {function!r}, which cannot be called\n  Pass the function itself.")


def register_method(name: str, solve: Solver) -> None:
    """Adds a value for `contact.method`, or replaces the function of one that was added.

    `solve(W, q, mu, impulses)` returns impulses r that obey Coulomb's law under u = W r + q, or obey it
    better than the given ones. They are flat, with three for each contact and the normal first.
    """
    _require_sound(name, solve)
    if name not in _solvers:
        _core.add_method(name, "a method written in Python")
    _solvers[name] = solve


def register_law(
    name: str,
    coefficient: Callable[..., float],
    parameters: Mapping[str, float | None] | None = None,
    *,
    initial_state: float | None = None,
    next_state: Callable[..., float] | None = None,
    depends_on_speed: bool = True,
) -> None:
    """Adds a value for `friction.law`, or replaces the functions of one that was added.

    `coefficient(slip, **parameters)` returns mu. `parameters` declares keys, with their defaults or None.
    A law with a state gives `initial_state`, and `next_state(slip, **parameters)` takes it over a step.
    """
    _require_sound(name, coefficient)
    if (initial_state is None) != (next_state is None):
        raise InputError(f"'{name}' has half a state\n  Give both initial_state and next_state, or neither.")
    law = _Law(coefficient, next_state, (dict(parameters or {}), initial_state, depends_on_speed))
    if name not in _laws:
        _core.add_law(name, *law.declaration)
    elif _laws[name].declaration != law.declaration:
        raise InputError(
            f"'{name}' was declared otherwise\n  Only its functions can change. Choose a new name."
        )
    _laws[name] = law


def _solve(name: str, compliance: Array, free_velocity: Array, friction: Array, guess: Array) -> Array:
    impulses = np.array(_solvers[name](compliance, free_velocity, friction, guess), dtype=np.float64)
    if impulses.shape != guess.shape or not np.isfinite(impulses).all():
        raise SimulationError(
            f"the method '{name}' returned an array of the shape {impulses.shape}\n"
            f"  Return {len(guess)} finite impulses in a flat one."
        )
    return impulses


def _coefficient(name: str, constants: dict[str, float], values: tuple[Any, ...]) -> float:
    slip = Slip(*values)
    mu = float(_laws[name].coefficient(slip, **constants))
    if not 0 <= mu < math.inf:
        raise SimulationError(f"the law '{name}' gave {mu} at {slip}\n  It must be finite, and at least 0.")
    return mu


def _next_state(name: str, constants: dict[str, float], values: tuple[Any, ...]) -> float:
    advance = _laws[name].next_state
    assert advance is not None
    slip = Slip(*values)
    state = float(advance(slip, **constants))
    if not math.isfinite(state):
        raise SimulationError(f"the law '{name}' gave the state {state} at {slip}\n  It must be finite.")
    return state
