import math

import numpy as np
import pytest

import slipstick

COS, SIN = math.cos(math.radians(25)), math.sin(math.radians(25))


def finish(simulation):
    while not simulation.is_finished:
        assert simulation.step().converged
    return simulation


def test_state_and_contacts_obey_coulomb(block):
    simulation = finish(slipstick.Simulation(block))
    assert simulation.positions("block").shape == (27, 3)
    assert simulation.elements("block").shape == (48, 4)
    assert simulation.masses("block").sum() == pytest.approx(2)
    np.testing.assert_allclose(
        simulation.velocities("block")[:, 0], 0.2 * 9.81 * (SIN - 0.3 * COS), rtol=1e-6
    )
    contacts = simulation.contacts()
    np.testing.assert_allclose(contacts.force.sum(axis=0), [-0.3 * 19.62 * COS, 19.62 * COS, 0], atol=1e-6)
    assert contacts.sliding.all()
    assert set(contacts.other) == {"ground"}
    assert len(slipstick.Simulation(block).contacts()) == 0


@pytest.mark.parametrize("integrator", ["backward-euler", "bdf2", "newmark"])
def test_forces_accelerate_by_newtons_law(block, integrator):
    simulation = slipstick.Simulation(
        block.with_values({"obstacles": {}, "world.gravity": np.zeros(3), "time.integrator": integrator})
    )
    simulation.set_forces("block", np.outer(simulation.masses("block"), [0, 0, 3]))
    simulation.set_state("block", velocities=[1, 0, 0])
    np.testing.assert_allclose(
        finish(simulation).velocities("block"), np.tile([1, 0, 0.6], (27, 1)), atol=1e-9
    )
    assert abs(simulation.value("numerical_loss")) < 0.02


def test_a_pin_reaches_its_targets_and_stays(sheet):
    simulation = slipstick.Simulation(sheet)
    held = simulation.pin_vertices("edge")
    targets = simulation.positions("sheet")[held] + [0.01, 0.005, 0]
    simulation.set_pin_targets("edge", targets)
    for speed in (1, 0):
        simulation.step()
        np.testing.assert_allclose(simulation.positions("sheet")[held], targets, atol=1e-14)
        np.testing.assert_allclose(simulation.velocities("sheet")[held, 0], speed, atol=1e-12)


def test_real_time_cloth_refuses_pin_targets_at_once_and_goes_on():
    simulation = slipstick.Simulation(slipstick.Scene.load("swing").with_values(cells=4))
    with pytest.raises(slipstick.InputError, match="no pin targets"):
        simulation.set_pin_targets("rail", simulation.positions("sheet")[simulation.pin_vertices("rail")])
    simulation.set_forces("sheet", [0, 0, 0])
    assert simulation.step().converged


def test_bad_input_raises_and_changes_nothing(block):
    simulation = slipstick.Simulation(block)
    placed = simulation.positions("block")
    for words, attempt in {
        "is no body": lambda: simulation.positions("blok"),
        "no pin": lambda: simulation.set_pin_targets("edge", placed),
        "shape": lambda: simulation.set_forces("block", np.zeros((3, 27))),
        "not finite": lambda: simulation.set_forces("block", [0, math.nan, 0]),
        "crosses 'ground'": lambda: simulation.set_state("block", positions=placed - [0, 0.01, 0]),
        "no column": lambda: simulation.value("speed"),
        "record=True": lambda: slipstick.Backward(simulation),
        "must be at least 0": lambda: slipstick.Simulation(block.with_values(mu=-1)),
        "no such file": lambda: slipstick.Scene.load("nowhere.toml"),
    }.items():
        with pytest.raises(slipstick.InputError, match=words):
            attempt()
    np.testing.assert_array_equal(simulation.positions("block"), placed)


def test_a_step_that_does_not_converge_warns(sheet):
    simulation = slipstick.Simulation(
        sheet.with_values({"contact.max_iterations": 1, "time.max_halvings": 0})
    )
    with pytest.warns(slipstick.SlipstickWarning, match="did not converge"):
        assert not simulation.step().converged


