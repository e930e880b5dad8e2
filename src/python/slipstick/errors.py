"""What goes wrong. A message gives the place and the cause, and below them the remedy."""

import warnings
from collections.abc import Iterable


class Error(Exception):
    """A failure that the user can act on."""


class InputError(Error, ValueError):
    """A scene, a mesh or an argument is wrong. Nothing has changed."""


class SimulationError(Error, RuntimeError):
    """The computation cannot go on."""


class WriteError(Error, OSError):
    """A result could not be stored."""


class SlipstickWarning(UserWarning):
    """Something makes the numbers doubtful, or a mesh was repaired."""


def _warn(sentences: Iterable[str]) -> None:
    for sentence in sentences:
        warnings.warn(sentence, SlipstickWarning, stacklevel=3)
