"""Runs the ops on small integer tensors symbolically, to know each element as a scalar."""

from collections import ChainMap
from collections.abc import Iterator, Mapping, MutableMapping, Sequence
from math import prod
from typing import Any

from iree_reshape.core.expr import Binary, Expr
from iree_reshape.core.graph import WallKind
from iree_reshape.core.refusal import UNDESCRIBED, Refusal
from iree_reshape.core.size import Size
from iree_reshape.mlir.attributes import groups_of, other_attributes
from iree_reshape.mlir.bindings import ir, linalg_indexing_maps
from iree_reshape.mlir.types import DYNAMIC, is_plain_tensor, shaped_type
from iree_reshape.mlir.values import body_of, ops_in
from iree_reshape.ops import catalog
from iree_reshape.ops.analysis import tables
from iree_reshape.ops.analysis.tables import MAX_ELEMENTS, NOT_SMALL, Index, Refused, Table
from iree_reshape.ops.attributes import is_placed
from iree_reshape.ops.building import scalars
from iree_reshape.ops.building.scalars import Constant, Scalar, Unknown
from iree_reshape.ops.catalog import LINALG_INDEX
from iree_reshape.ops.families import reshapes
from iree_reshape.ops.maps import read_map

_DATA = Refusal("it reads elements that are known only at run time")
_DYNAMIC = Refusal("its offsets or sizes are known only at run time")
_PLACED = Refusal("it is placed on a device by its attributes")
_BODY = Refusal("its body does more than integer arithmetic")
_RESOURCE = Refusal("its elements are in a resource, which the bindings can't read")
_MISFIT = Refusal("its sizes or indices don't fit its operands")


def is_small(type_: ir.Type) -> bool:
    """A dynamic size may still turn out too large."""
    if not is_plain_tensor(type_) or not scalars.width(type_.element_type):
        return False
    return prod(size for size in type_.shape if size != DYNAMIC) <= MAX_ELEMENTS


