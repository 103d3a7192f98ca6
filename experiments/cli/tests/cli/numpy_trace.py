"""Writes one trace twice with NumPy alone: in eddylab's conventions, and in another simulator's."""

from pathlib import Path

import numpy as np

random = np.random.default_rng(1)
ours, theirs = Path("ours"), Path("theirs")
ours.mkdir()
theirs.mkdir()
for frame in range(4):
    rhs = random.integers(-8, 9, size=(6, 10)).astype(float)
    u, v = np.full((6, 11), 3.0), np.full((7, 10), -2.0)
    for name, array in [("rhs", rhs), ("u", u), ("v", v)]:
        np.save(ours / f"{name}{frame}.npy", array)
    # Indexed [x, y], from frame 1, with the other sign, cells of 0.5, and centred velocities.
    for name, array in [("div", -rhs), ("u", 0.5 * u[:, 1:]), ("v", 0.5 * v[1:])]:
        np.save(theirs / f"{name}_{frame + 1:03}.npy", array.T.astype(">f4"))
(ours / "trace.toml").write_text(
    'version = 1\ntime_step = 0.1\nrhs = "rhs{frame}.npy"\n'
    'velocity = ["u{frame}.npy", "v{frame}.npy"]\n'
)
(theirs / "trace.toml").write_text(
    'version = 1\ntime_step = 0.1\nspacing = 0.5\naxis_order = "xy"\nsign = -1\nfirst_frame = 1\n'
    'rhs = "div_{frame:03}.npy"\nvelocity = ["u_{frame:03}.npy", "v_{frame:03}.npy"]\n'
)
