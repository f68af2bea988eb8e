"""Wraps each kernel in a `stream.executable`, which the stock iree-compile builds as it stands."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from iree_reshape.kernels.choosing.schedules import (
    AttentionSchedule,
    Kernel,
    RowSchedule,
    TileSchedule,
    TopKSchedule,
)
from iree_reshape.kernels.emitting.attention import AttentionKernel
from iree_reshape.kernels.emitting.code import POINTER, Code, Register
from iree_reshape.kernels.emitting.elements import Elements
from iree_reshape.kernels.emitting.memory import Pointer
from iree_reshape.kernels.emitting.rows import RowKernel
from iree_reshape.kernels.emitting.tasks import Tasks
from iree_reshape.kernels.emitting.tiles import TileKernel
from iree_reshape.kernels.emitting.top_k import TopKKernel
from iree_reshape.kernels.formula.group import Buffer, Group
from iree_reshape.mlir.bindings import ir
from iree_reshape.ops.building.globals import private_symbol
from iree_reshape.targets.vector_units import VectorUnit

_EMITTERS = {
    TileSchedule: TileKernel,
    RowSchedule: RowKernel,
    AttentionSchedule: AttentionKernel,
    TopKSchedule: TopKKernel,
}
_BINDING = "!stream.binding"


class KernelSignature(NamedTuple):
    """A kernel takes its inputs, its scalars, its dynamic sizes, and then its results."""

    inputs: dict[Buffer, str]
    scalars: dict[int, str]
    results: dict[Buffer, str]
    """Each with its type."""

    @staticmethod
    def of(group: Group) -> "KernelSignature":
        inputs, scalars = ({x.data: x.type for x in group.find(op)} for op in ("load", "argument"))
        return KernelSignature(inputs, scalars, {x.data: x.type for x in group.stores})


def create_executable(name: str, kernel: Kernel, unit: VectorUnit, before: ir.Operation) -> None:
    """Its one export has its name, and takes the dynamic sizes as its workload."""
    group, signature, symbol = kernel.group, KernelSignature.of(kernel.group), ir.StringAttr.get(name)
    executable = ir.Operation.create(
        "stream.executable", attributes=private_symbol(name), regions=1, ip=ir.InsertionPoint(before)
    )
    outer, _ = _body(executable, [])
    export = outer.create(
        "stream.executable.export", regions=1, sym_name=symbol, function_ref=ir.FlatSymbolRefAttr.get(name)
    )
    inner, _ = _body(outer.create("builtin.module", regions=1), [])
    outer.create("stream.executable.end")

    sizes = ["index"] * len(group.symbols)
    types = [
        *[_BINDING] * len(signature.inputs),
        *signature.scalars.values(),
        *sizes,
        *[_BINDING] * len(signature.results),
    ]
    function_type = ir.TypeAttr.get(ir.FunctionType.get(list(map(inner.type_of, types)), []))
    function = inner.create(
        "func.func", regions=1, sym_name=symbol, function_type=function_type, translation_info=_no_pipeline()
    )
    code, arguments = _body(function, types)
    buffers = {x: _pointer(next(arguments), type_, is_constant=True) for x, type_ in signature.inputs.items()}
    scalars = {number: next(arguments) for number in signature.scalars}
    _name_sizes(code, group, arguments)
    buffers |= {
        x: _pointer(next(arguments), type_, is_constant=False) for x, type_ in signature.results.items()
    }
    code.start_body()
    tasks = Tasks(code)
    _EMITTERS[type(kernel.schedule)](Elements(code, group, unit, buffers, scalars), kernel.schedule).emit(
        tasks
    )
    code.create("func.return")

    code, arguments = _body(export, sizes)
    _name_sizes(code, group, arguments)
    code.start_body()
    one = code.constant(1, "index")
    code.create("stream.return", operands=[tasks.count(code).cast("index_cast", "index"), one, one])


def _body(op: ir.Operation, types: Sequence[str]) -> tuple[Code, Iterator[Register]]:
    block = ir.Block.create_at_start(
        op.regions[0], list(map(ir.Type.parse, types)), [op.location] * len(types)
    )
    code = Code(block)
    return code, (
        Register(code, argument, type_) for argument, type_ in zip(block.arguments, types, strict=True)
    )


def _name_sizes(code: Code, group: Group, arguments: Iterator[Register]) -> None:
    for symbol in group.symbols:
        code.name(next(arguments).cast("index_cast", "i64"), symbol)


def _pointer(binding: Register, type_: str, is_constant: bool) -> Pointer:
    """Unlike a memref, a pointer can be chosen at run time: a row of the image, or a row of padding."""
    code = binding.code
    start = code.op("arith.constant", "index", 0, value=ir.IntegerAttr.get(code.type_of("index"), 0))
    memory = code.op("stream.binding.subspan", "memref<1xi8>", 0, binding, start)
    address = code.op("memref.extract_aligned_pointer_as_index", "index", 0, memory).cast(
        "index_castui", "i64"
    )
    return Pointer(code.op("llvm.inttoptr", POINTER, 0, address), type_, is_constant)


def _no_pipeline() -> ir.Attribute:
    """The bindings can't build it, and older releases spell it otherwise."""
    try:
        return ir.Attribute.parse("#iree_codegen.translation_info<pipeline = #iree_codegen.no_pipeline>")
    except ir.MLIRError:
        return ir.Attribute.parse("#iree_codegen.translation_info<pipeline = None>")
