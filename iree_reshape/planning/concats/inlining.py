"""Spells out an element of a tensor as an expression, through the slices and elementwise ops that make it.

An op that reads a tensor at computed indices does not fuse with its producers, so it takes them in:

%0 = negf(%x[:, 16:32])
%1 = %0[i, j]              =>   %1 = negf(%x[i, j + 16])
"""

from collections.abc import Sequence
from typing import NamedTuple

from iree_reshape.core.expr import Expr, Inlined, Input, add, linearize, scale, substitute
from iree_reshape.core.graph import Node, View, readers
from iree_reshape.core.nest import Kind
from iree_reshape.core.size import ONE, Shape, Size, product
from iree_reshape.core.traits import is_elementwise, keeps_rows
from iree_reshape.core.window import windows_of
from iree_reshape.targets.costs import MAX_RECOMPUTATION, elements
from iree_reshape.targets.fusion import Epilogues

_MAX_INLINED_OPS = 16


class Digit(NamedTuple):
    """One index of a position in row-major order. A reshape only regroups the digits, with no division."""

    value: Expr
    size: Size


class Inliner:
    """Gathers the inputs of one new generic, which has `shape`."""

    def __init__(self, shape: Shape, epilogues: Epilogues) -> None:
        self.inputs: list[tuple[View, Sequence[Expr]]] = []
        self.inlined_ops = 0
        self._elements = elements(shape)
        self._epilogues = epilogues

    def element(self, view: View, digits: Sequence[Digit]) -> Expr:
        node = view.source.node
        groups = _grouped(digits, view.source.shape)
        if node and groups is not None:
            by_loop = dict(zip(view.source.dims, groups, strict=True))
            if node.kind is Kind.SLICE:
                return self._through_slice(node, by_loop)
            if self._can_inline(node):
                return self._through_body(node, by_loop)
        if groups is None:
            groups = _grouped(digits, view.shape)
            assert groups is not None, "the digits are those of the view"
        else:
            view = view.source.view
        read = view, list(map(_index, groups))
        if read not in self.inputs:
            self.inputs.append(read)
        return Input(self.inputs.index(read))

    def _can_inline(self, node: Node) -> bool:
        """An epilogue has a dispatch to join already, and an op with another reader is computed anyway."""
        result = node.results[0]
        if not is_elementwise(node) or node.placed or len(node.results) > 1 or node in self._epilogues.roots:
            return False
        is_plain = (
            len(set(result.dims)) == len(result.dims)
            and all(
                loop.access is not None or number in result.dims for number, loop in enumerate(node.loops)
            )
            and all(node.loops[loop].access is None for loop in result.dims)
        )
        is_affordable = (
            self.inlined_ops < _MAX_INLINED_OPS
            and elements(result.shape) * MAX_RECOMPUTATION >= self._elements
        )
        # A gather across rows is not vectorized.
        return is_plain and is_affordable and keeps_rows(node) and len(readers(result)) == 1

    def _through_slice(self, node: Node, by_loop: dict[int, list[Digit]]) -> Expr:
        source, digits = node.inputs[0], []
        for loop, window in enumerate(windows_of(node)):
            own = by_loop.get(loop, [])
            index = add(scale(_index(own), window.stride), window.offset)
            digits += own if node.is_whole(loop) else [Digit(index, source.shape[loop])]
        return self.element(source.view, digits)

    def _through_body(self, node: Node, by_loop: dict[int, list[Digit]]) -> Expr:
        self.inlined_ops += 1
        indices = {loop: _index(digits) for loop, digits in by_loop.items()}
        arguments = []
        for operand in node.inputs:
            digits = []
            for loop, size in zip(operand.dims, operand.shape, strict=True):
                access = node.loops[loop].access
                digits += by_loop[loop] if access is None else [Digit(substitute(access, indices), size)]
            arguments.append((operand.number, self.element(operand.view, digits)))
        if node.body is not None:
            return substitute(node.body, indices, [argument for _, argument in arguments])
        return Inlined(node.op, tuple(arguments), tuple(indices[loop] for loop in sorted(indices)))


def _index(digits: Sequence[Digit]) -> Expr:
    return linearize([digit.value for digit in digits], tuple(digit.size for digit in digits))


def _grouped(digits: Sequence[Digit], shape: Shape) -> list[list[Digit]] | None:
    """The digits of each dim of `shape`; None if a digit would have to be divided."""
    pending = [digit for digit in digits if digit.size != ONE]
    groups: list[list[Digit]] = []
    for size in shape:
        groups.append([])
        while product(digit.size for digit in groups[-1]) != size:
            if not pending:
                return None
            groups[-1].append(pending.pop(0))
    return groups
