"""One step's contact problem, as matrices."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from slipstick._layout import Array
from slipstick.errors import _warn

SparseArray = Any
"""A `scipy.sparse.csr_array`. SciPy is slow to import, and so is loaded on first use."""


@dataclass(frozen=True)
class Problem:
    """A v = Jᵀ r + f and u = J v + w, linearised at the solution of a step.

    v has three entries for each free vertex, and then one for each free axis of a pin or a rigid body.
    r and u have three for each contact that could press, the normal first.
    """

    mass: SparseArray
    """M, kg."""
    stiffness: SparseArray
    """K of the elements, N/m."""
    tangent: SparseArray
    """A, kg. Under backward Euler it is M + h D + h² K, and in general `span` takes the place of h."""
    jacobian: SparseArray
    """J."""
    momentum: Array
    """f, N·s."""
    offset: Array
    """w, m/s."""
    friction: Array
    """By contact."""
    velocity: Array
    """v, as the step found it."""
    impulses: Array
    """r, likewise, N·s."""
    span: float
    """The derivative of the move by v, s. It is the time step only under backward Euler."""
    impulse_span: float
    """r over this is a force, s."""
    is_tangent_exact: bool
    """False if the tangent was not positive definite, and A is the solvers' positive stand-in for it."""
    twists: dict[str, SparseArray]
    """By rigid body: the six rows that give its velocity and angular velocity along its free axes from v."""

    @property
    def free_velocity(self) -> Array:
        """q, in u = W r + q."""
        velocity: Array = self.jacobian @ self._factor.solve(self.momentum) + self.offset
        return velocity

    def delassus(self) -> Array:
        """W = J A⁻¹ Jᵀ, dense."""
        if len(self.friction) == 0:
            return np.zeros((0, 0))
        compliance: Array = self.jacobian @ self._factor.solve(self.jacobian.T.toarray())
        return (compliance + compliance.T) / 2

    @cached_property
    def _factor(self) -> Any:
        from scipy.sparse.linalg import splu

        return splu(self.tangent.tocsc())

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_factor"}


def _problem_of(parts: tuple[Any, ...]) -> Problem:
    from scipy.sparse import csr_array

    mass, stiffness, tangent, transposed, *others, rigids = parts
    matrices = [csr_array(matrix) for matrix in (mass, stiffness, tangent, transposed.T)]
    twists = {}
    for name, first, own in rigids:
        rows, columns = np.nonzero(own)
        twists[name] = csr_array((own[rows, columns], (rows, first + columns)), shape=(6, mass.shape[0]))
    fields: list[Any] = [*matrices, *others, twists]
    problem = Problem(*fields)
    if not problem.is_tangent_exact:
        _warn(["the step's tangent is not positive definite, so `tangent` and `delassus()` use one that is"])
    return problem