def steered(scene, push, pull, speed):
    simulation = slipstick.Simulation(scene, record=True)
    simulation.set_state("sheet", velocities=[0, 0, speed])
    start = simulation.positions("sheet")[simulation.pin_vertices("edge")]
    for step in range(8):
        simulation.set_forces("sheet", [0, 0, push * step])
        simulation.set_pin_targets("edge", start + np.array([pull * (step + 1), 0.001 * step, 0]))
        simulation.step()
    return simulation


@pytest.mark.parametrize("integrator", ["backward-euler", "bdf2", "newmark"])
def test_backward_agrees_with_differences(sheet, integrator):
    scene = sheet.with_values({"time.integrator": integrator})
    values = np.array([1e-3, 4e-3, 0.1, 0.3])
    weights = np.random.default_rng(0).normal(size=(12, 3))

    def loss(at):
        return np.sum(weights * steered(scene.with_values(mu=at[3]), *at[:3]).positions("sheet"))

    backward = slipstick.Backward(steered(scene, *values[:3]), "mu")
    backward.add("sheet", positions=weights)
    found = np.zeros(4)
    for step in reversed(range(8)):
        controls = backward.step()
        found[:2] += (
            step * controls.forces["sheet"][:, 2].sum(),
            (step + 1) * controls.pin_targets["edge"][:, 0].sum(),
        )
    found[2:] = backward.velocities("sheet")[:, 2].sum(), backward.parameters()["mu"]
    nudges = np.diag(1e-5 * values)
    expected = [(loss(values + nudge) - loss(values - nudge)) / (2 * nudge.sum()) for nudge in nudges]
    np.testing.assert_allclose(found, expected, rtol=1e-4)


def test_arrays_follow_a_mesh_that_changes(sheet):
    simulation = slipstick.Simulation(sheet.with_values({"cloths.sheet.remesh": {"size": [0.04, 0.04]}}))
    simulation.step()
    positions, faces = simulation.positions("sheet"), simulation.elements("sheet")
    assert len(positions) == faces.max() + 1 == len(simulation.velocities("sheet")) > 50
    assert simulation.masses("sheet").sum() == pytest.approx(0.024)
    np.testing.assert_allclose(positions[simulation.pin_vertices("edge"), 0], 0.15)
    with pytest.raises(slipstick.InputError, match="its mesh changes"):
        simulation.set_forces("sheet", [0, 1, 0])


def test_a_friction_state_is_carried_back_through_quadratic_elements(block):
    law = {"law": "rate-state", "mu0": 0.3, "a": 0.02, "b": 0.03, "v0": 0.01, "dc": "mu / 100"}
    scene = block.with_values({"contact.friction": law, "contact.tolerance": 1e-11, "solids.block.order": 2})

    def travel(mu):
        return finish(slipstick.Simulation(scene.with_values(mu=mu))).positions("block")[:, 0].sum()

    simulation = finish(slipstick.Simulation(scene, record=True))
    assert simulation.elements("block").shape == (48, 10)
    backward = slipstick.Backward(simulation, "mu")
    backward.add("block", positions=[1, 0, 0])
    for _ in range(20):
        backward.step()
    assert backward.parameters()["mu"] == pytest.approx((travel(0.3001) - travel(0.2999)) / 2e-4, rel=1e-3)


def test_a_rigid_ball_takes_forces_and_states():
    scene = slipstick.Scene.from_toml(
        "time = { step = 0.01, duration = 0.2 }\ncontact.friction = 1\nobstacles.floor.plane = {}\n"
        "rigids.ball = { sphere.radius = 0.1, translate = [0, 0.1, 0], mass = 2 }"
    )
    simulation = slipstick.Simulation(scene)
    simulation.set_state("ball", positions=simulation.positions("ball") + np.array([1, 0, 0]))
    simulation.set_forces("ball", np.outer(simulation.masses("ball"), [7, 0, 0]))
    finish(simulation)
    # A ball that rolls has 7/5 of its mass.
    assert simulation.value("ball.vx") == pytest.approx(1, rel=1e-6)
    assert simulation.value("ball.x") == pytest.approx(1.105, rel=1e-6)
    np.testing.assert_allclose(simulation.contacts().force, [[-4, 19.62, 0]], atol=1e-5)
