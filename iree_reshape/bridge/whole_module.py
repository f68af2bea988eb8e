"""The rewrites that need no graph. They work on the IR of a whole module, before or after a pass's stages."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from iree_reshape.bridge.erase import erase_dead
from iree_reshape.core.refusal import Stuck
from iree_reshape.core.storage import Pins
from iree_reshape.mlir.bindings import ir
from iree_reshape.ops.rewrites.globals import fold_global_unit_dims, stuck_globals
from iree_reshape.ops.rewrites.hoisting import hoist_layouts, unhoisted_layouts
from iree_reshape.ops.rewrites.shape_tensors import scalarize_shapes, stuck_shapes

Ops = Sequence[ir.Operation]
"""Those of every block that the passes work in, in program order."""


class ModuleRewrite:
    def run(self, module: ir.Module, ops: Ops, pins: Pins) -> int:
        """Returns how many ops it changed."""
        raise NotImplementedError

    def why(self, module: ir.Module, ops: Ops, pins: Pins) -> Iterable[Stuck]:
        return ()


class ScalarShapes(ModuleRewrite):
    def run(self, module: ir.Module, ops: Ops, pins: Pins) -> int:
        maybe_dead = scalarize_shapes(module, ops, pins.ops)
        return erase_dead(maybe_dead) or len(maybe_dead)

    def why(self, module: ir.Module, ops: Ops, pins: Pins) -> Iterable[Stuck]:
        return stuck_shapes(module, ops, pins.ops)


@dataclass(frozen=True)
class GlobalUnitDims(ModuleRewrite):
    every: bool
    """Also where the op that reads the global keeps its unit dims."""

    def run(self, module: ir.Module, ops: Ops, pins: Pins) -> int:
        return fold_global_unit_dims(module, ops, pins, self.every)

    def why(self, module: ir.Module, ops: Ops, pins: Pins) -> Iterable[Stuck]:
        return stuck_globals(module, ops, pins, self.every)


class WeightLayouts(ModuleRewrite):
    def run(self, module: ir.Module, ops: Ops, pins: Pins) -> int:
        return erase_dead(hoist_layouts(module, pins.ops))

    def why(self, module: ir.Module, ops: Ops, pins: Pins) -> Iterable[Stuck]:
        return unhoisted_layouts(module, pins.ops)
