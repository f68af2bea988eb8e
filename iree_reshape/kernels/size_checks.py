"""The ops only imply that their sizes agree. A kernel would leave its buffers if they did not."""

from functools import partial, reduce

from iree_reshape.core.graph import Node, Tensor
from iree_reshape.core.nest import Extents, Kind
from iree_reshape.core.size import Size
from iree_reshape.mlir.attributes import i64
from iree_reshape.mlir.bindings import ir
from iree_reshape.mlir.types import DYNAMIC, shaped_type
from iree_reshape.ops import catalog
from iree_reshape.ops.builder import Builder

_EQUAL, _UNSIGNED_LESS = 0, 6


class SizeChecks:
    def __init__(self, build: Builder) -> None:
        self._build = build
        self._checked: dict[Tensor, list[ir.Value]] = {}

    def trust(self, tensor: Tensor) -> None:
        """A kernel has just made it in the sizes of its shape."""
        self._checked[tensor] = self._build.dynamic_sizes(tensor.shape, shaped_type(tensor.value))

    def sizes_of(self, tensor: Tensor) -> list[ir.Value]:
        """The tensor's own dynamic sizes. IREE takes what a dispatch states for true, and folds the test."""
        if tensor not in self._checked:
            build, type_ = self._build, shaped_type(tensor.value)
            dims = (build.size(Size(dim)) for dim, size in enumerate(type_.shape) if size == DYNAMIC)
            self._checked[tensor] = [
                build.create(catalog.DIM, build.index_type, [tensor.value, dim]).result for dim in dims
            ]
            for pair in zip(self._checked[tensor], build.dynamic_sizes(tensor.shape, type_), strict=True):
                self._require(_EQUAL, *pair)
        return self._checked[tensor]

    def require_pieces_fit(self, node: Node) -> None:
        """The size of a concat's result may come from an op that reads it, and not from its pieces."""
        build, add = self._build, partial(self._build.arithmetic, "addi")
        pieces = node.inputs if node.kind is Kind.CONCAT else node.inputs[:1]
        for dim, (loop, size) in enumerate(zip(node.loops, node.results[0].shape, strict=True)):
            lengths = [dict(zip(x.dims, x.shape, strict=True)).get(dim, Size(1)) for x in pieces]
            is_static = all(x.static is not None for x in (*lengths, size, loop.low, loop.stride))
            if is_static or loop.extents is not Extents.WINDOW:
                continue
            total = reduce(add, map(build.size, lengths))
            if node.kind is Kind.CONCAT:
                self._require(_EQUAL, total, build.size(size))
            else:
                low, stride = build.size(loop.low), build.size(loop.stride)
                for end in (low, add(low, build.arithmetic("muli", total, stride))):
                    self._require(_UNSIGNED_LESS, end, add(build.size(size), stride))

    def _require(self, predicate: int, *operands: ir.Value) -> None:
        build, message = self._build, ir.StringAttr.get("the sizes of the operands disagree")
        agree = build.create("arith.cmpi", build.boolean_type, list(operands), {"predicate": i64(predicate)})
        build.create(catalog.ASSERT, [], [agree.result], {"msg": message})
