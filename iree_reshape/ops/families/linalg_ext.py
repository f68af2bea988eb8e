"""The `iree_linalg_ext` ops that reshapes cross."""

from iree_reshape.mlir.bindings import ir, register_dialect, register_operation
from iree_reshape.mlir.types import shaped_type


@register_dialect
class LinalgExtDialect(ir.Dialect):
    DIALECT_NAMESPACE = "iree_linalg_ext"


class IndexedOp(ir.OpView):
    """A scatter or a gather: slices of a table, picked by a batch of indices.

    The operands are numbered rather than returned, because one value may be several of them.
    """

    INDICES = 1

    @property
    def table_operand(self) -> int:
        raise NotImplementedError

    @property
    def slices_operand(self) -> int:
        raise NotImplementedError

    @property
    def mask_operand(self) -> int | None:
        return 2 if len(self.operands) == 4 else None

    @property
    def dimension_map(self) -> list[int]:
        """For each entry of an index, the dim of the table that it picks in."""
        return list(self.attributes["dimension_map"])

    @property
    def slice_rank(self) -> int:
        return shaped_type(self.operands[self.table_operand]).rank - len(self.dimension_map)

    @property
    def batch_rank(self) -> int:
        return shaped_type(self.operands[self.slices_operand]).rank - self.slice_rank

    @property
    def has_depth_dim(self) -> bool:
        """An index of one entry may leave its last dim out."""
        return shaped_type(self.operands[self.INDICES]).rank > self.batch_rank


@register_operation(LinalgExtDialect)
class ScatterOp(IndexedOp):
    OPERATION_NAME = "iree_linalg_ext.scatter"

    @property
    def table_operand(self) -> int:
        return len(self.operands) - 1

    @property
    def slices_operand(self) -> int:
        return 0

    @property
    def unique_indices(self) -> bool:
        return "unique_indices" not in self.attributes or self.attributes["unique_indices"].value


@register_operation(LinalgExtDialect)
class GatherOp(IndexedOp):
    OPERATION_NAME = "iree_linalg_ext.gather"

    @property
    def table_operand(self) -> int:
        return 0

    @property
    def slices_operand(self) -> int:
        return len(self.operands) - 1


@register_operation(LinalgExtDialect)
class AttentionOp(ir.OpView):
    """Its operands are query, key, value, scale, an optional mask, and the output."""

    OPERATION_NAME = "iree_linalg_ext.attention"
    QUERY, KEY, VALUE, MASK = 0, 1, 2, 4

    @property
    def indexing_maps(self) -> list[ir.AffineMap]:
        return [map_.value for map_ in self.attributes["indexing_maps"]]
