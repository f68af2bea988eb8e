"""Measures how fast this machine can multiply, and read memory, with kernels that do nothing else."""

import tempfile
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

import numpy as np

from iree_reshape.compiling.build import Build
from iree_reshape.compiling.flags import Flags
from iree_reshape.compiling.inputs import BuildInput
from iree_reshape.profiling.timing import TimedFunction, time_dispatches
from iree_reshape.reading.source import Source

MEMORY = "memory"
_ROWS_PER_THREAD, _DEPTH, _COLUMNS = 1536, 256, 256
"""The weight stays in the second level of the caches."""
_SIDE = 8192
"""A square matrix of this size fits no cache."""
_SECONDS_TO_TIME = 0.2


class _Probe(NamedTuple):
    text: str
    arguments: list[str]
    work: int


def measure_limits(products: Collection[str], threads: int) -> dict[str, float]:
    """Operations a second for each type in `products`, and bytes a second for `MEMORY`."""
    probes = {MEMORY: _matvec()} | {type_: _matmul(type_, threads) for type_ in sorted(products)}
    source = Source.of("".join(probe.text for probe in probes.values()).encode())
    limits = {}
    with tempfile.TemporaryDirectory(prefix="iree-reshape-") as scratch:
        module = Build(BuildInput("probes", source), Flags(()), Path(scratch)).run().output
        assert module, "only a proof can withhold it"
        for name, probe in probes.items():
            spans = time_dispatches(
                TimedFunction(module, name, threads), probe.arguments, _SECONDS_TO_TIME
            ).spans
            limits[name] = probe.work / sum(span.end - span.start for span in spans)
    return limits


def _matmul(type_: str, threads: int) -> _Probe:
    """Its weight is small enough for the fastest dot product of any CPU."""
    left, right = f"{_ROWS_PER_THREAD * threads}x{_DEPTH}x{type_}", f"{_DEPTH}x{_COLUMNS}x{type_}"
    weight = (np.arange(_DEPTH * _COLUMNS) % 7).reshape(_DEPTH, -1).astype(int if type_ == "i8" else float)
    constant = f"%right = arith.constant dense<{weight.tolist()}> : tensor<{right}>"
    result = f"{_ROWS_PER_THREAD * threads}x{_COLUMNS}x{'i32' if type_ == 'i8' else 'f32'}"
    text = _function(type_, f"%left: tensor<{left}>", constant, "matmul", left, right, result)
    return _Probe(text, [f"{left}=1"], 2 * _ROWS_PER_THREAD * threads * _DEPTH * _COLUMNS)


def _matvec() -> _Probe:
    matrix, vector = f"{_SIDE}x{_SIDE}xf32", f"{_SIDE}xf32"
    text = _function(
        MEMORY, f"%left: tensor<{matrix}>, %right: tensor<{vector}>", "", "matvec", matrix, vector, vector
    )
    return _Probe(text, [f"{matrix}=1", f"{vector}=1"], 4 * _SIDE * _SIDE)


def _function(name: str, arguments: str, constant: str, op: str, left: str, right: str, result: str) -> str:
    return f"""func.func @{name}({arguments}) -> tensor<{result}> {{
      {constant}
      %zeros = arith.constant dense<0{"." * result.endswith("f32")}> : tensor<{result}>
      %sums = linalg.{op} ins(%left, %right : tensor<{left}>, tensor<{right}>)
                          outs(%zeros : tensor<{result}>) -> tensor<{result}>
      return %sums : tensor<{result}>
    }}"""
