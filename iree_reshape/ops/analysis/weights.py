"""Finds the tensors that are known once a module is loaded: constants, parameters and immutable globals."""

from collections import defaultdict
from collections.abc import Hashable
from functools import cached_property

from iree_reshape.mlir.attributes import is_resource, optional_attribute
from iree_reshape.mlir.bindings import ir, nested_ops
from iree_reshape.mlir.types import is_plain_tensor
from iree_reshape.mlir.values import defining_op, name_of
from iree_reshape.ops import catalog
from iree_reshape.ops.analysis.globals import globals_in, is_private, target_of

FLOW_CONSTANT = "flow.tensor.constant"


def is_dense(value: ir.Attribute) -> bool:
    return isinstance(value, ir.DenseElementsAttr) or is_resource(value)


def is_stored(value: ir.Attribute) -> bool:
    """In the file, or in a file of parameters."""
    return is_dense(value) or str(value).startswith("#flow.parameter.")


def has_byte_weights(module: ir.Module) -> bool:
    """As a quantized model has."""
    names = (catalog.CONSTANT, FLOW_CONSTANT, catalog.GLOBAL_LOAD)
    types = (op.result.type for op in nested_ops(module.operation) if op.name in names)
    return any(is_plain_tensor(x) and x.rank > 1 and str(x.element_type) == "i8" for x in types)


class Weights:
    """A weight may be read by several ops, in several functions. All that read it have one `key`."""

    def __init__(self, module: ir.Module) -> None:
        self._module = module

    def is_unshared(self, value: ir.Value) -> bool:
        """It is a weight that only one op reads."""
        op = defining_op(value)
        return op is not None and (key := self.key(op)) is not None and self._use_counts[key] == 1

    def key(self, op: ir.Operation) -> Hashable | None:
        """None unless `op` gives a weight."""
        if op.name in (catalog.CONSTANT, FLOW_CONSTANT):
            # Complex numbers are never laid out, and LLVM 22's bindings can't hand over such a constant.
            type_ = op.result.type
            if isinstance(type_, ir.RankedTensorType) and not isinstance(type_.element_type, ir.ComplexType):
                return catalog.module_of(op), op.attributes["value"]
        return self.global_of(op) if op.name == catalog.GLOBAL_LOAD else None

    def global_of(self, access: ir.Operation) -> ir.Operation | None:
        """The global that is loaded or stored, if only an initializer can set it."""
        return self._globals.get(target_of(access))

    def sources(self) -> dict[Hashable, list[ir.Operation]]:
        """The ops that give each weight, as the IR is now."""
        found = defaultdict(list)
        for op in nested_ops(self._module.operation):
            if (
                op.name in (catalog.CONSTANT, FLOW_CONSTANT, catalog.GLOBAL_LOAD)
                and (key := self.key(op)) is not None
            ):
                found[key].append(op)
        return found

    @cached_property
    def _globals(self) -> dict[tuple[ir.Operation | None, str], ir.Operation]:
        return {
            (op.parent, name_of(op)): op
            for op in globals_in(self._module.operation)
            if is_private(op) and optional_attribute(op, "is_mutable") is None
        }

    @cached_property
    def _use_counts(self) -> dict[Hashable, int]:
        counts = {key: sum(1 for op in ops for _ in op.result.uses) for key, ops in self.sources().items()}
        return defaultdict(int, counts)
