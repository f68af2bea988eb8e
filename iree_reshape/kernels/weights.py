"""Lays weights out for kernels: at build time if the file holds them, and else when the module is loaded."""

from collections import Counter, defaultdict
from collections.abc import Callable
from functools import cached_property
from hashlib import sha256
from itertools import count
from math import prod
from typing import Any

import numpy as np

from iree_reshape.kernels.formula.group import Packing
from iree_reshape.kernels.formula.terms import BITS
from iree_reshape.mlir.attributes import optional_attribute
from iree_reshape.mlir.bindings import ir, nested_ops
from iree_reshape.mlir.constants import bits_of, numbers_of
from iree_reshape.mlir.types import shaped_type
from iree_reshape.mlir.values import defining_op, name_of
from iree_reshape.ops import catalog
from iree_reshape.ops.analysis import weights
from iree_reshape.ops.analysis.globals import count_references
from iree_reshape.ops.analysis.weights import is_dense, is_stored
from iree_reshape.ops.building import spelling
from iree_reshape.ops.building.globals import load_attributes, new_global, new_initializer, new_names, store
from iree_reshape.ops.families.barriers import add_use

_MAX_SCANNED_ELEMENTS = 1 << 24
_MAX_UNFINISHED_BYTES = 1 << 22

Packer = Callable[[ir.Value, Packing, ir.Operation], ir.Value]
"""Packs a tensor with a kernel, before an op."""


