"""The rolling resistance of a standard linear solid in frictionless plane strain (Hunter 1961)."""

import math
from collections.abc import Callable


def integral(integrand: Callable[[float], float], end: float, parts: int = 400) -> float:
    """From zero, by the midpoint rule, which converges exponentially for both kinds of Bessel function."""
    return sum(integrand((k + 0.5) * end / parts) for k in range(parts)) * end / parts


def bessel_i(n: int, x: float) -> float:
    return integral(lambda angle: math.exp(x * math.cos(angle)) * math.cos(n * angle), math.pi) / math.pi


def bessel_k(n: int, x: float) -> float:
    return integral(lambda t: math.exp(-x * math.cosh(t)) * math.cosh(n * t), 12)


def resistance(travel: float, creep: float) -> float:
    """The lead of the normal force ahead of the axle.

    `travel` is the speed times the retardation time. Both are in units of the contact's half width at rest.
    The relaxed compliance is 1 + `creep` times the instantaneous one.
    """
    low, high = 1 / math.sqrt(1 + creep), 1.0
    for _ in range(30):
        width = (low + high) / 2
        h, k = width / travel, (1 + creep) * width / travel
        ratios = bessel_k(0, h) / bessel_k(1, h) + bessel_i(0, k) / bessel_i(1, k)
        low, high = (width, high) if width**2 * (1 + 2 * creep / (k * ratios)) < 1 else (low, width)
    narrowing = (1 - width**2) / (2 * bessel_i(1, k))
    centre = travel * creep / (1 + creep) - narrowing * bessel_i(0, k) / width
    return centre + narrowing * width * bessel_i(2, k)
