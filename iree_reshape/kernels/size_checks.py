"""The ops only imply that their sizes agree. A kernel would leave its buffers if they did not."""

from functools import partial, reduce

from iree_reshape.core.graph import Node, Tensor
from iree_reshape.core.nest import Extents, Kind
from iree_reshape.core.size import Shape, Size, product
from iree_reshape.kernels.formula.group import Group
from iree_reshape.kernels.formula.index import ZERO, Index
from iree_reshape.kernels.formula.terms import BITS
from iree_reshape.mlir.attributes import i64
from iree_reshape.mlir.bindings import ir
from iree_reshape.mlir.types import DYNAMIC, shaped_type
from iree_reshape.ops import catalog
from iree_reshape.ops.arith import COMPARE, INTEGER_PREDICATES
from iree_reshape.ops.building.builder import Builder


class SizeChecks:
    def __init__(self, build: Builder) -> None:
        self._build = build
        self._checked: dict[Tensor, list[ir.Value]] = {}
        self._values: dict[Size, ir.Value] = {}
        self._fitting: set[tuple[Index, Index]] = set()

    def size(self, size: Size) -> ir.Value:
        """Always from the same values. The builder would go over to any that the ops imply to be equal."""
        if size not in self._values:
            factors = [Size(1, (symbol,)) for symbol in size.symbols if size.static is None]
            if factors and factors != [size] and all(map(self._build.has, factors)):
                factors += [Size(size.coefficient)] * (size.coefficient != 1)
                self._values[size] = reduce(partial(self._build.arithmetic, "muli"), map(self.size, factors))
            else:
                self._values[size] = self._build.size(size)
        return self._values[size]

    def dynamic_sizes(self, shape: Shape, type_: ir.ShapedType) -> list[ir.Value]:
        return [self.size(size) for size, entry in zip(shape, type_.shape, strict=True) if entry == DYNAMIC]

    def trust(self, tensor: Tensor) -> None:
        """A kernel has just made it in the sizes of its shape."""
        self._checked[tensor] = self.dynamic_sizes(tensor.shape, shaped_type(tensor.value))

    def sizes_of(self, tensor: Tensor) -> list[ir.Value]:
        """The tensor's own dynamic sizes. IREE takes what a dispatch states for true, and folds the test."""
        if tensor not in self._checked:
            build, type_ = self._build, shaped_type(tensor.value)
            dims = (build.size(Size(dim)) for dim, size in enumerate(type_.shape) if size == DYNAMIC)
            self._checked[tensor] = [
                build.create(catalog.DIM, build.index_type, [tensor.value, dim]).result for dim in dims
            ]
            for pair in zip(self._checked[tensor], self.dynamic_sizes(tensor.shape, type_), strict=True):
                self._require("==", *pair)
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
            total = reduce(add, map(self.size, lengths))
            if node.kind is Kind.CONCAT:
                self._require("==", total, self.size(size))
            else:
                low, stride = self.size(loop.low), self.size(loop.stride)
                for end in (low, add(low, build.arithmetic("muli", total, stride))):
                    self._require("unsigned <", end, add(self.size(size), stride))

    def require_windows_fit(self, group: Group) -> None:
        """The length of a slice or of a convolution's result may come from another operand."""
        padded = {(x.operands[0], index) for x in group.find("pad") for index, _ in x.bounds}
        for load in group.find("load"):
            is_flat, shape = len(load.indices) != len(load.data.shape), load.data.shape
            if is_flat and any(x is load for x, _ in padded):
                continue
            for index, size in zip(load.indices, [product(shape)] if is_flat else shape, strict=True):
                steps = group.size_of(index.loops)
                if steps.static is None and (load, index) not in padded:
                    # A load may take several elements as one word.
                    words = BITS[load.type] // BITS[load.data.element.name] if len(load.indices) == 1 else 1
                    self._require_unless_empty(
                        Index.of(size) - (index.ends(group.sizes)[1] + 1) * words, steps
                    )

    def _require_unless_empty(self, room: Index, steps: Index) -> None:
        """That `room` is not negative."""
        if all(factor > 0 for _, factor in room.products) or (room, steps) in self._fitting:
            return
        self._fitting.add((room, steps))
        sides = (Index(tuple((x, n * sign) for x, n in room.products if n * sign > 0)) for sign in (-1, 1))
        taken, given, count = map(self._value, (*sides, steps))
        excess = self._build.arithmetic("subi", taken, given)
        self._require("<=", self._build.arithmetic("minsi", excess, count), self._value(ZERO))

    def _value(self, index: Index) -> ir.Value:
        return reduce(partial(self._build.arithmetic, "addi"), map(self.size, index.terms or [Size(0)]))

    def _require(self, comparison: str, *operands: ir.Value) -> None:
        build, message = self._build, ir.StringAttr.get("the sizes of the operands disagree")
        predicate = i64(INTEGER_PREDICATES[comparison])
        agree = build.create(COMPARE, build.boolean_type, operands, {"predicate": predicate})
        build.create(catalog.ASSERT, [], [agree.result], {"msg": message})
