import numpy as np
import pytest
from scipy.sparse.linalg import splu

import eddylab

pytestmark = pytest.mark.filterwarnings("ignore:.*(optimis|cannot be read)")
SMALL = {"grids": 16, "frames": 4, "seeds": 1}


def system():
    rng = np.random.default_rng(0)
    b, weights = rng.normal(size=(9, 12)), rng.uniform(1, 9, size=(9, 12))
    return {"b": b, "weights": weights, "sides": "top=open", "spacing": [1, 2]}


def diagonal(A):
    scale = A.diagonal() + (A.diagonal() == 0)
    return lambda r: r / scale


def test_a_sweep_takes_the_arrays_and_the_matrix_that_solve_does(tmp_path):
    given = system()
    b = given.pop("b")
    expected = eddylab.solve(b, solver="cg", **given).iterations
    matrix = {"matrix": eddylab.poisson_matrix(b.shape, **given), "b": b.ravel()}
    for problem in [{"b": b, **given}, matrix]:
        table = eddylab.sweep(**problem, methods="cg", seeds=1)
        assert table.scene[0] == "system" and abs(table.iterations[0] - expected) <= 1
    eddylab.sweep(**matrix, methods="cg", seeds=1, out=tmp_path)
    stored = eddylab.read_system(tmp_path / "inputs" / "system")
    assert (stored["matrix"] != matrix["matrix"]).nnz == 0 and (stored["b"] == b.ravel()).all()


def test_a_preconditioner_in_python_iterates_as_the_built_in_one_does():
    table = eddylab.sweep(
        preconditioners={"theirs": "diagonal", "mine": diagonal},
        guesses="zero",
        scenes="bubble",
        **SMALL,
    )
    assert abs(table.iterations[0] - table.iterations[1]) <= 1 < table.iterations[0]
    assert table.backend[1] == "pcg:preconditioner=mine" and table.origin[1] == "python"

    exact = eddylab.solve(**system(), preconditioner=lambda A: splu(A.tocsc()).solve)
    assert exact.iterations == 1 and len(exact.history) == 2


def test_a_preconditioner_need_not_be_linear_and_its_exception_is_raised():
    def sloppy(A):
        solve, rng = splu(A.tocsc()).solve, np.random.default_rng(1)
        return lambda r: solve(r * rng.uniform(0.5, 1.5, r.shape))

    found = eddylab.solve(**system(), preconditioner=sloppy, tol=1e-10)
    assert found.converged and found.iterations < 30
    with pytest.raises(ZeroDivisionError):
        eddylab.solve(**system(), preconditioner=lambda A: lambda r: 1 / 0)
    with pytest.raises(ValueError, match="preconditioner returns"):
        eddylab.sweep(**system(), preconditioners={"short": lambda A: lambda r: r[1:]}, seeds=1)


def test_a_guess_advects_as_the_built_in_one_does_and_sees_the_weights():
    seen = []

    def carried(frame):
        seen.append(frame)
        return frame.advect(frame.pressures[0])

    table = eddylab.sweep(methods="cg", guesses=["advected", carried], scenes="tank", **SMALL)
    assert table.divergence[0] == table.divergence[1]
    assert (0 < table.guess_seconds).all() and (table.guess_seconds < table.solve_seconds).all()
    frame = seen[0]
    A = eddylab.poisson_matrix(frame.b.shape, frame.mask, sides=frame.sides, weights=frame.weights)
    assert (A != frame.matrix).nnz == 0 and frame.weights[1].max() > 1


def test_a_guess_runs_on_a_sequence_of_matrices(tmp_path):
    from scipy.io import mmwrite

    mmwrite(tmp_path / "a.mtx", eddylab.poisson_matrix((5, 5), sides="open"))
    np.save(tmp_path / "b.npy", np.arange(25.0))
    (tmp_path / "trace.toml").write_text("version=1\nmatrix='a.mtx'\nrhs='b.npy'\nframes=3")
    guesses = {"last": lambda frame: frame.pressures[0]}
    table = eddylab.sweep(methods="cg", guesses=guesses, scenes=tmp_path, seeds=1)
    assert table.iterations[0] == 0


def test_a_simulation_and_its_trace_make_the_same_training_pairs(tmp_path):
    flags = ["--grid", "12x16", "--frames", 3, "--seed", 4, "--tol", 1e-10, "--trace"]
    eddylab.command("simulate", "bubble", "--random-obstacles", 2, *flags, "--out", tmp_path)
    x = np.load(tmp_path / "x-0002.npy")
    stored = eddylab.read_system(tmp_path, 2)
    np.testing.assert_allclose(eddylab.solve(**stored, tol=1e-10).x, x, atol=1e-6 * abs(x).max())

    flow = eddylab.Simulation("bubble", "12x16", random_obstacles=2, seed=4, tol=1e-10).step(3)
    b = flow["rhs"].ravel()
    np.testing.assert_allclose(flow.matrix @ flow["pressure"].ravel(), b, atol=1e-8 * abs(b).max())
    np.testing.assert_allclose(flow.system["weights"][0], stored["weights"][0], rtol=1e-5)
    with pytest.raises(TypeError, match="solid"):
        _ = eddylab.Simulation("wall", 8).matrix


def test_a_mesh_is_an_obstacle_and_an_axis_is_a_column(tmp_path):
    (tmp_path / "flat.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3")
    with pytest.warns(RuntimeWarning, match="edges are open"):
        flow = eddylab.Simulation("empty", 20, obstacles=f"mesh:file={tmp_path / 'flat.obj'}")
    assert flow["mask"][6, 6] == 1 and flow["mask"][13, 13] == 0
    table = eddylab.sweep(methods="cg", guesses="zero", viscosity=[0, 1e-3], **SMALL)
    assert list(table.viscosity) == [0, 1e-3]


def test_an_absolute_tolerance_does_not_scale_with_b():
    given = system()
    for gain in (1, 1e6):
        found = eddylab.solve(gain * given["b"], sides="open", solver="jacobi", atol=1e-3)
        assert found.converged and 0.9e-3 < found.absolute_residual <= 1e-3
