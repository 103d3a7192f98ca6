"""Records as a table."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from . import _native

if TYPE_CHECKING:
    from pandas import DataFrame

Path: TypeAlias = str | os.PathLike[str]
Row: TypeAlias = dict[str, Any]


def settings(record: Row, kind: str) -> Row:
    """What ran, and where."""
    made, own = record["provenance"], record[kind]
    case = {
        key: "x".join(map(str, value)) if isinstance(value, list) else value
        for key, value in own["case"].items()
    }
    status = own.get("status", "failed" if kind == "lost" else "completed")
    return {
        "experiment": record["experiment"],
        "kind": kind,
        **case,
        "implementation": own.get("implementation"),
        "status": status if isinstance(status, str) else next(iter(status)),
        "machine": made["machine"],
        "cpu": made.get("device") or made["cpu"],
        "core": record.get("core", {}).get("name"),
        "simd": made["simd"],
        "emulated": made["emulated"],
        "software_rendered": (own.get("graphics") or {}).get("software"),
    }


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
    Columns that no row has are left out. Never average times over `machine` or `core`.
    """
    from pandas import DataFrame

    if by not in ("case", "step"):
        raise ValueError(f"by is {by!r}, but must be 'case' or 'step'")
    found = sorted(
        map(json.loads, _native.records([os.fspath(run) for run in runs])),
        key=lambda own: own["record"]["place"],
    )
    rows: list[Row] = []
    for entry in found:
        record = entry["record"]
        kind = next(
            key
            for key, value in record.items()
            if key != "props" and isinstance(value, dict) and "case" in value
        )
        shared = settings(record, kind)
        parts = entry["digests"] or [{}] if by == "case" else steps(record[kind], kind)
        rows += ({**shared, **part} for part in parts)
    return DataFrame(rows).dropna(axis="columns", how="all")