class SmallTensors:
    """`visit` must see each op before its users."""

    def __init__(
        self, pinned: Mapping[ir.Operation, Refusal], loaded: Mapping[ir.Operation, ir.Attribute]
    ) -> None:
        self.scalars: ChainMap[ir.Value, Scalar] = ChainMap()
        """The values that have a simpler equivalent, or one that needs no tensor."""
        self._tables: dict[ir.Value, Table | Unknown] = {}
        self._pinned = pinned
        self._loaded = loaded

    def visit(self, op: ir.Operation) -> None:
        results = list(op.results)
        if results and all(is_small(result.type) for result in results):
            self._tables.update(zip(results, self._tensor_results(op), strict=True))
        elif len(results) == 1 and scalars.width(results[0].type):
            scalar = self._scalar_result(op, op)
            if scalar is not None and not isinstance(scalar, Unknown):
                self.scalars[results[0]] = scalar

    def scalar(self, value: ir.Value) -> Scalar:
        return self.scalars.get(value, value)

    def elements(self, tensor: ir.Value) -> list[Scalar]:
        table = self._table(tensor)
        return [table] if isinstance(table, Unknown) else list(table.elements.values())

    def extract(self, op: ir.Operation, anchor: ir.Operation) -> Scalar:
        tensor, *indices = op.operands
        table = self._table(tensor)
        return (
            table
            if isinstance(table, Unknown)
            else tables.pick(table, list(map(self.scalar, indices)), anchor)
        )

    def _constant(self, op: ir.Operation) -> Any | None:
        return op.attributes["value"] if op.name == catalog.CONSTANT else self._loaded.get(op)

    def _table(self, tensor: ir.Value) -> Table | Unknown:
        if tensor in self._tables:
            return self._tables[tensor]
        unknown = Unknown(None, _DATA)
        return _all_alike(shaped_type(tensor), unknown) if is_small(tensor.type) else unknown

    def _scalar_result(self, op: ir.Operation, anchor: ir.Operation) -> Scalar | None:
        """`anchor` is `op` itself, or the op in whose body it stands."""
        name, type_ = op.name, op.result.type
        if (value := self._constant(op)) is not None:
            return scalars.constant(int(value.value), type_)
        if name == catalog.EXTRACT:
            return self.extract(op, anchor)
        operands = list(map(self.scalar, op.operands))
        if name == catalog.DIM and isinstance(operands[1], Constant):
            table, dim = self._tables.get(op.operands[0]), operands[1].number
            if isinstance(table, Table) and 0 <= dim < len(table.shape):
                return Constant(table.shape[dim], type_)
            if op != anchor:
                return scalars.Pending(name, operands, type_, {}, anchor)
        if name not in scalars.ARITHMETIC or not all(scalars.width(x.type) for x in op.operands):
            return None
        if op == anchor:
            return scalars.fold(op, operands, type_)
        return scalars.apply(op, operands, type_, anchor)

    def _tensor_results(self, op: ir.Operation) -> Sequence[Table | Unknown]:
        try:
            if is_placed(other_attributes(op, ())):
                raise Refused(_PLACED)
            found = self._structured(op) if op.name.startswith("linalg.") else [self._moved(op)]
            # A pin guards a buffer, and a tensor that is made of scalars alone reads none.
            if op in self._pinned and any(scalars.first_unknown([*x.elements.values()]) for x in found):
                raise Refused(self._pinned[op])
        except Refused as refused:
            refusal = refused.args[0]
        except (KeyError, ValueError):  # Dynamic types hide from the verifier that the op is undefined.
            refusal = _MISFIT
        else:
            return found
        unknown = Unknown(None if refusal is _DATA else op, refusal)
        return [_all_alike(shaped_type(result), unknown) for result in op.results]

    def _moved(self, op: ir.Operation) -> Table:
        """The ops that have no body."""
        name, operands = op.name, list(op.operands)
        if len(op.results) > 1:
            raise Refused(UNDESCRIBED)
        type_ = shaped_type(op.result)
        if (value := self._constant(op)) is not None:
            return _constant_table(value, type_)
        if name == catalog.FROM_ELEMENTS:
            return tables.from_list(type_.shape, list(map(self.scalar, operands)))
        if name == catalog.EMPTY:
            return tables.tabulate(self._mixed(type_.shape, iter(operands)), lambda _: Unknown(None, _DATA))
        if name in ("tensor.splat", "flow.tensor.splat"):
            return tables.tabulate(
                self._mixed(type_.shape, iter(operands[1:])), lambda _: self.scalar(operands[0])
            )
        if name == "tensor.generate":
            shape = self._mixed(type_.shape, iter(operands))
            return tables.tabulate(shape, lambda index: self._run_body(op, _constants(index), index)[0])
        if name in reshapes.KINDS or name.startswith(catalog.MARKERS):
            source = self._read(operands[0])
            return tables.from_list(self._reshaped(op, source.shape), list(source.elements.values()))
        if name == "tensor.extract_slice":
            source = self._read(operands[0])
            lengths, window = self._window(op, operands[1:])
            return tables.from_list(_reduced(lengths, type_), [source.elements[index] for index in window])
        if name == "tensor.insert_slice":
            piece = self._read(operands[0]).elements.values()
            return tables.updated(self._read(operands[1]), self._window(op, operands[2:])[1], list(piece))
        if name == "tensor.insert":
            index = tuple(map(self._number, operands[2:]))
            return tables.updated(self._read(operands[1]), [index], [self.scalar(operands[0])])
        if name == "tensor.concat":
            return tables.concat(list(map(self._read, operands)), op.attributes["dim"].value)
        if name == "iree_linalg_ext.gather" and len(operands) == 3:
            return tables.gather(op, list(op.attributes["dimension_map"]), *map(self._read, operands))
        if name in scalars.ARITHMETIC:
            shape = self._read(operands[-1]).shape
            return tables.tabulate(
                shape, lambda i: scalars.apply(op, [self._at(x, i) for x in operands], type_.element_type, op)
            )
        raise Refused(_DATA if catalog.wall_kind(name) is WallKind.BOUNDARY else UNDESCRIBED)

    def _structured(self, op: ir.Operation) -> list[Table]:
        """Unrolls a linalg op."""
        attribute, operands = linalg_indexing_maps(op), list(op.operands)
        if attribute is None or not len(op.regions) or any(map_.value.n_symbols for map_ in attribute):
            raise Refused(UNDESCRIBED)
        maps, first_init = [read_map(map_.value) for map_ in attribute], len(operands) - len(op.results)
        sizes = {
            loop: size
            for operand, exprs in zip(operands, maps, strict=True)
            if exprs
            for loop, size in zip(exprs, self._read(operand).shape, strict=True)
        }
        results = [Table(x.shape, dict(x.elements)) for x in map(self._read, operands[first_init:])]
        for point in tables.indices([sizes[loop] for loop in range(attribute[0].value.n_dims)]):
            at = [tuple(_evaluate(expr, point) for expr in exprs) for exprs in maps]
            inputs = list(map(self._at, operands[:first_init], at))
            outputs = [table.elements[index] for table, index in zip(results, at[first_init:], strict=True)]
            yielded = self._run_body(op, inputs + outputs, point)
            for table, index, scalar in zip(results, at[first_init:], yielded, strict=True):
                table.elements[index] = scalar
        return results

    def _run_body(self, op: ir.Operation, arguments: Sequence[Scalar], point: Index) -> list[Scalar]:
        *ops, terminator = ops_in(body_of(op))
        # Older releases give linalg.map no argument for its output.
        local: dict[ir.Value, Scalar] = dict(zip(body_of(op).arguments, arguments, strict=False))
        self.scalars.maps.insert(0, local)
        try:
            for inner in ops:
                self._run_in_body(inner, op, point, local)
            return list(map(self.scalar, terminator.operands))
        finally:
            del self.scalars.maps[0]

    def _run_in_body(
        self, op: ir.Operation, anchor: ir.Operation, point: Index, local: MutableMapping[ir.Value, Scalar]
    ) -> None:
        if op.name == catalog.ASSERT:
            if not (isinstance(condition := self.scalar(op.operands[0]), Constant) and condition.number):
                raise Refused(_BODY)
        elif op.name == LINALG_INDEX:
            local[op.result] = Constant(point[op.attributes["dim"].value], op.result.type)
        else:
            is_integer = len(op.results) == 1 and scalars.width(op.result.type)
            if not is_integer or (scalar := self._scalar_result(op, anchor)) is None:
                raise Refused(_BODY)
            local[op.result] = scalar

    def _read(self, tensor: ir.Value) -> Table:
        table = self._table(tensor)
        if isinstance(table, Unknown):
            raise Refused(_DYNAMIC if is_small(tensor.type) else NOT_SMALL)
        return table

    def _at(self, operand: ir.Value, index: Index) -> Scalar:
        return self.scalar(operand) if scalars.width(operand.type) else self._read(operand).elements[index]

    def _number(self, value: ir.Value) -> int:
        return _number(self.scalar(value))

    def _mixed(self, static: Sequence[int], dynamic: Iterator[ir.Value]) -> Index:
        return tuple(self._number(next(dynamic)) if entry == DYNAMIC else entry for entry in static)

    def _window(self, op: ir.Operation, operands: Sequence[ir.Value]) -> tuple[Index, list[Index]]:
        """A slice's sizes, and the indices that it touches."""
        dynamic = iter(operands)
        offsets, lengths, strides = (
            self._mixed(op.attributes[f"static_{name}"], dynamic) for name in ("offsets", "sizes", "strides")
        )
        steps = list(zip(offsets, strides, strict=True))
        return lengths, [
            tuple(offset + i * stride for i, (offset, stride) in zip(index, steps, strict=True))
            for index in tables.indices(lengths)
        ]

    def _reshaped(self, op: ir.Operation, source: Index) -> Index:
        shape, operands = shaped_type(op.result).shape, list(op.operands)
        if DYNAMIC not in shape:
            return tuple(shape)
        if op.name == reshapes.COLLAPSE:
            return tuple(prod(source[dim] for dim in group) for group in groups_of(op))
        if op.name == reshapes.EXPAND:
            return self._mixed(op.attributes["static_output_shape"], iter(operands[1:]))
        if op.name == reshapes.RESHAPE:
            return tuple(map(_number, self.elements(operands[1])))
        if op.name == reshapes.FLOW_RESHAPE:
            return self._mixed(shape, iter(operands[-shape.count(DYNAMIC) :]))
        return source


