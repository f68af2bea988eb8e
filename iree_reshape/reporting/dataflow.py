"""The tensor dataflow of a module's functions, as plain data for --graph."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePath
from typing import Literal, NamedTuple

from iree_reshape.driver.remarks import Remark, by_op
from iree_reshape.mlir.bindings import ir, nested_ops
from iree_reshape.mlir.types import shaped_type
from iree_reshape.mlir.values import name_of
from iree_reshape.ops import catalog
from iree_reshape.ops.analysis.dispatches import is_kernel_call, kernel_name
from iree_reshape.ops.catalog import GENERIC
from iree_reshape.ops.families import reshapes
from iree_reshape.support.diagnostics import Position
from iree_reshape.support.errors import UsageError, did_you_mean
from iree_reshape.support.symbols import symbol_name

# Left out: they only make a destination, a constant or a shape.
_CLUTTER = (catalog.EMPTY, catalog.ALLOCA, catalog.FILL, catalog.CONSTANT, catalog.FROM_ELEMENTS)
# Drawn like arguments, at their first use: a model starts with hundreds of them.
_INPUTS = (catalog.IMPORT, catalog.GLOBAL_LOAD)


class Timed(NamedTuple):
    """What a profile found for one layer."""

    kernel: str | None
    """None for IREE's code."""
    position: Position
    seconds: float
    share: float


@dataclass(frozen=True)
class Box:
    kind: Literal["input", "op", "reshape"]
    title: str
    detail: str = ""
    remark: Remark | None = None
    position: Position | None = None
    frames: tuple[Position, ...] = ()
    """Every position in its location, those of callers too."""
    kernel: str | None = None
    time: Timed | None = None


@dataclass
class Drawing:
    """An edge is (producer, consumer, shape), by index into `nodes`."""

    function: str
    nodes: list[Box] = field(default_factory=list)
    edges: list[tuple[int, int, str]] = field(default_factory=list)
    centre: frozenset[int] = frozenset()
    """The nodes that --around asked for."""

    def add(self, node: Box) -> int:
        self.nodes.append(node)
        return len(self.nodes) - 1


def read_dataflow(module: ir.Module, function: str | None, remarks: Iterable[Remark] = ()) -> list[Drawing]:
    """Every function, or else `function` and those it calls: an exported model's `@main` is a wrapper."""
    functions = [op for op in nested_ops(module.operation) if op.name in catalog.FUNCTIONS]
    if function:
        functions = _with_callees(symbol_name(function), functions)
    remark_on = by_op(remarks)
    flows = [_read_function(op, remark_on) for op in functions]
    return [flow for flow in flows if flow.nodes]


def add_times(flows: Sequence[Drawing], times: Sequence[Timed]) -> None:
    """Each goes to the op of its kernel, or else to the next op at its position."""
    waiting: dict[tuple[str | None, Position | None], list[tuple[Drawing, int]]] = defaultdict(list)
    for flow in flows:
        for index, node in enumerate(flow.nodes):
            if node.kind == "op":
                waiting[node.kernel, node.position].append((flow, index))
    for time in times:
        if places := waiting[time.kernel, time.position] or waiting[None, time.position]:
            flow, index = places.pop(0)
            flow.nodes[index] = replace(flow.nodes[index], time=time)


def _name(function: ir.Operation) -> str:
    is_initializer = function.name == catalog.INITIALIZER
    return "initializer" if is_initializer else name_of(function)


def _with_callees(name: str, functions: list[ir.Operation]) -> list[ir.Operation]:
    known = {_name(function) for function in functions}
    if name not in known:
        raise UsageError(f"there is no function '{name}'; {did_you_mean(name, known)}")
    wanted = [name]
    for caller in wanted:
        bodies = (op for function in functions if _name(function) == caller for op in nested_ops(function))
        wanted += {_callee(op) for op in bodies if op.name in catalog.CALLS}.difference(wanted)
    return [function for function in functions if _name(function) in wanted]


def _callee(call: ir.Operation) -> str:
    return symbol_name(call.attributes["callee"])


def _read_function(function: ir.Operation, remark_on: Callable[[ir.Operation], Remark | None]) -> Drawing:
    flow = Drawing(_name(function))
    op_nodes: dict[ir.Operation, int] = {}
    node_of: dict[ir.Value, int] = {}
    stands_for: dict[ir.Value, ir.Value] = {}
    for op in nested_ops(function)[1:]:
        inputs = list(
            dict.fromkeys(stands_for.get(value, value) for value in op.operands if _is_tensor(value))
        )
        outputs = [value for value in op.results if _is_tensor(value)]
        if op.name.startswith(catalog.MARKERS):
            stands_for |= zip(outputs, inputs, strict=False)
            continue
        if op.name in _CLUTTER + _INPUTS or not (outputs or (inputs and _ends_flow(op))):
            continue
        # What a region yields is the result of the op that holds it.
        holder = op.parent if op.name.endswith(("return", "yield")) else None
        node = None if holder is None else op_nodes.get(holder)
        if node is None:
            kind: Literal["op", "reshape"] = "reshape" if op.name in reshapes.COUNTED else "op"
            kernel = kernel_name(op) if is_kernel_call(op) else None
            places = Position.of(op.location), tuple(Position.all_in(op.location))
            node = op_nodes[op] = flow.add(Box(kind, op.name, _detail(op), remark_on(op), *places, kernel))
        for value in inputs:
            if value not in node_of and (title := _input_title(value)):
                node_of[value] = flow.add(Box("input", title))
            if value in node_of:
                flow.edges.append((node_of[value], node, _shape(value)))
        node_of |= dict.fromkeys(outputs, node)
    return flow


def _ends_flow(op: ir.Operation) -> bool:
    """Whether an op without a tensor result takes a whole tensor, unlike `tensor.dim` or `tensor.extract`."""
    return not op.results or op.name == catalog.EXPORT


def _input_title(value: ir.Value) -> str | None:
    if isinstance(value.owner, ir.Block):
        return f"argument {ir.BlockArgument(value).arg_number}"
    op = value.owner.operation
    if op.name == catalog.IMPORT:
        return _input_title(op.operands[0]) or op.name
    return f"@{symbol_name(op.attributes['global'])}" if op.name == catalog.GLOBAL_LOAD else None


def _is_tensor(value: ir.Value) -> bool:
    return isinstance(value.type, ir.RankedTensorType)


def _shape(value: ir.Value) -> str:
    type_ = shaped_type(value)
    return "x".join([*("?" if size < 0 else str(size) for size in type_.shape), str(type_.element_type)])


def _detail(op: ir.Operation) -> str:
    """What tells this op from others of its name: what it computes or calls, and its line."""
    words = []
    if op.name in catalog.CALLS:
        words.append(f"@{_callee(op)}")
    if is_kernel_call(op):
        words.append(f"@{kernel_name(op)}")
    if op.name == GENERIC:
        names = list(dict.fromkeys(inner.name.rpartition(".")[2] for inner in nested_ops(op)[1:-1]))
        words.append(" ".join([*names[:3], "..."] if len(names) > 4 else names) or "copy")
    if position := Position.of(op.location):
        file = f"{PurePath(position.file).name}:" if position.file.endswith(".py") else "line "
        words.append(f"{file}{position.line}" if position.line else position.file)
    return ", ".join(words)
