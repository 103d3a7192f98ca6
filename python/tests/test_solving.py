import _thread
import pickle
import signal
import threading

import numpy as np
import pytest
import scipy.sparse as sparse
from scipy.sparse.linalg import cg, spsolve

import eddylab


def bumps(n):
    y, x = (np.mgrid[0:n, 0:n] + 0.5) / n
    b = np.exp(-60 * ((x - 0.3) ** 2 + (y - 0.25) ** 2)) - 0.5 * np.exp(
        -30 * ((x - 0.7) ** 2 + (y - 0.6) ** 2)
    )
    return b - b.mean()


def cavern(shape=(14, 19)):
    mask = np.zeros(shape, int)
    mask[4:8, 5:9], mask[-1] = 1, 2
    return np.random.default_rng(0).normal(size=shape) * (mask == 0), mask


def second_difference(n):
    return sparse.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(n, n))


def hangs(A, b, x):
    while b.size:
        pass
    yield x


def test_every_layout_gives_the_answer_of_scipy():
    b = np.random.default_rng(1).normal(size=(6, 9))
    expected = spsolve(
        sparse.kronsum(second_difference(9) / 4, second_difference(6)).tocsc(), b.ravel()
    )
    wide = np.zeros((12, 27))
    wide[::-2, ::3] = b
    unaligned = np.frombuffer(b"\0" + b.tobytes(), offset=1).reshape(b.shape)
    for given in [b, np.asfortranarray(b), wide[::-2, ::3], b.astype(">f8"), b.tolist(), unaligned]:
        found = eddylab.solve(given, sides="open", spacing=[2, 1], tol=1e-12)
        np.testing.assert_allclose(found.x.ravel(), expected, atol=1e-10)


@pytest.mark.parametrize(
    ("solver", "expected"), [("jacobi", 1658), ("gauss-seidel", 794), ("cg", 64)]
)
def test_the_history_has_every_iteration_of_an_independent_count(solver, expected):
    b = bumps(32)
    found = eddylab.solve(b, solver=solver, tol=1e-2)
    b[:] = 0
    assert abs(found.iterations - expected) <= 2 and len(found.history) == found.iterations + 1
    assert found.history[0] == pytest.approx(1) and found.history[-2] > 1e-2
    assert found.history[-1] == pytest.approx(found.relative_residual, rel=1e-6)


def test_masks_matrices_precisions_and_scales_agree():
    b, mask = cavern()
    matrix = eddylab.poisson_matrix(b.shape, mask)
    x = eddylab.solve(b, mask=mask, tol=1e-11).x
    np.testing.assert_allclose(matrix @ x.ravel(), b.ravel(), atol=1e-9)
    fluid = np.flatnonzero(mask == 0)
    np.testing.assert_allclose(
        eddylab.solve(b.ravel()[fluid], matrix=matrix[fluid][:, fluid].tocoo(), tol=1e-11).x,
        x.ravel()[fluid],
        atol=1e-8,
    )
    single = eddylab.solve(b.astype(np.float32), mask)
    assert single.x.dtype == np.float32 and np.allclose(single.x, x, atol=1e-2)
    for scale in [1e-200, 1e200]:
        np.testing.assert_allclose(
            eddylab.solve(b * scale, mask, tol=1e-11).x / scale, x, atol=1e-8
        )
    assert eddylab.solve(b, mask, x0=x).iterations == 0 and not eddylab.solve(0 * b, mask).x.any()


def test_a_solver_keeps_its_warm_start_through_a_new_mask():
    b, mask = cavern()
    solver = eddylab.Solver(mask=mask, solver="gauss-seidel+previous")
    cold, warm = solver.solve(b), solver.solve(1.001 * b)
    assert warm.iterations < cold.iterations and warm.history[0] == pytest.approx(1e-3, rel=0.01)
    mask[0, 0] = 1
    solver.set_mask(mask)
    moved = solver.solve(b)
    assert moved.x[0, 0] == 0 and moved.history[0] < 0.5


@pytest.mark.parametrize("has_air", [False, True])
def test_multigrid_is_linear_symmetric_and_speeds_scipy_up(has_air):
    b, mask = cavern((70, 90))
    mask[-1] = 2 if has_air else 1
    b[mask == 0] -= b[mask == 0].mean()
    cycle, matrix, steps = (
        eddylab.multigrid(b.shape, mask),
        eddylab.poisson_matrix(b.shape, mask),
        [],
    )
    u, v = np.random.default_rng(2).normal(size=(2, b.size))
    np.testing.assert_allclose(cycle @ (u + 3 * v), cycle @ u + 3 * (cycle @ v), atol=1e-8)
    assert u @ (cycle @ v) == pytest.approx(v @ (cycle @ u), rel=1e-5)
    x, status = cg(matrix, b.ravel(), M=cycle, rtol=1e-8, callback=steps.append)
    assert status == 0 and len(steps) < 15 and np.allclose(matrix @ x, b.ravel(), atol=1e-6)


