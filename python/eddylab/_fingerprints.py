"""Tells one version of a user's function from another, so that a run never mixes two."""

from __future__ import annotations

import hashlib
import site
import sys
import sysconfig
from collections.abc import Iterator, Mapping, Set
from contextlib import contextmanager
from functools import partial
from types import CodeType, FunctionType, MethodType, ModuleType

import numpy as np

LIBRARIES = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())

# For a function that changed its own state in a sweep, such as a cache: its hash then, and before.
earlier: dict[str, str] = {}


def is_installed(module: str | None) -> bool:
    """Whether a module is a library's, and not the user's own."""
    path = getattr(sys.modules.get(module or ""), "__file__", None)
    return module in sys.builtin_module_names or bool(path and path.startswith(LIBRARIES))


def names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from names_in(inner)


def parts_of(value: object, names: list[str]) -> list[object]:
    """What a value's behaviour depends on. Of a module, only the `names` are used."""
    match value:
        case CodeType():
            return [value.co_code, value.co_names, value.co_consts]
        case FunctionType() | type() if is_installed(value.__module__):
            return [value.__module__, value.__qualname__, getattr(value, "__wrapped__", None)]
        case FunctionType():
            used = [(name, value.__globals__.get(name)) for name in names]
            cells = [
                cell.cell_contents for cell in value.__closure__ or () if "empty" not in repr(cell)
            ]
            return [
                value.__code__,
                value.__defaults__,
                value.__kwdefaults__,
                vars(value),
                *used,
                *cells,
            ]
        case type():
            own = vars(value).items()
            return [
                *value.__bases__,
                *(pair for pair in own if callable(pair[1]) or pair[0][:2] != "__"),
            ]
        case ModuleType():
            is_own = not is_installed(value.__name__)
            return [value.__name__, *(vars(value).get(name) for name in names if is_own)]
        case MethodType():
            return [value.__func__, value.__self__]
        case partial():
            return [value.func, value.args, value.keywords]
        case np.ndarray() | np.generic():
            return [
                str(value.dtype),
                value.shape,
                value.tolist() if value.dtype == object else value.tobytes(),
            ]
        case Mapping():
            return list(value.items())
        case Set():
            return list(sorted(map(repr, value)))
        case list() | tuple():
            return list(value)
        case _:
            return [type(value), getattr(value, "__name__", None), getattr(value, "__dict__", None)]


def state_of(function: object) -> str:
    """A hash of its code as it is loaded, and of the user's code and data that this refers to."""
    digest = hashlib.sha256()
    seen: dict[int, object] = {}
    waiting: list[tuple[object, list[str]]] = [(function, [])]
    while waiting:
        value, names = waiting.pop()
        if isinstance(value, bytes):
            digest.update(value)
        elif value is None or isinstance(value, int | float | complex | str | range):
            digest.update(f"{value!r},".encode())
        elif isinstance(value, tuple | ModuleType) or id(value) not in seen:
            seen[id(value)] = value
            names = (
                sorted(set(names_in(value.__code__))) if isinstance(value, FunctionType) else names
            )
            within = [] if isinstance(value, ModuleType) else names
            waiting += ((part, within) for part in parts_of(value, names))
    return digest.hexdigest()[:16]


@contextmanager
def fingerprints(functions: Mapping[str, object]) -> Iterator[list[tuple[str, str]]]:
    """The fingerprint of each function, by name, for as long as a sweep runs them."""
    states = {name: state_of(own) for name, own in functions.items()}
    found = {name: earlier.get(state, state) for name, state in states.items()}
    try:
        yield list(found.items())
    finally:
        earlier.update({state_of(own): found[name] for name, own in functions.items()})
