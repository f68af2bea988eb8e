"""Compiles with iree-compile, and calls the result. Both in child processes, as IREE may crash or hang."""

import faulthandler
import os
import signal
import subprocess
from multiprocessing import get_context
from pathlib import Path

import iree.runtime as rt
import numpy as np
from iree.compiler import _mlir_libs

from iree_reshape.check.snapshot.elements import parse_element

# The native binary: its console script takes ten times as long to start.
IREE_COMPILE = Path(_mlir_libs.__file__).with_name("iree-compile")
_CPU = (
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-debug-symbols=false",
)
_O3 = ("--iree-opt-level=O3", "--iree-opt-data-tiling", "--iree-llvmcpu-stack-allocation-limit=262144")
CPU_TARGETS = {
    "cpu": (*_CPU, "--iree-llvmcpu-target-cpu=generic"),
    "host": (*_CPU, "--iree-llvmcpu-target-cpu=host"),
    "host-o3": (*_CPU, "--iree-llvmcpu-target-cpu=host", *_O3),
}
TARGETS = {
    **CPU_TARGETS,
    "hip": ("--iree-hal-target-device=hip", "--iree-rocm-target=gfx942"),
    "vulkan": ("--iree-hal-target-device=vulkan",),
}
# One for each row of VECTOR_UNITS, by its name. This machine need not be able to run them.
CPUS = {
    unit: (*_CPU, f"--iree-llvmcpu-target-triple={isa}-unknown-linux-gnu", f"--iree-llvmcpu-target-cpu={cpu}")
    for unit, isa, cpu in (
        ("AVX-512-VNNI", "x86_64", "cascadelake"),
        ("AVX-512", "x86_64", "x86-64-v4"),
        ("AVX-VNNI", "x86_64", "alderlake"),
        ("AVX2", "x86_64", "x86-64-v3"),
        ("NEON-dotprod", "aarch64", "neoverse-n1"),
        ("NEON", "aarch64", "cortex-a72"),
        ("baseline", "x86_64", "x86-64"),
    )
}
COMPILE_SECONDS = 30
RUN_SECONDS = 10

_HAL_TYPES = {
    "i1": rt.HalElementType.BOOL_8,
    "complex<f32>": rt.HalElementType.COMPLEX_64,
    **{f"i{bits}": rt.HalElementType[f"INT_{bits}"] for bits in (4, 8, 16, 32, 64)},
    **{f"f{bits}": rt.HalElementType[f"FLOAT_{bits}"] for bits in (16, 32, 64)},
    "bf16": rt.HalElementType.BFLOAT_16,
}
_ELEMENTS = {int(hal_type): name for name, hal_type in _HAL_TYPES.items()}


class BuildError(Exception):
    """A module did not compile, did not run, or computed something else. `kind` says which."""

    def __init__(self, kind, detail):
        super().__init__(f"{kind}: {detail}")
        self.kind, self.detail = kind, detail


def phase_flags(start, stop):
    return [*([f"--compile-from={start}"] if start else []), *([f"--compile-to={stop}"] if stop else [])]


def compile_phases(source, target, start=None, stop=None, flags=(), seconds=COMPILE_SECONDS):
    """The bytes of the IR after the phase `stop`, or those of the finished module."""
    command = [
        IREE_COMPILE,
        "-",
        "--mlir-disable-threading",
        *(TARGETS | CPUS)[target],
        *phase_flags(start, stop),
    ]
    environment = os.environ | {"LLVM_DISABLE_SYMBOLIZATION": "1"}
    try:
        done = subprocess.run(
            [*command, *flags], input=source, capture_output=True, env=environment, timeout=seconds
        )
    except subprocess.TimeoutExpired:
        raise BuildError("compiler hangs", f"no answer in {seconds} s") from None
    if done.returncode == 0:
        return done.stdout
    lines = done.stderr.decode(errors="replace").splitlines()
    cause = next((line[:300] for line in lines if "error" in line.lower() or "Assertion" in line), "")
    if done.returncode < 0:
        raise BuildError("compiler crashes", cause or signal.Signals(-done.returncode).name)
    raise BuildError("does not compile", cause or f"exit {done.returncode}")


def execute(module, calls, parameters=None):
    """Makes the `calls` in one instance of `module`, so that they share its globals.

    A call is a function's name and its arguments: Python numbers, or pairs of an element type and an array.
    For each call, this returns its results and what its arguments hold afterwards.
    `parameters` has an array for each key of the scope `model`.
    """
    processes = get_context("fork")
    receiver, sender = processes.Pipe(duplex=False)
    child = processes.Process(target=_answer, args=(sender, module, calls, parameters or {}))
    child.start()
    sender.close()
    try:
        if not receiver.poll(RUN_SECONDS):
            raise BuildError("module hangs", f"no answer in {RUN_SECONDS} s")
        answer = receiver.recv()
    except EOFError:
        raise BuildError("module crashes", "the process died") from None
    finally:
        child.kill()
        child.join()
        receiver.close()
    if isinstance(answer, str):
        raise BuildError("module fails", answer)
    return answer


def _answer(sender, module, calls, parameters):
    faulthandler.disable()  # The parent reports a crash.
    instance, device = rt.VmInstance(), rt.get_device("local-sync")
    try:
        loaded, index = rt.VmModule.copy_buffer(instance, module), rt.ParameterIndex()
        for key, values in parameters.items():
            index.add_buffer(key, values.tobytes())
        provided = rt.create_io_parameters_module(instance, index.create_provider(scope="model"))
        context = rt.VmContext(instance, [provided, rt.create_hal_module(instance, devices=[device]), loaded])
        sender.send([_call(context, device, loaded.lookup_function(name), values) for name, values in calls])
    except (RuntimeError, ValueError, IndexError) as error:  # What the bindings make of IREE's statuses.
        sender.send(str(error))


def _call(context, device, function, arguments):
    inputs, outputs, views = rt.VmVariantList(len(arguments)), rt.VmVariantList(1), []
    for argument in arguments:
        views.append(_upload(device, *argument) if isinstance(argument, tuple) else None)
        if views[-1] is not None:
            inputs.push_ref(views[-1])
        else:
            (inputs.push_float if isinstance(argument, float) else inputs.push_int)(argument)
    context.invoke(function, inputs, outputs)
    results = [outputs.get_as_object(position, rt.HalBufferView) for position in range(len(outputs))]
    return [_download(view) for view in results], [view and _download(view) for view in views]


def _upload(device, element, values):
    # IREE gives each i1 a byte, and packs the other narrow types.
    raw = values.astype(np.uint8).ravel() if element == "i1" else parse_element(element).to_bytes(values)
    buffer = device.allocator.allocate_buffer_copy(
        rt.MemoryType.DEVICE_LOCAL, rt.BufferUsage.DEFAULT | rt.BufferUsage.MAPPING, device, np.array(raw)
    )
    return rt.HalBufferView(buffer, values.shape, int(_HAL_TYPES[element]))


def _download(view):
    element, count = parse_element(_ELEMENTS[int(view.element_type)]), int(np.prod(view.shape))
    if count == 0:
        return np.zeros(view.shape, element.dtype)
    size = count if element.bits == 1 else -(-count * element.bits // 8)
    raw = np.array(view.map().asarray([size], np.dtype(np.uint8)))
    return (element.cast(raw) if element.bits == 1 else element.from_bytes(raw, count)).reshape(view.shape)
