"""Chooses the package of MLIR bindings: IREE's, or else a stock build."""

from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

from iree_reshape.support.errors import UsageError

_INSTALL = "run 'pip install iree-base-compiler', or use a stock build of LLVM 22 or later"


def is_installed(module: str) -> bool:
    parent = module.rpartition(".")[0]
    return (not parent or is_installed(parent)) and find_spec(module) is not None


HAS_IREE = is_installed("iree.compiler")
"""Otherwise, IREE's ops can be neither read nor made."""


def bindings_module(name: str) -> ModuleType:
    return import_module(f"{'iree.compiler' if HAS_IREE else 'mlir'}.{name}")


def require_runtime(purpose: str) -> None:
    if not is_installed("iree.runtime"):
        release = f"=={bindings_module('version').VERSION.partition('rc')[0]}" if HAS_IREE else ""
        raise UsageError(f"{purpose} needs IREE's runtime; run 'pip install iree-base-runtime{release}'")


def load_ir() -> ModuleType:
    if not HAS_IREE and not is_installed("mlir.ir"):
        raise UsageError(f"no MLIR bindings are installed; {_INSTALL}")
    ir = bindings_module("ir")
    # A stock build does not say its version. This method came with LLVM 22.
    if not hasattr(ir.Operation, "is_before_in_block"):
        raise UsageError(f"the MLIR bindings at '{ir.__file__}' are too old; {_INSTALL}")
    return ir
