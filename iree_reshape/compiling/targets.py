"""Which machine a build is for."""

import re

from iree_reshape.compiling.flags import Flags
from iree_reshape.reading.source import Source
from iree_reshape.support.diagnostics import Diagnostic

_LOCAL = ("--iree-hal-target-device=local", "--iree-hal-local-target-device-backends=llvm-cpu")
HOST = Flags((*_LOCAL, "--iree-llvmcpu-target-cpu=host"))

_NAMES_DEVICE = re.compile(r"iree-(hal-.*target|(rocm|hip|cuda|vulkan|metal)-target)")
_NAMES_CPU = ("iree-llvmcpu-target-cpu", "iree-llvmcpu-target-cpu-features")
_TRIPLE = "iree-llvmcpu-target-triple"
# Bytecode holds these attributes as text too.
_DEVICE = rb"#hal\.device\.(?:target|alias|ordinal|select|fallback)<"
_GENERIC_CPU = (
    "the flags name no CPU, so this builds for a generic one, where a model runs several times slower; "
    "add --iree-llvmcpu-target-cpu={}"
)


def with_target(flags: Flags, model: Source) -> tuple[Flags, list[Diagnostic]]:
    """Adds this machine's CPU if neither names a target, and warns of a CPU that is left generic."""
    if any(model.find_outside_comments(_DEVICE)) or flags.value("compile-mode", "std") != "std":
        return flags, []
    names_cpu, triple = any(map(flags.value, _NAMES_CPU)), flags.value(_TRIPLE)
    if not any(map(_NAMES_DEVICE.match, flags.names)):
        flags = flags.after(_LOCAL if names_cpu or triple else HOST.words)
    backends = (word for word in flags.words if "backends=" in word)
    if any(map(flags.value, _NAMES_CPU)) or not any("llvm-cpu" in word for word in backends):
        return flags, []
    warning = Diagnostic("warning", _GENERIC_CPU.format("NAME" if triple else "host"))
    # The same target, without the 25 lines in which IREE says this of x86. RISC-V has no CPU of that name.
    silenced = [] if triple.startswith("riscv") else ["--iree-llvmcpu-target-cpu=generic"]
    return flags.after(silenced), [warning]