@pytest.mark.parametrize(
    ("kind", "words", "arguments"),
    [
        (ValueError, "did you mean `jacobi`", {"solver": "jakobi"}),
        (ValueError, "finite", {"b": np.full((3, 3), np.nan)}),
        (TypeError, "real numbers", {"b": np.ones((3, 3), complex)}),
        (TypeError, "matrix=", {"b": second_difference(3)}),
        (ValueError, "2D or 3D", {"b": np.ones(3)}),
        (ValueError, "at least 1", {"b": np.ones((0, 3))}),
        (ValueError, "0 .fluid.", {"mask": np.full((3, 3), 256)}),
        (ValueError, "0 .fluid.", {"mask": np.full((3, 3), 0.5)}),
        (ValueError, "x0 has the shape", {"x0": np.ones(9)}),
        (ValueError, "max_iters", {"max_iters": -1}),
        (
            ValueError,
            "not symmetric",
            {"b": np.ones(3), "matrix": sparse.triu(second_difference(3))},
        ),
        (ValueError, "least_squares=True", {"b": np.ones((3, 3))}),
        (ValueError, "inverted", {"mask": np.eye(3, dtype=bool)}),
        (ValueError, "masked array", {"b": np.ma.masked_equal(np.eye(3), 0)}),
        (ValueError, "range of f32", {"b": np.float32([[3e38] * 8 + [-3e38] * 8] * 2)}),
        (ValueError, "3 rows", {"matrix": second_difference(3)}),
    ],
)
def test_wrong_input_is_an_ordinary_exception(kind, words, arguments):
    with pytest.raises(kind, match=words):
        eddylab.solve(**{"b": np.eye(3), **arguments})


def test_what_cannot_be_solved_as_asked_warns():
    with pytest.warns(eddylab.SolverWarning, match="mean was removed"):
        assert eddylab.solve(np.eye(3)).dropped_share == pytest.approx(3**-0.5)
    with pytest.warns(eddylab.SolverWarning, match="mean was removed"):
        assert eddylab.solve(np.ones((3, 3)), least_squares=True).dropped_share == 1
    with pytest.warns(eddylab.SolverWarning, match="f64"):
        assert not eddylab.solve(bumps(32).astype(np.float32), tol=1e-9).converged


def test_a_matrix_in_another_convention_gives_the_answer_of_scipy():
    rows = sparse.diags_array(-np.geomspace(1e-6, 1e6, 30))
    matrix = (rows @ sparse.kronsum(second_difference(5), second_difference(6))).tocsc()
    b = rows @ np.random.default_rng(3).normal(size=30)
    found = eddylab.solve(b, matrix=matrix, tol=1e-10)
    assert set(found.recognised) == {"negative-sign", "scaled-rows"}
    np.testing.assert_allclose(found.x, spsolve(matrix, b), atol=1e-8)


def test_a_solution_pickles_and_numpy_scalars_are_numbers():
    found = eddylab.solve(bumps(8), spacing=np.float32(0.5), weights=np.full((8, 8), 2.0))
    copy = pickle.loads(pickle.dumps(found))
    np.testing.assert_allclose(copy.x, eddylab.solve(bumps(8)).x / 8, atol=1e-6)
    assert copy.history.tolist() == found.history.tolist()


@pytest.mark.parametrize(
    "work",
    [
        lambda: eddylab.solve(bumps(1024), solver="jacobi", tol=1e-12),
        lambda: eddylab.Simulation(grid=64).step(10**7),
        lambda: eddylab.Simulation(grid=1024, solver="jacobi", tol=1e-12).step(3),
        lambda: eddylab.sweep(methods=hangs, grids=8, frames=2, seeds=1),
        lambda: eddylab.sweep(methods="jacobi", frames=10**6, seeds=1),
    ],
)
def test_work_of_hours_lets_another_thread_run_and_answers_its_ctrl_c(work):
    # A job that a shell starts in the background inherits an ignored SIGINT.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.5, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        work()


def test_a_gpu_gives_the_cpus_answers_and_says_what_it_is():
    adapters = eddylab.command("list")["adapters"]
    assert adapters, "the tests need an adapter: install mesa-vulkan-drivers"
    (b, mask), name = cavern(), adapters[0]["name"]
    here, there = (eddylab.solve(b, mask, tol=1e-10, device=own) for own in ("cpu", name))
    assert np.allclose(there.x, here.x, atol=1e-7) and there.history[-1] < 1e-9
    assert here.adapter is None and ("(software)" in there.adapter) == adapters[0]["software"]
    flows = [eddylab.Simulation("paddle", 20, device=own).step(3) for own in ("cpu", "gpu")]
    assert np.allclose(flows[0]["red"], flows[1]["red"], atol=1e-3)
    assert flows[1].adapter == there.adapter
    table = eddylab.sweep(methods="cg", grids=8, frames=2, seeds=1, device=["cpu", name.split()[0]])
    assert list(table["adapter"].notna()) == list(table["device"] != "cpu")
    assert table["adapter"].notna().sum() == len(table) / 2
    with pytest.raises(ValueError, match="unknown device"):
        eddylab.solve(b, mask, device="voodoo")
