"""Spells out iree_linalg_ext's quantize_affine and dequantize_affine, with IREE's arithmetic.

    quantize:    clamp(roundeven(x / scale) + zero_point, quant_min, quant_max)
    dequantize:  float(x - zero_point) * scale

As generics, they can join the kernels around them.
"""

from collections.abc import Sequence

from iree_reshape.mlir.attributes import attributes_of, segment_sizes
from iree_reshape.mlir.bindings import ir, nested_ops
from iree_reshape.mlir.types import bit_width, is_plain_tensor
from iree_reshape.ops.attributes import is_placed
from iree_reshape.ops.catalog import CONSTANT
from iree_reshape.ops.upstream.generic import GENERIC

_QUANTIZE, _DEQUANTIZE = "iree_linalg_ext.quantize_affine", "iree_linalg_ext.dequantize_affine"
_FLOATS, _INTEGERS = ("f16", "bf16", "f32"), ("i8", "i16", "i32", "i64")


def spell_out_quantization(module: ir.Module) -> int:
    """Returns how many ops it replaced."""
    ops = [op for op in nested_ops(module.operation) if op.name in (_QUANTIZE, _DEQUANTIZE) and _is_plain(op)]
    for op in ops:
        maps, count = op.attributes["indexing_maps"], len(op.operands)
        parallel = [ir.Attribute.parse("#linalg.iterator_type<parallel>")] * maps[0].value.n_dims
        attributes = segment_sizes(count - 1, 1) | {
            "indexing_maps": maps,
            "iterator_types": ir.ArrayAttr.get(parallel),
        }
        generic = ir.Operation.create(
            GENERIC,
            op.results.types,
            list(op.operands),
            attributes,
            regions=1,
            loc=op.location,
            ip=ir.InsertionPoint(op),
        )
        body = ir.Block.create_at_start(generic.regions[0], _elements(op), [op.location] * count)
        with ir.InsertionPoint(body), op.location:
            value = (_quantize if op.name == _QUANTIZE else _dequantize)(op, list(body.arguments))
            ir.Operation.create("linalg.yield", operands=[value])
        op.result.replace_all_uses_with(generic.result)
        op.erase()
    return len(ops)


def _elements(op: ir.Operation) -> list[ir.Type]:
    return [x.type.element_type if isinstance(x.type, ir.ShapedType) else x.type for x in op.operands]


def _is_plain(op: ir.Operation) -> bool:
    """Its scale has the type of its floats, and its integers are whole bytes."""
    if len(op.results) != 1 or not is_plain_tensor(op.result.type) or is_placed(attributes_of(op)):
        return False
    source, scale, *zero, result = map(str, _elements(op))
    floats, stored = (source, result) if op.name == _QUANTIZE else (result, source)
    return floats == scale and scale in _FLOATS and stored in _INTEGERS[:-1] and set(zero) <= set(_INTEGERS)


def _quantize(op: ir.Operation, arguments: Sequence[ir.Value]) -> ir.Value:
    x, scale, *zeros, result = arguments
    value = _apply("math.roundeven", x.type, _apply("arith.divf", x.type, x, scale))
    for zero in zeros:
        cast = "arith.uitofp" if "zp_unsigned" in op.attributes else "arith.sitofp"
        value = _apply("arith.addf", x.type, value, _apply(cast, x.type, zero))
    for name, bound in ("arith.maxnumf", "quant_min"), ("arith.minnumf", "quant_max"):
        number: dict[str, ir.Attribute] = {"value": ir.FloatAttr.get(x.type, op.attributes[bound].value)}
        value = _apply(name, x.type, value, ir.Operation.create(CONSTANT, [x.type], attributes=number).result)
    return _apply(
        "arith.fptoui" if "storage_unsigned" in op.attributes else "arith.fptosi", result.type, value
    )


def _dequantize(op: ir.Operation, arguments: Sequence[ir.Value]) -> ir.Value:
    x, scale, *zeros, _ = arguments
    wide = ir.IntegerType.get_signless(64 if bit_width(x.type) == 32 else 32)

    def widened(value: ir.Value, unsigned: str) -> ir.Value:
        if (bit_width(value.type) or 0) >= wide.width:
            return value if value.type == wide else _apply("arith.trunci", wide, value)
        return _apply("arith.extui" if unsigned in op.attributes else "arith.extsi", wide, value)

    value = widened(x, "input_unsigned")
    for zero in zeros:
        value = _apply("arith.subi", wide, value, widened(zero, "zp_unsigned"))
    return _apply("arith.mulf", scale.type, _apply("arith.sitofp", scale.type, value), scale)


def _apply(name: str, type_: ir.Type, *operands: ir.Value) -> ir.Value:
    return ir.Operation.create(name, [type_], list(operands)).result
