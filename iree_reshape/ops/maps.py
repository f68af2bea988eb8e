"""Indexing maps, to and from plain expressions."""

from collections.abc import Iterable, Sequence

from iree_reshape.core.expr import Binary, Expr, Operator
from iree_reshape.core.nest import Dims
from iree_reshape.core.size import Size
from iree_reshape.mlir.attributes import downcast
from iree_reshape.mlir.bindings import ir

_Binary = (
    ir.AffineAddExpr | ir.AffineMulExpr | ir.AffineFloorDivExpr | ir.AffineCeilDivExpr | ir.AffineModExpr
)
_OPERATORS: dict[Operator, type[_Binary]] = {
    "+": ir.AffineAddExpr,
    "*": ir.AffineMulExpr,
    "floordiv": ir.AffineFloorDivExpr,
    "ceildiv": ir.AffineCeilDivExpr,
    "mod": ir.AffineModExpr,
}


def read_map(map_: ir.AffineMap) -> list[Expr]:
    """Its symbols are numbered after its dims."""
    return [_read(result, map_.n_dims) for result in map_.results]


def plain_dims(map_: ir.AffineMap) -> Dims | None:
    """None unless every result is a loop by itself."""
    exprs = list(map(downcast, map_.results))
    loops = tuple(expr.position for expr in exprs if isinstance(expr, ir.AffineDimExpr))
    return loops if len(loops) == len(exprs) else None


def maps_attribute(loop_count: int, results: Iterable[Sequence[Expr]]) -> ir.Attribute:
    maps = (ir.AffineMap.get(loop_count, 0, list(map(_affine, exprs))) for exprs in results)
    return ir.ArrayAttr.get([ir.AffineMapAttr.get(map_) for map_ in maps])


def _read(expr: ir.AffineExpr, dims: int) -> Expr:
    expr = downcast(expr)
    if isinstance(expr, ir.AffineDimExpr | ir.AffineSymbolExpr):
        return expr.position + dims * isinstance(expr, ir.AffineSymbolExpr)
    if isinstance(expr, ir.AffineConstantExpr):
        return Size(expr.value)
    assert isinstance(expr, ir.AffineBinaryExpr)
    operator = next(operator for operator, kind in _OPERATORS.items() if isinstance(expr, kind))
    return Binary(operator, _read(expr.lhs, dims), _read(expr.rhs, dims))


def _affine(expr: Expr) -> ir.AffineExpr:
    if isinstance(expr, int):
        return ir.AffineDimExpr.get(expr)
    if isinstance(expr, Binary):
        return _OPERATORS[expr.operator].get(_affine(expr.lhs), _affine(expr.rhs))
    assert isinstance(expr, Size) and expr.static is not None, "a map holds only affine expressions"
    return ir.AffineConstantExpr.get(expr.static)
