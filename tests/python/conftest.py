import pytest

import slipstick


@pytest.fixture
def block():
    """2 kg on a slope of 25 degrees, where it slides."""
    return slipstick.Scene.from_dict(
        {
            "parameters": {"mu": 0.3, "angle": 25},
            "world": {"gravity": ["9.81 * sin(angle * deg)", "-9.81 * cos(angle * deg)", 0]},
            "time": {"duration": 0.2},
            "contact": {"friction": "mu", "tolerance": 1e-11},
            "solids": {
                "block": {
                    "box": {"size": [0.2, 0.1, 0.1], "cells": [2, 2, 2]},
                    "translate": [0, 0.05, 0],
                    "material": {"young": 1e8, "poisson": 0.3, "density": 1000},
                }
            },
            "obstacles": {"ground": {"plane": {}}},
            "loss": {"targets": [{"column": "block.x", "value": 0}]},
        }
    )


@pytest.fixture
def sheet():
    """A sheet that one edge drags over the ground."""
    return slipstick.Scene.from_toml("""
        parameters = { mu = 0.3, young = 2e4 }
        time = { duration = 0.08 }
        contact = { friction = "mu", tolerance = 1e-11 }
        obstacles.ground = { plane = {} }
        pins.edge = { body = "sheet", where = "x > 0.149" }
        [cloths.sheet]
        grid = { size = [0.3, 0.2], cells = [3, 2] }
        translate = [0, 0.002, 0]
        thickness = 0.002
        material = { young = "young", poisson = 0.3, density = 200, bending = 1e-3 }
        damping = { stiffness = 0.01 }
    """)
