"""Finds the batch, m, n and k loops of a linalg op from its maps, never from their positions."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod

from iree_reshape.mlir.bindings import ir, linalg_indexing_maps

ATTRIBUTE = "iree_reshape.contraction"

_MULTIPLY_FOR_ADD = {
    "arith.addf": "arith.mulf",
    "arith.addi": "arith.muli",
    "complex.add": "complex.mul",
    "arith.ori": "arith.andi",
}
_CASTS = {
    f"arith.{name}"
    for name in ("extf", "extsi", "extui", "truncf", "trunci", "sitofp", "uitofp", "fptosi", "fptoui")
} | {"arith.index_cast", "arith.index_castui"}

# For each dim of an operand, the loop that it follows; None where the map holds a constant.
Access = tuple[int | None, ...]


@dataclass(frozen=True)
class Contraction:
    """The loop numbers in each role, ascending. Any role may be empty.

    `batch` loops index both inputs and the result, `m` the left input and the result, `n` the right
    input and the result. `k` loops are reductions that index both inputs. The rest are `other`.
    """

    batch: tuple[int, ...]
    m: tuple[int, ...]
    n: tuple[int, ...]
    k: tuple[int, ...]
    other: tuple[int, ...]
    sizes: tuple[int | None, ...]
    """One for each loop; None where no operand makes it static."""
    accesses: tuple[Access, ...]
    """For the left input, the right input and the result: the loop that each dim follows."""

    @property
    def total_batch(self) -> int | None:
        return self._total(self.batch)

    @property
    def total_m(self) -> int | None:
        return self._total(self.m)

    @property
    def total_n(self) -> int | None:
        return self._total(self.n)

    @property
    def total_k(self) -> int | None:
        return self._total(self.k)

    def tile_sizes(self, *, batch: int = 0, m: int = 0, n: int = 0, k: int = 0) -> tuple[int, ...]:
        """One size for each loop: a role's goes to its fastest-varying loop, and the others get 0."""
        roles = ((self.batch, batch), (self.m, m), (self.n, n), (self.k, k))
        tiles = {min(loops, key=self._slowness): size for loops, size in roles if loops}
        return tuple(tiles.get(loop, 0) for loop in range(len(self.sizes)))

    def _total(self, loops: Sequence[int]) -> int | None:
        """The product of the sizes: 1 for an empty role, None if one is dynamic."""
        static = [size for loop in loops if (size := self.sizes[loop]) is not None]
        return prod(static) if len(static) == len(loops) else None

    def _slowness(self, loop: int) -> tuple[int, list[int]]:
        # Operands may disagree. The earlier one breaks a tie, so the loop order never does.
        depths = [access[::-1].index(loop) for access in self.accesses if loop in access]
        return sum(depths), depths


def infer_contraction(op: ir.Operation | ir.OpView) -> Contraction | None:
    """The roles of `op`'s loops, or None if it is no contraction.

    A contraction is a linalg op that adds the product of its two inputs to its one result, with casts
    allowed. A convolution is none: its maps hold compound expressions.
    """
    op = op.operation
    if not op.name.startswith("linalg.") or len(op.operands) != 3:
        return None
    map_attributes = linalg_indexing_maps(op)
    if map_attributes is None or not _multiplies_and_accumulates(op.regions[0].blocks[0]):
        return None
    maps = [ir.AffineMapAttr(attribute).value for attribute in map_attributes]
    accesses = tuple(access for map_ in maps if (access := _read_access(map_)) is not None)
    if len(accesses) != len(maps):
        return None

    loops = range(maps[0].n_dims)
    reductions = _reduction_loops(op, loops, accesses[-1])
    signatures = [(*(access.count(loop) for access in accesses), loop in reductions) for loop in loops]

    def role(lhs: int, rhs: int, result: int, reduction: bool = False) -> tuple[int, ...]:
        return tuple(loop for loop in loops if signatures[loop] == (lhs, rhs, result, reduction))

    batch, m, n, k = role(1, 1, 1), role(1, 0, 1), role(0, 1, 1), role(1, 1, 0, reduction=True)
    other = tuple(loop for loop in loops if loop not in batch + m + n + k)
    sizes = _static_sizes(op, accesses)
    return Contraction(batch, m, n, k, other, tuple(sizes.get(loop) for loop in loops), accesses)


def _read_access(map_: ir.AffineMap) -> Access | None:
    """None if a result is a compound expression."""
    loops = {str(ir.AffineDimExpr.get(loop, map_.context)): loop for loop in range(map_.n_dims)}
    # Compared as text, because the way to test an expression's kind differs between releases.
    results = [str(result) for result in map_.results]
    if not all(result in loops or result.isdigit() for result in results):
        return None
    return tuple(loops.get(result) for result in results)


def _reduction_loops(op: ir.Operation, loops: range, result: Access) -> set[int]:
    if op.name == "linalg.generic":
        kinds = ir.ArrayAttr(op.attributes["iterator_types"])
        return {loop for loop in loops if "reduction" in str(kinds[loop])}
    return {loop for loop in loops if loop not in result}


def _static_sizes(op: ir.Operation, accesses: Sequence[Access]) -> dict[int, int]:
    return {
        loop: size
        for operand, access in zip(op.operands, accesses, strict=True)
        if access
        for loop, size in zip(access, ir.ShapedType(operand.type).shape, strict=True)
        if loop is not None and size >= 0
    }


def _multiplies_and_accumulates(body: ir.Block) -> bool:
    *ops, terminator = (op.operation for op in body.operations)
    if len(body.arguments) != 3 or len(terminator.operands) != 1:
        return False
    producers = {op.results[0]: op for op in ops if len(op.results) == 1}

    def before_casts(value: ir.Value) -> ir.Value:
        while value in producers and producers[value].name in _CASTS:
            value = producers[value].operands[0]
        return value

    lhs, rhs, accumulator = body.arguments
    add = producers.get(before_casts(terminator.operands[0]))
    if add is None or add.name not in _MULTIPLY_FOR_ADD:
        return False
    # `or` and `and` add and multiply only booleans.
    if add.name == "arith.ori" and str(add.results[0].type) != "i1":
        return False
    terms = [term for operand in add.operands if (term := before_casts(operand)) != accumulator]
    multiply = producers.get(terms[0]) if len(terms) == 1 else None
    return (
        multiply is not None
        and multiply.name == _MULTIPLY_FOR_ADD[add.name]
        and {before_casts(operand) for operand in multiply.operands} == {lhs, rhs}
    )
