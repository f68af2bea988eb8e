"""Reads which devices a module is built for."""

import re

from iree_reshape.mlir.attributes import optional_attribute
from iree_reshape.mlir.bindings import ir
from iree_reshape.mlir.values import body_of, ops_in
from iree_reshape.ops.catalog import GLOBAL, MODULE
from iree_reshape.targets.backends import Target, common_target
from iree_reshape.targets.cpus import AARCH64

# The bindings have no class for these attributes. A device that is only promised or aliased has no name.
_BACKEND = re.compile(r'#hal\.executable\.target<"([^"]*)"|#hal\.device\.(?:alias|promise|ordinal)<')
_DEVICE = re.compile(r'#hal\.device\.target<"([^"]*)"')
_EXECUTABLE = "#hal.executable.target<"
_FEATURES = re.compile(r'cpu_features = "([^"]*)"')
_AARCH64 = re.compile(r'target_triple = "(?:aarch64|arm64)')
# To turn one of these off turns off all the vector extensions that build on it.
_BASELINE = {"sse", "sse2", "sse3", "ssse3", "sse4.1", "sse4.2", "avx", "neon", "fp-armv8"}


def read_target(module: ir.Module) -> Target:
    devices = _devices(module.operation)
    return common_target(
        [backend for device in devices for backend in _BACKEND.findall(device) or [""]],
        [_cpu_features(text) for device in devices for text in device.split(_EXECUTABLE)[1:]],
    )


def runtime_driver(module: ir.Module) -> str | None:
    """The driver of IREE's runtime for the module's first device."""
    names = _DEVICE.findall("".join(_devices(module.operation)))
    return names[0].replace("local", "local-task") if names else None


def _cpu_features(executable: str) -> frozenset[str]:
    listed = _FEATURES.search(executable)
    names = listed[1].split(",") if listed else []
    on, off = ({name[1:] for name in names if name.startswith(sign)} for sign in "+-")
    on |= {AARCH64} if _AARCH64.search(executable) else set()
    return frozenset(() if off & _BASELINE else on - off)


def _devices(module: ir.Operation) -> list[str]:
    """They are listed on the module at first, and become globals during preprocessing."""
    listed = optional_attribute(module, "hal.device.targets")
    devices = (
        [] if listed is None else list(map(str, listed if isinstance(listed, ir.ArrayAttr) else [listed]))
    )
    for op in ops_in(body_of(module)):
        if op.name == MODULE:
            devices += _devices(op)
        elif op.name == GLOBAL and str(op.attributes["type"]) == "!hal.device":
            devices.append(str(optional_attribute(op, "initial_value")))
    return devices
