import itertools
import sys
import time

import numpy as np
import pytest

import eddylab

SMALL = {"grids": 12, "frames": 4, "seeds": 1, "scenes": "obstacles", "guesses": "zero"}
pytestmark = pytest.mark.filterwarnings("ignore:.*(optimis|cannot be read)")

OUTSIDE = """
import sys
sys.path[:0] = {folders!r}
import numpy as np
import protocol
from test_user_methods import textbook

def set_up(system):
    def solve(b, x, tolerance, most):
        done, steps = 0, textbook(system.matrix, b, x)
        while done < most and np.linalg.norm(b - system.matrix @ x) > tolerance * np.linalg.norm(b):
            x, done = next(steps), done + 1
        return x, done
    return solve

protocol.serve("textbook CG", set_up)
"""


def textbook(A, b, x):
    r = b - A @ x
    p, squared = r.copy(), r @ r
    while True:
        q = A @ p
        step = squared / (p @ q)
        x, r = x + step * p, r - step * q
        yield x
        p, squared = r + (r @ r) / squared * p, r @ r


def test_one_cg_takes_the_same_iterations_built_in_in_python_and_outside(tmp_path, request):
    folders = [str(request.path.parent), str(request.path.parents[2] / "benches/peers")]
    (tmp_path / "cg.py").write_text(OUTSIDE.format(folders=folders))
    eddylab.sweep(
        methods=["cg", textbook, "far"],
        outside=f"far='{sys.executable}' '{tmp_path / 'cg.py'}'",
        tol=1e-4,
        protocol="replay",
        untimed=True,
        out=tmp_path / "run",
        **{**SMALL, "grids": 32},
    )
    steps = eddylab.load(tmp_path / "run", by="step")
    counts = steps.pivot(index="frame", columns="backend", values="iterations")
    assert counts.shape == (4, 3) and (counts.max(axis=1) == counts.min(axis=1)).all()
    assert steps.groupby("backend").origin.first().dropna().to_dict() == {
        "far": "outside",
        "textbook": "python",
    }


def test_set_up_counts_once_a_solve_and_assembly_not_at_all(monkeypatch, tmp_path):
    # A clock that only these functions move.
    now, assemble = [0.0], eddylab._plugins.assembled
    monkeypatch.setattr(time, "perf_counter", lambda: now[0])

    def spend(seconds, result=None):
        now[0] += seconds
        return result

    def steps(x):
        return (spend(1, x) for _ in itertools.count())

    def before(A, b, x):
        return spend(200, steps(x))

    def within(A, b, x):
        spend(200)
        yield from steps(x)

    def guess(frame):
        return spend(7, frame.matrix @ np.zeros(144)).reshape(12, 12)

    monkeypatch.setattr(eddylab._plugins, "assembled", lambda own: spend(5000, assemble(own)))
    # Only 16 of the 50 iterations are timed, and the rest are scaled up.
    (tmp_path / "few.toml").write_text("version = 1\n[protocol]\ntimed_work = 1\n")
    table = eddylab.sweep(
        tmp_path / "few.toml", methods=[before, within], caps=50, **{**SMALL, "guesses": guess}
    )
    np.testing.assert_allclose(table.solve_seconds, [257, 257], atol=0.5)


def test_a_method_that_changes_its_matrix_spoils_no_later_frame():
    def careless(A, b, x):
        pristine = A.copy()
        A.data *= 2
        return textbook(pristine, b, x)

    table = eddylab.sweep(methods=[textbook, careless], tol=1e-6, untimed=True, **SMALL)
    assert table.iterations[0] == table.iterations[1] and "flaw" not in table


def test_an_edit_to_what_a_method_uses_is_noticed_but_its_own_state_is_not(tmp_path):
    settings, calls = {"omega": np.array([0.2])}, []

    def update(residual):
        return settings["omega"] * residual

    def damped(A, b, x):
        calls.append(None)
        while True:
            x += update(b - A @ x)
            yield x

    def sweep(folder):
        return eddylab.sweep(methods=damped, caps=2, untimed=True, out=tmp_path / folder, **SMALL)

    sweep("a")
    with pytest.raises(ValueError, match="already complete"):
        sweep("a")
    settings["omega"][0] = 0.1
    with pytest.raises(ValueError, match="your own methods"):
        sweep("a")
    sweep("b")
    assert set(eddylab.load(tmp_path / "a", tmp_path / "b").backend) == {"damped #1", "damped #2"}


def test_a_table_keeps_scenes_of_one_name_apart_and_counts_a_copy_once(tmp_path):
    for name, buoyancy in [("a", 1), ("b", 2)]:
        eddylab.sweep(methods="cg", buoyancy=buoyancy, untimed=True, out=tmp_path / name, **SMALL)
    (tmp_path / "copy.jsonl").write_text((tmp_path / "a/records.jsonl").read_text())
    with pytest.warns(RuntimeWarning, match="duplicates"):
        table = eddylab.load(tmp_path / "a", tmp_path / "b", tmp_path / "copy.jsonl")
    assert list(table.scene) == ["obstacles #1", "obstacles #2"]
