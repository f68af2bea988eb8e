"""Indexing maps, to and from the loops that dims follow."""

from collections.abc import Iterable, Mapping, Sequence

from iree_reshape.core.nest import Dims
from iree_reshape.mlir.attributes import downcast
from iree_reshape.mlir.bindings import ir


def maps_attribute(loop_count: int, results: Iterable[Sequence[int | ir.AffineExpr]]) -> ir.Attribute:
    maps = (
        ir.AffineMap.get(loop_count, 0, [ir.AffineDimExpr.get(e) if isinstance(e, int) else e for e in exprs])
        for exprs in results
    )
    return ir.ArrayAttr.get([ir.AffineMapAttr.get(map_) for map_ in maps])


def generic_attributes(
    iterators: Sequence[str], maps: Sequence[Sequence[int | ir.AffineExpr]]
) -> dict[str, ir.Attribute]:
    return {
        "indexing_maps": maps_attribute(len(iterators), maps),
        # The bindings have no constructor for this enum, and its syntax is the same in every release.
        "iterator_types": ir.ArrayAttr.get(
            [ir.Attribute.parse(f"#linalg.iterator_type<{i}>") for i in iterators]
        ),
    }


def plain_dims(map_: ir.AffineMap) -> Dims | None:
    """None unless every result is a loop by itself."""
    exprs = list(map(downcast, map_.results))
    return tuple(e.position for e in exprs) if all(isinstance(e, ir.AffineDimExpr) for e in exprs) else None


def loops_in(expr: ir.AffineExpr) -> set[int]:
    expr = downcast(expr)
    if isinstance(expr, ir.AffineBinaryExpr):
        return loops_in(expr.lhs) | loops_in(expr.rhs)
    return {expr.position} if isinstance(expr, ir.AffineDimExpr) else set()


def renumbered(expr: ir.AffineExpr, numbers: Mapping[int, int]) -> ir.AffineExpr:
    expr = downcast(expr)
    if isinstance(expr, ir.AffineBinaryExpr):
        return type(expr).get(renumbered(expr.lhs, numbers), renumbered(expr.rhs, numbers))
    return ir.AffineDimExpr.get(numbers[expr.position]) if isinstance(expr, ir.AffineDimExpr) else expr
