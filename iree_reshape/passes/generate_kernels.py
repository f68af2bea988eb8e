"""The generate-kernels pass."""

from dataclasses import dataclass

from iree_reshape.bridge.module_reader import ModuleReader
from iree_reshape.mlir.bindings import ir
from iree_reshape.ops.iree.devices import read_target
from iree_reshape.passes.base import Pass, option
from iree_reshape.passes.decompose_attention import DecomposeAttention
from iree_reshape.targets.vector_units import VECTOR_UNITS, VectorUnit, vector_unit


@dataclass(frozen=True)
class GenerateKernels(Pass):
    """Replace contractions, convolutions, attention and row reductions with generated CPU kernels."""

    name = "generate-kernels"

    least_work: int = option(0, "leave an op to IREE if its loops run fewer times than this")
    unit: str = option("", "schedule for this kind of CPU, and not for the module's")

    def run(self, module: ir.Module) -> int:
        return self.rewrite(ModuleReader(module))

    def rewrite(self, source: ModuleReader) -> int:
        from iree_reshape.kernels.generate import Generator

        module, unit = source.module, self._unit(source.module)
        with module.context, ir.Location.unknown():
            changed = Generator(source, unit, self.least_work).run()
            if split := DecomposeAttention().rewrite(source):
                changed += split + Generator(source, unit, self.least_work).run()
            return changed

    def _unit(self, module: ir.Module) -> VectorUnit:
        cpu = read_target(module).cpu
        named = [unit for unit in VECTOR_UNITS if unit.name == self.unit]
        return named[0] if named else vector_unit(cpu.features if cpu else frozenset())
