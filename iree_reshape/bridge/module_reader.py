"""Describes the blocks of a module that is being rewritten, and reads again only what has changed."""

from iree_reshape.bridge.dataflow import ModuleDataflow
from iree_reshape.bridge.kept_inputs import KeptInputs
from iree_reshape.bridge.read import BlockReader
from iree_reshape.core.nest import Nest
from iree_reshape.core.storage import OVERWRITTEN, Pins, find_pins
from iree_reshape.mlir.bindings import ir


class ModuleReader:
    """Whoever changes the module calls `note_change`."""

    def __init__(self, module: ir.Module) -> None:
        self.module = module
        self._pins: Pins | None = None
        self._readers: dict[ir.Block, BlockReader] = {}
        self._intact: dict[ir.Operation, Nest] = {}
        self._memo: dict[object, object] = {}

    def kept_inputs(self) -> KeptInputs:
        """It finds the pins too, as they take the same dataflow."""
        dataflow = ModuleDataflow(self.module, self._memo)
        self._pins = self._pins or find_pins(dataflow)
        return KeptInputs(dataflow)

    def pins(self) -> Pins:
        if self._pins is None:
            self._pins = find_pins(ModuleDataflow(self.module, self._memo))
        return self._pins

    def block(self, block: ir.Block, raise_opaque: bool) -> BlockReader:
        reader = self._readers.get(block)
        if reader is None or not reader.serves(raise_opaque):
            reader = BlockReader(block, self.pins(), raise_opaque, self._intact, self._memo)
            self._readers[block] = reader
        return reader

    def block_for_kernels(self, block: ir.Block) -> BlockReader:
        """A kernel writes to a new buffer, so it may take the ops that keep one from being overwritten."""
        pins = self.pins()
        others = {op: why for op, why in pins.ops.items() if why is not OVERWRITTEN}
        if len(others) == len(pins.ops):
            return self.block(block, raise_opaque=True)
        return BlockReader(block, pins._replace(ops=others), raise_opaque=True, memo=self._memo)

    def note_change(self, intact: dict[ir.Operation, Nest] | None = None) -> None:
        """`intact` has the nests that still hold. Older ones go: a new op may get an erased one's address."""
        self._readers, self._intact = {}, intact or {}
        # A rewrite may free an op but never pins one, so an empty answer stays true.
        if self._pins and (self._pins.ops or self._pins.if_no_larger):
            self._pins = None
