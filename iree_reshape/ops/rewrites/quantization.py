"""Spells out iree_linalg_ext's quantize_affine and dequantize_affine, with IREE's arithmetic.

    quantize:    clamp(roundeven(x / scale) + zero_point, quant_min, quant_max)
    dequantize:  float(x - zero_point) * scale

As generics, they can join the kernels around them.
"""

from functools import partial

from iree_reshape.mlir.attributes import attributes_of
from iree_reshape.mlir.bindings import ir, nested_ops
from iree_reshape.mlir.types import bit_width, is_plain_tensor
from iree_reshape.ops.attributes import is_placed
from iree_reshape.ops.building.spelling import apply, before, convert, element_of, generic, number

_QUANTIZE, _DEQUANTIZE = "iree_linalg_ext.quantize_affine", "iree_linalg_ext.dequantize_affine"
_FLOATS, _INTEGERS = ("f16", "bf16", "f32"), ("i8", "i16", "i32", "i64")


def spell_out_quantization(module: ir.Module) -> int:
    """Returns how many ops it replaced."""
    ops = [op for op in nested_ops(module.operation) if op.name in (_QUANTIZE, _DEQUANTIZE) and _is_plain(op)]
    for op in ops:
        maps, body = op.attributes["indexing_maps"], _quantize if op.name == _QUANTIZE else _dequantize
        with before(op):
            new = generic(list(op.operands), maps, [False] * maps[0].value.n_dims, partial(body, op))
        op.result.replace_all_uses_with(new)
        op.erase()
    return len(ops)


def _is_plain(op: ir.Operation) -> bool:
    """Its scale has the type of its floats, and its integers are whole bytes."""
    if len(op.results) != 1 or not is_plain_tensor(op.result.type) or is_placed(attributes_of(op)):
        return False
    source, scale, *zero, result = (str(element_of(x)) for x in op.operands)
    floats, stored = (source, result) if op.name == _QUANTIZE else (result, source)
    return floats == scale and scale in _FLOATS and stored in _INTEGERS[:-1] and set(zero) <= set(_INTEGERS)


def _quantize(op: ir.Operation, *arguments: ir.Value) -> ir.Value:
    x, scale, *zeros, result = arguments
    value = apply("math.roundeven", x.type, apply("arith.divf", x.type, x, scale))
    for zero in zeros:
        cast = "arith.uitofp" if "zp_unsigned" in op.attributes else "arith.sitofp"
        value = apply("arith.addf", x.type, value, apply(cast, x.type, zero))
    for name, bound in ("arith.maxnumf", "quant_min"), ("arith.minnumf", "quant_max"):
        value = apply(name, x.type, value, number(op.attributes[bound].value, x.type))
    return apply(
        "arith.fptoui" if "storage_unsigned" in op.attributes else "arith.fptosi", result.type, value
    )


def _dequantize(op: ir.Operation, *arguments: ir.Value) -> ir.Value:
    x, scale, *zeros, _ = arguments
    wide = ir.IntegerType.get_signless(64 if bit_width(x.type) == 32 else 32)

    def widened(value: ir.Value, unsigned: str) -> ir.Value:
        if (bit_width(value.type) or 0) >= wide.width:
            return convert(value, wide)
        return apply("arith.extui" if unsigned in op.attributes else "arith.extsi", wide, value)

    value = widened(x, "input_unsigned")
    for zero in zeros:
        value = apply("arith.subi", wide, value, widened(zero, "zp_unsigned"))
    return apply("arith.mulf", scale.type, apply("arith.sitofp", scale.type, value), scale)
