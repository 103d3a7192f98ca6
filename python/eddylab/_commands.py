"""Sweeps, and the other commands."""

from __future__ import annotations

import json
import os
import pathlib
import re
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from . import _native
from ._arrays import count
from ._fingerprints import fingerprints
from ._plugins import Guess, Iteration, Method, Preconditioner, Prediction, preconditioning
from ._records import Path, load
from ._systems import as_files

if TYPE_CHECKING:
    from pandas import DataFrame

V = TypeVar("V")
Axis: TypeAlias = V | Iterable[V] | None
Functions: TypeAlias = dict[str, Callable[..., Any]]


def command(*arguments: Path | float) -> Any:
    """Runs `eddylab ARGUMENTS… --json` in a process of its own, and returns what it prints."""
    words = [sys.executable, "-m", "eddylab", *map(word, arguments), "--json"]
    done = subprocess.run(words, capture_output=True, encoding="utf-8", check=False)
    if done.returncode != 0:
        cause = done.stderr.rpartition("error: ")[2].strip()
        raise (ValueError if done.returncode == 2 else RuntimeError)(cause)
    for text in re.findall(r"^warning: (.*)", done.stderr, re.MULTILINE):
        warnings.warn(text, RuntimeWarning, stacklevel=2)
    return json.loads(done.stdout)


def word(value: object) -> str:
    return os.fsdecode(value) if isinstance(value, os.PathLike) else str(value)


def values_of(axis: object) -> list[Any]:
    return list(axis) if isinstance(axis, Iterable) and not isinstance(axis, str) else [axis]


def grids_of(axis: object) -> list[str] | None:
    """A list is of grids, each of which may be a list of extents."""
    if axis is None:
        return None
    grids = ["x".join(map(word, values_of(own))) for own in values_of(axis)]
    if len(set(grids)) < len(grids):
        one = "x".join(grids)
        raise ValueError(f"grids lists several grids, and repeats one: for one grid, pass {one!r}")
    return grids


@cache
def built_in() -> set[str]:
    known = command("list")
    preconditioners = {"mic0", "ic0", "diagonal"}
    return {entry["name"] for entry in known["methods"] + known["guesses"]} | preconditioners


def names_of(axis: object, functions: Functions) -> list[str] | None:
    """Adds the axis's functions to `functions`, each under the name that stands for it."""
    if axis is None:
        return None
    pairs = axis.items() if isinstance(axis, Mapping) else [(None, own) for own in values_of(axis)]
    names = []
    for given, own in pairs:
        name = own
        if callable(own):
            name = given or getattr(own, "__name__", "")
            if not re.fullmatch(r"[A-Za-z][\w-]*", name, re.ASCII):
                raise ValueError(
                    f"{own!r} needs a name of letters and digits: pass {{'name': function}}"
                )
            if name.lower() in built_in() or functions.setdefault(name, own) is not own:
                raise ValueError(f"the name `{name}` is taken: pass {{'another': function}}")
        names.append(name)
    return names


def words_of(flags: Mapping[str, object]) -> list[str]:
    words = []
    for name, value in flags.items():
        flag = "--" + name.replace("_", "-")
        if value is True:
            words.append(flag)
        elif value is not None and value is not False:
            words += [f"{flag}={word(own)}" for own in values_of(value) or [""]]
    return words


def sweep(
    experiment: Path | None = None,
    *,
    methods: Axis[str | Method] | Mapping[str, Method] = None,
    preconditioners: Axis[str | Preconditioner] | Mapping[str, Preconditioner] = None,
    guesses: Axis[str | Guess] | Mapping[str, Guess] = None,
    scenes: Axis[Path] = None,
    grids: Axis[int | str | Sequence[int]] = None,
    caps: Axis[int] = None,
    tol: Axis[float] = None,
    frames: int | None = None,
    seeds: int | None = None,
    out: Path | None = None,
    **flags: object,
) -> DataFrame:
    """Runs an experiment, and returns its records as `load` does.

    `experiment` is a TOML file or the name of a built-in one. Every other argument is the flag of
    `eddylab sweep` with that name, as in `untimed=True` or `dt=[1/60, 1/30]`. Methods,
    preconditioners and guesses may be functions: see `Method`, `Preconditioner` and `Guess`. An
    exception in one ends the sweep, and is raised. Each preconditioner adds the method
    `pcg:preconditioner=NAME`. `b`, `matrix`, `mask`, `weights` and `x0` give a system, as arrays
    like those of `solve`, or as files.

    With `out`, the records and the report stay in that folder, and the same call resumes after an
    interruption.
    """
    own_methods: Functions = {}
    own_guesses: Functions = {}
    own_setups: Functions = {}
    names = names_of(methods, own_methods)
    if preconditioners is not None:
        added = names_of(preconditioners, own_setups) or []
        names = [*(names or []), *(f"pcg:preconditioner={name}" for name in added)]
    flags |= {"methods": names, "guesses": names_of(guesses, own_guesses)}
    flags |= {
        "scenes": scenes,
        "grids": grids_of(grids),
        "caps": caps,
        "tol": tol,
        "frames": frames,
        "seeds": seeds,
    }
    functions = own_methods | own_setups | own_guesses
    if flags.keys() & {"slurm", "dry_run"}:
        raise TypeError("slurm and dry_run make no records here: use command('sweep', …)")
    # Python runs one thread at a time, and only this one hears Ctrl-C.
    flags.setdefault("jobs", 1 if functions else None)
    with tempfile.TemporaryDirectory() as temporary, fingerprints(functions) as versions:
        folder = os.path.join(temporary, "run") if out is None else word(out)
        arguments = ["sweep", *words_of(as_files(flags, pathlib.Path(temporary, "system")))]
        notes = _native.sweep(
            [
                *arguments,
                f"--out={folder}",
                *([] if experiment is None else ["--", word(experiment)]),
            ],
            [(name, partial(Iteration, own)) for name, own in own_methods.items()],
            [(name, partial(preconditioning, own)) for name, own in own_setups.items()],
            [
                (name, Prediction(own), count(getattr(own, "depth", 2), "depth", 1))
                for name, own in own_guesses.items()
            ],
            versions,
        )
        for note in notes:
            warnings.warn(note, RuntimeWarning, stacklevel=2)
        return load(folder)
