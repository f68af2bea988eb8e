"""Changes that keep IREE from miscompiling a module. They run on its IR, after a pass's stages."""

from typing import cast

from iree_reshape.bridge.whole_module import ModuleRewrite, Ops
from iree_reshape.core.storage import Pins, WriteKind
from iree_reshape.mlir.bindings import ir
from iree_reshape.mlir.types import is_plain_tensor
from iree_reshape.mlir.values import defining_op
from iree_reshape.ops.analysis.devices import read_target
from iree_reshape.ops.catalog import CONCAT, CONSTANT, LOOPS
from iree_reshape.ops.families.barriers import add_use, comes_from_barrier, is_unguarded, pass_through_barrier
from iree_reshape.ops.families.pad import PAD, pads_alike
from iree_reshape.ops.rewrites.divisors import avoid_zero_divisors
from iree_reshape.ops.rewrites.partial_writes import keep_partly_written_inits
from iree_reshape.ops.rewrites.sub_byte_slices import slice_bytes_instead


class Guard(ModuleRewrite):
    """Only for CPUs: with a barrier, HIP's back end fails on some programs that it builds without."""

    def run(self, module: ir.Module, ops: Ops, pins: Pins) -> int:
        return self.guard(ops, pins) if read_target(module).cpu else 0

    def guard(self, ops: Ops, pins: Pins) -> int:
        raise NotImplementedError


class ReadsBeforeWrites(Guard):
    """IREE would read a buffer in or after the dispatch that overwrites it. A barrier keeps them apart."""

    def guard(self, ops: Ops, pins: Pins) -> int:
        changed = 0
        for write, reads in pins.late_reads:
            if is_unguarded(write.source, write.op):
                for value in dict.fromkeys(read.target for read in reads):
                    if isinstance(value, ir.Value) and _is_made_before(value, write.op):
                        changed += add_use(value, write.op)
                changed += pass_through_barrier(cast(ir.Value, write.source), write.op)
        for flow, kind in pins.hazards:
            if kind is not WriteKind.STORE and is_unguarded(flow.source, flow.op):
                # IREE computes a result in the caller's buffer only if nothing else uses that result.
                guard = add_use if kind is WriteKind.EXTERNAL else pass_through_barrier
                changed += guard(cast(ir.Value, flow.source), flow.op)
        return changed


def _is_made_before(value: ir.Value, user: ir.Operation) -> bool:
    op = defining_op(value)
    return op is not None and op.block == user.block and op.is_before_in_block(user)


class LoopStarts(Guard):
    """IREE packs tensors of dynamic sizes into one buffer, and forgets the offset of one that starts a loop.

    Behind a barrier it is a buffer of its own.
    """

    def guard(self, ops: Ops, pins: Pins) -> int:
        starts = [(x, op) for op in ops if op.name in LOOPS for x in op.operands if is_plain_tensor(x.type)]
        types = (x for op in ops for x in op.results.types if isinstance(x, ir.ShapedType))
        if not starts or all(x.has_static_shape for x in types):
            return 0
        return sum(pass_through_barrier(*start) for start in starts if not comes_from_barrier(start[0]))


class ConcatsWithOneStart(Guard):
    """IREE merges the first steps of like concats that start alike, and may then mix up their buffers.

    It does not merge what comes from a barrier.
    """

    def guard(self, ops: Ops, pins: Pins) -> int:
        concats = [op for op in ops if op.name == CONCAT and not all(map(_is_constant, op.operands))]
        firsts: dict[object, ir.Operation] = {}
        later = [op for op in concats if firsts.setdefault((op.operands[0], op.result.type), op) != op]
        return sum(pass_through_barrier(op.operands[0], op) for op in later)


def _is_constant(value: ir.Value) -> bool:
    op = defining_op(value)
    return op is not None and op.name == CONSTANT


class SlicesInsideBytes(Guard):
    def guard(self, ops: Ops, pins: Pins) -> int:
        return slice_bytes_instead(ops)


class ZeroDivisors(Guard):
    def guard(self, ops: Ops, pins: Pins) -> int:
        return avoid_zero_divisors(ops)


class PartialWrites(Guard):
    def guard(self, ops: Ops, pins: Pins) -> int:
        return keep_partly_written_inits(ops)


class PadsInARow(Guard):
    """IREE merges two that pad with one value. Any others it fuses with their producer, and then fails."""

    def guard(self, ops: Ops, pins: Pins) -> int:
        pairs = [(defining_op(op.operands[0]), op) for op in ops if op.name == PAD]
        later = [op for first, op in pairs if first and first.name == PAD and not pads_alike(first, op)]
        return sum(pass_through_barrier(op.operands[0], op) for op in later)


GUARDS = (
    ReadsBeforeWrites(), LoopStarts(), ConcatsWithOneStart(), SlicesInsideBytes(), ZeroDivisors(),
    PartialWrites(), PadsInARow(),
)  # fmt: skip
