import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import eddylab

SMALL = {"grids": 12, "frames": 4, "seeds": 2, "scenes": "obstacles"}
pytestmark = pytest.mark.filterwarnings("ignore:.*(optimis|cannot be read)")


def richardson(A, b, x):
    while True:
        x += (b - A @ x) / 4
        yield x


def linear(frame):
    assert frame.velocity[0].shape == (12, 13) and frame.matrix.shape == (144, 144)
    return 2 * frame.pressures[0] - frame.pressures[-1]


def test_a_method_and_a_guess_in_python_count_as_their_built_in_twins():
    table = eddylab.sweep(
        methods=["jacobi", richardson], guesses=["extrapolated", linear], tol=1e-3, **SMALL
    )
    counts = table.pivot(index="seed", columns="backend", values="iterations")
    assert counts.shape == (2, 4) and (counts.max(axis=1) - counts.min(axis=1) < 0.3).all()
    assert (table.solve_seconds > 0).all() and (table.status == "completed").all()


def test_an_exception_in_a_method_is_raised_and_a_changed_method_is_noticed(tmp_path):
    def broken(A, b, x):
        yield x[1:]

    with pytest.raises(ValueError, match="what the method yields"):
        eddylab.sweep(methods=broken, **SMALL)
    with pytest.raises(ZeroDivisionError):
        eddylab.sweep(
            methods="cg", guesses={"bad": lambda frame: 1 / 0}, out=tmp_path / "bad", **SMALL
        )
    assert (tmp_path / "bad/records.jsonl").read_text() == ""
    eddylab.sweep(methods={"own": richardson}, caps=2, out=tmp_path, **SMALL)
    with pytest.raises(ValueError, match="another build"):
        eddylab.sweep(methods={"own": broken}, caps=2, out=tmp_path, **SMALL)
    with pytest.raises(ValueError, match="taken"):
        eddylab.sweep(methods={"jacobi": richardson})
    with pytest.raises(ValueError, match="--colour"):
        eddylab.sweep(colour=1)


def test_records_load_by_case_and_by_step(tmp_path):
    cases = eddylab.sweep(methods="cg", guesses="zero", caps=[2, 5], out=tmp_path, **SMALL)
    steps = eddylab.load(tmp_path, by="step")
    assert len(cases) == 4 and len(steps) == 16 and set(cases.grid) == {"12x12"}
    np.testing.assert_allclose(
        steps.groupby(["cap", "seed"]).divergence.mean(),
        cases.sort_values(["cap", "seed"]).divergence,
        rtol=1e-6,
    )
    stored = Path(__file__).parents[2] / "results"
    assert {"run", "curve", "pass", "motion", "still"} <= set(eddylab.load(stored).kind)
    assert {"run", "curve", "motion"} <= set(eddylab.load(stored, by="step").kind)
    with pytest.raises(ValueError, match="no records.jsonl"):
        eddylab.load(tmp_path / "figures")


def test_a_simulation_shows_the_system_that_it_solved():
    image = np.zeros((8, 16, 3))
    image[:4, :5, 0] = 1
    smoke = eddylab.Simulation(
        "empty", (16, 8), image=image, tol=1e-10, obstacles="ball:radius=0.1"
    )
    assert smoke["red"][-1, 0] == 1 and smoke["red"][0, 0] == 0
    smoke["blue"] = 0.25
    smoke.step(3)
    assert (smoke.frame, len(smoke.iterations), smoke["velocity"].shape) == (3, 3, (8, 16, 2))
    fluid = smoke["mask"] == 0
    assert (
        np.allclose(smoke["colour"][..., 2], 0.25 * fluid) and abs(smoke["divergence"]).max() < 1e-8
    )
    again = eddylab.solve(smoke["rhs"], smoke["mask"], tol=1e-10).x
    assert np.ptp((again - smoke["pressure"])[fluid]) < 1e-6 * np.ptp(again)
    with pytest.raises(KeyError, match="there are red"):
        smoke["fuel"]
    with pytest.raises(RuntimeError, match=r"frame \d+: the flow is unstable"):
        eddylab.Simulation("torch", 24, vorticity=500).step(100)


