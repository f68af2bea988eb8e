"""One step of a contraction of narrow numbers, with the CPU's instruction or without."""

from typing import Any

from iree_reshape.kernels.emitting.code import Register
from iree_reshape.mlir.attributes import segment_sizes
from iree_reshape.mlir.bindings import ir
from iree_reshape.targets.vector_units import Dot


def dot_product(dot: Dot, total: Register, left: Register, right: Register) -> Register:
    """Each lane of `left` holds `dot.steps` numbers, and so does each of `right`."""
    code, lanes = total.code, total.lanes

    def parts(value: Register, type_: str) -> Register:
        # IREE takes the result of a vector.bitcast to be positive, and extends it with zeros.
        return code.op("llvm.bitcast", type_, lanes * dot.steps, code.spread(value, lanes))

    has_instruction = dot.intrinsic and lanes == dot.lanes
    if dot.is_float and has_instruction:
        return _call(dot.intrinsic, "f32", lanes, total, parts(left, "bf16"), parts(right, "bf16"))
    if dot.is_float:
        for halves in (left << 16, right << 16), (left & -0x10000, right & -0x10000):
            total = code.fma(halves[0].cast("bitcast", "f32"), halves[1].cast("bitcast", "f32"), total)
        return total
    factors = parts(left, dot.left_type), parts(right, "i8").cast("extsi", dot.left_type)
    if not has_instruction:
        is_unsigned = dot.left_type == "i8" and not dot.lowest
        products = factors[0].cast("extui" if is_unsigned else "extsi", "i32") * factors[1].cast(
            "extsi", "i32"
        )
        each = [
            code.shuffle(products, products, range(x, lanes * dot.steps, dot.steps)) for x in range(dot.steps)
        ]
        return total + sum(each[1:], each[0])
    if dot.is_one_instruction:
        return _call(dot.intrinsic, "i32", lanes, total, *factors)
    if dot.pairs_with:
        factors = _call(dot.pairs_with, "i16", 2 * lanes, *factors), code.constant(1, "i16", 2 * lanes)
    return total + _call(dot.intrinsic, "i32", lanes, *factors)


def _call(intrinsic: str, type_: str, lanes: int, *operands: Register) -> Register:
    attributes: dict[str, Any] = {
        "intrin": ir.StringAttr.get(intrinsic),
        "op_bundle_sizes": ir.DenseI32ArrayAttr.get([]),
        **segment_sizes(len(operands), 0),
    }
    return operands[0].code.op("llvm.call_intrinsic", type_, lanes, *operands, **attributes)
