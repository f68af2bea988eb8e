"""Which machine a build is for."""

import re
import subprocess
from functools import cache

from iree_reshape.compiling.compiler import find_tool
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
_FEATURES = rb'cpu_features = "([^"]*)"'
_GENERIC_CPU = (
    "the flags name no CPU, so this builds for a generic one, where a model runs several times slower; "
    "add --iree-llvmcpu-target-cpu={}"
)


def with_target(flags: Flags, model: Source) -> tuple[Flags, list[Diagnostic]]:
    """Adds this machine's CPU if neither names a target, and warns of a CPU that is left generic."""
    if _names_target(model) or flags.value("compile-mode", "std") != "std":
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


def cpu_features(flags: Flags, model: Source) -> list[str] | None:
    """Those that the module's code may use, by LLVM's names. None if the target does not list them."""
    return _features_in(model if _names_target(model) else Source.of(_describe_target(flags)))


@cache
def host_target() -> bytes:
    return _describe_target(HOST)


def host_features() -> list[str]:
    return _features_in(Source.of(host_target())) or []


def _names_target(model: Source) -> bool:
    return any(model.find_outside_comments(_DEVICE))


def _describe_target(flags: Flags) -> bytes:
    """An empty module, with the target that iree-compile gives it."""
    words = [word for word, name in zip(flags.words, flags.names, strict=True) if "-target" in name]
    command = [find_tool("iree-compile"), *words, "--compile-to=preprocessing", "-"]
    return subprocess.run(command, input=b"", capture_output=True).stdout


def _features_in(source: Source) -> list[str] | None:
    lists = [match[1].decode(errors="replace") for match in source.find_outside_comments(_FEATURES)]
    # In one list, the last mention of a feature counts.
    signs = [{each[1:]: each[:1] for each in listed.split(",")} for listed in lists]
    return sorted({name for each in signs for name in each if each[name] == "+"}) if lists else None
