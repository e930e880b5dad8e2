import pytest

torch = pytest.importorskip("torch")

from slipstick.torch import Rollout  # noqa: E402


@pytest.mark.parametrize("integrator", ["backward-euler", "bdf2"])
def test_gradcheck_through_steps_with_feedback(sheet, integrator):
    def end(mu, stiffness, gain, force, speed):
        scene = sheet.with_values({"time.integrator": integrator})
        rollout = Rollout(scene, {"mu": mu, "young": 2e4 * stiffness}, velocities={"sheet": speed})
        held = rollout.simulation.pin_vertices("edge")
        for _ in range(5):
            place = rollout.positions("sheet")
            rollout.step({"sheet": 0.01 * force}, {"edge": place[held] + 0.01 * gain * (0.2 - place.mean(0))})
        return rollout.positions("sheet").mean(0), 0.01 * rollout.velocities("sheet")[0]

    values = [0.3, 1.0, [1.0, 0.2, 0.1], [0.1, 0.1, 0.5], [0.1, 0.0, 0.2]]
    inputs = [torch.tensor(value, dtype=torch.float64, requires_grad=True) for value in values]
    assert torch.autograd.gradcheck(end, inputs, eps=1e-5, atol=1e-7, rtol=1e-3, nondet_tol=1e-7)


def test_single_precision_parameters_get_the_closed_form(block):
    mu = torch.tensor(0.25, requires_grad=True)
    rollout = Rollout(
        block.with_values(angle=0).with_values({"solids.block.velocity": [1, 0, 0]}), {"mu": mu}
    )
    for _ in range(10):
        rollout.step()
    rollout.velocities("block")[:, 0].mean().backward()
    assert mu.grad.item() == pytest.approx(-0.981, rel=1e-5)


def test_a_rollout_in_little_memory_goes_back_from_any_step(block):
    found = []
    for memory in (float("inf"), 0.05):
        push = torch.tensor([0.01, 0, 0.02], dtype=torch.float64, requires_grad=True)
        rollout = Rollout(block, memory=memory)
        places = []
        for _ in range(10):
            rollout.step(forces={"block": push * (1 + 10 * rollout.positions("block")[0, 0])})
            places.append(rollout.positions("block").sum())
        found.append([torch.autograd.grad(places[k], push, retain_graph=True)[0].tolist() for k in (4, 9, 2)])
    assert found[0] == found[1]
