"""Rewrites shapes and layouts in MLIR, so that a model compiled by IREE runs faster.

The names below, with the members that docs/python-api.md lists, are the public API.
Everything else may change in any release.
"""

import importlib
from typing import TYPE_CHECKING

from iree_reshape.version import __version__ as __version__

if TYPE_CHECKING:
    from iree_reshape.api.building import compile, load
    from iree_reshape.api.model import Model as Model
    from iree_reshape.api.passes import Result, TextResult, prove, rewrite_module, rewrite_text
    from iree_reshape.check import Verdict
    from iree_reshape.core.contraction import Contraction
    from iree_reshape.core.graph import Node
    from iree_reshape.core.nest import Loop, Nest
    from iree_reshape.core.policy import Move, register_policy
    from iree_reshape.core.refusal import Refusal, Stuck
    from iree_reshape.driver.registry import register_pass
    from iree_reshape.driver.remarks import Remark
    from iree_reshape.driver.results import PassResult
    from iree_reshape.frontends.imported import TensorInfo
    from iree_reshape.mlir.bindings import ir
    from iree_reshape.ops.analysis.sizes import Sizes
    from iree_reshape.ops.building.builder import Builder
    from iree_reshape.ops.families.linalg import infer_contraction
    from iree_reshape.ops.family import OpFamily, register_op
    from iree_reshape.passes.base import Pass, option
    from iree_reshape.support.errors import InputError, InternalError, ReshapeError, UsageError

# Each name is imported on first use, so that the command loads only what a run needs.
_MODULES = {
    "api.building": ("compile", "load"),
    "api.model": ("Model",),
    "frontends.imported": ("TensorInfo",),
    "api.passes": ("Result", "TextResult", "prove", "rewrite_module", "rewrite_text"),
    "check": ("Verdict",),
    "mlir.bindings": ("ir",),
    "ops.building.builder": ("Builder",),
    "ops.analysis.sizes": ("Sizes",),
    "core.contraction": ("Contraction",),
    "ops.families.linalg": ("infer_contraction",),
    "core.graph": ("Node",),
    "core.nest": ("Loop", "Nest"),
    "core.policy": ("Move", "register_policy"),
    "core.refusal": ("Refusal", "Stuck"),
    "support.errors": ("InputError", "InternalError", "ReshapeError", "UsageError"),
    "ops.family": ("OpFamily", "register_op"),
    "passes.base": ("Pass", "option"),
    "driver.registry": ("register_pass",),
    "driver.results": ("PassResult",),
    "driver.remarks": ("Remark",),
}

# Without `Model`, or `import *` would need IREE's runtime.
__all__ = [
    "Builder", "Contraction", "InputError", "InternalError", "Loop", "Move", "Nest", "Node", "OpFamily",
    "Pass", "PassResult", "Refusal", "Remark", "ReshapeError", "Result", "Sizes", "Stuck", "TensorInfo",
    "TextResult", "UsageError", "Verdict", "compile", "infer_contraction", "ir", "load", "option", "prove",
    "register_op", "register_pass", "register_policy", "rewrite_module", "rewrite_text",
]  # fmt: skip

# Hidden from type checkers, which would otherwise accept any name.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for module, names in _MODULES.items():
            if name in names:
                return getattr(importlib.import_module(f"{__name__}.{module}"), name)
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")

    def __dir__() -> list[str]:
        return [name for names in _MODULES.values() for name in names]
