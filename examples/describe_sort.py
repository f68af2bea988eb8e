"""A new op: reshapes may cross iree_linalg_ext.sort on every dim but the sorted one.

iree-reshape-opt examples/sorted_rows.mlir --load-plugin=examples/describe_sort.py --pass=bubble-up-expand
"""

from iree_reshape import Builder, Loop, Nest, Node, OpFamily, Refusal, Sizes, ir, register_op

SORTED = Loop("sorted", fixed=Refusal("it sorts along that dim"))


@register_op("iree_linalg_ext.sort")
class Sort(OpFamily):
    own_attributes = frozenset({"dimension", "operandSegmentSizes"})

    def describe(self, op: ir.Operation, sizes: Sizes) -> Nest:
        # One loop for each dim, and every operand and result follows them in order.
        dims = tuple(range(op.results[0].type.rank))
        loops = [SORTED if dim == op.attributes["dimension"].value else Loop() for dim in dims]
        return Nest(loops, dict.fromkeys(range(len(op.operands)), dims), [dims] * len(op.results))

    def rebuild(self, node: Node, build: Builder) -> None:
        old = node.op.attributes["dimension"]
        node.op.attributes["dimension"] = ir.IntegerAttr.get(old.type, node.new_number(old.value))