@pytest.mark.parametrize(("scene", "grid"), [("dam-break", 16), ("snowball", "16x12x16")])
def test_particles_fall(scene, grid):
    own = eddylab.Simulation(scene, grid, precision="f32")
    before = own["positions"][:, 1].mean()
    assert own.step(5)["positions"][:, 1].mean() < before - 1e-4 and own.time == pytest.approx(
        5 / 120
    )


@pytest.mark.parametrize("setting", [{"viscosity": 0}, {"solver": "cg"}, {"max_iters": 4}])
def test_a_solid_refuses_the_settings_of_a_flow(setting):
    assert eddylab.Simulation("disc", 16, transfer="apic").step().frame == 1
    with pytest.raises(TypeError, match=f"takes no {next(iter(setting))}"):
        eddylab.Simulation("disc", 16, **setting)


def test_transfers_give_independent_densities_and_keep_momentum():
    places, masses = [[0.5, 0.5, 0.5], [0.55, 0.48, 0.62], [0.4, 0.6, 0.45]], np.array([1, 2, 0.5])
    found = eddylab.transfer(places, masses, [1, 0, -2], nodes=(8, 10, 5))
    np.testing.assert_allclose(found.density, [115.04155548, 122.31880754, 41.27120144])
    np.testing.assert_allclose(found.momentum.sum(axis=(0, 1, 2)), [3.5, 0, -7])
    after = eddylab.round_trip(
        places, masses, np.eye(3), nodes=(8, 10, 5), transfer="pic", passes=3
    )
    assert np.allclose(masses @ after, masses) and not np.allclose(after, np.eye(3))
    with pytest.raises(ValueError, match="particle 1: the position"):
        eddylab.transfer([[0, 0], [2, 0]], nodes=(4, 4))


def test_the_command_line_is_included_and_can_start_itself(tmp_path):
    def run(*words):
        return subprocess.run(
            [sys.executable, "-m", "eddylab", *words], capture_output=True, text=True
        )

    assert run("--version").stdout == f"eddylab {eddylab.__version__}\n"
    assert run("simulate", "smok").returncode == 2
    eddylab.command("phone", "--via", "local", "--only", "budget", "--trial", "--out", tmp_path)
    assert (eddylab.load(tmp_path, by="step").advection_seconds > 0).all()
    with pytest.raises(ValueError, match="did you mean `smoke`"):
        eddylab.command("simulate", "smok")


def test_the_examples_of_the_manual_run():
    page = (Path(__file__).parents[2] / "docs/python.md").read_text(encoding="utf-8")
    names = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), names)
    assert names["found"].converged and names["status"] == 0 and len(names["table"]) == 20


def test_a_simulation_that_blows_up_says_so():
    with pytest.raises(RuntimeError, match="unstable"):
        eddylab.Simulation("smoke", 32, solver="jacobi+extrapolated", max_iters=2).step(150)


def test_a_picture_is_the_same_in_every_type():
    colours = np.uint8([[255, 0, 51], [0, 102, 204], [255, 255, 255]])
    indices = np.uint8(np.arange(16).reshape(4, 4) % 3)
    rgb, paletted = colours[indices], Image.fromarray(indices)
    paletted.putpalette(colours.ravel().tolist())
    rgba = np.dstack([rgb * (indices != 2)[..., None], np.uint8(255) * (indices != 2)])
    expected = eddylab.Simulation(grid=4, image=rgb)["colour"]
    for image in [rgb / 255, rgb.astype(float), rgb * np.uint16(257), rgba, paletted]:
        np.testing.assert_array_equal(eddylab.Simulation(grid=4, image=image)["colour"], expected)


def test_a_list_of_grids_is_never_taken_for_one_grid():
    with pytest.raises(ValueError, match="8x8x8"):
        eddylab.sweep(methods="cg", grids=(8, 8, 8))
    table = eddylab.sweep(methods="cg", grids=[(4, 5, 6)], frames=2, seeds=1)
    assert set(table.grid) == {"4x5x6"}
