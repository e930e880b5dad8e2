"""A network of two layers, and Adam (Kingma and Ba 2015) to train it."""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


class Controller:
    """Its outputs lie between -1 and 1. The last column of each layer is its bias."""

    def __init__(self, inputs: int, hidden: int, outputs: int, chance: np.random.Generator) -> None:
        self.layers = [chance.normal(0, inputs**-0.5, (hidden, inputs + 1)), np.zeros((outputs, hidden + 1))]
        self._slopes = [np.zeros_like(layer) for layer in self.layers]
        self._means = [np.zeros_like(layer) for layer in self.layers]
        self._squares = [np.zeros_like(layer) for layer in self.layers]
        self._updates = 0

    def activations(self, inputs: Array) -> list[Array]:
        """The inputs, and then what each layer gives."""
        values = [inputs]
        for layer in self.layers:
            values.append(np.tanh(layer @ np.append(values[-1], 1)))
        return values

    def pull(self, activations: list[Array], slope: Array) -> Array:
        """From the loss's derivative by the outputs to that by the inputs. The weights' wait for `update`."""
        for k in reversed(range(len(self.layers))):
            slope = slope * (1 - activations[k + 1] ** 2)
            self._slopes[k] += np.outer(slope, np.append(activations[k], 1))
            slope = self.layers[k][:, :-1].T @ slope
        return slope

    def update(self, rate: float) -> None:
        self._updates += 1
        # Only the direction counts, so that one hard knock does not undo the training.
        size = np.sqrt(sum(np.sum(slope**2) for slope in self._slopes))
        for layer, slope, mean, square in zip(
            self.layers, self._slopes, self._means, self._squares, strict=True
        ):
            mean += 0.2 * (slope / size - mean)
            square += 0.01 * ((slope / size) ** 2 - square)
            spread = np.sqrt(square / (1 - 0.99**self._updates))
            layer -= rate * mean / (1 - 0.8**self._updates) / (spread + 1e-6)
            slope[:] = 0
