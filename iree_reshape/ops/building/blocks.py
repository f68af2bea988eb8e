"""Writes an op as a loop over blocks of its rows, which bounds the memory that a block needs.

                                  %r = scf.for %i = 0 to %rows step %step iter_args(%all = empty) {
%r = attention(%q, %k, %v)   =>     %part = attention(%q[%i ...], %k, %v) {iree_reshape.block}
                                    scf.yield (insert_slice %part into %all[%i ...])
                                  }
"""

from iree_reshape.core.graph import Node, Operand
from iree_reshape.core.size import ONE, ZERO, Size, with_size
from iree_reshape.mlir.attributes import i64_array, segment_sizes
from iree_reshape.mlir.bindings import ir, nested_ops
from iree_reshape.mlir.types import DYNAMIC, shaped_type, static_shape
from iree_reshape.ops.building.builder import Builder
from iree_reshape.ops.building.spelling import add_body
from iree_reshape.ops.catalog import EMPTY
from iree_reshape.targets.costs import BLOCK_ROWS

BLOCK = "iree_reshape.block"


def build_blocks(node: Node, index_op: str, build: Builder) -> ir.Operation:
    """For an op with one result, whose last operand is an init that it does not read."""
    assert node.blocks is not None
    (loop, step, per), op, init = node.blocks, node.op, node.inputs[-1]
    rows = node.loop_sizes()[loop]
    is_static = rows.static is not None and per == ONE
    bounds = build.size(ZERO), build.size(rows), build.size(step) if per == ONE else _step(step, per, build)
    whole = build.empty(init.shape, shaped_type(op.result).element_type)
    for_op = build.create("scf.for", whole.type, [*bounds, whole], regions=1)
    (start, carried), end = add_body(for_op, [build.index_type, whole.type], "scf.yield")
    offset: ir.Value = start
    length: list[ir.Value] = []
    if is_static:
        # The last block overlaps the one before it, so that all have one static shape.
        last = build.size(Size(rows.coefficient - step.coefficient))
        offset = build.arithmetic("minui", start, last, before=end)
    else:
        left = build.arithmetic("subi", bounds[1], start, before=end)
        length = [build.arithmetic("minui", bounds[2], left, before=end)]

    def window(operand: Operand) -> tuple[ir.Type, list[ir.Value], dict[str, ir.Attribute]]:
        """The type of the operand's block, its dynamic sizes, and the lists of a slice that takes it."""
        dim, shape = operand.dims.index(loop), operand.shape
        sizes = [*build.dynamic_sizes(shape[:dim]), *length, *build.dynamic_sizes(shape[dim + 1 :])]
        entries = static_shape(with_size(shape, dim, step))
        entries[dim] = entries[dim] if is_static else DYNAMIC
        lists = {
            "static_offsets": i64_array(DYNAMIC if x == loop else 0 for x in operand.dims),
            "static_sizes": i64_array(entries),
            "static_strides": i64_array([1] * len(shape)),
        }
        return ir.RankedTensorType.get(entries, operand.source.element.type), sizes, lists

    parts = {}
    for operand in node.inputs[:-1]:
        if loop in operand.dims:
            type_, sizes, lists = window(operand)
            operands = [op.operands[operand.number], offset, *sizes]
            lists |= segment_sizes(1, 1, len(sizes), 0)
            parts[operand.number] = build.create("tensor.extract_slice", type_, operands, lists, before=end)
    type_, sizes, lists = window(init)
    parts[init.number] = build.create(EMPTY, type_, sizes, before=end)
    block = op.clone(ir.InsertionPoint(end)).operation
    block.attributes[BLOCK] = ir.UnitAttr.get()
    block.result.set_type(type_)
    for number, part in parts.items():
        block.operands[number] = part.result
    for index in nested_ops(block):
        if index.name == index_op and index.attributes["dim"].value == loop:
            within = index.clone(ir.InsertionPoint(index)).operation.result
            index.result.replace_all_uses_with(build.arithmetic("addi", within, offset, before=index))
            index.erase()
    operands = [block.result, carried, offset, *sizes]
    lists |= segment_sizes(1, 1, 1, len(sizes), 0)
    end.operands[0] = build.create("tensor.insert_slice", whole.type, operands, lists, before=end).result
    # Behind the sizes that were made for its body.
    build.move_here(for_op)
    return for_op


def _step(budget: Size, per: Size, build: Builder) -> ir.Value:
    one, tile = build.size(ONE), build.size(Size(BLOCK_ROWS))
    per_tile = build.arithmetic("maxui", build.size(per.times(Size(BLOCK_ROWS))), one)
    tiles = build.arithmetic("maxui", build.arithmetic("divui", build.size(budget), per_tile), one)
    return build.arithmetic("muli", tiles, tile)
