"""The generate-kernels pass."""

from collections import Counter
from dataclasses import dataclass
from typing import TYPE_CHECKING

from iree_reshape.bridge.blocks import computing_ops
from iree_reshape.bridge.module_reader import ModuleReader
from iree_reshape.core.refusal import Stuck
from iree_reshape.mlir.bindings import ir
from iree_reshape.mlir.packages import HAS_IREE
from iree_reshape.ops.analysis.devices import read_target, runtime_driver
from iree_reshape.ops.analysis.dispatches import ByteSum, sum_of
from iree_reshape.passes.base import Pass, option
from iree_reshape.passes.decompose_attention import DecomposeAttention
from iree_reshape.support.errors import UsageError, did_you_mean
from iree_reshape.targets.vector_units import VECTOR_UNITS, vector_unit

if TYPE_CHECKING:
    from iree_reshape.kernels.generate import Generator

_UNITS = {unit.name: unit for unit in VECTOR_UNITS}


class _SplitAttention(DecomposeAttention):
    leaves_pieces_to_iree = False


@dataclass(frozen=True)
class GenerateKernels(Pass):
    """Replace contractions, convolutions, attention and row reductions with generated CPU kernels."""

    name = "generate-kernels"
    explains_every_copy = True
    not_judged = "the generated kernels, which are tested and not proved"

    least_work: int = option(0, "leave an op to IREE if its loops run fewer times than this")
    unit: str = option("", "schedule for this kind of CPU, and not for the module's")

    def __post_init__(self) -> None:
        if self.unit and self.unit not in _UNITS:
            raise ValueError(f"unknown unit '{self.unit}'; {did_you_mean(self.unit, _UNITS)}")

    def run(self, module: ir.Module) -> int:
        """An attention that no kernel takes is split, and its pieces get kernels in a second round."""
        source = ModuleReader(module)
        with module.context, ir.Location.unknown():
            inputs, changed = source.kept_inputs(), self._generator(source).run()
            if split := _SplitAttention().rewrite(source):
                changed += split + self._generator(source).run()
            if changed:
                inputs.restore(module)
        return changed

    def left_out(self, module: ir.Module) -> str:
        sums = Counter(map(sum_of, computing_ops(module)))
        exact, moved = sums[ByteSum.EXACT], sums[ByteSum.MOVED_SCALES]
        return (
            self.not_judged
            + f"; the integer sums of {exact + moved} are exact for every byte" * bool(exact + moved)
            + f"; {moved} move a scale out of the sum, and so round less often" * bool(moved)
        )

    def explain(self, module: ir.Module) -> list[Stuck]:
        with module.context, ir.Location.unknown():
            return self._generator(ModuleReader(module)).left_to_iree() + _SplitAttention().explain(module)

    def _generator(self, source: ModuleReader) -> "Generator":
        if not HAS_IREE:
            raise UsageError(
                f"pass '{self.name}' writes IREE's ops, which stock MLIR lacks;"
                " run 'pip install iree-base-compiler'"
            )
        from iree_reshape.kernels.generate import Generator

        target = read_target(source.module)
        if not target.cpu and runtime_driver(source.module):
            raise UsageError(f"pass '{self.name}' is for CPUs, and the module is built for another target")
        features = target.cpu.features if target.cpu else frozenset()
        unit = (_UNITS.get(self.unit) or vector_unit(features)).on(features)
        return Generator(source, unit, self.least_work)
