"""Run time and peak memory of models that take their weights as parameters. See benchmark.py."""

import json
import math
import multiprocessing
import re
import resource
import statistics
import sys
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from iree import runtime
from measuring import Failure, best_times, build, require_agreement, results_of, tool
from sidecars import draw_arguments

# Without the larger stack, the transformers don't compile.
_O3 = ["--iree-opt-level=O3", "--iree-llvmcpu-stack-allocation-limit=262144"]
_DATA_TILING = [*_O3, "--iree-opt-data-tiling"]
_IM2COL = "--iree-global-opt-use-im2col-for-convs"
_SPLIT_ATTENTION = (
    "--iree-preprocessing-pass-pipeline=builtin.module(util.func("
    "iree-linalg-ext-convert-attention-to-online-attention,iree-linalg-ext-decompose-attention))"
)
_EXPERT_FLAGS = [
    _DATA_TILING,
    [*_DATA_TILING, _IM2COL],
    [*_DATA_TILING, _IM2COL, _SPLIT_ATTENTION],
    [*_O3, _SPLIT_ATTENTION],
]
_PARAMETER = re.compile(r'parameter\.named<"model"::"([^"]+)"> : tensor<([\dx]*)(f32|i64)>')


@dataclass(frozen=True)
class Setup:
    passes: Sequence[str]
    cpu: str
    threads: int
    o3: bool
    tuned: bool


def draw_weights(text: str) -> runtime.ParameterIndex:
    """Scaled so that activations stay near 1, and a wrong layout shows in the results."""
    random, index = np.random.default_rng(1), runtime.ParameterIndex()
    for name, (dims, dtype) in {name: rest for name, *rest in _PARAMETER.findall(text)}.items():
        shape = [int(size) for size in dims.split("x") if size]
        noise = random.standard_normal(shape, dtype=np.float32)
        if len(shape) > 1:
            values = noise / math.sqrt(math.prod(shape[1:]))
        else:
            values = 0.1 * noise + (not name.endswith(("bias", "running_mean")))
        index.add_buffer(name, np.ascontiguousarray(values, np.float32 if dtype == "f32" else np.int64))
    return index


def load(
    binary: Path, weights: runtime.ParameterIndex, sidecar: Path, config: runtime.Config
) -> Callable[[], object]:
    instance = config.vm_instance
    module = runtime.VmModule.copy_buffer(instance, binary.read_bytes())
    parameters = runtime.create_io_parameters_module(instance, weights.create_provider(scope="model"))
    modules = [parameters, runtime.create_hal_module(instance, config.device), module]
    function = module.lookup_function(json.loads(sidecar.read_text()).get("function", "main"))
    invoker = runtime.FunctionInvoker(runtime.VmContext(instance, modules), config.device, function)
    return partial(invoker, *(runtime.asdevicearray(config.device, x) for x in draw_arguments(sidecar)))


def peak_megabytes(binary: Path, text: str, sidecar: Path) -> float:
    """Of a new process that draws the weights, loads the module and calls it once."""
    # A process that starts from this one would inherit its peak.
    with multiprocessing.get_context("forkserver").Pool(1) as pool:
        return pool.apply(_peak_after_one_call, (binary, text, sidecar))


def _peak_after_one_call(binary: Path, text: str, sidecar: Path) -> float:
    load(binary, draw_weights(text), sidecar, runtime.Config("local-sync"))()
    bytes_per_unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * bytes_per_unit / 2**20


def measure(model: Path, sidecar: Path, setup: Setup, scratch: Path) -> tuple[list[float], list[float]]:
    """Seconds with the passes, with IREE alone, and with its best flags; and the first two's megabytes."""
    if not sidecar.exists():
        raise Failure(f"{sidecar.name} is missing")
    text = tool("iree-opt", model)
    target = ["--compile-from=input", f"--iree-llvmcpu-target-cpu={setup.cpu}"]
    flags = target + _DATA_TILING * setup.o3
    binaries = [build(model, flags, passes, scratch) for passes in (setup.passes, ())]
    megabytes = [peak_megabytes(binary, text, sidecar) for binary in binaries]
    weights, config = draw_weights(text), runtime.Config("local-task" if setup.threads > 1 else "local-sync")
    ours, alone = (load(binary, weights, sidecar, config) for binary in binaries)
    expected = results_of(alone)
    require_agreement(results_of(ours), expected)
    tuned = []
    for extra in _EXPERT_FLAGS * setup.tuned:
        with suppress(Failure):  # Some flags fail on some models, or give wrong values.
            call = load(build(model, target + extra, (), scratch), weights, sidecar, config)
            require_agreement(results_of(call), expected)
            tuned.append(call)
    calls = [ours, alone, *sorted(tuned, key=lambda call: best_times([call], rounds=2))[:1]]
    rounds = max(3, min(30, int(10 / sum(best_times(calls, rounds=1)))))
    seconds = best_times(calls, rounds)
    return [*seconds[:2], min(seconds[1:])], megabytes


def report_full_size(models: Sequence[tuple[Path, Path]], setup: Setup) -> bool:
    """Takes each model with its sidecar, and says whether all were measured."""
    runtime.flags.parse_flags(f"--task_topology_group_count={setup.threads}")
    peers = ["IREE", "tuned"][: 1 + setup.tuned]
    print(f"{'model':24} {'ours, ms':>8}", *(f"{name:>8} {'':6}" for name in peers), "ours, MB     IREE")
    rows = []
    for model, sidecar in models:
        try:
            with tempfile.TemporaryDirectory() as scratch:
                seconds, megabytes = measure(model, sidecar, setup, Path(scratch))
        except Failure as failure:
            print(f"{model.stem:24} {failure}", flush=True)
            continue
        rows.append(seconds[: 1 + len(peers)])
        print(f"{model.stem:24}", _time_columns(rows[-1]), *(f"{x:8.0f}" for x in megabytes), flush=True)
    if rows:
        means = [statistics.geometric_mean(column) for column in zip(*rows, strict=True)]
        print(f"{'geometric mean':24}", _time_columns(means))
    return len(rows) == len(models)


def _time_columns(seconds: Sequence[float]) -> str:
    ours, *peers = seconds
    return " ".join([f"{ours * 1e3:8.0f}", *(f"{x * 1e3:8.0f} {f'x{ours / x:.2f}':>6}" for x in peers)])
