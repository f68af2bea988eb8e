"""Makes every kernel of a module crash on an access outside the buffer from which its address came.

It works on the finished IR, so it needs no help from the code that wrote the kernels. Each dispatch gets the
sizes of its buffers as more arguments. An access that does not fit is sent to the first page of memory.
"""

import re
from math import prod

from iree_reshape.kernels.emitting.code import POINTER, Code, Register
from iree_reshape.mlir.attributes import segment_sizes
from iree_reshape.mlir.bindings import ir, nested_ops
from iree_reshape.mlir.values import body_of, defining_op

# Which operands are the address and the mask.
_ACCESSES = {
    "llvm.load": (0, None),
    "llvm.store": (1, None),
    "llvm.intr.masked.load": (0, 1),
    "llvm.intr.masked.store": (1, 2),
}
_HARMLESS = ("llvm.getelementptr", "arith.select", "llvm.intr.prefetch", "llvm.ptrtoint")
_UNMAPPED = 64


def check_bounds(module):
    with module.context, ir.Location.unknown():
        ops = list(nested_ops(module.operation))
        for function in (op for op in ops if op.name == "func.func" and "translation_info" in op.attributes):
            _Kernel(function).check_accesses()
        for dispatch in [op for op in ops if op.name == "flow.dispatch"]:
            _pass_sizes(dispatch)


class _Before(Code):
    def __init__(self, op):
        super().__init__(op.block)
        self.move_to(op)

    def move_to(self, op):
        self._place, self._scopes = ir.InsertionPoint(op), [self._scopes[0], {}]

    def value(self, value):
        is_vector = isinstance(value.type, ir.VectorType)
        element = value.type.element_type if is_vector else value.type
        return Register(self, value, str(element), value.type.shape[0] if is_vector else 0)


def _bits(type_):
    """In memory."""
    if isinstance(type_, ir.VectorType):
        return prod(type_.shape) * _bits(type_.element_type)
    return 8 if str(type_) == "i1" else int(re.search(r"\d+", str(type_))[0])


def _pass_sizes(dispatch):
    """In bytes: those of its operands, and of the results that have a buffer of their own."""
    code, rest = _Before(dispatch), iter(dispatch.operands)
    workload, arguments, argument_dims, result_dims = lists = [
        [next(rest) for _ in range(size)] for size in dispatch.attributes["operandSegmentSizes"]
    ]
    dims, sizes = iter(argument_dims + result_dims), []
    for value in (x for x in (*arguments, *dispatch.results) if isinstance(x.type, ir.RankedTensorType)):
        bits = code.constant(_bits(value.type.element_type), "index")
        for size in value.type.shape:
            bits *= code.value(next(dims)) if size < 0 else size
        sizes.append(code.apply("arith.ceildivui", bits, 8).cast("index_cast", "i32").ir)
    tied = [x.value for x in dispatch.attributes["tied_operands"]]
    inputs = len(sizes) - len(tied)
    arguments[:0] = extra = sizes[:inputs] + [
        size for size, x in zip(sizes[inputs:], tied, strict=True) if x < 0
    ]
    attributes = {name: dispatch.attributes[name] for name in dispatch.attributes}
    attributes |= segment_sizes(*map(len, lists))
    attributes["tied_operands"] = ir.ArrayAttr.get(
        [ir.IntegerAttr.get(ir.IndexType.get(), x if x < 0 else x + len(extra)) for x in tied]
    )
    operands, types = (
        [*workload, *arguments, *argument_dims, *result_dims],
        [x.type for x in dispatch.results],
    )
    new = ir.Operation.create(dispatch.name, types, operands, attributes, ip=ir.InsertionPoint(dispatch))
    for old, result in zip(dispatch.results, new.results, strict=True):
        old.replace_all_uses_with(result)
    dispatch.erase()


class _Kernel:
    def __init__(self, function):
        self._function, body = function, body_of(function)
        self._code = _Before(body.operations[0].operation)
        bindings = [x for x in body.arguments if str(x.type) == "!stream.binding"]
        # Arguments can only be added at the end, so all are added anew.
        old, i32 = list(body.arguments), self._code.type_of("i32")
        sizes = [body.add_argument(i32, function.location) for _ in bindings]
        new = {x: body.add_argument(x.type, function.location) for x in old}
        self._sizes = {new[binding]: size for binding, size in zip(bindings, sizes, strict=True)}
        for argument in old:
            argument.replace_all_uses_with(new[argument])
        for _ in old:
            body.erase_argument(0)
        function.attributes["function_type"] = ir.TypeAttr.get(
            ir.FunctionType.get([x.type for x in body.arguments], [])
        )

    def check_accesses(self):
        for op in list(nested_ops(self._function)):
            if op.name in _ACCESSES:
                self._check(op, *_ACCESSES[op.name])
            elif op.name not in _HARMLESS and any(str(x.type) == POINTER for x in op.operands):
                raise NotImplementedError(f"{op.name} takes a pointer, and its bounds are not checked")

    def _check(self, op, position, mask):
        code = self._code
        code.move_to(op)
        type_, address = (op.operands[0] if position else op.result).type, op.operands[position]
        start, size = self._buffer_of(address)
        place = code.op("llvm.ptrtoint", "i64", 0, code.value(address))
        first, end = place - start, place - start + _bits(type_) // 8
        is_outside = first.is_("<", 0) | end.is_(">", size)
        if mask is not None:
            lanes, each = type_.shape[0], _bits(type_.element_type) // 8
            used = code.op("llvm.bitcast", f"i{lanes}", 0, code.value(op.operands[mask])).cast("extui", "i64")
            first += code.apply("math.cttz", used) * each
            end -= (code.apply("math.ctlz", used) - (64 - lanes)) * each
            is_outside = (first.is_("<", 0) | end.is_(">", size)) & used.is_("==", 0).is_("==", 0)
        checked = code.op("llvm.inttoptr", POINTER, 0, code.select(is_outside, _UNMAPPED, place))
        op.operands[position] = checked.ir

    def _buffer_of(self, address):
        """Where it starts, and its size."""
        code, op = self._code, defining_op(address)
        if op.name == "llvm.getelementptr":
            return self._buffer_of(op.operands[0])
        if op.name == "arith.select":
            pairs = zip(*map(self._buffer_of, op.operands[1:]), strict=True)
            return [code.select(code.value(op.operands[0]), *pair) for pair in pairs]
        start = code.op("llvm.ptrtoint", "i64", 0, code.value(address))
        if op.name == "llvm.alloca":
            return start, code.value(op.operands[0]) * (_bits(op.attributes["elem_type"].value) // 8)
        while op.name != "stream.binding.subspan":
            if op.name == "llvm.ptrtoint":
                return self._buffer_of(op.operands[0])
            op = defining_op(op.operands[0])
        return start, code.value(self._sizes[op.operands[0]]).cast("extui", "i64")
