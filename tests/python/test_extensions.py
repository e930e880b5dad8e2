import itertools
import math

import numpy as np
import pytest

import slipstick

COS, SIN = math.cos(math.radians(25)), math.sin(math.radians(25))
SMALL = {"solids.block.box.cells": [1, 1, 1], "time.duration": 0.05, "contact.tolerance": 1e-7}


def project(w, q, mu, impulses):
    rate = 1 / np.linalg.norm(w, 2)
    for _ in range(100):
        z = (impulses - rate * (w @ impulses + q)).reshape(-1, 3)
        z[:, 0] = z[:, 0].clip(min=0)
        z[:, 1:] *= np.minimum(1, mu * z[:, 0] / np.hypot(z[:, 1], z[:, 2]).clip(min=1e-300))[:, None]
        impulses = z.ravel()
    return impulses


class Mishap(Exception):
    pass


def test_a_method_runs_in_scenes_and_comparisons(block):
    slipstick.register_method("projected", project)
    scene = block.with_values(SMALL | {"solids.block.material.young": 1e5})
    own = slipstick.run(scene.with_values({"contact.method": "projected"}))
    assert own.summary["solvers"] == {"projected": 5}
    assert own.history["block.vx"][-1] == pytest.approx(
        slipstick.run(scene).history["block.vx"][-1], rel=1e-5
    )
    assert list(slipstick.compare(scene, ["newton", "projected"])["status"]) == ["ok", "ok"]
    # The command line does not know the method, and must still read other scenes that were stored here.
    assert "projected" not in scene.to_toml()


def test_exceptions_reach_the_caller_as_they_were(block):
    mishap = Mishap("in my solver")

    def fail(*_, **__):
        raise mishap

    slipstick.register_method("failing", fail)
    slipstick.register_law("failing", fail)
    scene = block.with_values(SMALL)
    by_method = scene.with_values({"contact.method": "failing"})
    simulation = slipstick.Simulation(by_method)
    for attempt in (
        simulation.step,
        lambda: slipstick.run(by_method),
        lambda: slipstick.run(scene.with_values({"contact.friction": {"law": "failing"}})),
        lambda: slipstick.compare(scene, "failing"),
        lambda: slipstick.sweep(by_method, {"mu": [0.1, 0.2]}),
        lambda: slipstick.scoreboard("failing", "creep"),
        lambda: slipstick.fit(by_method, "mu"),
    ):
        with pytest.raises(Mishap) as raised:
            attempt()
        assert raised.value is mishap
        assert raised.traceback[-1].name == "fail"
    assert simulation.time == 0


def test_faults_of_a_method_are_named(block):
    slipstick.register_method("short", lambda w, q, mu, impulses: impulses[:-1])
    with pytest.raises(slipstick.SimulationError, match="'short' returned"):
        slipstick.run(block.with_values({"contact.method": "short"}))
    for name in ("newton", "friction", "a.b"):
        with pytest.raises(slipstick.InputError, match=name):
            slipstick.register_method(name, project)


def test_a_law_of_speed_gives_its_terminal_speed(block):
    slipstick.register_law(
        "linear", lambda slip, base, rise: base + rise * slip.speed, {"base": 0.2, "rise": None}
    )
    scene = block.with_values(
        SMALL | {"contact.friction": {"law": "linear", "rise": 20}, "time.duration": 0.2}
    )
    assert slipstick.run(scene).history["block.vx"][-1] == pytest.approx((SIN / COS - 0.2) / 20, rel=1e-4)


def test_a_law_carries_its_state(block):
    slipstick.register_law(
        "clock", lambda slip: slip.state, initial_state=0.1, next_state=lambda slip: slip.state + slip.step
    )
    speeds = slipstick.run(block.with_values(SMALL | {"contact.friction": {"law": "clock"}})).history[
        "block.vx"
    ]
    gains = [0.01 * 9.81 * (SIN - (0.1 + 0.01 * step) * COS) for step in range(1, 6)]
    np.testing.assert_allclose(speeds[1:], list(itertools.accumulate(gains)), rtol=1e-4)


def test_a_state_that_is_not_finite_is_refused(block):
    slipstick.register_law("lost", lambda slip: 0.3, initial_state=0.1, next_state=lambda slip: float("nan"))
    with pytest.raises(slipstick.SimulationError, match="gave the state nan"):
        slipstick.run(block.with_values(SMALL | {"contact.friction": {"law": "lost"}}))
