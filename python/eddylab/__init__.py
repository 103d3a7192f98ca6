"""Pressure solvers, warm starts, particle transfers and flows, with a laboratory to compare them.

Arrays over a grid are indexed [y, x] or [z, y, x], with y up. Wrong input raises ValueError or
TypeError, and work that fails raises RuntimeError. Long calls release the GIL and answer Ctrl-C.
"""

from ._commands import command, sweep
from ._native import VERSION as __version__
from ._plugins import Frame, Guess, Method, Preconditioner
from ._records import load
from ._simulation import Simulation
from ._solving import Solution, Solver, SolverWarning, multigrid, poisson_matrix, solve
from ._systems import read_system
from ._transfers import Rasterised, round_trip, transfer

__all__ = [
    "Frame",
    "Guess",
    "Method",
    "Preconditioner",
    "Rasterised",
    "Simulation",
    "Solution",
    "Solver",
    "SolverWarning",
    "__version__",
    "command",
    "load",
    "multigrid",
    "poisson_matrix",
    "read_system",
    "round_trip",
    "solve",
    "sweep",
    "transfer",
]