def _all_alike(type_: ir.ShapedType, unknown: Unknown) -> Table | Unknown:
    return unknown if DYNAMIC in type_.shape else tables.tabulate(type_.shape, lambda _: unknown)


def _constant_table(values: ir.Attribute, type_: ir.ShapedType) -> Table:
    if not isinstance(values, ir.DenseIntElementsAttr):
        raise Refused(_RESOURCE)
    numbers = [int(values[place]) for place in range(len(values))]
    return tables.from_list(type_.shape, [scalars.constant(x, type_.element_type) for x in numbers])


def _constants(index: Index) -> list[Scalar]:
    return [Constant(number, ir.IndexType.get()) for number in index]


def _number(scalar: Scalar) -> int:
    if not isinstance(scalar, Constant):
        raise Refused(_DYNAMIC)
    return scalar.number


def _reduced(lengths: Index, type_: ir.ShapedType) -> Index:
    """The shape of a slice whose type may leave out unit dims."""
    if DYNAMIC not in type_.shape:
        return tuple(type_.shape)
    if len(lengths) != type_.rank:
        raise Refused(_DYNAMIC)
    return lengths


def _evaluate(expr: Expr, point: Index) -> int:
    if isinstance(expr, int):
        return point[expr]
    if isinstance(expr, Size):
        return expr.coefficient
    if not isinstance(expr, Binary) or expr.operator not in ("+", "*"):
        raise Refused(UNDESCRIBED)
    lhs, rhs = _evaluate(expr.lhs, point), _evaluate(expr.rhs, point)
    return lhs + rhs if expr.operator == "+" else lhs * rhs
