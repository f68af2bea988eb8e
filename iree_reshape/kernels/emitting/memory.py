"""Loads and stores. A 16-bit float is an f32 in registers, and a boolean a byte in memory."""

from dataclasses import dataclass
from functools import cache
from typing import Any

from iree_reshape.kernels.emitting.code import POINTER, Code, Register
from iree_reshape.kernels.formula.index import Index, IndexLike
from iree_reshape.kernels.formula.terms import BITS
from iree_reshape.mlir.bindings import ir

_STORED = {"i1": "i8", "bf16": "i16"}
_DYNAMIC_INDEX = -(1 << 31)


def _alignment(type_: str, mask: Register | None) -> ir.Attribute:
    return ir.IntegerAttr.get(
        ir.Type.parse("i64" if mask is None else _masked_alignment_type()), BITS[type_] // 8
    )


@cache
def _masked_alignment_type() -> str:
    """It differs between releases, and the bindings can tell only by verifying an op."""
    types = "vector<1xi8>, !llvm.ptr, vector<1xi1>"
    try:
        ir.Module.parse(
            f'%x:3 = "builtin.unrealized_conversion_cast"() : () -> ({types})\n'
            f'"llvm.intr.masked.store"(%x#0, %x#1, %x#2) {{alignment = 1 : i64}} : ({types}) -> ()'
        )
    except ir.MLIRError:
        return "i32"
    return "i64"


def in_registers(type_: str) -> str:
    return "f32" if type_ in ("f16", "bf16") else type_


def rounded(value: Register, type_: str) -> Register:
    """To the nearest number that `type_` has."""
    if type_ == "f16":
        return value.cast("truncf", "f16").cast("extf", "f32")
    if type_ != "bf16":
        return value
    bits = value.cast("bitcast", "i32")
    nearest = ((bits + 0x7FFF + ((bits >> 16) & 1)) & -0x10000).cast("bitcast", "f32")
    return value.code.select(value.is_("unordered", value), float("nan"), nearest)


@dataclass(frozen=True)
class Pointer:
    address: Register
    type: str
    is_constant: bool = False
    """Nothing is stored there while the kernel runs, so a load need not be repeated."""

    @staticmethod
    def to_stack(code: Code, type_: str, count: int) -> "Pointer":
        element = ir.TypeAttr.get(code.type_of(_STORED.get(type_, type_)))
        with code.at_entry():
            count_ = code.constant(max(count, 1), "i64")
            address = code.op(
                "llvm.alloca", POINTER, 0, count_, is_pure=False, elem_type=element, alignment=64
            )
        return Pointer(address, type_)

    def __add__(self, offset: IndexLike) -> "Pointer":
        """One step for each product, so that the steps of outer loops stay out of inner ones."""
        code, address = self.address.code, self.address
        element = ir.TypeAttr.get(code.type_of(_STORED.get(self.type, self.type)))
        indices = ir.DenseI32ArrayAttr.get([_DYNAMIC_INDEX])
        for product in sorted(Index.of(offset).products, key=lambda x: (not x[0], x[0][::-1])):
            step = code.index(Index((product,)))
            address = code.op(
                "llvm.getelementptr", POINTER, 0, address, step, elem_type=element, rawConstantIndices=indices
            )
        return Pointer(address, self.type, self.is_constant)

    def or_else(self, condition: Register, other: "Pointer") -> "Pointer":
        return Pointer(
            self.address.code.select(condition, self.address, other.address), self.type, self.is_constant
        )

    def load(self, lanes: int = 0, mask: Register | None = None) -> Register:
        """A lane that `mask` leaves out is not read, and is 0."""
        code, stored = self.address.code, _STORED.get(self.type, self.type)
        options: dict[str, Any] = {"is_pure": self.is_constant, "alignment": _alignment(self.type, mask)}
        if mask is None:
            value = code.op("llvm.load", stored, lanes, self.address, **options)
        else:
            operands = self.address, mask, code.constant(0, stored, lanes)
            value = code.op("llvm.intr.masked.load", stored, lanes, *operands, **options)
        if self.type == "bf16":
            return (value.cast("extui", "i32") << 16).cast("bitcast", "f32")
        return value.cast("trunci" if self.type == "i1" else "extf", in_registers(self.type))

    def store(self, value: Register, mask: Register | None = None) -> None:
        code, alignment = value.code, _alignment(self.type, mask)
        if self.type == "bf16":
            value = (value.cast("bitcast", "i32") >> 16).cast("trunci", "i16")
        else:
            value = value.cast("extui" if self.type == "i1" else "truncf", _STORED.get(self.type, self.type))
        name, masks = ("llvm.store", []) if mask is None else ("llvm.intr.masked.store", [mask])
        code.create(name, operands=[value, self.address, *masks], alignment=alignment)

    def prefetch(self, level: int = 1) -> None:
        """Asks for its cache line, which is harmless at any address."""
        code = self.address.code
        numbers = {"rw": 0, "hint": 4 - level, "cache": 1}
        attributes: dict[str, Any] = {
            name: ir.IntegerAttr.get(code.type_of("i32"), number) for name, number in numbers.items()
        }
        code.create("llvm.intr.prefetch", operands=[self.address], **attributes)
