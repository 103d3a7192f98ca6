"""Records as a table."""

from __future__ import annotations

import json
import os
import warnings
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from . import _native

if TYPE_CHECKING:
    from pandas import DataFrame

Path: TypeAlias = str | os.PathLike[str]
Row: TypeAlias = dict[str, Any]


def settings(record: Row) -> Row:
    """What ran, and where."""
    kind = next(
        key
        for key, value in record.items()
        if key != "props" and isinstance(value, dict) and "case" in value
    )
    made, own, adapter = record["provenance"], record[kind], record.get("adapter", {})
    case = {
        key: "x".join(map(str, value)) if isinstance(value, list) else value
        for key, value in own["case"].items()
    }
    case |= own["case"].get("numbers", {})
    case.pop("numbers", None)
    status = own.get("status", "failed" if kind == "lost" else "completed")
    return {
        "experiment": record["experiment"],
        "kind": kind,
        "device": "cpu",
        **case,
        "implementation": own.get("implementation"),
        "status": status if isinstance(status, str) else next(iter(status)),
        "machine": made["machine"],
        "cpu": made.get("device") or made["cpu"],
        "core": record.get("core", {}).get("name"),
        "simd": made["simd"],
        "emulated": made["emulated"],
        "adapter": adapter.get("name"),
        "software_rendered": (own.get("graphics") or adapter).get("software"),
        "origin": "+".join(part["kind"] for part in record.get("origins", [])) or None,
        "trial": record.get("trial", False),
        "disturbed": record.get("load", {}).get("disturbed"),
    }


def number_namesakes(rows: list[Row], column: str, identities: list[str]) -> None:
    """Where different things have one name in a column, numbers them, as in `smoke #2`."""
    known: dict[str, dict[str, int]] = {}
    for row, identity in zip(rows, identities, strict=True):
        namesakes = known.setdefault(row[column], {})
        namesakes.setdefault(identity, len(namesakes) + 1)
    for row, identity in zip(rows, identities, strict=True):
        if len(known[row[column]]) > 1:
            row[column] += f" #{known[row[column]][identity]}"


def steps(own: Row, kind: str) -> Iterator[Row]:
    """A measurement's frames, or the points of its curve."""
    if kind in ("run", "motion"):
        first = own["case"]["lead_in"]
        yield from (
            {"frame": n, **step}
            for n, step in enumerate(own["frames" if kind == "run" else "moments"], first)
        )
    elif kind == "curve":
        for point in own["points"]:
            times = point.pop("nanoseconds")
            yield {**point, "seconds": min(times) / 1e9 if times else None}
    elif kind == "live":
        for n, iterations in enumerate(own["iterations"]):
            stages = {
                f"{name.replace('-', '_')}_seconds": times[n] / 1e9
                for name, times in own["nanoseconds"].items()
            }
            divergence = own["divergence"][n] if own.get("divergence") else None
            yield {
                "frame": n,
                "iterations": iterations,
                "divergence": divergence,
                "seconds": sum(stages.values()),
                **stages,
            }


def load(*runs: Path, by: Literal["case", "step"] = "case") -> DataFrame:
    """The records of some runs: folders, or files of JSON Lines.

    By case, there is a row for each case, seed and implementation, with the figures that a report
    takes from it. By step, there is one for each frame, or each point of a convergence curve.
    Columns that no row has are left out. Never average times over `machine`, `core` or `run`,
    which counts repeats of the same cases. Different scenes or methods of one name are numbered.
    """
    from pandas import DataFrame

    if by not in ("case", "step"):
        raise ValueError(f"by is {by!r}, but must be 'case' or 'step'")
    lines, notes = _native.records([os.fspath(run) for run in runs])
    for note in notes:
        warnings.warn(note, RuntimeWarning, stacklevel=2)
    entries = list(map(json.loads, lines))
    records = [entry["record"] for entry in entries]
    cases = [{**settings(entry["record"]), "run": entry["repeat"] + 1} for entry in entries]
    number_namesakes(cases, "scene", [json.dumps(record["props"]) for record in records])
    versions = [[own["fingerprint"] for own in record.get("origins", [])] for record in records]
    number_namesakes(cases, "backend", list(map(str, versions)))
    rows: list[Row] = []
    for entry, case in sorted(
        zip(entries, cases, strict=True), key=lambda own: own[0]["record"]["place"]
    ):
        kind = case["kind"]
        parts = entry["digests"] or [{}] if by == "case" else steps(entry["record"][kind], kind)
        rows += ({**case, **part} for part in parts)
    return DataFrame(rows).dropna(axis="columns", how="all")
