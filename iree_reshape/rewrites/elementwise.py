"""Builds a new elementwise linalg.generic."""

from collections.abc import Iterable, Sequence

from iree_reshape.bridge.build import Builder
from iree_reshape.core.size import Shape, Size
from iree_reshape.mlir.attributes import i64, segment_sizes
from iree_reshape.mlir.bindings import ir
from iree_reshape.ops.maps import generic_attributes

_UNSIGNED_LESS_THAN = 6


class NewElementwise:
    """Its loops are the dims of its result. Emit its body, then call `finish`."""

    def __init__(
        self,
        inputs: Sequence[tuple[ir.Value, Sequence[int | ir.AffineExpr]]],
        shape: Shape,
        element: ir.Type,
        build: Builder,
    ) -> None:
        self._build = build
        self._indices: dict[int, ir.Value] = {}
        init = build.empty(shape, element)
        operands = [*(value for value, _ in inputs), init]
        maps = [*(dims for _, dims in inputs), range(len(shape))]
        attributes = generic_attributes(["parallel"] * len(shape), maps) | segment_sizes(len(inputs), 1)
        self._op = build.create("linalg.generic", init.type, operands, attributes, regions=1)
        types = [operand.type.element_type for operand in operands]
        self._body = ir.Block.create_at_start(self._op.regions[0], types, [build.location] * len(types))
        self.elements: list[ir.Value] = list(self._body.arguments)[:-1]

    def emit(self, name: str, type_: ir.Type, *operands: ir.Value, **attributes: ir.Attribute) -> ir.Value:
        ip, location = ir.InsertionPoint(self._body), self._build.location
        return ir.Operation.create(name, [type_], list(operands), attributes, loc=location, ip=ip).result

    def index(self, loop: int) -> ir.Value:
        if loop not in self._indices:
            self._indices[loop] = self.emit("linalg.index", self._build.index_type, dim=i64(loop))
        return self._indices[loop]

    def choose(self, loop: int, bounds: Iterable[int], choices: Sequence[ir.Value]) -> ir.Value:
        """The choice that belongs to the first bound above the loop's index; the last if there is none."""
        chosen, boolean = choices[-1], ir.IntegerType.get_signless(1)
        for bound, choice in reversed(list(zip(bounds, choices[:-1], strict=True))):
            limit, predicate = self._build.size(Size(bound)), i64(_UNSIGNED_LESS_THAN)
            below = self.emit("arith.cmpi", boolean, self.index(loop), limit, predicate=predicate)
            chosen = self.emit("arith.select", choice.type, below, choice, chosen)
        return chosen

    def finish(self, element: ir.Value) -> ir.Operation:
        ip, location = ir.InsertionPoint(self._body), self._build.location
        ir.Operation.create("linalg.yield", operands=[element], loc=location, ip=ip)
        # Behind the constants that were made for its body.
        self._build.move_here(self._op)
        return self._op