class WeightPacker:
    def __init__(self, module: ir.Module) -> None:
        self._module, self._known = module, weights.Weights(module)
        self._packed: dict[object, tuple[str, dict[str, ir.Attribute]]] = {}
        self._replaced: dict[ir.Operation, None] = {}
        self._names, self._numbers = new_names(module), count()
        self._unfinished_bytes = 0
        self._splats: dict[ir.Attribute, float | None] = {}

    def splat_value(self, value: ir.Value, may_scan: bool) -> float | None:
        origin = self._origin(value)
        if not isinstance(origin, ir.Attribute) or not is_dense(origin):
            return None
        if isinstance(origin, ir.DenseElementsAttr) and origin.is_splat:
            splat: Any = origin.get_splat_value()
            return splat.value
        if not 0 < prod(shaped_type(value).shape) <= (_MAX_SCANNED_ELEMENTS if may_scan else 1):
            return None
        if origin not in self._splats:
            bits = bits_of(origin)
            is_splat = bits is not None and (bits == bits[0]).all()
            self._splats[origin] = (
                numbers_of(bits[:1], shaped_type(value).element_type).item() if is_splat else None
            )
        return self._splats[origin]

    def can_pack(self, value: ir.Value) -> bool:
        """If it is packed for all that read `value`, no other copy of it is left."""
        origin, op = self._origin(value), defining_op(value)
        if origin is None or op is None or str(shaped_type(value).element_type) == "i1":
            return False
        is_alone = self._sources[self._known.key(op)] == 1
        is_in_file = isinstance(origin, ir.Attribute) and is_dense(origin)
        return is_alone and (is_in_file or not self._initializers_call)

    def is_weight(self, value: ir.Value) -> bool:
        return self._origin(value) is not None

    def bits(self, value: ir.Value) -> np.ndarray | None:
        """Flat. None unless the file holds them."""
        origin = self._origin(value)
        return bits_of(origin) if isinstance(origin, ir.Attribute) and is_dense(origin) else None

    def constant(self, bits: np.ndarray, element: str, before: ir.Operation) -> ir.Value:
        type_ = ir.RankedTensorType.get(bits.shape, ir.Type.parse(element))
        if (key := (sha256(bits.data).digest(), type_)) not in self._packed:  # Layers may share a weight.
            self._packed[key] = catalog.CONSTANT, {"value": self._resource(bits, type_)}
        with spelling.before(before):
            return spelling.apply(catalog.CONSTANT, type_, **self._packed[key][1])

    def packed(
        self, value: "ir.Value | np.ndarray", packing: Packing, before: ir.Operation, packer: Packer
    ) -> ir.Value:
        """An array is a weight that was computed at build time."""
        if isinstance(value, np.ndarray):
            return self.constant(_in_panels(value, packing), packing.element, before)
        origin, op = self._origin(value), defining_op(value)
        assert op is not None and origin is not None
        type_ = ir.RankedTensorType.get(packing.shape, ir.Type.parse(packing.element))
        key: object = origin, packing
        if key not in self._packed:
            if op.name == catalog.GLOBAL_LOAD and (global_ := self._known.global_of(op)):
                self._replaced[global_] = None
            if (bits := self.bits(value)) is not None:
                self._packed[key] = (
                    catalog.CONSTANT,
                    {"value": self._resource(_in_panels(bits, packing), type_)},
                )
            else:
                self._packed[key] = catalog.GLOBAL_LOAD, self._initialize(op, origin, packing, type_, packer)
        name, attributes = self._packed[key]
        with spelling.before(before, op.location):
            return spelling.apply(name, type_, **attributes)

    def erase_replaced(self) -> None:
        """The globals that are no longer loaded."""
        references = count_references(self._module) if self._replaced else Counter[str]()
        for global_ in self._replaced:
            if references[name_of(global_)] == len(self._stores[global_]):
                for op in (*self._stores[global_], global_):
                    op.erase()

    def _resource(self, bits: np.ndarray, type_: ir.RankedTensorType) -> ir.Attribute:
        # MLIR reads a small file into memory that is aligned no further. IREE aligns its constants anew.
        name = f"packed_weight_{next(self._numbers)}"
        return ir.DenseResourceElementsAttr.get_from_buffer(bits, name, type_, alignment=16)

    def _initialize(
        self,
        source: ir.Operation,
        origin: "ir.Attribute | ir.Operation",
        packing: Packing,
        type_: ir.Type,
        packer: Packer,
    ) -> dict[str, ir.Attribute]:
        """Returns the attributes of a load of the new global."""
        global_ = new_global(source, next(self._names))
        global_.attributes["type"] = ir.TypeAttr.get(type_)
        if isinstance(origin, ir.Operation):
            plain, end = origin.operands[0], origin
        else:
            end, plain = new_initializer(global_, origin, source.result.type)
        packed = packer(plain, packing, end)
        store(packed, global_, end)
        # IREE would load all parameters before it packs the first. It finishes what precedes a barrier.
        self._unfinished_bytes += prod(packing.shape) * BITS[packing.element] // 8
        if self._unfinished_bytes >= _MAX_UNFINISHED_BYTES:
            self._unfinished_bytes = 0
            add_use(packed, end)
        return load_attributes(global_)

    def _origin(self, value: ir.Value) -> "ir.Attribute | ir.Operation | None":
        """A weight's constant or parameter, or the store with which an initializer sets it."""
        op, type_ = defining_op(value), shaped_type(value)
        if op is None or not type_.has_static_shape or str(type_.element_type) not in BITS:
            return None
        if op.name in (catalog.CONSTANT, weights.FLOW_CONSTANT):
            found = op.attributes["value"]
        elif op.name == catalog.GLOBAL_LOAD and (global_ := self._known.global_of(op)):
            found, stores = optional_attribute(global_, "initial_value"), self._stores[global_]
            if found is None and len(stores) == 1 and _always_runs(stores[0]):
                return stores[0] if stores[0].operands[0].type == type_ else None
            if found is None or stores or global_.attributes["type"].value != type_:
                return None
        else:
            return None
        return found if is_stored(found) else None

    @cached_property
    def _sources(self) -> dict[object, int]:
        """How many ops give each weight."""
        return {key: len(ops) for key, ops in self._known.sources().items()}

    @cached_property
    def _stores(self) -> dict[ir.Operation | None, list[ir.Operation]]:
        found = defaultdict(list)
        for op in self._ops_of_initializers:
            if op.name == catalog.GLOBAL_STORE:
                found[self._known.global_of(op)].append(op)
        return found

    @cached_property
    def _initializers_call(self) -> bool:
        """A function may then run before the weights that it needs are packed."""
        return any(op.name in catalog.CALLS for op in self._ops_of_initializers)

    @cached_property
    def _ops_of_initializers(self) -> list[ir.Operation]:
        initializers = (op for op in nested_ops(self._module.operation) if op.name == catalog.INITIALIZER)
        return [op for initializer in initializers for op in nested_ops(initializer)]


def _in_panels(bits: np.ndarray, packing: Packing) -> np.ndarray:
    sizes, strides = zip(*packing.dims, strict=True)
    bits = np.frombuffer(bits, f"u{BITS[packing.element] // 8}", bits.nbytes * 8 // BITS[packing.element])
    view = np.lib.stride_tricks.as_strided(
        bits[packing.offset :], sizes, [x * bits.itemsize for x in strides]
    )
    packed = np.zeros(packing.shape, bits.dtype)
    columns, panels = np.moveaxis(view, packing.columns, -1), np.moveaxis(packed, packing.columns, 0)
    for number, panel in enumerate(panels):
        part = columns[..., number * packing.width : (number + 1) * packing.width]
        panel[..., : part.shape[-1]] = part
    return packed


def _always_runs(op: ir.Operation) -> bool:
    initializer = op.parent
    return (
        initializer is not None
        and initializer.name == catalog.INITIALIZER
        and len(initializer.regions[0].blocks) == 1
    )
