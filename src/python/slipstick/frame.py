"""The bodies at one moment, with the fields that ParaView shows."""

import importlib
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from slipstick._layout import Array

# VTK's numbers for a triangle, a tetrahedron and a quadratic one, by their counts of points.
_VTK_TYPES = {3: 5, 4: 10, 10: 24}


@dataclass(frozen=True)
class Frame:
    """Arrays have a row for each point or cell. The cell field `body` tells the bodies apart."""

    points: Array = field(repr=False)
    cells: list[NDArray[np.int32]] = field(repr=False)
    """Blocks of one kind of cell. The cell fields run through them in turn."""
    point_data: dict[str, Array] = field(repr=False)
    cell_data: dict[str, Array] = field(repr=False)

    def to_pyvista(self) -> Any:
        """An `UnstructuredGrid`. It needs PyVista."""
        cells = [np.insert(block, 0, block.shape[1], axis=1).ravel() for block in self.cells]
        types = [np.full(len(block), _VTK_TYPES[block.shape[1]]) for block in self.cells]
        pyvista = importlib.import_module("pyvista")
        grid = pyvista.UnstructuredGrid(np.concatenate(cells), np.concatenate(types), self.points.copy())
        grid.point_data.update(self.point_data)
        grid.cell_data.update(self.cell_data)
        return grid


def _frame_of(parts: tuple[Any, ...]) -> Frame:
    points, cells, *fields = parts
    by_name = [{name: values[0] if len(values) == 1 else values.T for name, values in own} for own in fields]
    return Frame(points.T, [block.T for block in cells], *by_name)
