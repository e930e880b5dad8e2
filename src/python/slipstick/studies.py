"""Whole runs, as the commands of the same names make them. They and their results pickle."""

import json
import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from slipstick._layout import Array, names_of
from slipstick.errors import InputError, SimulationError, _warn
from slipstick.frame import _frame_of
from slipstick.result import Result
from slipstick.scene import Scene

Folder = str | os.PathLike[str] | None


@dataclass(frozen=True)
class Gradient:
    loss: float
    gradient: dict[str, float]
    warnings: list[str]


@dataclass(frozen=True)
class Fit:
    loss: float
    parameters: dict[str, float]
    ending: str
    """`converged`, `goal`, `flat`, `stalled` or `limit`."""
    losses: Array = field(repr=False)
    """By simulation; NaN where it failed."""
    scene: Scene = field(repr=False)
    warnings: list[str]
    standard_errors: dict[str, float] = field(default_factory=dict)
    """NaN where the data do not fix a parameter, or leave no value over to show the noise."""


def _path(folder: Folder) -> Path | None:
    return None if folder is None else Path(folder).absolute()


def run(scene: Scene, output: Folder = None) -> Result:
    """Steps to the scene's end. With `output`, it also writes the usual files there."""
    text, columns, cells, frame = scene._recipe().run(_path(output))
    summary = json.loads(text)
    _warn(summary["warnings"])
    if summary["status"] == "failed":
        raise SimulationError(summary["reason"])
    history = dict(zip(columns, np.ascontiguousarray(cells), strict=True))
    return Result(history, summary, _frame_of(frame), _path(output))


def gradient(
    scene: Scene, wrt: str | Sequence[str], *, memory: float = 1024, stabilised: bool = False
) -> Gradient:
    """The scene's `[loss]` and its derivatives by parameters or dotted keys. `memory` is in MB.

    A `stabilised` gradient is not exact, but follows the trend of a rough loss.
    """
    names = names_of(wrt)
    loss, slopes, notes = scene._recipe().gradient(names, memory, stabilised)
    _warn(notes)
    return Gradient(loss, dict(zip(names, slopes.tolist(), strict=True)), notes)


def fit(
    scene: Scene,
    wrt: str | Sequence[str],
    *,
    bounds: Mapping[str, tuple[float | None, float | None]] | None = None,
    optimiser: str = "lbfgs",
    simulations: int = 200,
    goal: float | None = None,
    output: Folder = None,
    plot_format: str = "png",
) -> Fit:
    """Minimises the scene's `[loss]`. `bobyqa` and `subplex` need no gradient."""
    names = names_of(wrt)
    if not names or simulations < 1:
        raise InputError(
            "fit: there is nothing to do\n  Name a parameter, and allow at least one simulation."
        )
    ends = {
        name: (-math.inf if low is None else float(low), math.inf if high is None else float(high))
        for name, (low, high) in (bounds or {}).items()
    }
    text, losses = scene._recipe().fit(names, ends, optimiser, simulations, goal, _path(output), plot_format)
    found = json.loads(text)
    _warn(found["warnings"])
    values = found["parameters"]
    errors = {
        name: math.nan if error is None else error for name, error in found.get("standard_errors", {}).items()
    }
    fitted = scene.with_values(values)
    return Fit(found["loss"], values, found["ending"], np.array(losses), fitted, found["warnings"], errors)
